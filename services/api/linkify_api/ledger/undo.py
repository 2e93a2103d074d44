"""Undoing batches, by a new batch that does the reverse."""

import numpy as np
import sqlalchemy as sa

from linkify.arrays import distinct, find_rows
from linkify_api.db.bulk import read_columns
from linkify_api.db.tables import actors, batches, nodes
from linkify_api.ledger.books import BOOKS
from linkify_api.ledger.edits import Edit
from linkify_api.problems import GoneError


def edits(conn: sa.Connection, scope_id: int, which: sa.ColumnElement[bool]) -> list[Edit]:
    """What the chosen batches of a scope added goes, and what they removed returns. Whatever the actor has
    said since stays, and nothing returns to a node that has been deleted or merged."""
    chosen = sa.select(batches.c.id).where(
        which, batches.c.scope_id == scope_id, batches.c.number.is_not(None)
    )
    if conn.execute(chosen.join(actors).where(batches.c.number <= actors.c.forgotten).limit(1)).first():
        raise GoneError(
            "That is older than the history that is kept, or than the last restore.", "history-expired"
        )
    (gone,) = read_columns(
        conn,
        sa.select(nodes.c.id).where(
            nodes.c.status.in_(sa.bindparam(None, ["deleted", "merged"], literal_execute=True))
        ),
    )
    made = []
    for book in BOOKS:
        c = book.table.c
        added = book.read(conn, None, c.added.in_(chosen), ever=True)
        removed = book.read(conn, None, c.removed.is_not(None), c.removed.in_(chosen), ever=True)
        touched = added + removed
        now = book.read_of(conn, scope_id, distinct(touched.actor), distinct(touched.source))
        # By value, not by batch: the undoing of a later upload brings an entry back under a batch of its own.
        own = find_rows((*now.key, now.value), (*added.key, added.value)) >= 0
        # It returns where the batch's own entry still stands, or where the batch left nothing and nothing has come.
        replaced = find_rows(removed.key, now[own].key) >= 0
        vacant = (find_rows(removed.key, now.key) < 0) & (find_rows(removed.key, added.key) < 0)
        back = removed[(replaced | vacant) & ~np.isin(removed.source, gone) & ~np.isin(removed.target, gone)]
        made.append(Edit.between(book, scope_id, now, back, swept=own))
    return made
