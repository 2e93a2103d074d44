"""Adding and changing nodes, one or many, with their addresses and labels."""

import time
from collections.abc import Collection, Mapping
from operator import attrgetter, itemgetter
from typing import Literal

import sqlalchemy as sa

from linkify.errors import InputError
from linkify_api.caller import Caller
from linkify_api.db.bulk import among
from linkify_api.db.dialects import given_rows, upsert
from linkify_api.db.tables import addresses, coverage, links, nodes, scopes
from linkify_api.ledger import heirs
from linkify_api.ledger.batches import lock_and_mark_stale
from linkify_api.nodes import labels
from linkify_api.nodes.addresses import look_up
from linkify_api.nodes.draft import COLUMN_TYPES, Draft
from linkify_api.problems import BusyError, ConflictError, RaceError


def add(
    conn: sa.Connection,
    drafts: list[Draft],
    caller: Caller,
    *,
    staged: bool = False,
    later: Collection[str] = (),
) -> list[int]:
    """Store new nodes, whose URLs differ, and return their ids. The addresses in `later` are not assigned yet."""
    rows = [draft.values() | ({"status": "staged"} if staged else {}) for draft in drafts]
    filled = [name for name in rows[0] if any(row[name] is not None for row in rows)]
    types = {name: COLUMN_TYPES.get(name, sa.Text) for name in filled}
    given = given_rows(conn, list(map(itemgetter(*filled), rows)), **types)
    select = sa.select(*given.c, sa.literal(caller.id), sa.literal(time.time()))
    insert = nodes.insert().from_select([*types, "creator_id", "created_at"], select)
    by_url: dict[str, int] = dict(conn.execute(insert.returning(nodes.c.url, nodes.c.id)).all())
    made = {by_url[draft.url]: draft for draft in drafts}
    wanted = {address: node_id for address, node_id in _wanted(caller, made).items() if address not in later}
    if point(conn, wanted, over=False) < len(wanted):
        for address, owner in look_up(conn, wanted, staged=True).items():
            if owner.status == "staged" and not staged:
                raise BusyError(UPLOADING)
            if owner.id != wanted[address] and address.startswith("key:"):
                raise _taken(address)
        raise RaceError("Another call has just added the same resource or concept.")
    _index(conn, made, new=True)
    return list(made)


def change(
    conn: sa.Connection,
    caller: Caller,
    edits: Mapping[int, tuple[Draft, Draft]],
    *,
    takes: Literal["former", "borrowed", None] = None,
) -> None:
    """Store the second draft of each node in place of the first. Former addresses keep finding it.

    `takes` lets an import take addresses over from other nodes. With `borrowed`, for a table, it takes those that a
    node got from a merged or duplicate one. With `former`, for a new edition that may renumber, it also takes a
    node's former addresses. An address in current use is never taken.
    """
    if not (drafts := {node_id: new for node_id, (_, new) in edits.items()}):
        return
    # A tensor holds live nodes only, under their URLs and keys; and a scope's version also tells when the
    # graph of learning paths, with its minutes and kinds, must be read again.
    tracked = attrgetter("url", "status", "minutes", "kind")
    if renamed := [node_id for node_id, (old, new) in edits.items() if tracked(old) != tracked(new)]:
        mark_scopes_of(conn, renamed)
    update = nodes.update().where(nodes.c.id == sa.bindparam("node_id"))
    conn.execute(update, [draft.values() | {"node_id": node_id} for node_id, draft in sorted(drafts.items())])
    approved = [node_id for node_id, (old, new) in edits.items() if old.status == "proposed" != new.status]
    if approved and not caller.admin:  # A site that adds a suggested URL owns the resource.
        conn.execute(nodes.update().where(among(conn, nodes.c.id, approved)).values(creator_id=caller.id))
    wanted = _wanted(
        caller,
        {
            node_id: draft
            for node_id, draft in drafts.items()
            if draft.status != "retired" or takes != "former"
        },
    )
    codes = {
        code: node_id
        for node_id, draft in drafts.items()
        for code in draft.code_addresses()
        if draft.status == "live"
    }
    owners = {
        address: owner
        for address, owner in look_up(conn, codes | wanted, staged=True).items()
        if owner.id != wanted.get(address, codes.get(address))
    }
    current = _current_addresses(conn, [owner.id for owner in owners.values()])
    for address, owner in owners.items():
        if (takes == "former" or (takes and owner.borrowed)) and (owner.id, address) not in current:
            wanted.setdefault(address, codes.get(address, 0))
        elif address in wanted:
            raise BusyError(UPLOADING) if owner.status == "staged" else _taken(address)
    point(conn, wanted, over=True)
    _index(conn, drafts, new=False)


