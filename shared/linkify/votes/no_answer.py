"""Tells the marks for "no answer" from the names of concepts."""

import re
from collections.abc import Callable, Container, Iterable

from linkify.names.labels import normal_label

MISSING = "<NA>"
"""What the reader of CSV puts for R's bare NA among quoted names."""

_FORMULA_ERRORS = {"#value!", "#ref!", "#name?", "#div/0!", "#num!", "#null!"}
_ALWAYS = {"<na>", "n/a", "#n/a", "\\n", "abstain", "n.a.", "(blank)"} | _FORMULA_ERRORS
_AMONG_WORDS = {"-", "--", "–", "—", "?", "."}
DOUBTFUL = {"na", "nan", "null"}
"""Marks among numbers. Among names they may be sodium, or topics of programming."""
_AMONG_NUMBERS = {*DOUBTFUL, "none"}
SUSPECT = {*_AMONG_NUMBERS, "skip", "skipped", "unsure", "not sure", "don't know", "-1", "-1.0"}
"""Names that get a note when they are read as concepts."""
_MINUS_ONE = {"-1", "-1.0"}
_MISSING_CODES = {code + point for code in ("-9", "-99", "-999", "-9999") for point in ("", ".0")}
_MARKS = _ALWAYS | _AMONG_WORDS | _AMONG_NUMBERS | _MINUS_ONE | _MISSING_CODES
_CLASS_NUMBER = re.compile(r"\d+(?:\.0)?")
_NUMBER = re.compile(r"[+-]?\d+(?:\.0)?")


def marks_among_concepts(cells: Iterable[str], known: Callable[[], Container[str]]) -> set[str]:
    """Those of a column's distinct cells that mean "no answer". A `known` name never does."""
    texts = set(cells) - {""}
    found = {text for text in texts if text.lower() in _MARKS}
    if not found:
        return found
    others, marks = texts - found, set(_ALWAYS)
    if others and all(any(map(str.isalnum, text)) for text in others):
        marks |= _AMONG_WORDS
    if others and all(map(_NUMBER.fullmatch, others)):
        marks |= _AMONG_NUMBERS
    if others and all(map(_CLASS_NUMBER.fullmatch, others)):
        marks |= _MISSING_CODES
    # Snorkel abstains with -1. Beside 1 alone, or beside a number with a sign, -1 is a class.
    if others - {"1", "1.0"} and all(map(_CLASS_NUMBER.fullmatch, others)):
        marks |= _MINUS_ONE
    return {text for text in found if text.lower() in marks and normal_label(text) not in known()}


def with_one_spelling(cells: list[str]) -> list[str]:
    """`1` for `1.0` if a column of class numbers has both. pandas adds the point in any column that has a gap."""
    if not all(_NUMBER.fullmatch(cell) for cell in cells if cell):
        return cells
    texts = set(cells)
    return [whole if (whole := cell.removesuffix(".0")) in texts else cell for cell in cells]


def marks_among_votes(cells: Iterable[str]) -> set[str]:
    return {text for text in cells if text.lower() in _ALWAYS or text.lower() in DOUBTFUL}
