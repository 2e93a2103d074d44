"""Builds the report from a vocabulary's outline and a collection's accepted tags."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from datetime import UTC, datetime
from typing import get_args

import sqlalchemy as sa

from linkify.formats.standards.codes import GRADES, as_grades, short_codes, without_publisher
from linkify.formats.standards.outline import tree_order
from linkify.formats.standards.within import grades_heading, grades_name
from linkify.schemas.correlation import Correlation, CorrelationOptions, Location, StandardRow, StrandCoverage
from linkify.schemas.outline import OutlineItem
from linkify_api.alignments import service as alignments
from linkify_api.caller import Caller
from linkify_api.collections import service as collections
from linkify_api.correlation import tags as accepted_tags
from linkify_api.correlation.locations import Course, best
from linkify_api.correlation.tags import Tag, Use
from linkify_api.db.tables import nodes, scopes
from linkify_api.scopes.service import EXISTING, STALE
from linkify_api.vocabularies import service as vocabularies


def build(
    conn: sa.Connection,
    caller: Caller,
    collection: str,
    wanted: CorrelationOptions,
    *,
    with_locations: bool = True,
) -> Correlation:
    """Without locations it is quicker, and has the same statuses and counts."""
    collections.row(conn, collection)
    vocabulary = vocabularies.row(conn, wanted.vocabulary)
    outline, within = alignments.outline(conn, collection, wanted.vocabulary, wanted.within)
    items = outline.items
    its_scopes, inside = _scopes(conn, vocabulary), {item.id: item.inside for item in items}
    tags: dict[tuple[int, Use], list[Tag]] = defaultdict(list)
    outside = set()
    for tag in accepted_tags.of(conn, collection, its_scopes, list(inside)):
        if tag.confirmed or not wanted.confirmed:
            tags[tag.concept, tag.use].append(tag)
            if not inside[tag.concept]:
                outside.add(tag.concept)

    described = sa.select(nodes.c.id, nodes.c.text).where(nodes.c.vocabulary == wanted.vocabulary)
    descriptions = dict(conn.execute(described).all())
    tagged = {tag.resource for (concept, _), own in tags.items() if inside[concept] for tag in own}
    course = Course.read(conn, collection, tagged if with_locations else set())
    rows = []
    for item, above in _in_order(items):
        if not item.inside:
            continue
        taught, assessed = tags[item.id, "teaches"], tags[item.id, "assesses"]
        found = {tag.status for tag in taught + assessed}
        if found or not item.heading:
            strand, *lower = [_wording(one, descriptions[one.id]) for one in above] or [""]
            strand, grade = strand or (item.label if item.heading else ""), grades_name(item.grades)
            rows.append(
                StandardRow(
                    key=item.key,
                    code=_code(item),
                    wording=_wording(item, descriptions[item.id]),
                    grade=grade,
                    strand=_without_grade(strand, grade),
                    cluster=lower[-1] if lower else "",
                    leaf=item.leaf,
                    status=best(found) if found else "gap" if item.leaf else None,
                    taught=course.locations(caller, taught) if with_locations else [],
                    assessed=course.locations(caller, assessed) if with_locations else [],
                )
            )
    strands: dict[tuple[str, str], list[StandardRow]] = defaultdict(list)
    for row in rows:
        strands[row.grade, row.strand].append(row)
    uses = {(item.key, use) for item in items for use in get_args(Use) if tags.get((item.id, use))}
    notes = {
        "The consensus does not include the latest votes yet.": any(scope["stale"] for scope in its_scopes),
        "Tags that no expert has confirmed are left out.": wanted.confirmed,
        f"Standards outside these grades and strands that have tags, and are left out: {len(outside):,}.": outside,
    }
    return Correlation(
        collection=collection,
        collection_title=collections.titles(conn)[collection],
        vocabulary=wanted.vocabulary,
        vocabulary_title=vocabulary["title"],
        within=within,
        made_on=datetime.now(UTC).date(),
        notes=[note for note, applies in notes.items() if applies],
        total=_coverage("", "All", rows, uses),
        strands=[_coverage(*name, own, uses) for name, own in strands.items()],
        standards=[row for own in strands.values() for row in own],
    )


def locations_of(
    conn: sa.Connection, caller: Caller, collection: str, vocabulary: str, concept_id: int
) -> dict[Use, list[Location]]:
    """Where one standard is taught and assessed, as in the report."""
    its_scopes = _scopes(conn, vocabularies.row(conn, vocabulary))
    tags = list(accepted_tags.of(conn, collection, its_scopes, [concept_id]))
    course = Course.read(conn, collection, {tag.resource for tag in tags})
    return {use: course.locations(caller, (tag for tag in tags if tag.use == use)) for use in get_args(Use)}


def _scopes(conn: sa.Connection, vocabulary: sa.RowMapping) -> Sequence[sa.RowMapping]:
    """Those whose tags say what a resource teaches or assesses."""
    relations = {"teaches", "assesses", "about", vocabulary["relation"]} - {"requires"}
    query = sa.select(scopes.c.id, scopes.c.relation, scopes.c.vocabulary, STALE.label("stale")).where(
        EXISTING, scopes.c.vocabulary == vocabulary["name"], scopes.c.relation.in_(sorted(relations))
    )
    return conn.execute(query).mappings().all()


def _in_order(items: Sequence[OutlineItem]) -> Iterator[tuple[OutlineItem, list[OutlineItem]]]:
    """By grade and then in tree order, each with the headings above it, the strand first.

    A grade is no strand, and neither is a lone root that has other headings under it.
    """
    by_id, parts = {item.id: item for item in items}, defaultdict(list)
    for item in items:
        for parent in item.parents:
            parts[parent].append(item.id)
    parents = tree_order(list(by_id), parts)
    roots = [one for one, parent in parents.items() if parent is None]
    lone = roots[0] if len(roots) == 1 and any(by_id[part].heading for part in parts[roots[0]]) else None
    no_strands = {lone, *(one for one in parts if _is_grade(by_id[one]))}
    above: dict[int, list[OutlineItem]] = {}
    for one, up in parents.items():
        if up is None:
            above[one] = []
        elif up in no_strands or (above[up] and not by_id[up].heading):
            above[one] = above[up]
        else:
            above[one] = [*above[up][:1], by_id[up]]

    def grade_order(one: int) -> tuple[int, int]:
        known = [GRADES.index(grade) for grade in by_id[one].grades if grade in GRADES] or [len(GRADES)]
        return max(known), -min(known)

    return ((by_id[one], above[one]) for one in sorted(parents, key=grade_order))


def _is_grade(item: OutlineItem) -> bool:
    """A bare number may be a unit's, so it is a grade only if the concept has that grade."""
    named = as_grades([item.label])
    return named == item.grades if item.label.isdigit() else bool(named) and set(named) <= set(GRADES)


