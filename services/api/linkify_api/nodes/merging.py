"""Merging two concepts, or two resources, into one. Every vote and coverage moves to the survivor."""

from dataclasses import replace

import numpy as np
import sqlalchemy as sa

from linkify.columnar.arrays import Ints
from linkify.errors import InputError
from linkify.schemas.nodes import Merge, Node
from linkify_api.caller import Caller
from linkify_api.collections import membership
from linkify_api.db.bulk import read_columns
from linkify_api.db.database import Query
from linkify_api.db.tables import CONSENSUS_ID, addresses, nodes
from linkify_api.ledger import journal, merges, retraction
from linkify_api.ledger.edits import Edit, apply_now
from linkify_api.ledger.staging import wait_for_uploads
from linkify_api.nodes import store
from linkify_api.nodes.addresses import find
from linkify_api.nodes.draft import Draft
from linkify_api.nodes.reading import brief, whole
from linkify_api.nodes.service import Sort


def merge_named(conn: sa.Connection, caller: Caller, wanted: Merge) -> Node:
    loser, survivor = (find(conn, name, vocabulary=wanted.vocabulary) for name in (wanted.node, wanted.into))
    if bool(loser.vocabulary) != bool(survivor.vocabulary):
        raise InputError("a resource and a concept cannot be merged")
    if wanted.node == wanted.into:
        raise InputError("a node cannot be merged into itself")
    return brief(
        caller, _merge(conn, caller, "concept" if loser.vocabulary else "resource", loser.id, survivor.id)
    )


def _merge(conn: sa.Connection, caller: Caller, sort: Sort, node_id: int, into: int) -> sa.RowMapping:
    """Merge one node into another, and return the survivor. Call it in a write that runs alone."""
    loser, survivor = whole(conn, node_id, sort), whole(conn, into, sort)
    if loser["id"] == survivor["id"]:
        return survivor
    if loser["vocabulary"] != survivor["vocabulary"]:
        raise InputError("concepts of two vocabularies are not merged; link them with `same_as`")
    if survivor["status"] != "live":
        raise InputError(
            f"the {sort} that is to stay is {survivor['status']}; merge the other way, or make it live"
        )
    wait_for_uploads(conn)
    gone, kept = loser["id"], survivor["id"]
    store.mark_scopes_of(conn, [gone])
    retractions = retraction.on_nodes(conn, sa.select(sa.literal(gone, sa.BigInteger)))
    apply_now(conn, [_moved(conn, edit, gone, kept) for edit in retractions])
    journal.note(conn, "merge", (gone, kept))
    membership.follow_merge(conn, gone, kept)

    conn.execute(addresses.update().where(addresses.c.node_id == gone).values(node_id=kept, borrowed=True))
    conn.execute(
        nodes.update()
        .where((nodes.c.id == gone) | (nodes.c.merged_into == gone))
        .values(status="merged", merged_into=kept)
    )
    old = Draft.stored(survivor)
    store.change(conn, caller, {kept: (old, old.inheriting([Draft.stored(loser)]))})
    return whole(conn, kept, sort)


def _moved(conn: sa.Connection, retracting: Edit, gone: int, kept: int) -> Edit:
    """Extend an edit that retracts the merged node's entries, so that it also gives them to the survivor."""
    ledger, scope_id, dropped = retracting.ledger, retracting.scope_id, retracting.dropped
    moving = dropped[dropped.actor != CONSENSUS_ID]  # The combiner recomputes the consensus.
    moving = merges.moved(conn, ledger, scope_id, moving, gone, kept)
    old = ledger.read_of(conn, scope_id, moving.actor, np.unique(moving.source))
    old = old[(old.source == kept) | (old.target == kept)]
    old = old[(old.source != gone) & (old.target != gone)]
    edit = Edit.between(ledger, scope_id, old, merges.joined(conn, ledger, old + moving))
    return replace(edit, dropped=dropped)


def merged_in(vocabulary: str | None) -> Query:
    """The vocabulary's merged concepts, each with its survivor."""
    query = sa.select(nodes.c.id, nodes.c.merged_into).order_by(nodes.c.id)
    return query.where(nodes.c.vocabulary == vocabulary, nodes.c.status == "merged")


def follow_merges(conn: sa.Connection, vocabulary: str | None, spanned: dict[int, Ints]) -> dict[int, Ints]:
    """Spans with the survivor of each merged concept added. Stored spans are shared, so no merge rewrites them."""
    gone, kept = read_columns(conn, merged_in(vocabulary)) if spanned else (np.empty(0, np.int64),) * 2
    return {
        span: np.union1d(ids, kept[np.isin(gone, ids)]) if len(gone) else ids for span, ids in spanned.items()
    }
