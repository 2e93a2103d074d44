"""Which rows of a file are attempts of their own, and in what order they were made."""

import re
from collections.abc import Collection, Sequence
from enum import IntEnum

import numpy as np

from linkify.columnar.arrays import Floats, Ints, row_keys
from linkify.errors import InputError
from linkify.tables import Chunk
from linkify.tables.cells import shown
from linkify.tables.coded import Coded, Numbering
from linkify.tables.header import fold
from linkify_algorithms.responses.timestamps import is_date, is_time_of_day, sortable_times


class _Role(IntEnum):
    """What a column says of a row. The roles up to `EDITED` order attempts, and each breaks the ties of the last."""

    CHOSEN = 0
    ATTEMPT = 1
    TIMESTAMP = 2
    DATE = 3
    TIME_OF_DAY = 4
    SEQUENCE = 5
    EDITED = 6
    ANSWER_ID = 7
    SKILL = 8
    TIME_OR_DURATION = 9


_NUMBER = "(?:number|num|no|nr|index)?"
_HEADINGS = {
    _Role.ATTEMPT: re.compile(f"(?:attempt|try|trial){_NUMBER}"),
    _Role.TIMESTAMP: re.compile("timestamp"),
    _Role.SEQUENCE: re.compile(
        f"(?:answer|attempt|response)?(?:order|seq|sequence){_NUMBER}|orderid|(?:problem)?logid"
    ),
    _Role.SKILL: re.compile(
        "(?:skill|kc|knowledgecomponent|concept|tag|topic|(?:learning)?objective|standard|subject|construct)"
        "s?(?:id|name|code|key|default)?"
    ),
}
_ANSWER_ID = re.compile(
    "(?:order|answer|response|attempt|(?:problem)?log|interaction|transaction|submission)id"
)
_DATE = re.compile("date|day|week|when|timestamp|^ts$|(?:ed|start|end|finish|submit)(?:at|on|time)?$")
_DURATION = re.compile("taken|spent|elapsed|duration|used|lag")
_OTHER_DATE = re.compile("birth|^dob$|due|deadline|enrol|regist|export|^(?:answer|response)(?:text)?$")
_EDITED = re.compile("graded|marked|modified|updated")
_EPOCH = re.compile(r"1\d{9}(?:\d{3}){0,3}(?:[.,]\d+)?")
"""Matches the seconds since 1970, or their thousandths and so on, of a time from 2001 to 2033."""
_COUNTED_DATE = re.compile(r"(?:date|day|week|timestamp|^ts)(?:time|ms|number|no)?$|^date")


def _role(heading: str, cell: str) -> _Role | None:
    """The role of a column, from its heading and its first filled cell."""
    name = fold(heading)
    for role, pattern in _HEADINGS.items():
        if pattern.fullmatch(name) and (role != _Role.SEQUENCE or cell[0].isdigit()):
            return role
    if _ANSWER_ID.fullmatch(name):
        return _Role.ANSWER_ID
    if _OTHER_DATE.search(name) or _DURATION.search(name):
        return None
    timed = "time" in name or _DATE.search(name)
    if is_date(cell) or (timed and _EPOCH.fullmatch(cell)):
        return _Role.EDITED if _EDITED.search(name) else _Role.DATE
    if is_time_of_day(cell):
        return _Role.TIME_OF_DAY if timed and not re.match("00?:|.*respon", cell + name) else None
    if _COUNTED_DATE.search(name) and re.search(r"\d", cell):
        return _Role.DATE
    return _Role.TIME_OR_DURATION if name == "time" else None