def _without_grade(strand: str, grade: str) -> str:
    """`Algebra` for `High School — Algebra`, since the grade is shown beside it."""
    return re.sub(rf"(?i)^{re.escape(grades_heading(grade))} ?[—–:-] ", "", strand)


def _code(item: OutlineItem) -> str:
    """`6.RP.A.1` for `CCSS.Math.Content.6.RP.A.1`, but never a mere respelling in place of the key."""
    code = item.codes[0] if item.codes else item.key
    short = without_publisher(item.key)
    return short if code == short or code in short_codes(item.key) else code


def _wording(item: OutlineItem, description: str | None) -> str:
    """The whole statement. A standard's label is only its code, or the start of its statement."""
    label, description = item.label.removeprefix(f"{item.key}: "), (description or "").strip()
    if description and (label == item.key or description.startswith(label.rstrip("… "))):
        return description
    return f"{label}: {description}" if description and not item.heading else label


def _coverage(
    grade: str, strand: str, rows: Sequence[StandardRow], uses: Container[tuple[str, Use]]
) -> StrandCoverage:
    leaves = [row for row in rows if row.leaf]
    statuses = Counter(row.status for row in leaves)
    return StrandCoverage(
        grade=grade,
        strand=strand,
        standards=len(leaves),
        taught=sum((row.key, "teaches") in uses for row in leaves),
        assessed=sum((row.key, "assesses") in uses for row in leaves),
        confirmed=statuses["confirmed"],
        proposed=statuses["proposed"],
        gaps=statuses["gap"],
    )
