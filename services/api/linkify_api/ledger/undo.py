"""Undoing a write: the ledger is read as it was before it, and the journal is replayed from there without it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import orjson
import sqlalchemy as sa

from linkify.columnar.arrays import Ints, find_rows
from linkify_api.db.bulk import among, read_columns
from linkify_api.db.tables import batches, journal, nodes
from linkify_api.ledger import merges
from linkify_api.ledger.edits import Edit, apply_now
from linkify_api.ledger.journal import HEADS, data_of, expired, set_undone
from linkify_api.ledger.statements import Run, Statement, within
from linkify_api.ledger.tables import COVERAGE, TABLES, VOTES, Entries, LedgerTable
from linkify_api.problems import ConflictError

Entry = sa.Row[*tuple[Any, ...]]


def edits(
    conn: sa.Connection,
    run: Run,
    scope_id: int,
    actors: Collection[int],
    which: sa.ColumnElement[bool],
    undone: bool = True,
) -> list[Edit]:
    """What changes for these actors in a scope if the chosen entries of the journal are undone, or count again."""
    c, who = journal.c, np.array(sorted(actors), np.int64)
    theirs = (c.scope_id == scope_id) & (c.actor_id.is_(None) | among(conn, c.actor_id, who))
    start = conn.execute(sa.select(sa.func.min(c.position)).where(theirs, which)).scalar_one()
    # If an earlier write was undone or redone after `start`, the ledger at `start` does not show that. So the replay
    # starts from that write.
    earliest = sa.select(sa.func.min(c.position)).where(theirs, c.turned.is_not(None))
    while earlier := conn.execute(earliest.where(c.position < start, c.turned >= start)).scalar():
        start = earlier
    if conn.execute(HEADS.where(theirs, c.position >= start, c.data.is_(None)).limit(1)).first():
        raise expired()
    query = HEADS.add_columns(sa.case((which, undone), else_=c.undone).label("skipped"))
    entries = conn.execute(query.where(theirs | (c.kind == "merge"), c.position >= start)).all()
    _check_unjournaled(conn, [entry for entry in entries if entry.kind == "batch"])

    replay = _Replay(conn, run, scope_id, who)
    replay.rewind(start)
    for entry in entries:
        if not entry.skipped:
            replay.play(entry)
    replay.follow_nodes()
    return [
        Edit.between(ledger, scope_id, ledger.read_of(conn, scope_id, who, range(2**62)), state, swept=True)
        for ledger, state in replay.state.items()
    ]


def undo_statement(conn: sa.Connection, scope_id: int, actor_id: int, position: int) -> None:
    """Undo a vote or a review of an actor whom the caller has claimed."""
    c = journal.c
    this = (c.scope_id == scope_id) & (c.position == position) & (c.actor_id == actor_id)
    this &= c.staging_id.is_(None)
    if conn.execute(HEADS.where(this, ~c.undone)).first():
        apply_now(conn, edits(conn, within(conn), scope_id, [actor_id], this))
        set_undone(conn, this, True)


@dataclass
class _Replay:
    conn: sa.Connection
    run: Run
    scope_id: int
    actors: Ints
    state: dict[LedgerTable, Entries] = field(default_factory=dict)
    editions: dict[str, list[int]] = field(default_factory=dict)
    """The batches and positions of each work's imports."""

    def rewind(self, start: int) -> None:
        for ledger in TABLES:
            c = ledger.table.c
            stood = (c.added < start) & (c.removed.is_(None) | (c.removed >= start))
            theirs = among(self.conn, c.actor_id + 0, self.actors)
            self.state[ledger] = ledger.read(self.conn, self.scope_id, theirs, stood, ever=True)
        imported = sa.select(batches.c.work, batches.c.id).where(
            batches.c.scope_id == self.scope_id, batches.c.work.is_not(None)
        )
        for work, batch in self.conn.execute(imported):
            self.editions.setdefault(work, []).append(batch)

    def play(self, entry: Entry) -> None:
        data = data_of(self.conn, entry.id)
        if entry.kind == "statement":
            self._say(Statement.from_bytes(data), entry.position)
        elif entry.kind in ("merge", "move"):
            gone, kept = orjson.loads(data)
            self._merge(gone, kept, entry.actor_id)
        elif entry.kind == "unlink":
            votes, (source, target) = self.state[VOTES], orjson.loads(data)
            self.state[VOTES] = votes[(votes.source != source) | (votes.target != target)]
        else:
            for ledger in TABLES:
                self._put(ledger, *_rows_of(self.conn, ledger, entry.position))

    def follow_nodes(self) -> None:
        """Follow the merges that came before the journal, and drop what is on deleted nodes."""
        gone = sa.select(nodes.c.id, sa.case((nodes.c.status == "merged", nodes.c.merged_into), else_=0))
        statuses: sa.BindParameter[list[str]] = sa.bindparam(
            None, ["deleted", "merged"], literal_execute=True
        )
        ids, survivors = read_columns(self.conn, gone.where(nodes.c.status.in_(statuses)))
        named = np.concatenate([end for state in self.state.values() for end in (state.source, state.target)])
        for at in np.flatnonzero((survivors > 0) & np.isin(ids, named)):
            self._merge(int(ids[at]), int(survivors[at]))
        for ledger, state in self.state.items():
            self.state[ledger] = state[~np.isin(state.source, ids) & ~np.isin(state.target, ids)]

    def _say(self, statement: Statement, position: int) -> None:
        speakers = np.intersect1d(statement.actors, self.actors)
        if not len(speakers):
            return
        statement = replace(
            statement, votes=_of(statement.votes, speakers), covered=_of(statement.covered, speakers)
        )
        editions = self.editions.setdefault(statement.work, []) if statement.work else []
        votes, coverage = (_of(self.state[ledger], speakers) for ledger in (VOTES, COVERAGE))
        for edit in statement.edits(self.run, self.scope_id, votes, coverage, np.array(editions, np.int64)):
            new = edit.fresh + edit.changed
            self._put(
                edit.ledger, replace(new, added=np.full(len(new), position)), edit.superseded + edit.dropped
            )
        editions.append(position)

    def _put(self, ledger: LedgerTable, added: Entries, removed: Entries) -> None:
        state = self.state[ledger]
        self.state[ledger] = state[find_rows(state.key, (added + removed).key) < 0] + added

    def _merge(self, gone: int, kept: int, only_actor: int | None = None) -> None:
        for ledger, state in self.state.items():
            moving = (state.source == gone) | (state.target == gone)
            if only_actor:
                moving &= state.actor == only_actor
            if moving.any():
                staying = ~moving & ((state.source == kept) | (state.target == kept))
                moved = merges.moved(self.conn, ledger, self.scope_id, state[moving], gone, kept)
                joined = self.run(merges.joined, ledger, state[staying] + moved)
                self.state[ledger] = state[~moving & ~staying] + joined


