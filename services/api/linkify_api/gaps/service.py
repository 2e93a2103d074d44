import sqlalchemy as sa
from pydantic import Field

from linkify.schemas.base import Page, Slug
from linkify.schemas.nodes import Node
from linkify_api.alignments import service as alignments
from linkify_api.caller import Caller
from linkify_api.collections import service as collections
from linkify_api.db.bulk import among
from linkify_api.db.tables import links, nodes, scopes, votes
from linkify_api.links.structure import PART_OF, belief
from linkify_api.nodes.reading import BRIEF, IS_CONCEPT, brief, of_kind
from linkify_api.paging import Paging, decode_cursor, encode_cursor
from linkify_api.related.queries import accepted
from linkify_api.relations import service as relations
from linkify_api.vocabularies import service as vocabularies

WINDOW = 10_000
"""Nodes that one page looks through. A page may so be short, or empty, and still have a `next`."""
_FRONT_MATTER = ("preface", "introduction")


class Gap(Paging):
    vocabulary: Slug
    relation: Slug | None = Field(
        default=None, description="Only tags of this relation count. By default any does."
    )
    collection: Slug | None = Field(
        default=None, description="Only this collection's resources and their tags count."
    )


class ResourceGap(Gap):
    kind: Slug | None = None


def concepts(conn: sa.Connection, caller: Caller, wanted: Gap) -> Page[Node]:
    """Leaves only, and with a collection only those within its alignment."""
    outline, _ = alignments.outline(conn, wanted.collection, wanted.vocabulary)
    leaves = among(conn, nodes.c.id, sorted(item.id for item in outline.items if item.leaf and item.inside))
    its_tags = (votes.c.target_id == nodes.c.id) & collections.holds(
        conn, wanted.collection, votes.c.source_id
    )
    return _untagged(conn, caller, wanted, leaves, its_tags)


def resources(conn: sa.Connection, caller: Caller, wanted: ResourceGap) -> Page[Node]:
    """Unless their kind is asked for, it leaves out front matter, and what has parts and no text of its own."""
    has_parts = sa.exists().where(links.c.target_id == nodes.c.id, links.c.scope_id == PART_OF, belief() > 0)
    is_content = nodes.c.kind.not_in(_FRONT_MATTER) & (
        (sa.func.coalesce(nodes.c.text, "") != "") | ~has_parts
    )
    which = ~IS_CONCEPT & (of_kind(wanted.kind) if wanted.kind else is_content)
    which &= collections.holds(conn, wanted.collection)
    return _untagged(conn, caller, wanted, which, votes.c.source_id == nodes.c.id)


def _untagged(
    conn: sa.Connection,
    caller: Caller,
    wanted: Gap,
    which: sa.ColumnElement[bool],
    its_tags: sa.ColumnElement[bool],
) -> Page[Node]:
    vocabularies.row(conn, wanted.vocabulary)
    its = sa.select(scopes.c.id).where(scopes.c.vocabulary == wanted.vocabulary)
    if wanted.relation:
        its = its.where(scopes.c.relation == relations.for_tags(conn, wanted.relation).name)
    scope_ids = list(conn.execute(its).scalars())
    ahead = (
        which
        & (nodes.c.status == "live")
        & (nodes.c.id > sa.literal(decode_cursor(wanted.after, int)[0] if wanted.after else 0, sa.BigInteger))
    )
    last = conn.execute(
        sa.select(nodes.c.id).where(ahead).order_by(nodes.c.id).offset(WINDOW).limit(1)
    ).scalar()
    tagged = (
        sa.select(1)
        .where(its_tags, accepted(), (votes.c.scope_id + 0).in_(scope_ids))
        .limit(1)
        .scalar_subquery()
    )
    query = sa.select(*BRIEF).where(
        ahead, nodes.c.id <= last if last else sa.true(), tagged.is_(None) if scope_ids else sa.true()
    )
    rows = conn.execute(query.order_by(nodes.c.id).limit(wanted.limit + 1)).mappings().all()
    reached = rows[-2]["id"] if len(rows) > wanted.limit else last
    return Page(
        items=[brief(caller, row) for row in rows[: wanted.limit]],
        next=encode_cursor([reached]) if reached else None,
    )
