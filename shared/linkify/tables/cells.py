"""Parses one cell as text, a number or a vote. The caller adds the file and line to errors."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, time, timedelta
from decimal import Decimal
from numbers import Integral, Real

import numpy as np
from pydantic import ValidationError

from linkify.errors import InputError, LimitError

_NUMBER = re.compile(r"([+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d{1,3})?)\s*(%?)", re.IGNORECASE)
_NAMED = 20
_NO_NUMBER = {"", "na", "n/a", "nan", "null", "none", "-"}
_VOTES = dict.fromkeys(("1", "+1", "1.0", "1,0", "yes", "y", "true", "t", "agree"), True) | dict.fromkeys(
    ("0", "-1", "0.0", "0,0", "no", "n", "false", "f", "disagree"), False
)


@contextmanager
def located(source: str | None, line: int | None = None) -> Iterator[None]:
    """Add the file and line to input errors raised in the block."""
    try:
        yield
    except InputError as error:
        raise type(error)(error.cause, error.source or source, error.line or line, error.books) from None


def shown(text: object) -> str:
    """A value quoted for an error message, cut to 80 characters."""
    quoted = repr(text)
    return quoted if len(quoted) <= 80 else f"{quoted[:77]}..."


def left_out(what: str, names: Sequence[str]) -> list[str]:
    """A note such as "Left out the columns 'a', 'b'.", or none if there are no names."""
    return [f"Left out the {what}{'s' * (len(names) > 1)} {listed(names)}."] if names else []


def listed(names: Sequence[str]) -> str:
    """The first few names, quoted, and the number of the others."""
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(map(shown, names[:_NAMED])) + more


def as_text(value: object) -> str:
    """A typed value as a person would have typed it: 7.0 is `7`, and None and NaN are empty."""
    if isinstance(value, str):
        return value.strip()
    if value is None:
        return ""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, int | Integral):
        return str(value)
    if isinstance(value, float | Real | Decimal):
        number = float(value)
        if abs(number) > 2**53:
            raise InputError(f"the number {number} is too long to keep all its digits; store it as text")
        return "" if math.isnan(number) else str(int(number)) if number.is_integer() else str(value)
    if isinstance(value, date | time | timedelta):
        return str(value)
    raise InputError(f"expected text or a number, found {shown(value)}; give each value a row of its own")


def as_number(text: str, what: str) -> float | None:
    """A number with a decimal point or comma, or a percentage. None if the cell says there is none."""
    if text.lower() in _NO_NUMBER:
        return None
    parts = _NUMBER.fullmatch(text)
    if not parts:
        raise InputError(f"the {what} {shown(text)} is not a number")
    return float(Decimal(parts[1].replace(",", ".")).scaleb(-2 if parts[2] else 0))


def as_score(text: str) -> float | None:
    score = as_number(text, "score")
    if score is not None and not 0 <= score <= 1:
        raise InputError(f"the score {shown(text)} is not from 0 to 1; write a percentage with its % sign")
    return score


def as_vote(text: str) -> bool:
    vote = _VOTES.get(text.lower())
    if vote is None:
        found = f"the vote {shown(text)} is not understood" if text else "the vote is empty"
        raise InputError(f"{found}; write 1 or 0, or yes or no")
    return vote


def refusal(error: ValidationError, what: str) -> InputError:
    """The first validation error as an `InputError`, worded for someone who is looking at a table."""
    first = error.errors()[0]
    value = first["input"]
    if first["type"].endswith("too_long"):
        return LimitError(f"the {what} {shown(value)} is over the limit of {first['ctx']['max_length']:,}")
    if value == "":
        return InputError(f"the {what} is empty")
    if first["type"] != "string_pattern_mismatch":
        rule = f"is not valid: {first['msg'].lower()}"
    elif "\n" in value:
        rule = "runs over several lines; is a quote left open?"
    elif re.search(r"[\x00-\x1f\x7f]", value):
        rule = "holds a control character"
    elif what == "actor":
        rule = "may not hold a slash, or be dots alone"
    else:
        rule = "may hold only the letters a to z, digits, and _ . - after the first"
    return InputError(f"the {what} {shown(value)} {rule}")