def _of(entries: Entries, actors: Ints) -> Entries:
    return entries[np.isin(entries.actor, actors)]


def _rows_of(conn: sa.Connection, ledger: LedgerTable, batch: int) -> tuple[Entries, Entries]:
    """What a batch added, and what it removed."""
    c = ledger.table.c
    return (
        ledger.read(conn, None, c.added == batch, ever=True),
        ledger.read(conn, None, c.removed.is_not(None), c.removed == batch, ever=True),
    )


def _check_unjournaled(conn: sa.Connection, entries: Sequence[Entry]) -> None:
    """Refuse if a batch from before the journal may have restated or moved what an undone one said."""
    undone = {entry.actor_id: set[int]() for entry in entries if entry.skipped}
    cause = "That was stored by an earlier release, which did not record restated votes, and"
    for entry in entries:
        if entry.actor_id not in undone:
            continue
        rows = Entries.joined([some for ledger in TABLES for some in _rows_of(conn, ledger, entry.position)])
        sources = undone[entry.actor_id]
        if entry.skipped:
            sources.update(rows.source.tolist())
        elif sources and entry.staging_id:
            raise ConflictError(
                f"{cause} upload {entry.staging_id} may have restated some. Undo that one first, or upload the"
                " right votes with --replace."
            )
        elif sources.intersection(rows.source.tolist()):
            raise ConflictError(
                f"{cause} a later vote, review or merge changed the same resources. Upload the right votes with"
                " --replace."
            )
