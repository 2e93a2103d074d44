"""Which reviewer has which resources, and what other experts have answered since a page was shown.

A reviewer holds one thing in a scope: a resource, a whole with its parts, or a page of a batch.
"""

import time
from collections.abc import Collection
from dataclasses import dataclass, field

import sqlalchemy as sa

from linkify_api.db.bulk import among
from linkify_api.db.dialects import upsert
from linkify_api.db.tables import actors, batches, claims, coverage, votes, whole_answers
from linkify_api.inheritance import resolving, stored
from linkify_api.ledger.siblings import REVIEWERS
from linkify_api.ledger.tables import counts_now

HOLD_SECONDS, SKIP_SECONDS = 10 * 60, 7 * 86_400


@dataclass
class Holds:
    """A scope's holds as one reviewer sees them."""

    own: set[int] = field(default_factory=set)
    others: set[int] = field(default_factory=set)
    skipped: set[int] = field(default_factory=set)
    """What this reviewer has skipped."""


def read(conn: sa.Connection, scope_id: int, actor_id: int) -> Holds:
    c, found = claims.c, Holds()
    query = sa.select(c.resource_id, c.actor_id, c.skipped).where(c.scope_id == scope_id)
    for node, actor, skipped in conn.execute(query.where(c.until >= time.time())):
        if actor == actor_id:
            (found.skipped if skipped else found.own).add(node)
        elif not skipped:
            found.others.add(node)
    return found


def hold(conn: sa.Connection, scope_id: int, actor_id: int, nodes: Collection[int]) -> None:
    """Hold these in place of what the actor held. Its skips stay. The caller has locked the scope."""
    c, now = claims.c, time.time()
    ended = (c.until < now) | ((c.actor_id == actor_id) & ~c.skipped)
    conn.execute(claims.delete().where(c.scope_id == scope_id, ended))
    if nodes:
        row = {"scope_id": scope_id, "actor_id": actor_id, "skipped": False, "until": now + HOLD_SECONDS}
        rows = [row | {"resource_id": node} for node in nodes]
        conn.execute(upsert(conn, claims).on_conflict_do_nothing(), rows)


def skip(conn: sa.Connection, scope_id: int, actor_id: int, node: int) -> None:
    values = {"skipped": True, "until": time.time() + SKIP_SECONDS}
    insert = upsert(conn, claims).values(scope_id=scope_id, resource_id=node, actor_id=actor_id, **values)
    conn.execute(insert.on_conflict_do_update(index_elements=list(claims.primary_key), set_=values))


def unskip(conn: sa.Connection, scope_id: int, actor_id: int, node: int) -> None:
    c = claims.c
    conn.execute(
        claims.delete().where(
            c.scope_id == scope_id, c.actor_id == actor_id, c.resource_id == node, c.skipped
        )
    )


def answered_since(
    conn: sa.Connection, scope: resolving.Scope, actor_id: int, nodes: list[int], since: float
) -> set[int]:
    """Those of these resources or wholes that another expert has answered since then, directly or through a whole."""
    others, found = REVIEWERS.where(actors.c.id != actor_id), set[int]()
    for table in (votes, coverage):
        c = table.c
        at = sa.select(batches.c.at).where(batches.c.id == c.added).scalar_subquery()
        query = sa.select(c.source_id).where(c.scope_id == scope["id"], among(conn, c.source_id, nodes))
        query = query.where((c.actor_id + 0).in_(others), counts_now(table), at > since)
        found.update(conn.execute(query).scalars())
    newer = (whole_answers.c.at > since) & whole_answers.c.actor_id.in_(others)
    if answers := {one.id: one for one in stored.read(conn, resolving.bearing_on(scope), newer)}:
        found.update(one.node_id for one in answers.values() if one.kind == "node")
        for part, bequest in resolving.bequests(conn, scope, set(nodes)).items():
            if any(one.id in answers for one in bequest.answers):
                found.add(part)
    return found.intersection(nodes)