class AttemptColumns:
    """Collects the columns that tell attempts apart, chunk by chunk. Read `places` with the table's other columns.

    `taken` are the positions of the columns that hold something else, such as students and marks. `chosen` is the
    position of a column that is known to give the order.
    """

    def __init__(self, headings: Sequence[str], taken: Collection[int], chosen: int | None = None) -> None:
        free = [at for at, heading in enumerate(headings) if heading and (at not in taken or at == chosen)]
        self.places = {f"attempts:{at}": at for at in free}
        self.notes: list[str] = []
        """What the user should be told about the order and about rows that were merged."""
        self.used: set[int] = set()
        """The positions of the columns that ordered or merged rows."""
        self._headings = headings
        self._roles: dict[int, _Role | None] = {} if chosen is None else {chosen: _Role.CHOSEN}
        self._cells: dict[int, tuple[Numbering, list[Ints]]] = {
            at: (Numbering(), [np.empty(0, np.int32)]) for at in free
        }
        self._lines: list[Ints] = [np.empty(0, np.intp)]

    def add(self, chunk: Chunk) -> None:
        self._lines.append(chunk.lines)
        for key, at in self.places.items():
            cells = chunk.columns[key]
            if at not in self._roles and (cell := next(filter(_is_filled, cells), None)):
                self._roles[at] = _role(self._headings[at], cell)
            if self._roles.get(at, _Role.CHOSEN) is not None:
                numbering, parts = self._cells[at]
                parts.append(numbering(cells))

    def distinct(self, pairs: Ints, marks: Floats) -> Ints:
        """The rows that have a mark, with one row for an answer that is written once for each of its skills.

        `pairs` is the same number for all rows of one student and question.
        """
        rows = np.flatnonzero(~np.isnan(marks))
        columns = [(role, self._headings[at], self._column(at)) for role, at in self._ranked()]
        skills = [column.codes[rows] for role, _, column in columns if role == _Role.SKILL]
        ids = [(heading, column) for _, heading, column in columns if _ANSWER_ID.fullmatch(fold(heading))]
        if not len(rows) or not (skills or ids):
            return rows
        when = [column.codes[rows] for role, _, column in columns if role <= _Role.ANSWER_ID]
        answer = row_keys(pairs[rows], *when, _ranks(marks[rows]))
        # Without an id, a second row for the same skill is a second attempt.
        turn = _occurrences(row_keys(answer, *skills))
        for _, column in ids:
            turn[np.array(list(map(_is_filled, column.values)))[column.codes[rows]]] = 0
        kept: Ints = rows[_occurrences(row_keys(answer, turn)) == 0]
        if len(kept) < len(rows):
            self.used |= {self._headings.index(heading) for heading, _ in ids}
            reason = f"have the same {shown(ids[0][0])}" if ids else "differ only in their skill"
            self.notes.append(f"Rows that {reason} are one answer: {len(rows):,} rows hold {len(kept):,}.")
        return kept

    def ordered(self, groups: Ints, rows: Ints) -> Ints:
        """`rows`, with those of each group exchanged so that earlier attempts come first.

        A column is parsed only if there are attempts left for it to order, so an odd date elsewhere does no harm.
        """
        ranks, used = _ranks(groups[rows]), []
        columns = self._ranked()
        # Attempt numbers may start again in each sitting. Where they do, they only break the ties of times.
        again = [(_Role.SEQUENCE, at) for role, at in columns if role == _Role.ATTEMPT]
        for role, at in sorted(columns + again):
            tied = np.flatnonzero(np.bincount(ranks)[ranks] > 1)
            if not len(tied) or role in (_Role.ANSWER_ID, _Role.SKILL):
                continue
            heading = shown(self._headings[at])
            if role == _Role.TIME_OR_DURATION:
                self.notes.append(
                    f"{heading} may be a duration, so it does not order attempts; --order-column makes it."
                )
            elif (times := self._times(at, rows[tied], ranks[tied])) is not None:
                places = np.zeros_like(ranks)
                places[tied] = _ranks(times)
                if role == _Role.ATTEMPT:
                    places[np.isin(ranks, ranks[_occurrences(row_keys(ranks, places)) > 0])] = 0
                finer = _ranks(row_keys(ranks, places))
                if finer.max() > ranks.max():
                    used.append(heading)
                    self.used.add(at)
                ranks = finer
        if used:
            self.notes.append(f"Attempts are ordered by {', then '.join(dict.fromkeys(used))}.")
        if ties := len(ranks) - len(np.unique(ranks)):
            self.notes.append(f"Repeated attempts that are taken in the file's order: {ties:,}.")
        result: Ints = np.empty_like(rows)
        result[np.argsort(groups[rows], kind="stable")] = rows[np.argsort(ranks, kind="stable")]
        return result

    def _times(self, at: int, rows: Ints, groups: Ints) -> Floats | None:
        """The column's value in these rows, and 0 throughout a group with a blank. None if it varies in no group."""
        column = self._column(at)
        if len(np.unique(row_keys(groups, column.codes[rows]))) == len(np.unique(groups)):
            return None
        try:
            times = sortable_times(column, np.concatenate(self._lines), rows, groups)
        except InputError as error:
            raise InputError(f"under {shown(self._headings[at])}, {error.cause}", line=error.line) from None
        return np.where(np.isin(groups, groups[np.isnan(times)]), 0, times)

    def _ranked(self) -> list[tuple[_Role, int]]:
        return sorted((role, at) for at, role in self._roles.items() if role is not None)

    def _column(self, at: int) -> Coded:
        numbering, parts = self._cells[at]
        return Coded([cell if _is_filled(cell) else "" for cell in numbering.numbers], np.concatenate(parts))


def _is_filled(cell: str) -> bool:
    return cell.lower() not in ("", "-", "na", "n/a", "nan", "nat", "null", "none")


def _ranks(values: Ints | Floats) -> Ints:
    return np.unique(values, return_inverse=True)[1]


def _occurrences(keys: Ints) -> Ints:
    """For each key, how many times it has come before."""
    order = np.argsort(keys, kind="stable")
    counts = np.empty_like(order)
    counts[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return counts
