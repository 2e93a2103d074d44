"""A vocabulary as a tree: a level at a time, or whole with its leaves and headings."""

from collections import defaultdict
from collections.abc import Sequence

import orjson
import sqlalchemy as sa
from pydantic import Field

from linkify.formats.standards import within as limiting
from linkify.formats.standards.codes import CODE, GRADES, as_grades, grades_of, is_sub_standard
from linkify.formats.standards.outline import tree_order
from linkify.schemas.base import Id, Page
from linkify.schemas.nodes import Branch
from linkify.schemas.outline import Outline, OutlineItem
from linkify_api.caller import Caller
from linkify_api.db.bulk import among
from linkify_api.db.tables import actors, links, nodes, scopes, votes
from linkify_api.ledger.tables import counts_now, on_link
from linkify_api.links.structure import PART_OF, belief, standing
from linkify_api.nodes.reading import BRIEF, brief
from linkify_api.paging import Paging, page_of
from linkify_api.vocabularies import service


class Level(Paging):
    under: Id | None = Field(
        default=None, description="A concept's id. Without it, the concepts that are part of no other."
    )


def level(
    conn: sa.Connection, caller: Caller, name: str, wanted: Level, *conditions: sa.ColumnElement[bool]
) -> Page[Branch]:
    service.row(conn, name)

    def linked(near: sa.Column[int], far: sa.Column[int]) -> sa.ScalarSelect[int]:
        other = nodes.alias()
        query = sa.select(1).select_from(links).join(other, other.c.id == far).correlate(nodes)
        inside = (other.c.vocabulary.concat("") == name) & (other.c.status == "live")
        return (
            query.where(near == nodes.c.id, links.c.scope_id == PART_OF, inside, belief() > 0)
            .limit(1)
            .scalar_subquery()
        )

    def render(rows: Sequence[sa.RowMapping]) -> list[Branch]:
        return [Branch(**dict(brief(caller, row)), has_parts=bool(row["has_parts"])) for row in rows]

    query = sa.select(*BRIEF, linked(links.c.target_id, links.c.source_id).label("has_parts")).where(
        nodes.c.status == "live", *conditions
    )
    if wanted.under:
        parts = sa.select(links.c.source_id).where(
            links.c.target_id == wanted.under, links.c.scope_id == PART_OF, belief() > 0
        )
        query = query.where(nodes.c.id.in_(parts), nodes.c.vocabulary.concat("") == name)
    else:
        query = query.where(
            nodes.c.vocabulary == name, linked(links.c.source_id, links.c.target_id).is_(None)
        )
    return page_of(conn, query, wanted, [nodes.c.position, nodes.c.id], render)


def outline(conn: sa.Connection, name: str, within: Sequence[str] = ()) -> Outline:
    """In a standard, a concept with parts is a heading unless the parts are its sub-standards. In any other
    vocabulary it is a heading unless it is a thesaurus's term, or a person has tagged a resource with it."""
    service.row(conn, name)
    live = (nodes.c.vocabulary == name) & (nodes.c.status == "live")
    columns = (nodes.c[column] for column in ("id", "key", "title", "codes", "grades", "details"))
    query = sa.select(*columns).where(live).order_by(nodes.c.position, nodes.c.id)
    rows = {row.id: row for row in conn.execute(query).all()}
    details = {one: orjson.loads(row.details or "{}") for one, row in rows.items()}
    parents, parts = defaultdict(list), defaultdict(list)
    for edge in standing(conn, ["part_of"], "source", rows):
        if edge.target in rows and edge.target != edge.source:
            parents[edge.source].append(edge.target)
            parts[edge.target].append(edge.source)
    given = [(row.key, orjson.loads(row.grades or "[]")) for row in rows.values()]
    own_grades = dict(zip(rows, grades_of(given), strict=True))
    standard = len(rows) < 2 * sum(
        bool(own_grades[one] or "case" in details[one] or (one in parents and CODE.fullmatch(row.key)))
        for one, row in rows.items()
    )
    grades: dict[int, list[str]] = {}
    for one, parent in tree_order(list(rows), parts).items():
        grades[one] = own_grades[one] or (grades[parent] if parent else _grades_named(rows[one].key))
    used = _tagged_by_people(conn, name, list(parts))
    items = []
    for one, row in rows.items():
        term = not standard and "rdf" in details[one]
        if standard:
            heading = not all(is_sub_standard(rows[part].key, row.key) for part in parts.get(one, ()))
        else:
            heading = one in parts and not term and one not in used
        items.append(
            OutlineItem(
                id=one,
                key=row.key,
                label=row.title,
                codes=orjson.loads(row.codes or "[]"),
                grades=grades[one],
                parents=parents.get(one, []),
                leaf=one not in parts,
                heading=heading,
                taggable=one not in parts or term or (not heading and one in used),
            )
        )
    return limited(Outline(standard=standard, items=items), within)


def limited(whole: Outline, within: Sequence[str]) -> Outline:
    """Mark, in place, which concepts lie within these grades or strands."""
    inside = limiting.within(whole.items, within)
    for item in whole.items:
        item.inside = item.id in inside
    return whole


def _grades_named(key: str) -> list[str]:
    return [grade for grade in as_grades([key]) if grade in GRADES and not key.isdigit()]


def _tagged_by_people(conn: sa.Connection, name: str, ids: list[int]) -> set[int]:
    people = sa.select(actors.c.id).where(actors.c.kind == "person", ~actors.c.muted)
    said_yes = sa.select(1).select_from(votes).where(on_link(votes), counts_now(votes), votes.c.yes == 1)
    said_yes = said_yes.where(votes.c.derived == 0, (votes.c.actor_id + 0).in_(people)).correlate(links)
    its_scopes = sa.select(scopes.c.id).where(scopes.c.vocabulary == name)
    query = sa.select(links.c.target_id).distinct()
    query = query.where(among(conn, links.c.target_id, sorted(ids)), (links.c.scope_id + 0).in_(its_scopes))
    return set(conn.execute(query.where(said_yes.exists())).scalars())
