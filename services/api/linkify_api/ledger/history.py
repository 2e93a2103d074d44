"""An actor's history: the feed behind the `since` cursor, and how long retractions are kept for it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from linkify.errors import InputError
from linkify_api.db.bulk import CHUNK
from linkify_api.db.database import Database
from linkify_api.db.tables import actors, batches, uploads
from linkify_api.ledger import journal, reasons
from linkify_api.ledger.rollback import until_done
from linkify_api.ledger.tables import TABLES, LedgerTable, counts_now
from linkify_api.paging import decode_cursor, encode_cursor
from linkify_api.problems import GoneError

_END = 2**62


@dataclass(frozen=True)
class Events:
    rows: Sequence[sa.RowMapping]
    """Rows of the ledger, with the batch's `at` and whether they are `retracted`."""
    cursor: str
    more: bool


def events(
    conn: sa.Connection, ledger: LedgerTable, actor: sa.RowMapping, since: str | None, limit: int
) -> Events:
    """A page of an actor's current entries that were recorded after the cursor, and its retractions, oldest first.

    A row that was later changed appears only in its last state. A reader who starts without a cursor
    is told of no retraction from before its first call.
    """
    width = len(ledger.ends)
    owner, start, *place = (
        decode_cursor(since, *[int] * (3 + width))
        if since
        else [actor["id"], actor["counter"], 0, *[_END] * width]
    )
    if owner != actor["id"] or max(start, place[0]) > actor["counter"]:
        raise InputError("the cursor is not one that this call gave out")
    if max(start, place[0] - (place[1] != _END)) < actor["forgotten"]:
        raise GoneError("The cursor is older than the history that is kept. Start again without `since`.")

    def position(row: sa.RowMapping) -> list[int]:
        return [row["number"], *(row[end] for end in ledger.ends)]

    found = [
        *_after(conn, ledger, actor["id"], place, limit + 1, retracted=False),
        *_after(conn, ledger, actor["id"], max(place, [start, *[_END] * width]), limit + 1, retracted=True),
    ]
    found.sort(key=position)
    more = len(found) > limit
    reached = position(found[limit - 1]) if more else [actor["counter"], *[_END] * width]
    return Events(found[:limit], encode_cursor([owner, start, *reached]), more)


def _after(
    conn: sa.Connection, ledger: LedgerTable, actor_id: int, place: list[int], limit: int, *, retracted: bool
) -> list[sa.RowMapping]:
    table = ledger.table
    ends = [table.c[end] for end in ledger.ends]
    wanted: sa.ColumnElement[bool] = counts_now(table)
    if retracted:
        now = table.alias()
        same = (now.c[name] == table.c[name] for name in ("scope_id", *ledger.ends, "actor_id"))
        wanted = table.c.removed.is_not(None) & ~sa.exists().where(*same, counts_now(now))
    batch = table.c.removed if retracted else table.c.added
    query = sa.select(table, batches.c.number, batches.c.at, sa.literal(retracted).label("retracted"))
    query = query.join_from(batches, table, batch == batches.c.id).where(wanted)
    rows: list[sa.RowMapping] = []
    # A batch at a time, each read in the order of its index: a join would sort a whole upload for one page.
    holds_any = sa.exists().where(batch == batches.c.id, batch.is_not(None))
    theirs = sa.select(batches.c.id, batches.c.number).where(batches.c.actor_id == actor_id, holds_any)
    number = place[0] + (place[1] == _END)
    while len(rows) < limit:
        some = conn.execute(
            theirs.where(batches.c.number >= number).order_by(batches.c.number).limit(limit)
        ).all()
        for batch_id, its_number in some:
            rest: list[Any] = []
            if its_number == place[0]:
                rest.append(
                    sa.tuple_(*ends) > sa.tuple_(*(sa.literal(at, sa.BigInteger) for at in place[1:]))
                )
            piece = query.where(batches.c.id == batch_id, batch == batch_id, *rest).order_by(*ends)
            rows += conn.execute(piece.limit(limit - len(rows))).mappings()
            if len(rows) == limit:
                break
        if len(some) < limit:
            break
        number = some[-1].number + 1
    return rows


def forget(db: Database, days: float) -> None:
    """Purge rows that were removed more than `days` ago, and the batches that nothing refers to any more."""
    before = time.time() - days * 86_400
    old = (batches.c.at < before) & batches.c.number.is_not(None)
    # Uploads and the journal go first, so that no undo replays a history with holes.
    until_done(db, uploads.delete().where(uploads.c.at < before))
    for statement in journal.forgetting(before):
        until_done(db, statement)
    for ledger in TABLES:
        removed = ledger.table.c.removed
        expired = removed.is_not(None) & removed.in_(sa.select(batches.c.id).where(old))
        marks = sa.select(batches.c.actor_id, sa.func.max(batches.c.number)).group_by(batches.c.actor_id)
        marks = marks.where(old, sa.exists().where(removed == batches.c.id, removed.is_not(None)))
        # Old cursors are invalidated before the rows go, so that none reads a history with holes.
        for actor_id, number in db.read_now(_all, marks):
            mark = actors.update().where(actors.c.id == actor_id, actors.c.forgotten < number)
            until_done(db, mark.values(forgotten=number))
        until_done(db, ledger.table.delete().where(ledger.some(expired, CHUNK)))
    until_done(db, reasons.forgetting())
    uses = [ledger.table.c[column] for ledger in TABLES for column in ("added", "removed")]
    unused = (~sa.exists().where(column == batches.c.id, column.is_not(None)) for column in uses)
    some = sa.select(batches.c.id).where(old, *unused).limit(CHUNK).correlate(None)
    until_done(db, batches.delete().where(batches.c.id.in_(some)))


def _all(conn: sa.Connection, query: sa.Select[Any, Any]) -> Sequence[sa.Row[Any, Any]]:
    return conn.execute(query).all()
