"""Batches: one actor's changes in one scope, which count from the moment that they get a number.

An open batch is also a lock: an actor has at most one in a scope. Locks are always taken in one order: the
records (by a publication), scopes by id, then actors by id.
"""

import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import sqlalchemy as sa

from linkify.columnar.arrays import Ints, find_rows
from linkify.runtime.logs import request_id
from linkify_api.db.bulk import among
from linkify_api.db.dialects import int_rows
from linkify_api.db.tables import CONSENSUS_ID, actors, batches, scopes
from linkify_api.ledger import heirs, siblings
from linkify_api.problems import BusyError

Writer = tuple[int, int]
"""A scope's id and an actor's."""


def lock(conn: sa.Connection, table: sa.Table, ids: Iterable[int]) -> None:
    chosen = among(conn, table.c.id, sorted(set(ids)))
    conn.execute(
        sa.select(table.c.id).where(chosen).order_by(table.c.id).with_for_update(key_share=True)
    ).all()


def claim(conn: sa.Connection, writers: Collection[Writer]) -> None:
    """Lock the writers' scopes, and refuse if an upload is writing for any of them."""
    lock(conn, scopes, (scope for scope, _ in writers))
    held = conn.execute(sa.select(batches.c.scope_id, batches.c.actor_id).where(batches.c.number.is_(None)))
    if any((scope, actor) in writers for scope, actor in held.all()):
        raise BusyError("An upload of the same actor's votes in this scope is still running.")


def mark_stale(conn: sa.Connection, which: sa.ColumnElement[bool]) -> None:
    """Raise the version of the scopes whose tensor has changed. The sweeper enqueues them."""
    since = sa.case((scopes.c.version > scopes.c.combined_version, scopes.c.stale_since), else_=time.time())
    conn.execute(
        scopes.update()
        .where(which)
        .values(version=scopes.c.version + 1, stale_since=since, cause=request_id.get())
    )


def lock_and_mark_stale(
    conn: sa.Connection, scope_ids: Collection[int], also_lock: Iterable[int] = ()
) -> None:
    """Lock scopes and mark them stale. `also_lock` names others that will be needed, to lock all in order."""
    if scope_ids:
        lock(conn, scopes, [*scope_ids, *also_lock])
        mark_stale(conn, among(conn, scopes.c.id, list(scope_ids)))


def _curated(conn: sa.Connection, writers: Collection[Writer]) -> set[int]:
    """The scopes of the writers that are experts or admins."""
    theirs = among(conn, actors.c.id, sorted({actor for _, actor in writers}))
    curators = set(conn.execute(heirs.CURATORS.where(theirs)).scalars())
    return {scope for scope, actor in writers if actor in curators}


@dataclass(frozen=True)
class Batches:
    by_writer: dict[Writer, int]

    @classmethod
    def open(cls, conn: sa.Connection, writers: Collection[Writer], staging_id: int | None = None) -> Self:
        """Open a batch for each writer. The caller has claimed them."""
        if not writers:
            return cls({})
        scope, actor = np.array(sorted(writers)).T
        given = int_rows(conn, scope_id=scope, actor_id=actor)
        rows = sa.select(*given.c, sa.literal(staging_id, sa.BigInteger), sa.literal(time.time()))
        insert = batches.insert().from_select(["scope_id", "actor_id", "staging_id", "at"], rows)
        made = conn.execute(insert.returning(batches.c.scope_id, batches.c.actor_id, batches.c.id))
        return cls({(scope_id, actor_id): batch for scope_id, actor_id, batch in made})

    def ids(self, scope_id: int, actor: Ints) -> Ints:
        """The batch of each of these actors in a scope."""
        pairs = [(who, batch) for (scope, who), batch in self.by_writer.items() if scope == scope_id]
        owners, ids = np.array(pairs, np.int64).reshape(-1, 2).T
        found: Ints = ids[find_rows((actor,), (owners,))]
        return found

    def close(
        self,
        conn: sa.Connection,
        used: Collection[Writer],
        stale: Collection[int],
        covering: Collection[Writer],
    ) -> None:
        """Number the batches of the writers who changed anything, which makes their rows count.

        `covering` are the writers who added or dropped coverage. An expert's coverage is a review, which sibling
        scopes read too.
        """
        if unused := [batch for writer, batch in self.by_writer.items() if writer not in used]:
            conn.execute(batches.delete().where(among(conn, batches.c.id, unused)))
        if not used:
            return
        reviewed = self._reviewed(conn, covering)
        beside = [sibling for scope_id in reviewed for sibling in siblings.of(conn, scope_id)]
        inheriting = heirs.placed_by(conn, _curated(conn, used))
        lock(conn, scopes, [*(scope for scope, _ in used), *beside, *inheriting])
        lock_and_mark_stale(conn, inheriting)
        lock(conn, actors, (actor for _, actor in used))
        for scope_id, reviews in reviewed.items():
            lock_and_mark_stale(conn, siblings.affected(conn, scope_id, among(conn, batches.c.id, reviews)))
        for scope_id in sorted({scope for scope, _ in used}):
            who = [actor for scope, actor in used if scope == scope_id]
            raise_counters = actors.update().values(counter=actors.c.counter + 1)
            conn.execute(raise_counters.where(among(conn, actors.c.id, who)))
            number = sa.select(actors.c.counter).where(actors.c.id == batches.c.actor_id).scalar_subquery()
            theirs = among(conn, batches.c.id, [self.by_writer[scope_id, actor] for actor in who])
            conn.execute(batches.update().where(theirs).values(number=number, at=time.time()))
            if CONSENSUS_ID in who:
                conn.execute(
                    scopes.update().where(scopes.c.id == scope_id).values(revision=scopes.c.revision + 1)
                )
            if scope_id in stale:
                mark_stale(conn, scopes.c.id == scope_id)
                version = sa.select(scopes.c.version).where(scopes.c.id == scope_id).scalar_subquery()
                inputs = batches.update().where(theirs, batches.c.actor_id != CONSENSUS_ID)
                conn.execute(inputs.values(version=version))

    def _reviewed(self, conn: sa.Connection, covering: Collection[Writer]) -> dict[int, list[int]]:
        """By scope, the batches of the `covering` writers that are unmuted experts."""
        found: dict[int, list[int]] = {}
        if covering:
            theirs = among(conn, batches.c.id, [self.by_writer[writer] for writer in covering])
            query = sa.select(batches.c.scope_id, batches.c.id)
            for scope_id, batch in conn.execute(
                query.where(theirs, batches.c.actor_id.in_(siblings.REVIEWERS))
            ):
                found.setdefault(scope_id, []).append(batch)
        return found
