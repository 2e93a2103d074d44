"""Answers, questions to predict, and tags, from tables. docs/how-to/responses.md is the user's reference."""

import os
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from linkify.columnar.arrays import Bools, Floats, Ints, row_keys
from linkify.errors import InputError
from linkify.tables import Chunk, Table, read_table
from linkify.tables.cells import as_number, as_vote, located, shown
from linkify.tables.coded import Coded, Numbering
from linkify.tables.header import fold
from linkify.votes_file import VOTES, read_votes
from linkify_algorithms.responses import headings
from linkify_algorithms.responses.answers import Answers, Tags
from linkify_algorithms.responses.attempts import AttemptColumns
from linkify_algorithms.responses.headings import GRADEBOOK, LONG, PAIRS, Q_MATRIX, Wide

File = str | os.PathLike[str] | BinaryIO

_SUMMARIES = {
    fold(name)
    for name in (
        *(
            "total",
            "totals",
            "grand total",
            "total correct",
            "percent correct",
            "points possible",
            "max points",
        ),
        *("average", "averages", "mean", "class average", "overall average"),
    )
}
_WORDS = {"correct": 1.0, "right": 1.0, "incorrect": 0.0, "wrong": 0.0}


@dataclass(frozen=True)
class Questions:
    """A table of (student, resource) pairs, with all its columns as they were written."""

    columns: dict[str, list[str]]
    students: list[str]
    resources: list[str]


def read_answers(file: File, questions: Collection[str] = ()) -> Answers:
    """A long table, `student,resource,correct`, or a gradebook. Blanks are left out; every attempt is kept.

    `questions` are headings of a gradebook that are questions, whatever they look like.
    """
    with read_table(_opened(file), [LONG, GRADEBOOK]) as table:
        long = "resource" in LONG.found(table.headings)
        student, resource, marks = _long(table) if long else _gradebook(table, questions)
        given = ~np.isnan(marks)
        if not given.any():
            raise InputError("there are no answers below the header")
        (students, who), (resources, what) = _used(student, given), _used(resource, given)
        others = [] if long else [one for one in table.headings if one and one not in resource.values]
        return Answers(students, resources, who, what, marks[given], others, table.remarks)


def read_questions(file: File) -> Questions:
    with read_table(_opened(file), [PAIRS]) as table:
        places = headings.long_places(table, PAIRS)
        kept = _distinct(table, [at for at, heading in enumerate(table.headings) if heading])
        if any(fold(heading) == "probability" for heading in kept):
            raise InputError("there is a column 'probability' already; rename or remove it", line=table.line)
        columns: dict[str, list[str]] = {heading: [] for heading in kept}
        for chunk in table.chunks(kept):
            for name, at in places.items():
                _check_filled(chunk.columns[table.headings[at]], chunk.lines, name)
            for heading, cells in chunk.columns.items():
                columns[heading] += cells
        return Questions(columns, *(columns[table.headings[places[name]]] for name in PAIRS.needs))


def read_tag_sets(file: File) -> dict[str, Tags]:
    """Each actor's tags in a votes file, in exported tags or in a Q-matrix. Rows without an actor are under ''."""
    source = _opened(file)
    with read_table(source, [VOTES, Q_MATRIX]) as table:
        if not VOTES.fits(table.headings):
            return {"": _q_matrix(table)}
    ballots = read_votes(source)
    yes = ballots.votes[ballots.votes.yes]
    return {
        name: Tags.of(
            (ballots.resources[resource], ballots.concepts[concept])
            for resource, concept in zip(own.resource.tolist(), own.concept.tolist(), strict=True)
        )
        for actor, name in enumerate(ballots.actors)
        for own in [yes[yes.actor == actor]]
    } or {"": Tags()}


def read_tags(file: File) -> Tags:
    first, *others = read_tag_sets(file).values()
    if others:
        raise InputError(
            "the tags are those of several actors; `linkify combine` makes one set of them", str(file)
        )
    return first


def _opened(file: File) -> Path | BinaryIO:
    return Path(file) if isinstance(file, str | os.PathLike) else file


def _long(table: Table) -> tuple[Coded, Coded, Floats]:
    places = headings.long_places(table, LONG)
    key, mark = table.headings[places["student"]], table.headings[places["correct"]]
    rivals = _distinct(table, headings.mark_places(table.headings)[1:])
    namesakes = _Namesakes(
        table, places["student"], headings.long_identities(table.headings, places["student"])
    )
    students, resources = Numbering(), Numbering()
    order, parts = AttemptColumns(table.headings, [places[name] for name in LONG.needs]), [np.empty((3, 0))]
    for chunk in map(_without_totals, table.chunks(places | rivals | namesakes.places | order.places)):
        cells, lines = chunk.columns, chunk.lines
        for name in PAIRS.needs:
            _check_filled(cells[name], lines, name)
        namesakes.check(cells["student"], chunk)
        marks = _agreed(chunk, mark, rivals)
        order.add(chunk)
        parts.append(np.stack([students(cells["student"]), resources(cells["resource"]), marks]))
    rows = np.concatenate(parts, axis=1)
    if fold(key) == "id" and len(students.numbers) == rows.shape[1] > 1:
        cause = f"no two rows share their {shown(key)}, so it may number the rows"
        raise InputError(f"{cause}; name the students' column 'student'", line=table.line)
    pairs = row_keys(_groups(students, rows[0]), _groups(resources, rows[1]))
    student, resource, marks = rows[:, order.ordered(pairs, order.distinct(pairs, rows[2]))]
    table.remarks += order.notes
    return (
        Coded(list(students.numbers), student.astype(np.intp)),
        Coded(list(resources.numbers), resource.astype(np.intp)),
        marks,
    )


