"""The order of attempts, from timestamps as spreadsheets write them."""

import re
from contextlib import suppress
from datetime import datetime
from functools import lru_cache

import numpy as np

from linkify.columnar.arrays import Floats, Ints
from linkify.errors import InputError
from linkify.tables.cells import as_number, shown

_CLOCK = re.compile(
    r"(?<![\d:])(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?\s*(?:([ap])\.?m\.?)?\s*(?:z|utc|gmt)?$", re.IGNORECASE
)
_PLAIN_DATES = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y", "%A %d %B %Y")
_DATES = tuple(
    (*own, *_PLAIN_DATES) for own in (("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y"), ("%y %m %d",))
)
_HARMLESS_END = re.compile(r"\d\W*(?:t|at|日|일)?\W*$", re.IGNORECASE)
"""Matches the end of a date that is safe to parse. Any other word before the time might mean "afternoon"."""
_HINT = "write times as 2026-03-14 09:30, or remove the column if the rows are in order"


class Timestamps:
    """A column of timestamps, parsed day first, month first and year first. `settled` chooses once all rows are in."""

    def __init__(self) -> None:
        self._parts = [np.empty((len(_DATES), 0))]
        self._unread: dict[int, tuple[int, str]] = {}
        """For each date order that has failed, the first line and cell that it failed on."""
        self._kinds: dict[bool, tuple[int, str]] = {}
        """The first line and cell with a plain number (key True), and with a date (key False)."""

    def add(self, cells: list[str], lines: Ints) -> None:
        numbers = {cell: _unambiguous(cell) for cell in dict.fromkeys(cells)}
        for cell in numbers:
            if (kind := _is_number(cell)) is not None and kind not in self._kinds:
                self._kinds[kind] = int(lines[cells.index(cell)]), cell
        # Numbers and dates cannot be compared: the numbers' epoch and unit are unknown.
        if len(self._kinds) > 1:
            self._unread = dict.fromkeys(range(len(_DATES)), max(self._kinds.values())) | self._unread
        part = np.tile(np.array([numbers[cell] for cell in cells], np.float64), (len(_DATES), 1))
        for at in np.flatnonzero(np.isnan(part[0])).tolist():
            for way, forms in enumerate(_DATES):
                try:
                    part[way, at] = _written(cells[at], forms)
                except ValueError:
                    self._unread.setdefault(way, (int(lines[at]), cells[at]))
        self._parts.append(part)

    def settled(self, pairs: Ints, answered: Ints) -> Floats:
        """A sortable time for each row, or NaN.

        An unreadable or ambiguous date is an error only if it affects the order of one student's attempts at one
        question.
        """
        readings = np.concatenate(self._parts, axis=1)
        whole = [one for way, one in enumerate(readings) if way not in self._unread]
        pairs = pairs[answered]
        if not whole:
            if len(np.unique(pairs)) == len(pairs):
                return np.full(readings.shape[1], np.nan)
            line, cell = max(self._unread.values())
            raise InputError(f"the timestamp {shown(cell)} is not understood; {_HINT}", line=line)
        for other in whole[1:]:
            if not np.array_equal(whole[0], other, equal_nan=True):
                first, second = (np.lexsort((one[answered], pairs)) for one in (whole[0], other))
                if (first != second).any():
                    raise InputError(
                        f"the order of attempts depends on whether day, month or year comes first; {_HINT}"
                    )
        return np.asarray(whole[0])


def _is_number(text: str) -> bool | None:
    """Whether the text is a number; None for a blank."""
    try:
        return None if as_number(text, "timestamp") is None else True
    except InputError:
        return False


def _unambiguous(text: str) -> float:
    """The value of a number or of an ISO 8601 time; NaN for any other text."""
    for read in (float, lambda text: datetime.fromisoformat(text).timestamp()):
        with suppress(ValueError, OverflowError):
            return read(text)
    return np.nan


def _written(text: str, forms: tuple[str, ...]) -> float:
    if not (clock := _CLOCK.search(text)):
        with suppress(InputError):
            number = as_number(text, "timestamp")
            return np.nan if number is None else number
        return _midnight(text, forms)
    hour = int(clock[1])
    if clock[4]:
        hour = hour % 12 + 12 * (clock[4].lower() == "p")
    return _midnight(text[: clock.start()], forms) + 3600 * hour + 60 * int(clock[2]) + float(clock[3] or 0)


@lru_cache(4096)
def _midnight(date: str, forms: tuple[str, ...]) -> float:
    words = " ".join(re.findall(r"\d+|[^\W\d]{3,}", date))
    for form in forms if _HARMLESS_END.search(date) else ():
        with suppress(ValueError, OverflowError):
            return datetime.strptime(words, form).timestamp()
    raise ValueError(date)
