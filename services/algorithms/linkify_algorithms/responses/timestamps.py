"""The order of attempts, from timestamps as spreadsheets write them."""

import re
from contextlib import suppress
from datetime import datetime
from functools import lru_cache

import numpy as np

from linkify.columnar.arrays import Floats, Ints
from linkify.errors import InputError
from linkify.tables.cells import as_number, shown
from linkify.tables.coded import Coded, first_lines

_CLOCK = re.compile(
    r"(?<![\d:])(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?\s*(?:([ap])\.?m\.?)?"
    r"\s*(?:z|(?-i:[A-Z]{1,3}T|UTC)|utc|gmt)?(?:\s*([+-])(\d\d?):?(\d\d)?)?$",
    re.IGNORECASE,
)
"""Matches a time of day at the end of a text. A zone's offset is applied, and its name is ignored."""
_PLAIN_DATES = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y", "%A %d %B %Y")
_DATES = tuple(
    (*own, *_PLAIN_DATES) for own in (("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y"), ("%y %m %d",))
)
_HARMLESS_END = re.compile(r"\d\W*(?:t|at|日|일)?\W*$", re.IGNORECASE)
"""Matches the end of a date that is safe to parse. Any other word before the time might mean "afternoon"."""
_HINT = "write times as 2026-03-14 09:30, or remove the column if the rows are in order"


def sortable_times(column: Coded, lines: Ints, rows: Ints, groups: Ints) -> Floats:
    """A sortable time, or NaN, for each of `rows`, which are to be ordered within their `groups`.

    The whole column is parsed day first, month first and year first. The ways that fit must give one order.
    """
    cells, first = column.values, first_lines(column.codes, len(column.values), lines).tolist()
    kinds = {_is_number(cell): at for at, cell in reversed(list(enumerate(cells)))}
    # Numbers and dates cannot be compared: the numbers' epoch and unit are unknown.
    mixed = True in kinds and False in kinds
    unread, readings = [max(kinds[True], kinds[False])] if mixed else [], []
    plain = np.array([_unambiguous(cell) for cell in cells], np.float64)
    for forms in () if mixed else _DATES:
        times = plain.copy()
        try:
            for at in np.flatnonzero(np.isnan(plain)).tolist():
                times[at] = _written(cells[at], forms)
        except ValueError:
            unread.append(at)
        else:
            readings.append(times[column.codes[rows]])
    if not readings:
        at = max(unread)
        raise InputError(f"the time {shown(cells[at])} is not understood; {_HINT}", line=first[at])
    order, *others = (np.lexsort((times, groups)) for times in readings)
    if any((order != other).any() for other in others):
        raise InputError(f"the order of attempts depends on whether day, month or year comes first; {_HINT}")
    return readings[0]


def is_date(text: str) -> bool:
    """Whether the text is a date, with or without a time of day. No plain number is one."""
    if _is_number(text) is not False or _CLOCK.match(text):
        return False
    for forms in _DATES:
        with suppress(ValueError):
            return bool(np.isfinite(_unambiguous(text)) or np.isfinite(_written(text, forms)))
    return False


def is_time_of_day(text: str) -> bool:
    return bool(_CLOCK.match(text))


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
    hour = float(clock[1])
    if clock[4]:
        hour = hour % 12 + 12 * (clock[4].lower() == "p")
    if clock[5]:
        hour -= int(clock[5] + "1") * (int(clock[6]) + int(clock[7] or 0) / 60)
    day = _midnight(text[: clock.start()], forms) if clock.start() else 0
    return day + 3600 * hour + 60 * int(clock[2]) + float(clock[3] or 0)


@lru_cache(4096)
def _midnight(date: str, forms: tuple[str, ...]) -> float:
    words = " ".join(re.findall(r"\d+|[^\W\d]{3,}", date))
    for form in forms if _HARMLESS_END.search(date) else ():
        with suppress(ValueError, OverflowError):
            return datetime.strptime(words, form).timestamp()
    raise ValueError(date)
