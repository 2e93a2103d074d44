"""What the headings of a votes table say that its columns hold."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from linkify.errors import InputError
from linkify.tables import Layout
from linkify.tables.header import fold, is_remark

_ACTOR_WORDS = ("actor", "worker", "annotator", "tagger", "rater", "reviewer", "user")
_CONCEPT_WORDS = ("concept", "label", "tag", "skill", "topic")


def _with_ids(*words: str) -> list[str]:
    return [word + ending for word in words for ending in ("", "s", " id", " key", " name")]


VOTES = Layout(
    {
        "actor": _with_ids(*_ACTOR_WORDS),
        "resource": [*_with_ids("resource", "task", "item", "question", "exercise"), "url", "resource url"],
        "concept": [*_with_ids(*_CONCEPT_WORDS), *(f"{word} ids" for word in _CONCEPT_WORDS)],
        "score": ["scores", "confidence", "probability"],
        "vote": ["votes", "accepted", "agree"],
        "reason": ["reasons"],
    },
    needs=["resource", "concept"],
    decisive=["actor", "vote"],
)

_NUMBER = re.compile(r"^(?:\d+(?:st|nd|rd|th)|first|second(?:ary)?|third|primary|main|other|additional)|\d+$")
_RATER = re.compile(
    rf"(?:{'|'.join(_ACTOR_WORDS)}|coder|judge|expert|grader|lf(?=[\W_\d])|r\d)", re.IGNORECASE
)
_OUTCOME = re.compile(
    "(?:consensus|majority|final|agreed|adjudicated|resolved)(?:vote|label|tag|code|decision)?s?|agreement"
)
"""Matches the heading of a column that was worked out from the raters' columns, and so is no further rater."""
_REPEATED = ("concept", "score", "vote", "reason")


def _unnumbered(heading: str) -> str:
    """`tag` for `Tag 2`, `tag.1` and `second tag`. A heading of anything that cannot repeat stays as it is."""
    stem = _NUMBER.sub("", fold(heading))
    return stem if VOTES.found([stem]).intersection(_REPEATED) else heading


class _Numbered(Layout):
    def found(self, headings: Iterable[str]) -> set[str]:
        return super().found(map(_unnumbered, headings))


class _ByRater(Layout):
    def fits(self, headings: Iterable[str]) -> bool:
        cells = list(headings)
        return super().fits(cells) and len(_unknown(cells)) > 1


LABEL_STUDIO = Layout({"annotation_id": [], "annotator": []}, needs=["annotation_id", "annotator"])
BY_ROW = _Numbered(VOTES.columns, VOTES.needs)
BY_RATER = _ByRater({"resource": [*VOTES.columns["resource"], "id"]}, ["resource"], unnamed="resource")
"""Any headings could be raters' names, so this is looked for only in a file that has no header of `BY_ROW`."""


@dataclass(frozen=True)
class Plan:
    """The positions of the columns to read."""

    headings: Sequence[str]
    positions: dict[str, int]
    repeats: list[dict[str, int]] = field(default_factory=list)
    """For `tag 2` and each later column of tags, the positions that differ from `positions`."""
    raters: list[int] = field(default_factory=list)
    """Columns headed by a rater. They hold votes if the table has a column of concepts, and else concepts."""
    refusal: InputError | None = None
    """What to raise if the cells of `raters` show that they are something else."""

    def heading(self, name: str) -> str | None:
        return fold(self.headings[self.positions[name]]) if name in self.positions else None

    def all_positions(self) -> list[int]:
        return [at for some in (self.positions, *self.repeats) for at in some.values()] + self.raters

    def tags(self) -> list[int]:
        """The columns that name concepts."""
        return [
            some["concept"] for some in (self.positions, *self.repeats) if "concept" in some
        ] or self.raters

    def scores(self) -> list[int]:
        return [some["score"] for some in (self.positions, *self.repeats) if "score" in some]


def names_a_rater(heading: str) -> bool:
    """Whether it is a heading such as `rater 1` or `coder_b`."""
    return bool(_RATER.match(heading))


def plan_of(headings: Sequence[str]) -> Plan:
    try:
        return _by_row(headings)
    except InputError as error:
        if plan := _by_rater(headings, error):
            return plan
        raise


def _by_row(headings: Sequence[str]) -> Plan:
    stems = [fold(_unnumbered(heading)) for heading in headings]
    places: dict[str, list[int]] = {}
    for at, stem in enumerate(stems):
        if VOTES.found([stem]).intersection(_REPEATED):
            places.setdefault(stem, []).append(at)
    count = max((len(same) for stem, same in places.items() if "concept" in VOTES.found([stem])), default=0)
    # The layout sees only the first of each set of columns. Scores that do not pair up with the tags it refuses.
    first = list(headings)
    for same in places.values():
        if len(same) == count:
            for at in same:
                first[at] = "" if at != same[0] else _unnumbered(headings[at])
    positions = VOTES.positions(first)
    sets = {name: places[stems[at]] for name, at in positions.items() if name in _REPEATED}
    if count < 2 or len(sets["concept"]) != count:
        return Plan(headings, positions)
    repeats = [
        {name: same[at] for name, same in sets.items() if len(same) == count} for at in range(1, count)
    ]
    return Plan(headings, positions, repeats)


def _by_rater(headings: Sequence[str], refusal: InputError) -> Plan | None:
    unknown = _unknown(headings)
    named = [at for at in unknown if names_a_rater(headings[at])]
    raters = named if len(named) > 1 else [at for at in unknown if not _OUTCOME.fullmatch(fold(headings[at]))]
    found = BY_ROW.found(headings)
    if len(raters) < 2 or found - {"resource", "concept"} or not BY_RATER.fits(headings):
        return None
    known = [heading if VOTES.found([heading]) else "" for heading in headings]
    if "concept" in found:
        positions = VOTES.positions(known)
    elif "resource" in found:
        positions = Layout(VOTES.columns, ["resource"]).positions(known)
    else:
        positions = {"resource": next(at for at, one in enumerate(headings) if fold(one) in ("", "id"))}
    return Plan(headings, positions, raters=raters, refusal=refusal)


def _unknown(headings: Sequence[str]) -> list[int]:
    return [
        at
        for at, heading in enumerate(headings)
        if heading and not is_remark(heading) and not BY_ROW.found([heading])
    ]