def _groups(names: Numbering, numbers: Ints | Floats) -> Ints:
    """The same number for all spellings of a name."""
    return Coded(list(names.numbers), numbers.astype(np.intp)).without_lookalikes().codes


def _without_totals(chunk: Chunk) -> Chunk:
    """A long table's chunk without its rows of totals.

    Such a row has no resource, and either a name such as `Total`, or no name and a number that is no mark.
    """
    cells = chunk.columns
    if "" not in cells["resource"]:
        return chunk
    rows = zip(cells["student"], cells["resource"], cells["correct"], strict=True)
    totals = [not what and (fold(who) in _SUMMARIES if who else _is_figure(mark)) for who, what, mark in rows]
    return chunk.only(~np.array(totals))


def _agreed(chunk: Chunk, heading: str, rivals: Collection[str]) -> Floats:
    """The chunk's marks. Raises if one of the `rivals`, columns that could equally hold the marks, disagrees."""
    for rival in rivals:
        pairs = list(zip(chunk.columns["correct"], chunk.columns[rival], strict=True))
        for pair in dict.fromkeys(pairs):
            with suppress(InputError):
                if np.array_equal(_mark(pair[0]), _mark(pair[1]), equal_nan=True):
                    continue
            raise InputError(
                f"{shown(heading)} has {shown(pair[0])} and {shown(rival)} has {shown(pair[1])}; "
                "name the column of 1 and 0 that counts 'correct'",
                line=int(chunk.lines[pairs.index(pair)]),
            )
    return _meanings(chunk.columns["correct"], chunk.lines, _mark)


def _gradebook(table: Table, questions: Collection[str]) -> tuple[Coded, Coded, Floats]:
    wide = headings.gradebook(table, questions)
    hint = "if the column is no question, put the word 'note' in its heading"
    student, resource, marks = _wide(table, wide, "student", hint)
    filled = {resource.values[at] for at in np.unique(resource.codes)}
    if doubtful := [table.headings[at] for at in wide.doubtful if table.headings[at] in filled]:
        raise InputError(
            f"the 1 and 0 under {', '.join(map(shown, doubtful))} may be marks or facts about the students; "
            f"{hint}, or else give --question {shown(doubtful[0])}",
            line=table.line,
        )
    return student, resource, marks


def _q_matrix(table: Table) -> Tags:
    hint = "a list of tags needs a column 'concept'"
    resource, concept, marks = _wide(table, headings.q_matrix(table), "resource", hint)
    cells = zip(resource.codes[marks == 1].tolist(), concept.codes[marks == 1].tolist(), strict=True)
    return Tags.of((resource.values[row], concept.values[column]) for row, column in cells)


def _wide(table: Table, wide: Wide, what: str, hint: str) -> tuple[Coded, Coded, Floats]:
    """The row's name, the heading and the mark of each filled cell."""
    places = _distinct(table, [wide.key, *wide.marks])
    key, *columns = places
    labels = {table.headings[at]: at for at in wide.labels}
    namesakes = _Namesakes(table, wide.key, wide.identities)
    names, order = Numbering(), AttemptColumns(table.headings, [wide.key, *wide.marks])
    keys: list[Ints] = [np.empty(0, np.intp)]
    parts = [np.empty((3, 0))]
    unnamed: list[tuple[int, dict[str, str]]] = []
    dropped, height = set[int](), 0
    for whole in table.chunks(labels | namesakes.places | places | order.places):
        named = np.array([bool(name) for name in whole.columns[key]], np.bool_)
        summary = np.array([fold(name) in _SUMMARIES for name in whole.columns[key]], np.bool_)
        unnamed += whole.only(~named).rows()
        chunk = whole.only(named & ~summary)
        namesakes.check(chunk.columns[key], chunk)
        marks = np.full((len(chunk.lines), len(columns)), np.nan)
        for at, heading in enumerate(columns):
            try:
                marks[:, at] = _meanings(chunk.columns[heading], chunk.lines, _mark)
            except InputError as error:
                if places[heading] not in wide.optional:
                    cause = f"under {shown(heading)}, {error.cause}; {hint}"
                    raise InputError(cause, line=error.line) from None
                dropped.add(at)
        row, column = np.nonzero(~np.isnan(marks))
        keys.append(names(chunk.columns[key]))
        order.add(chunk)
        parts.append(np.stack([height + row, column, marks[row, column]]))
        height += len(marks)
    cells, owners = np.concatenate(parts, axis=1), np.concatenate(keys)
    if what == "student":
        rows = cells[0].astype(np.intp)
        answered, ranks = np.unique(rows), np.zeros(height, np.intp)
        ranks[order.ordered(_groups(names, owners), answered)] = answered
        table.remarks += order.notes
        cells = cells[:, np.argsort(ranks[rows], kind="stable")]
    row, column, marks = cells[:, ~np.isin(cells[1], list(dropped))] if dropped else cells
    kept = [at for at in range(len(columns)) if at not in dropped]
    found = Coded([columns[at] for at in kept], np.searchsorted(kept, column))
    for line, own in unnamed:
        label = [own[heading] for heading in labels if own[heading]]
        if not (
            all(fold(one) in _SUMMARIES for one in label)
            if label
            else _sums_up([own[heading] for heading in found.values], found.codes, marks, height)
        ):
            raise InputError(
                f"the {what} is empty; fill it in, or write 'Total' if the row is one", line=line
            )
    return Coded(list(names.numbers), owners[row.astype(np.intp)]), found, marks


