"""A collection's alignments: the vocabularies that it is tagged with, and its grades or strands in each."""

import time
from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from linkify.errors import InputError
from linkify.formats.standards import within as limiting
from linkify.schemas.base import Page
from linkify.schemas.collections import Alignment
from linkify.schemas.outline import Outline, OutlineItem
from linkify_api.caller import Caller
from linkify_api.collections import service as collection_service
from linkify_api.concepts import tree
from linkify_api.db.tables import alignments, collections, members, vocabularies
from linkify_api.paging import Paging, page_of
from linkify_api.problems import NotFoundError

# A row outlasts the undo of the import that made its collection or vocabulary, and counts again after a redo.
_CURRENT = (
    sa.select(alignments)
    .join(collections, collections.c.name == alignments.c.collection)
    .join(vocabularies, vocabularies.c.name == alignments.c.vocabulary)
)


class Limits(NamedTuple):
    within: list[str]
    changed_at: float | None


UNLIMITED = Limits([], None)


def listing(conn: sa.Connection, collection: str, paging: Paging) -> Page[Alignment]:
    collection_service.row(conn, collection)
    query = _CURRENT.where(alignments.c.collection == collection)
    order = [alignments.c.vocabulary]
    return page_of(conn, query, paging, order, lambda rows: [_render(conn, row) for row in rows])


def get(conn: sa.Connection, collection: str, vocabulary: str) -> Alignment:
    collection_service.row(conn, collection)
    if (row := conn.execute(_CURRENT.where(_is(collection, vocabulary))).mappings().first()) is None:
        raise NotFoundError(f"The collection {collection!r} is not aligned to {vocabulary!r}.")
    return _render(conn, row)


def put(
    conn: sa.Connection, caller: Caller, collection: str, vocabulary: str, within: Sequence[str]
) -> Alignment:
    """In a write that runs alone."""
    caller.must_own(collection_service.row(conn, collection)["creator_id"], "this collection")
    items = tree.outline(conn, vocabulary).items
    limits = limiting.separate(items, within)
    before, changed_at = stored(conn, collection).get(vocabulary, UNLIMITED)
    values = {"limits": limits, "changed_at": changed_at if set(limits) == set(before) else time.time()}
    conn.execute(alignments.delete().where(_is(collection, vocabulary)))
    conn.execute(alignments.insert().values(collection=collection, vocabulary=vocabulary, **values))
    return get(conn, collection, vocabulary)


def delete(conn: sa.Connection, caller: Caller, collection: str, vocabulary: str) -> None:
    """Its tags stay."""
    caller.must_own(collection_service.row(conn, collection)["creator_id"], "this collection")
    get(conn, collection, vocabulary)
    conn.execute(alignments.delete().where(_is(collection, vocabulary)))


def outline(
    conn: sa.Connection, collection: str | None, vocabulary: str, within: Sequence[str] = ()
) -> tuple[Outline, list[str]]:
    """The vocabulary, with `inside` marking what lies `within` or, if that is empty, in the collection's limits; and
    the grades or strands that were used."""
    whole = tree.outline(conn, vocabulary)
    if collection and not within:
        collection_service.row(conn, collection)
        within = _known(whole.items, _united(conn, vocabulary, alignments.c.collection == collection))
    return tree.limited(whole, within), list(within)


def stored(conn: sa.Connection, collection: str) -> dict[str, Limits]:
    """The collection's grades or strands as they were given, by vocabulary. No outline is read to check them."""
    query = _CURRENT.where(alignments.c.collection == collection).order_by(alignments.c.vocabulary)
    return {row.vocabulary: Limits(row.limits, row.changed_at) for row in conn.execute(query)}


def within_for_resource(conn: sa.Connection, resource_id: int, vocabulary: str) -> list[str]:
    """The grades or strands of the aligned collections that hold a resource. Empty means the whole vocabulary."""
    holding = sa.select(members.c.collection_id).where(members.c.node_id == resource_id)
    return _united(conn, vocabulary, collections.c.id.in_(holding))


def concepts_for_resource(conn: sa.Connection, resource_id: int, vocabulary: str) -> list[int]:
    """The ids of the concepts within a resource's grades or strands, less the headings. None if it has no limits."""
    if not (within := within_for_resource(conn, resource_id, vocabulary)):
        return []
    items = tree.outline(conn, vocabulary).items
    inside = limiting.within(items, known) if (known := _known(items, within)) else set()
    return sorted(item.id for item in items if item.id in inside and not item.heading)


def _united(conn: sa.Connection, vocabulary: str, which: sa.ColumnElement[bool]) -> list[str]:
    each = [row.limits for row in conn.execute(_CURRENT.where(alignments.c.vocabulary == vocabulary, which))]
    return list(dict.fromkeys(one for limits in each for one in limits)) if all(each) else []


def _is(collection: str, vocabulary: str) -> sa.ColumnElement[bool]:
    return (alignments.c.collection == collection) & (alignments.c.vocabulary == vocabulary)


def _known(items: Sequence[OutlineItem], limits: Sequence[str]) -> list[str]:
    """The stored limits that still name something in the vocabulary."""
    return [value for value in limits if _names(items, value)]


def _names(items: Sequence[OutlineItem], value: str) -> bool:
    try:
        return bool(limiting.within(items, [value]))
    except InputError:
        return False


def _render(conn: sa.Connection, row: sa.RowMapping) -> Alignment:
    items = tree.outline(conn, row["vocabulary"]).items
    within = _known(items, row["limits"])
    inside = limiting.within(items, within)
    return Alignment(
        collection=row["collection"],
        vocabulary=row["vocabulary"],
        within=within,
        lost=[value for value in row["limits"] if value not in within],
        leaves=sum(item.leaf and item.id in inside for item in items),
    )
