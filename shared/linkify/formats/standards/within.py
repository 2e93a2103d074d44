"""Which concepts lie within the grades and strands that a teacher names."""

import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import lru_cache

from linkify.errors import InputError
from linkify.formats.standards.codes import GRADES, HIGH_SCHOOL, as_grades, short_codes
from linkify.schemas.outline import OutlineItem
from linkify.tables.cells import shown

_HIGH_SCHOOL_NAME = "High school"


def within(items: Sequence[OutlineItem], typed: Sequence[str]) -> set[int]:
    """The ids of the concepts within any of these keys, codes, grades or labels. Naming none means all."""
    if not typed:
        return {item.id for item in items}
    return set[int]().union(*_by_value(items, typed).values())


def separate(items: Sequence[OutlineItem], typed: Sequence[str]) -> list[str]:
    """The same limits, as values that each name something by themselves."""
    return list(_by_value(items, typed))


def _by_value(items: Sequence[OutlineItem], typed: Sequence[str]) -> dict[str, set[int]]:
    parts: dict[int, list[int]] = {}
    for item in items:
        for parent in item.parents:
            parts.setdefault(parent, []).append(item.id)
    # An unquoted `grade 6` arrives as two values.
    values = [value for value in typed if _folded(value) not in ("grade", "grades")] or typed
    inside: dict[str, set[int]] = {}
    for value in values:
        if found := _named(items, parts, value):
            inside[value] = found
            continue
        for piece in [piece.strip() for piece in value.split(",") if piece.strip()] or [value]:
            if not (found := _named(items, parts, piece)):
                raise InputError(_unknown(items, piece))
            inside[piece] = found
    return inside


def choices(items: Sequence[OutlineItem]) -> list[str]:
    """What to offer as limits: the vocabulary's grades or, if it has under two, its top strands.

    High school is one choice, unless some standard is for only a part of it.
    """
    spans = {frozenset(item.grades) for item in items if item.taggable}
    is_band = all(span.issuperset(HIGH_SCHOOL) or span.isdisjoint(HIGH_SCHOOL) for span in spans)
    present = [grade for grade in GRADES if any(grade in span for span in spans)]
    names = (grades_name(HIGH_SCHOOL if is_band and grade in HIGH_SCHOOL else [grade]) for grade in present)
    if len(grades := list(dict.fromkeys(names))) > 1:
        return grades
    tops = [item for item in items if not item.parents]
    if len(tops) == 1:
        tops = [item for item in items if tops[0].id in item.parents]
    return [item.key for item in tops if not item.leaf]


def grades_name(grades: Sequence[str]) -> str:
    """A span of grades as teachers write it: `K`, `6`, `6–8` or `High school`."""
    known = [grade for grade in GRADES if grade in grades]
    if known == HIGH_SCHOOL:
        return _HIGH_SCHOOL_NAME
    return "–".join("K" if end == "KG" else end.lstrip("0") for end in dict.fromkeys(known[:1] + known[-1:]))


def grades_heading(name: str) -> str:
    """`Grade 6`, `Grades 6–8` or `High school`, for what `grades_name` gave."""
    return name if name in ("", _HIGH_SCHOOL_NAME) else f"Grade{'s' * ('–' in name)} {name}"


def _folded(text: str) -> str:
    return " ".join(text.casefold().split()).strip(".,")


@lru_cache(20_000)
def _spellings(key: str, *codes: str) -> tuple[str, ...]:
    """A concept's key and codes as they may be typed, folded."""
    return tuple(map(_folded, (key, *codes, *short_codes(key))))


def _named(items: Sequence[OutlineItem], parts: Mapping[int, list[int]], value: str) -> set[int]:
    wanted = _folded(value)
    if tops := [item.id for item in items if item.key == value]:
        return _with_parts(tops, parts)
    if tops := [item.id for item in items if wanted in _spellings(item.key, *item.codes)]:
        return _with_parts(tops, parts)
    grades = set(as_grades([wanted]))
    if grades <= set(GRADES) and (graded := {item.id for item in items if grades.intersection(item.grades)}):
        return graded
    # A domain such as 3.NF is often no concept of its own, only the start of its standards' codes.
    starts = tuple(f"{_folded(form)}{mark}" for form in (value, *short_codes(value)) for mark in ".-")
    tops = [
        item.id
        for item in items
        if wanted in (_folded(item.label), _folded(item.label.removeprefix(f"{item.key}:")))
        or any(code.startswith(starts) for code in _spellings(item.key, *item.codes))
    ]
    return _with_parts(tops, parts) if wanted else set()


def _with_parts(tops: Iterable[int], parts: Mapping[int, list[int]]) -> set[int]:
    found, pending = set[int](), list(tops)
    while pending:
        if (one := pending.pop()) not in found:
            found.add(one)
            pending += parts.get(one, [])
    return found


def _unknown(items: Sequence[OutlineItem], value: str) -> str:
    codes = {code for item in items for code in (item.key, *item.codes)}
    stems = {code[: mark.start()] for code in codes for mark in re.finditer(r"\.", code)}
    labels = {item.label for item in items if not item.leaf}
    known = {_folded(name): name for name in sorted(codes | stems | labels)}
    message = f"no grade, key, code or heading of the vocabulary is {shown(value.strip())}"
    if close := get_close_matches(_folded(value), known, 3):
        message += f"; did you mean {' or '.join(shown(known[one]) for one in close)}?"
    offered = choices(items)
    return f"{message} (it has {', '.join(offered[:20])})" if offered else message
