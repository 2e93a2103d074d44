"""Reads a mark as credit: the share of its maximum, from 0 to 1. NaN stands for no answer."""

import re
from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

import numpy as np

from linkify.columnar.arrays import Floats, Ints
from linkify.errors import InputError
from linkify.tables.cells import as_number, as_vote, located, shown

Cell = TypeVar("Cell", bound=Hashable)

NUMBER = r"\d+(?:[.,]\d+)?"

_WORDS = {"correct": 1.0, "right": 1.0, "incorrect": 0.0, "wrong": 0.0, "hint": 0.0}
_UNMARKED = {"--", "ex", "excused", "requires grading", "not yet graded"}
_OUT_OF = re.compile(rf"(-?{NUMBER}|--?|) ?/ ?({NUMBER})")


def split(text: str) -> tuple[float, float | None]:
    """The points in a cell, and their maximum if the cell tells it, as `2 / 3`, `50%` and `right` do."""
    word = text.lower()
    if word in _UNMARKED:
        return np.nan, None
    if word in _WORDS:
        return _WORDS[word], 1
    if parts := _OUT_OF.fullmatch(text):
        return split(parts[1])[0], split(parts[2])[0]
    try:
        number = as_number(text, "mark")
    except InputError:
        if not text.isalpha():
            raise
        return float(as_vote(text)), 1
    return np.nan if number is None else number, 1 if text.endswith("%") else None


def credit(text: str, maximum: float | None = None, clip: bool = False) -> float:
    """A mark's share of its maximum, which is 1 unless given. A question that is worth nothing has no answers.

    With `clip`, penalties count as 0 and extra credit as 1. Otherwise they are refused: −1 means wrong in some files,
    and not answered in others.
    """
    try:
        points, own = split(text)
    except InputError:
        raise InputError(f"expected a mark, such as 1, 0 or 2 / 3, found {shown(text)}") from None
    most = own if own is not None else 1 if maximum is None else maximum
    if np.isnan(points) or (most == 0 and (clip or points == 0)):
        return np.nan
    if not clip and not 0 <= points <= most:
        hint = " (--out-of gives the maximum)" if points > 0 and own is None and maximum is None else ""
        raise InputError(f"expected a mark from 0 to {most:g}, found {shown(text)}{hint}")
    return min(max(points / most, 0), 1)


def is_figure(text: str) -> bool:
    """Whether the text is a number other than 1 and 0, or a percentage, as a sum or a mean usually is."""
    try:
        return as_number(text, "mark") not in (None, 0, 1) or text.endswith("%")
    except InputError:
        return False


def as_maximum(text: str) -> float | None:
    maximum = as_number(text, "maximum")
    if maximum is not None and maximum < 0:
        raise InputError(f"the maximum {shown(text)} is negative")
    return maximum


def parsed(cells: Sequence[Cell], lines: Ints, parse: Callable[[Cell], float]) -> Floats:
    """A column as numbers. Each distinct cell is parsed once, and an error gets its first line."""
    known: dict[Cell, float] = {}
    try:
        for cell in dict.fromkeys(cells):
            known[cell] = parse(cell)
    except InputError:
        with located(None, int(lines[cells.index(cell)])):
            raise
    return np.fromiter(map(known.__getitem__, cells), np.float64, len(cells))
