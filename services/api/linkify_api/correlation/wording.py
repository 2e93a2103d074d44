"""The phrases that the table, the workbook and the page share."""

from collections import Counter
from collections.abc import Iterator, Sequence

from linkify.formats.standards.within import grades_heading
from linkify.schemas.correlation import Correlation, Location, StandardRow, StrandCoverage

LEGEND = (
    "Confirmed: an expert has said yes to the tag, or to the objective, section or group that it is inherited from.",
    "Proposed: the consensus accepts the tag, and no expert has confirmed it.",
    "Only leaves are counted: a standard that has sub-standards is counted through them.",
)
MOST_LISTED = 25
"""Locations in one cell."""


def title(report: Correlation) -> str:
    return f"{report.collection_title}: correlation to {report.vocabulary_title}"


def subtitle(report: Correlation) -> str:
    limit = f"Grades and strands: {', '.join(report.within)}. " if report.within else ""
    return f"{limit}Made on {report.made_on}."


def grade(strand: StrandCoverage) -> str:
    return grades_heading(strand.grade)


def uses(row: StandardRow) -> Iterator[tuple[str, Location]]:
    yield from (("taught", one) for one in row.taught)
    yield from (("assessed", one) for one in row.assessed)


def confirmed(location: Location) -> int:
    return sum(one.status == "confirmed" for one in location.resources)


def contents(location: Location) -> str:
    """Such as `12 exercises, 3 confirmed`. Empty if only the location itself is tagged."""
    kinds = Counter(one.kind for one in location.resources if one.url != location.url)
    parts = [f"{count:,} {kind}{'s' * (count > 1)}" for kind, count in kinds.items()]
    if 0 < (count := confirmed(location)) < len(location.resources):
        parts.append(f"{count:,} confirmed")
    return ", ".join(parts)


def listed(locations: Sequence[Location]) -> list[Location]:
    """Those that fit in a cell, in their order: the confirmed ones, and then those with the most tags."""
    ranked = sorted(enumerate(locations), key=lambda one: (-confirmed(one[1]), -len(one[1].resources)))
    return [location for _, location in sorted(ranked[:MOST_LISTED])]


def gaps(report: Correlation) -> list[tuple[str, StandardRow]]:
    """The leaves that lack something, each with what it lacks."""
    lacks = {
        (False, False): "not taught or assessed",
        (False, True): "not taught",
        (True, False): "not assessed",
    }
    has = (((bool(row.taught), bool(row.assessed)), row) for row in report.standards if row.leaf)
    return [(lacks[both], row) for both, row in has if both in lacks]


def is_web_address(url: str) -> bool:
    return url.startswith(("https://", "http://"))
