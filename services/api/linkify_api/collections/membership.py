"""Which resources a collection holds, and in what order.

`collection_imports` keeps what each import listed, and `members` is the result of applying those lists in turn.
An undo marks one list as undone and applies the others again.
"""

import time
import zlib
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import sqlalchemy as sa

from linkify.schemas.uploads import Counts
from linkify_api.db.bulk import among, chunks, read_columns
from linkify_api.db.dialects import int_rows
from linkify_api.db.tables import collection_imports, collections, members, nodes


def record(
    conn: sa.Connection,
    name: str,
    resources: list[int],
    *,
    imported_as: str,
    work: str | None,
    upload_id: int,
    creator_id: int,
) -> None:
    """Apply an import's list to a collection, which is created if need be."""
    listed = {"collection": name, "imported_as": imported_as, "work": work, "resources": _pack(resources)}
    its = sa.select(collection_imports).where(collection_imports.c.collection == name)
    last = conn.execute(its.order_by(collection_imports.c.id.desc()).limit(1)).mappings().first()
    if last and all(last[column] == value for column, value in listed.items()):
        _mark(conn, last["id"], last["uploads"] | {str(upload_id): False})
    else:
        state = {"uploads": {str(upload_id): False}, "undone": False, "creator_id": creator_id}
        conn.execute(collection_imports.insert().values(**listed, **state))
    if work:  # Only an edition takes resources away, and only those that no other import has listed.
        _replay(conn, name)
    else:
        collection_id = _id_of(conn, name) or _create(conn, name, creator_id)
        old = _members(conn, collection_id)
        _store(conn, collection_id, old, arranged(old, resources))


def arranged(order: list[int], listed: Iterable[int]) -> list[int]:
    """The order after an import. Members that it lists swap places to follow the file, and the others stay put.
    A new resource goes beside its neighbours in the file, or at the end if the file lists no member."""
    present = set(order)
    runs: list[list[int]] = []  # Each listed member, with the new resources that follow it.
    leading: list[int] = []
    for resource in (wanted := dict.fromkeys(listed)):
        if resource in present:
            runs.append([resource])
        else:
            (runs[-1] if runs else leading).append(resource)
    if not runs:
        return order + leading
    runs[0][:0] = leading
    following = iter(runs)
    return [one for member in order for one in (next(following) if member in wanted else [member])]


def set_undone(conn: sa.Connection, upload_id: int, undone: bool) -> dict[str, Counts]:
    """Take an import's lists back, or let them count again. Call it once the import's nodes are gone or back."""
    c, names = collection_imports.c, set()
    for row_id, name, uploads in conn.execute(sa.select(c.id, c.collection, c.uploads)).all():
        if str(upload_id) in uploads:
            _mark(conn, row_id, uploads | {str(upload_id): undone})
            names.add(name)
    counts = sum((_replay(conn, name) for name in sorted(names)), Counts())
    return {"collections": counts} if counts != Counts() else {}


def follow_merge(conn: sa.Connection, gone: int, kept: int) -> None:
    """The survivor takes the merged resource's place in each collection where it has none of its own."""
    has_both = sa.select(members.c.collection_id).where(members.c.node_id == kept).correlate(None)
    conn.execute(members.delete().where(members.c.node_id == gone, members.c.collection_id.in_(has_both)))
    conn.execute(members.update().where(members.c.node_id == gone).values(node_id=kept))


def _mark(conn: sa.Connection, row_id: int, uploads: dict[str, bool]) -> None:
    update = collection_imports.update().where(collection_imports.c.id == row_id)
    conn.execute(update.values(uploads=uploads, undone=all(uploads.values())))


def _replay(conn: sa.Connection, name: str) -> Counts:
    """Work a collection out from its imports. With none left, it goes. The counts are of collections."""
    c = collection_imports.c
    query = sa.select(c.work, c.resources, c.creator_id).where(c.collection == name, ~c.undone)
    imports, collection_id = conn.execute(query.order_by(c.id)).all(), _id_of(conn, name)
    if not imports:
        conn.execute(collections.delete().where(collections.c.name == name))
        return Counts(removed=int(collection_id is not None))
    lists = [(work, _unpack(packed)) for work, packed, _ in imports]
    survivors = _survivors(conn, {one for _, listed in lists for one in listed})
    order: list[int] = []
    held: dict[str | None, set[int]] = defaultdict(set)  # By each work's latest edition, and by all tables.
    for work, listed in lists:
        resources = [survivors[one] for one in listed if one in survivors]
        held[work] = set(resources) if work else held[work].union(resources)
        staying = set[int]().union(*held.values())
        order = [one for one in arranged(order, resources) if one in staying]
    old = _members(conn, collection_id) if collection_id else []
    _store(conn, collection_id or _create(conn, name, imports[0].creator_id), old, order)
    return Counts(changed=int(old != order)) if collection_id else Counts(added=1)


def _survivors(conn: sa.Connection, ids: set[int]) -> dict[int, int]:
    """What each resource has become: itself, or the one that it was merged into. Deleted ones are left out."""
    query = sa.select(nodes.c.id, sa.func.coalesce(nodes.c.merged_into, nodes.c.id))
    found = read_columns(conn, query.where(among(conn, nodes.c.id, sorted(ids)), nodes.c.status != "deleted"))
    return dict(zip(found[0].tolist(), found[1].tolist(), strict=True))


def _id_of(conn: sa.Connection, name: str) -> int | None:
    return conn.execute(sa.select(collections.c.id).where(collections.c.name == name)).scalar()


def _create(conn: sa.Connection, name: str, creator_id: int | None) -> int:
    insert = collections.insert().values(name=name, creator_id=creator_id, created_at=time.time())
    return int(conn.execute(insert.returning(collections.c.id)).scalar_one())


def _members(conn: sa.Connection, collection_id: int) -> list[int]:
    query = sa.select(members.c.node_id, members.c.position).where(members.c.collection_id == collection_id)
    ids, positions = read_columns(conn, query)
    return list(ids[np.argsort(positions)].tolist())


def _store(conn: sa.Connection, collection_id: int, old: list[int], new: list[int]) -> None:
    if old == new:
        return
    conn.execute(members.delete().where(members.c.collection_id == collection_id))
    ids, positions = np.array(new, np.int64), np.arange(len(new), dtype=np.int64)
    for part in chunks(len(ids)):
        given = int_rows(conn, node_id=ids[part], position=positions[part])
        rows = sa.select(sa.literal(collection_id, sa.BigInteger), given.c.node_id, given.c.position)
        conn.execute(members.insert().from_select(["collection_id", "node_id", "position"], rows))


def _pack(ids: list[int]) -> bytes:
    """As differences: a file's resources mostly have consecutive ids, which then take almost no room."""
    return zlib.compress(np.diff(ids, prepend=0).astype("<i8").tobytes())


def _unpack(packed: bytes) -> list[int]:
    return list(np.frombuffer(zlib.decompress(packed), "<i8").cumsum().tolist())