def point(conn: sa.Connection, wanted: Mapping[str, int], *, over: bool, borrowed: bool = False) -> int:
    """Point addresses at nodes, and return how many were written. A taken address is skipped, unless `over` is set."""
    if not wanted:
        return 0
    given = given_rows(conn, sorted(wanted.items()), address=sa.Text, node_id=sa.BigInteger)
    rows = sa.select(given, sa.literal(borrowed)).where(sa.true())
    insert = upsert(conn, addresses).from_select(["address", "node_id", "borrowed"], rows)
    if over:
        insert = insert.on_conflict_do_update(
            index_elements=["address"], set_={name: insert.excluded[name] for name in ("node_id", "borrowed")}
        )
    else:
        insert = insert.on_conflict_do_nothing()
    return conn.execute(insert.execution_options(preserve_rowcount=True)).rowcount


def mark_scopes_of(conn: sa.Connection, ids: list[int]) -> None:
    """Mark as stale every scope in whose tensor these nodes may stand."""
    linked = sa.select(links.c.scope_id).where(
        among(conn, links.c.source_id, ids) | among(conn, links.c.target_id, ids)
    )
    covered = sa.exists().where(coverage.c.scope_id == scopes.c.id, among(conn, coverage.c.source_id, ids))
    spanned = sa.select(nodes.c.vocabulary).where(among(conn, nodes.c.id, ids))
    which = scopes.c.id.in_(linked) | covered | scopes.c.vocabulary.in_(spanned)
    inheriting = heirs.of(conn) if ids else []
    lock_and_mark_stale(conn, {*conn.execute(sa.select(scopes.c.id).where(which)).scalars(), *inheriting})


def _wanted(caller: Caller, drafts: Mapping[int, Draft]) -> dict[str, int]:
    wanted: dict[str, int] = {}
    concepts = f"{caller.origin}/concepts/"
    for node_id, draft in drafts.items():
        if draft.url.startswith(concepts):
            raise InputError(f"{draft.url!r} is the URL of a concept, not of a resource")
        for address in draft.addresses():
            if wanted.setdefault(address, node_id) != node_id:
                raise _taken(address)
    return wanted


def _current_addresses(conn: sa.Connection, ids: list[int]) -> set[tuple[int, str]]:
    rows = conn.execute(
        sa.select(nodes).where(among(conn, nodes.c.id, ids), nodes.c.status != "retired")
    ).mappings()
    return {(row["id"], address) for row in rows for address in Draft.stored(row).addresses()}


def _index(conn: sa.Connection, drafts: Mapping[int, Draft], *, new: bool) -> None:
    point(
        conn,
        {code: node_id for node_id, draft in drafts.items() for code in draft.code_addresses()},
        over=False,
    )
    digests = {
        node_id: {labels.digest(draft.vocabulary, label) for label in draft.labels()}
        | {
            labels.digest(draft.vocabulary, key or "", is_key=True)
            for key in [draft.key, *(draft.codes or [])]
        }
        for node_id, draft in drafts.items()
        if draft.vocabulary
    }
    labels.index(conn, digests, new=new)


UPLOADING = "An upload that adds the same resource or concept is still running."


def _taken(address: str) -> ConflictError:
    what = f"key {address[4:]!r}" if address.startswith("key:") else f"URL {address!r}"
    return ConflictError(f"The {what} belongs, or once belonged, to another resource or concept.")
