"""A vocabulary as a tree, a level at a time."""

from collections.abc import Sequence

import sqlalchemy as sa
from pydantic import Field

from linkify.schemas.base import Id, Page
from linkify.schemas.nodes import Branch
from linkify_api.caller import Caller
from linkify_api.db.tables import links, nodes, scopes
from linkify_api.links.structure import belief
from linkify_api.nodes.reading import BRIEF, brief
from linkify_api.paging import Paging, page_of
from linkify_api.vocabularies import service

_PART_OF = sa.select(scopes.c.id).where(scopes.c.name == "part_of").scalar_subquery()


class Level(Paging):
    under: Id | None = Field(
        default=None, description="A concept's id. Without it, the concepts that are part of no other."
    )


def level(conn: sa.Connection, caller: Caller, name: str, wanted: Level) -> Page[Branch]:
    service.row(conn, name)

    def linked(near: sa.Column[int], far: sa.Column[int]) -> sa.ScalarSelect[int]:
        other = nodes.alias()
        query = sa.select(1).select_from(links).join(other, other.c.id == far).correlate(nodes)
        inside = (other.c.vocabulary.concat("") == name) & (other.c.status == "live")
        return (
            query.where(near == nodes.c.id, links.c.scope_id == _PART_OF, inside, belief() > 0)
            .limit(1)
            .scalar_subquery()
        )

    def render(rows: Sequence[sa.RowMapping]) -> list[Branch]:
        return [Branch(**dict(brief(caller, row)), has_parts=bool(row["has_parts"])) for row in rows]

    query = sa.select(*BRIEF, linked(links.c.target_id, links.c.source_id).label("has_parts")).where(
        nodes.c.status == "live"
    )
    if wanted.under:
        parts = sa.select(links.c.source_id).where(
            links.c.target_id == wanted.under, links.c.scope_id == _PART_OF, belief() > 0
        )
        query = query.where(nodes.c.id.in_(parts), nodes.c.vocabulary.concat("") == name)
    else:
        query = query.where(
            nodes.c.vocabulary == name, linked(links.c.source_id, links.c.target_id).is_(None)
        )
    return page_of(conn, query, wanted, [nodes.c.position, nodes.c.id], render)
