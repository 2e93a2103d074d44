"""Tells the marks for "no answer" from the names of concepts."""

import re
from collections.abc import Callable, Container, Iterable

from linkify.names.labels import normal_label

MISSING = "<NA>"
"""What the reader of CSV puts for R's bare NA among quoted names."""

_ALWAYS = {"<na>", "n/a", "#n/a", "\\n", "abstain"}
_AMONG_WORDS = {"-", "--", "–", "—", "?", "."}
DOUBTFUL = {"na", "nan", "null"}
"""Marks among numbers. Among names they may be sodium, or topics of programming."""
_AMONG_NUMBERS = {*DOUBTFUL, "none"}
_MINUS_ONE = {"-1", "-1.0"}
_MARKS = _ALWAYS | _AMONG_WORDS | _AMONG_NUMBERS | _MINUS_ONE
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
    # Snorkel abstains with -1. Beside 1 alone, or beside a number with a sign, -1 is a class.
    if others - {"1", "1.0"} and all(map(_CLASS_NUMBER.fullmatch, others)):
        marks |= _MINUS_ONE
    return {text for text in found if text.lower() in marks and normal_label(text) not in known()}


def marks_among_votes(cells: Iterable[str]) -> set[str]:
    return {text for text in cells if text.lower() in _ALWAYS or text.lower() in DOUBTFUL}
