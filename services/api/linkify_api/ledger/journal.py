"""The journal: every write that bears on votes, in order, so that an undo can replay it without one of them.

An entry's position is a batch id. One actor's batches in one scope never overlap, so their ids are in order of time.
"""

import time
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import orjson
import sqlalchemy as sa

from linkify_api.db.tables import batches, journal
from linkify_api.ledger.batches import Batches
from linkify_api.ledger.edits import Edit, apply_in
from linkify_api.ledger.statements import Statement, within
from linkify_api.ledger.tables import Entries
from linkify_api.problems import GoneError

Kind = Literal["statement", "merge", "move", "unlink", "catalog", "batch"]
"""The kinds of journal entry. A `batch` predates the journal: only the rows that it changed are known."""

HEADS = sa.select(*(column for column in journal.c if column.name != "data")).order_by(
    journal.c.position, journal.c.id
)


def expired() -> GoneError:
    return GoneError(
        "Undoing that needs history that is no longer kept, or that came before the last restore.",
        "history-expired",
    )


def append(conn: sa.Connection, /, kind: Kind, data: bytes, position: int = 0, **columns: Any) -> None:
    row = {"kind": kind, "data": data, "position": position, "at": time.time(), "undone": False}
    conn.execute(journal.insert(), row | columns)


def entry_of(statement: Statement, scope_id: int, opened: Batches) -> dict[str, Any]:
    """The arguments of `append` for a statement that is written in these batches."""
    return {
        "kind": "statement",
        "data": statement.to_bytes(),
        "position": min(batch for (scope, _), batch in opened.by_writer.items() if scope == scope_id),
        "scope_id": scope_id,
        "actor_id": int(statement.actors[0]) if len(statement.actors) == 1 else None,
    }


def say(
    conn: sa.Connection, scope_id: int, statement: Statement, votes: Entries, coverage: Entries
) -> tuple[int, Edit]:
    """Apply a statement to the old votes and coverage of its actors, whom the caller has claimed.

    Returns its position, and the edit of the votes.
    """
    edits = statement.edits(within(conn), scope_id, votes, coverage)
    opened = Batches.open(conn, {(scope_id, int(actor)) for actor in statement.actors})
    append(conn, **(entry := entry_of(statement, scope_id, opened)))
    apply_in(conn, opened, edits)
    return entry["position"], edits[0]


def note(conn: sa.Connection, kind: Kind, ends: Sequence[int], **columns: int) -> None:
    """Record, once it is done, a merge, the move of one actor's answer to another resource, or a link's deletion.

    The caller holds the scope's lock, or runs alone.
    """
    append(conn, kind, orjson.dumps(ends), latest(conn), **columns)


def latest(conn: sa.Connection) -> int:
    """A journal position that no batch or entry so far exceeds. Both are read: a statement may have left no batch."""
    columns = (batches.c.id, journal.c.position)
    return max(conn.execute(sa.select(sa.func.max(column))).scalar() or 0 for column in columns)


def data_of(conn: sa.Connection, entry_id: int) -> bytes:
    data: bytes | None = conn.execute(sa.select(journal.c.data).where(journal.c.id == entry_id)).scalar()
    if data is None:
        raise expired()
    return data


def statements(conn: sa.Connection, *conditions: sa.ColumnElement[bool]) -> Iterator[tuple[int, Statement]]:
    """Yield the scope id and statement of each matching entry. Statements may be large, so one is read at a time."""
    for entry in conn.execute(HEADS.where(journal.c.kind == "statement", *conditions)).all():
        yield entry.scope_id, Statement.from_bytes(data_of(conn, entry.id))


def set_undone(conn: sa.Connection, which: sa.ColumnElement[bool], undone: bool) -> None:
    """Mark journal entries as undone or redone. Call it after writing the batches that change the ledger to match."""
    values = {"undone": undone, "turned": latest(conn), "turned_at": time.time()}
    conn.execute(journal.update().where(which).values(values))


def forgetting(before: float) -> Iterator[sa.Update | sa.Delete]:
    """Statements that purge old entries, each to be repeated until it finds none.

    An entry that was undone lately stays without its data, so that a replay which needs it is refused.
    """
    c = journal.c
    some = sa.select(c.id).where(c.at < before).limit(500).correlate(None)
    yield journal.update().where(c.id.in_(some.where(c.data.is_not(None)))).values(data=None)
    yield journal.delete().where(c.id.in_(some.where(sa.func.coalesce(c.turned_at, 0) < before)))