def _sums_up(cells: list[str], column: Ints, marks: Floats, height: int) -> bool:
    """Whether a row holds its columns' sums, counts or means, and could not be a row of marks."""
    try:
        numbers = np.array([as_number(cell, "total") for cell in cells], np.float64)
    except InputError:
        return False
    filled = ~np.isnan(numbers)
    if not any(map(_is_figure, cells)):
        return not filled.any()
    sums, counts = (np.bincount(column, weights, len(cells)) for weights in (marks, None))
    means = [sums / np.maximum(counts, 1), sums / max(height, 1)]
    # Means may be rounded to one decimal, and percentages to none.
    guesses = [
        (sums, 0),
        (counts, 0),
        *((mean, 0.051) for mean in means),
        *((100 * mean, 0.51) for mean in means),
    ]
    return any((abs(numbers - guess)[filled] <= slack).all() for guess, slack in guesses)


def _is_figure(text: str) -> bool:
    """Whether the text is a number other than 0 and 1, and so no mark."""
    try:
        return as_number(text, "total") not in (None, 0, 1)
    except InputError:
        return False


class _Namesakes:
    """Refuses rows that share a student's key but differ in another identifying column, such as an email address."""

    def __init__(self, table: Table, key: int, identities: Sequence[int]) -> None:
        self.places = {table.headings[at]: at for at in identities}
        self._key = table.headings[key]
        self._seen: dict[tuple[str, str], str] = {}

    def check(self, names: list[str], chunk: Chunk) -> None:
        for heading in self.places:
            for name, cell, line in zip(names, chunk.columns[heading], chunk.lines.tolist(), strict=True):
                if cell and self._seen.setdefault((heading, name), cell.casefold()) != cell.casefold():
                    raise InputError(
                        f"two rows of {shown(name)} differ under {shown(heading)}; remove the column "
                        f"{shown(self._key)} if they are two students, or {shown(heading)} if they are one",
                        line=line,
                    )


def _distinct(table: Table, places: list[int]) -> dict[str, int]:
    found: dict[str, int] = {}
    for at in places:
        if found.setdefault(table.headings[at], at) != at:
            raise InputError(f"the column {shown(table.headings[at])} is given twice", line=table.line)
    return found


def _check_filled(cells: list[str], lines: Ints, what: str) -> None:
    if "" in cells:
        raise InputError(f"the {what} is empty", line=int(lines[cells.index("")]))


def _meanings(cells: list[str], lines: Ints, meaning: Callable[[str], float]) -> Floats:
    known: dict[str, float] = {}
    try:
        for cell in dict.fromkeys(cells):
            known[cell] = meaning(cell)
    except InputError:
        with located(None, int(lines[cells.index(cell)])):
            raise
    return np.fromiter(map(known.__getitem__, cells), np.float64, len(cells))


def _mark(text: str) -> float:
    """1, 0, or NaN for no answer. −1 is refused: it means wrong in some files, and not answered in others."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    try:
        number = (
            float(as_vote(text))
            if text.isalpha() and text.lower() not in ("na", "nan", "null", "none")
            else as_number(text, "mark")
        )
    except InputError:
        number = -1
    if number not in (None, 0, 1):
        raise InputError(f"expected 1, 0 or a blank, found {shown(text)}")
    return np.nan if number is None else number


def _used(column: Coded, rows: Bools) -> tuple[list[str], Ints]:
    column = column.without_lookalikes()
    used, codes = np.unique(column.codes[rows], return_inverse=True)
    return [column.values[at] for at in used.tolist()], codes
