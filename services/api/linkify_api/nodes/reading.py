"""Reading nodes: by id, as lists, and by text search."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, TypeVar

import sqlalchemy as sa
from pydantic import Field

from linkify import kinds
from linkify.schemas.base import Id, Page, Slug
from linkify.schemas.nodes import Node
from linkify.schemas.related import Slugs
from linkify_api.caller import Caller
from linkify_api.collections import service as collections
from linkify_api.db.bulk import among
from linkify_api.db.dialects import has_words
from linkify_api.db.tables import actors, nodes
from linkify_api.nodes.addresses import survivor
from linkify_api.nodes.words import plain_maths, readings, stem
from linkify_api.paging import Paging, page_of
from linkify_api.problems import NotFoundError

T = TypeVar("T")
_OPERATOR = re.compile(r"[+^=<>]|\d[a-z]?[-/]\d")
_SECTION_NUMBER = re.compile(r"\s*(?:section|sec\.?|§)?\s*(\d+(?:\.\d+)+)\.?\s*", re.IGNORECASE)

IS_CONCEPT = nodes.c.vocabulary.is_not(None)
SHOWN = (nodes.c.status != "staged") & (nodes.c.status != "deleted")
BRIEF = (nodes.c.id, nodes.c.url, nodes.c.title, nodes.c.kind, nodes.c.key, nodes.c.vocabulary)
WHOLE = sa.select(
    *(column for column in nodes.c if column.name not in ("words", "name_words")),
    actors.c.name.label("creator"),
).outerjoin_from(nodes, actors, actors.c.id == nodes.c.creator_id)


class NodeFilter(Paging):
    q: str | None = Field(
        default=None,
        max_length=500,
        description="Words, or their beginnings, to find in titles, keys, aliases and text. Matches in names come"
        " first.",
    )
    status: Literal["live", "retired", "proposed"] = "live"


class SearchFilter(NodeFilter):
    q: str = Field(max_length=500)
    kind: Slug | None = Field(
        default=None, description="`concept`, a kind of resource, or `resource` for all of those."
    )
    vocabulary: Slug | None = None
    collection: Slugs = Field(
        default_factory=list, description="Only resources that are in any of these collections."
    )
    for_resource: Id | None = Field(
        default=None,
        description="With `vocabulary`: after exact matches, list first the concepts within the grades or strands of"
        " this resource's collections.",
    )


def public_url(caller: Caller, url: str) -> str:
    return caller.origin + url if url.startswith("/") else url


def of_kind(kind: str | sa.BindParameter[str], table: sa.FromClause = nodes) -> sa.ColumnElement[bool]:
    named = sa.type_coerce(kind, sa.Text)
    return (table.c.kind == named) | ((named == "resource") & table.c.vocabulary.is_(None))


def brief(caller: Caller, row: sa.RowMapping) -> Node:
    return Node.model_validate(
        {**row, "url": public_url(caller, row["url"]), "key": row["key"] if caller.id else None}
    )


def briefs(conn: sa.Connection, caller: Caller, ids: Iterable[int]) -> dict[int, Node]:
    rows = conn.execute(sa.select(*BRIEF).where(among(conn, nodes.c.id, sorted(set(ids))))).mappings()
    return {row["id"]: brief(caller, row) for row in rows}


def whole(
    conn: sa.Connection, node_id: int, sort: Literal["resource", "concept"], *, lock: bool = False
) -> sa.RowMapping:
    query = WHOLE.where(
        nodes.c.id == survivor(node_id), SHOWN, IS_CONCEPT if sort == "concept" else ~IS_CONCEPT
    )
    row = conn.execute(query.with_for_update(of=nodes) if lock else query).mappings().first()
    if row is None:
        raise NotFoundError(f"No {sort} has the id {node_id}.")
    return row


def listing(
    conn: sa.Connection,
    query: sa.Select[*tuple[Any, ...]],
    wanted: NodeFilter,
    render: Callable[[sa.RowMapping], T],
    order: Sequence[sa.ColumnElement[Any]] = (nodes.c.id,),
    preferred: Sequence[int] = (),
) -> Page[T]:
    """A page of nodes: in this order, or best match first. Only exact matches come before the `preferred` ones."""
    query = query.where(
        nodes.c.status == sa.literal(wanted.status, literal_execute=True)
    )  # The status is inlined as a literal, so that the partial indexes apply.
    if wanted.q is not None and wanted.q.strip():
        section = _SECTION_NUMBER.fullmatch(wanted.q)
        ways = [terms[:20] for terms in readings(section[1] if section else wanted.q)]
        query = query.where(sa.or_(sa.false(), *(has_words(conn, [*map(stem, terms)]) for terms in ways)))
        closeness = _closeness(ways or [[]])
        order = [closeness, sa.func.length(nodes.c.title, type_=sa.Integer), nodes.c.id]
        if _OPERATOR.search(formula := "".join(plain_maths(wanted.q).split())):
            # Words hold no signs, so they alone cannot tell `x^2+6x` from `x^2-6x`.
            written = sa.func.replace(nodes.c.title, " ", "", type_=sa.Text).contains(
                formula, autoescape=True
            )
            order.insert(0, sa.case((written, 0), else_=1))
        if section:
            # Words alone cannot tell section 5.6 from an exercise on 5.6 or 5/6.
            numbered = sa.or_(
                *(
                    nodes.c.title.istartswith(f"{word}{section[1]}{mark}")
                    for word in ("", "section ")
                    for mark in " :"
                )
            )
            is_named = (numbered | (closeness == 0)) & nodes.c.kind.not_in(sorted(kinds.EXERCISES))
            order[:0] = [sa.case((is_named & ~IS_CONCEPT, 0), (is_named, 1), else_=2)]
        if preferred:
            order = [
                sa.case((closeness == 0, 0), (among(conn, nodes.c.id, [*preferred]), 1), else_=2),
                *order,
            ]
    return page_of(conn, query, wanted, order, lambda rows: [render(row) for row in rows])


def _closeness(ways: list[list[str]]) -> sa.ColumnElement[int]:
    names, phrases = nodes.c.name_words, [" ".join(terms) for terms in ways]

    def every_word(lists: list[list[str]]) -> sa.ColumnElement[bool]:
        named = (sa.and_(sa.true(), *(names.contains(f" {term}") for term in terms)) for terms in lists)
        return sa.or_(sa.false(), *named)

    stemmed = [stems for terms in ways if (stems := [*map(stem, terms)]) != terms]
    return sa.case(
        *((names.contains(f"| {phrase} |"), 0) for phrase in phrases),
        *((names.contains(f"| {phrase}"), 1) for phrase in phrases),
        *((names.contains(f" {phrase}"), 2) for phrase in phrases),
        (every_word(ways), 3),
        (every_word(stemmed), 4),
        else_=5,
    )


def search(
    conn: sa.Connection, caller: Caller, wanted: SearchFilter, preferred: Sequence[int] = ()
) -> Page[Node]:
    query = sa.select(*BRIEF).where(collections.holds(conn, wanted.collection))
    if wanted.kind:
        query = query.where(of_kind(wanted.kind))
    if wanted.vocabulary:
        query = query.where(nodes.c.vocabulary == wanted.vocabulary)
    return listing(conn, query, wanted, lambda row: brief(caller, row), preferred=preferred)
