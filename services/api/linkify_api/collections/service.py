"""Listing, renaming and deleting collections, and the filter that limits a query to some."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import sqlalchemy as sa

from linkify.columnar.arrays import Ints
from linkify.schemas.base import Page
from linkify.schemas.collections import Collection
from linkify_api.caller import Caller
from linkify_api.db.bulk import among, chunks, read_columns
from linkify_api.db.named import is_taken, row_named
from linkify_api.db.tables import actors, alignments, collection_imports, collections, members, nodes
from linkify_api.paging import Paging, page_of
from linkify_api.problems import ConflictError

_WITH_CREATOR = sa.select(collections, actors.c.name.label("creator")).outerjoin_from(collections, actors)


def row(conn: sa.Connection, name: str) -> sa.RowMapping:
    return row_named(conn, collections, "collection", name)


def holds(
    conn: sa.Connection, names: str | Sequence[str] | None, node: sa.ColumnElement[int] = nodes.c.id
) -> sa.ColumnElement[bool]:
    """Whether a node is in any of these collections. True of every node if none is named."""
    if not names:
        return sa.true()
    ids = [row(conn, name)["id"] for name in ([names] if isinstance(names, str) else names)]
    return sa.exists().where(members.c.node_id == node, members.c.collection_id.in_(ids))


def member_ids(conn: sa.Connection, name: str) -> Ints:
    """In no particular order, and whatever their status."""
    query = sa.select(members.c.node_id).where(members.c.collection_id == row(conn, name)["id"])
    return read_columns(conn, query)[0]


def strata(conn: sa.Connection, ids: Ints) -> Ints:
    """For each node, a number made of its first and last collection, or 0. It is empty if none is in a collection."""
    found, order = np.zeros(len(ids), np.int64), np.argsort(ids)
    ends = sa.func.min(members.c.collection_id), sa.func.max(members.c.collection_id)
    for part in chunks(len(ids)):
        query = sa.select(members.c.node_id, *ends).where(among(conn, members.c.node_id, ids[order[part]]))
        node, first, last = read_columns(conn, query.group_by(members.c.node_id))
        found[order[np.searchsorted(ids, node, sorter=order)]] = first << 32 | last
    return found if found.any() else found[:0]


def _is_its_work() -> sa.ColumnElement[bool]:
    """Whether a node is the one book or course of a collection."""
    first = sa.select(members.c.node_id).where(members.c.collection_id == collections.c.id)
    first = first.order_by(members.c.position).limit(1).correlate(collections)
    works = sa.select(sa.func.count(collection_imports.c.work.distinct())).where(
        collection_imports.c.collection == collections.c.name, ~collection_imports.c.undone
    )
    return sa.and_(
        nodes.c.id == first.scalar_subquery(),
        nodes.c.status == "live",
        nodes.c.kind.in_(("book", "course")),
        works.correlate(collections).scalar_subquery() < 2,
    )


def work_of(conn: sa.Connection, name: str) -> sa.Row[int, str] | None:
    """The id and the title of its book or course, if it has exactly one."""
    query = sa.select(nodes.c.id, nodes.c.title).join_from(collections, nodes, _is_its_work())
    return conn.execute(query.where(collections.c.name == name)).first()


def titles(conn: sa.Connection) -> dict[str, str]:
    """By name, in the order of the titles: what a collection's one book or course is called, or else its name."""
    # A course without a title is called after its file, such as `export-2`, which says less than the name.
    is_titled = (nodes.c.kind == "book") | nodes.c.title.contains(" ") | nodes.c.edited.contains('"title"')
    its_title = sa.select(nodes.c.title).where(_is_its_work(), is_titled).correlate(collections)
    query = sa.select(collections.c.name, its_title.scalar_subquery())
    found = {name: title or name for name, title in conn.execute(query)}
    uses = Counter(found.values())
    return {
        name: title if uses[title] == 1 else f"{title} ({name})"
        for name, title in sorted(found.items(), key=lambda one: (one[1].casefold(), one[0]))
    }


def listing(conn: sa.Connection, paging: Paging) -> Page[Collection]:
    return page_of(conn, _WITH_CREATOR, paging, [collections.c.name], lambda rows: _render(conn, rows))


def get(conn: sa.Connection, name: str) -> Collection:
    query = _WITH_CREATOR.where(collections.c.id == row(conn, name)["id"])
    return _render(conn, conn.execute(query).mappings().all())[0]


def _render(conn: sa.Connection, rows: Sequence[sa.RowMapping]) -> list[Collection]:
    counted = (
        sa.select(members.c.collection_id, nodes.c.kind, sa.func.count())
        .join_from(members, nodes, nodes.c.id == members.c.node_id)
        .where(among(conn, members.c.collection_id, [one["id"] for one in rows]), nodes.c.status == "live")
        .group_by(members.c.collection_id, nodes.c.kind)
    )
    kinds: dict[int, dict[str, int]] = defaultdict(dict)
    for collection_id, kind, count in sorted(conn.execute(counted)):
        kinds[collection_id][kind] = count
    return Collection.from_rows(
        {**one, "kinds": kinds[one["id"]], "resources": sum(kinds[one["id"]].values())} for one in rows
    )


def rename(conn: sa.Connection, caller: Caller, name: str, new_name: str) -> Collection:
    """In a write that runs alone."""
    caller.must_own(row(conn, name)["creator_id"], "this collection")
    if new_name != name:
        if is_taken(conn, collections, new_name):
            raise ConflictError(f"The collection {new_name!r} exists already.", "exists")
        conn.execute(collections.update().where(collections.c.name == name).values(name=new_name))
        its_imports = collection_imports.c.collection == name
        conn.execute(collection_imports.update().where(its_imports).values(collection=new_name))
        conn.execute(alignments.delete().where(alignments.c.collection == new_name))  # Left by an undo.
        conn.execute(alignments.update().where(alignments.c.collection == name).values(collection=new_name))
    return get(conn, new_name)


def delete(conn: sa.Connection, caller: Caller, name: str) -> None:
    """In a write that runs alone. Its resources stay."""
    caller.must_own(row(conn, name)["creator_id"], "this collection")
    conn.execute(collection_imports.delete().where(collection_imports.c.collection == name))
    conn.execute(alignments.delete().where(alignments.c.collection == name))
    conn.execute(collections.delete().where(collections.c.name == name))
