"""The published consensus: reading it whole, and changing it by a delta."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import BinaryIO

import numpy as np
import orjson
import sqlalchemy as sa

from linkify.columnar.arrays import Bools, Ints, distinct, distinct_rows, find_rows
from linkify.consensus.publication import Delta, Published
from linkify.consensus.result import Pairs
from linkify.errors import InputError
from linkify.schemas.scopes import Scope
from linkify_api.db.bulk import among, chunks, read_columns
from linkify_api.db.tables import CONSENSUS_ID, batches, links, nodes, scopes, votes
from linkify_api.ledger import records
from linkify_api.ledger.batches import lock_and_mark_stale
from linkify_api.ledger.edits import Edit
from linkify_api.ledger.staging import Staging
from linkify_api.ledger.tables import VOTES, Entries
from linkify_api.problems import ConflictError
from linkify_api.scopes import findings, runs, service

_PARTITION = 400_000


def read(conn: sa.Connection, name: str, *conditions: sa.ColumnElement[bool]) -> Published:
    scope = service.find(conn, name)
    entries = VOTES.read(conn, scope["id"], votes.c.actor_id == CONSENSUS_ID, *conditions)
    return Published(scope["revision"], Pairs(entries.source, entries.target, entries.score, entries.yes))


def publish(staging: Staging, name: str, file: BinaryIO) -> Scope:
    """Publish the result of a full run."""
    delta = Delta.from_bytes(file.read())

    def share_records(conn: sa.Connection, scope_id: int) -> None:
        lock_and_mark_stale(conn, records.publish(conn, scope_id, delta), also_lock=[scope_id])

    def record(conn: sa.Connection, scope_id: int) -> None:
        run = delta.fit.model_dump() | {"at": time.time(), "changed": len(delta.pairs)}
        values = {
            "combined_version": delta.version,
            "combined_revision": scopes.c.revision,
            "last_run": run,
            "last_error": None,
            "failures": 0,
            "stale_since": time.time(),
        }
        conn.execute(scopes.update().where(scopes.c.id == scope_id).values(values))
        runs.note(conn, scope_id, delta.version, method=delta.fit.method, changed=len(delta.pairs))
        findings.store(conn, scope_id, "skills", orjson.dumps([skill.model_dump() for skill in delta.skills]))
        findings.store(conn, scope_id, "weights", delta.packed_weights or None)

    return _apply(staging, name, delta, _pairs_of_run, record, first=share_records)


def publish_rescored(staging: Staging, name: str, file: BinaryIO) -> Scope:
    """Publish provisional results for a few links. The scope stays stale."""
    delta = Delta.from_bytes(file.read())

    def record(conn: sa.Connection, scope_id: int) -> None:
        conn.execute(scopes.update().where(scopes.c.id == scope_id).values(rescored_version=delta.version))
        conn.execute(batches.update().where(batches.c.staging_id == staging.id).values(version=delta.version))

    return _apply(staging, name, delta, _pairs_of_rescoring, record)


def _apply(
    staging: Staging,
    name: str,
    delta: Delta,
    admit: Callable[[sa.Connection, service.Row, Delta], Pairs],
    record: Callable[[sa.Connection, int], None],
    first: Callable[[sa.Connection, int], None] = lambda conn, scope_id: None,
) -> Scope:
    """Write the pairs that `admit` returns. `first` and `record` open and close the transaction that shows them."""
    scope_id = staging.step(service.locked, name)["id"]
    staging.claim({(scope_id, CONSENSUS_ID)})
    scope = staging.db.read_now(service.find, name)
    if delta.version > scope["version"]:
        raise InputError(f"the scope has no version {delta.version}; it is at {scope['version']}")
    superseded = []
    for pairs in _partitions(staging.db.read_now(admit, scope, delta)):
        edit = staging.db.read_now(_edit, scope, pairs)
        staging.stage(edit)
        superseded.append(edit.superseded)

    def last(conn: sa.Connection) -> Scope:
        record(conn, scope_id)
        return service.get(conn, name)

    published = staging.finish(last, first=lambda conn: first(conn, scope_id))
    # Old probabilities serve no cursor, and would pile up in the indexes of related search.
    for entries in superseded:
        for part in chunks(len(entries)):
            staging.db.write_now(VOTES.erase, scope_id, entries[part])
    return published


def _pairs_of_run(conn: sa.Connection, scope: service.Row, delta: Delta) -> Pairs:
    """Links that were rescored for later votes than the run's keep those results.

    Such rescoring does not outdate the run's base, or no run would finish while votes keep coming. The later votes
    leave the scope stale, so another run follows.
    """
    if delta.version < scope["combined_version"]:
        raise ConflictError(
            f"A result for the newer version {scope['combined_version']} is published.", "outdated"
        )
    if scope["rescored_version"] <= delta.version:
        _check_base(scope, delta, scope["revision"])
        return delta.pairs
    _check_base(scope, delta, scope["combined_revision"])
    later = sa.select(batches.c.id).where(
        batches.c.scope_id == scope["id"],
        batches.c.version > delta.version,
        batches.c.actor_id == CONSENSUS_ID,
    )
    written = (
        sa.select(votes.c.source_id, votes.c.target_id).where(batch.is_not(None), batch.in_(later))
        for batch in (votes.c.added, votes.c.removed)
    )
    newer = read_columns(conn, sa.select(sa.union_all(*written).subquery()))
    return delta.pairs[find_rows((delta.pairs.resource, delta.pairs.concept), tuple(newer)) < 0]


def _pairs_of_rescoring(conn: sa.Connection, scope: service.Row, delta: Delta) -> Pairs:
    if delta.version <= (newest := max(scope["combined_version"], scope["rescored_version"])):
        raise ConflictError(f"A result for version {newest} is published.", "outdated")
    _check_base(scope, delta, scope["revision"])
    return delta.pairs


def _check_base(scope: service.Row, delta: Delta, oldest: int) -> None:
    if not oldest <= delta.base <= scope["revision"]:
        raise ConflictError(
            f"The consensus is at revision {scope['revision']}, not {delta.base}.", "outdated"
        )


def _partitions(pairs: Pairs) -> Iterator[Pairs]:
    """By ranges of sources, so that few are compared with what is stored at one time."""
    order = np.argsort(pairs.resource, kind="stable")
    cuts = np.searchsorted(
        pairs.resource, distinct(pairs.resource[order[_PARTITION::_PARTITION]]), sorter=order
    )
    return (pairs[rows] for rows in np.split(order, cuts))


def _edit(conn: sa.Connection, scope: service.Row, pairs: Pairs) -> Edit:
    if min(pairs.resource.min(initial=1), pairs.concept.min(initial=1)) < 1:
        raise InputError("the ends of a pair are node ids, which start at 1")
    if len(distinct_rows(pairs.resource, pairs.concept)) < len(pairs):
        raise InputError("the result names a pair twice")
    old = VOTES.read_of(conn, scope["id"], np.array([CONSENSUS_ID]), distinct(pairs.resource))
    named = find_rows((old.source, old.target), (pairs.resource, pairs.concept)) >= 0
    kept = pairs[~np.isnan(pairs.probability)]
    kept = kept[_still_there(conn, scope, kept)]
    new = Entries.of_votes(kept.resource, kept.concept, CONSENSUS_ID, kept.accepted, kept.probability)
    edit = Edit.between(VOTES, scope["id"], old, new, swept=named)
    if not scope["vocabulary"]:
        return replace(edit, linked=True)  # `_still_there` has refused any pair that is no link.
    return replace(edit, linked=_are_links(conn, scope["id"], edit.fresh.source, edit.fresh.target))


def _are_links(conn: sa.Connection, scope_id: int, source: Ints, target: Ints) -> Bools:
    theirs = (links.c.scope_id == scope_id) & among(conn, links.c.source_id, distinct(source))
    stored = read_columns(conn, sa.select(links.c.source_id, links.c.target_id).where(theirs))
    return find_rows((source, target), tuple(stored)) >= 0


def _still_there(conn: sa.Connection, scope: service.Row, pairs: Pairs) -> Bools:
    """Refuses pairs from outside the scope. One whose node was deleted during the run is only left out."""
    ends = distinct(np.concatenate([pairs.resource, pairs.concept]))
    sort = sa.case((nodes.c.vocabulary.is_(None), 0), (nodes.c.vocabulary == scope["vocabulary"], 1), else_=2)
    known = among(conn, nodes.c.id, ends) & (nodes.c.status != "staged")
    query = sa.select(nodes.c.id, sort, sa.case((nodes.c.status == "deleted", 0), else_=1))
    ids, sorts, there = read_columns(conn, query.where(known))
    source, target = find_rows((pairs.resource,), (ids,)), find_rows((pairs.concept,), (ids,))
    if len(ids) < len(ends):
        inside = (source >= 0) & (target >= 0)
    elif scope["vocabulary"]:
        inside = (sorts[source] == 0) & (sorts[target] == 1)
    else:
        inside = _are_links(conn, scope["id"], pairs.resource, pairs.concept)
    if not inside.all():
        at = int(np.argmin(inside))
        raise InputError(
            f"the pair of nodes {pairs.resource[at]} and {pairs.concept[at]} is not in this scope"
        )
    present: Bools = (there[source] & there[target]) == 1
    return present
