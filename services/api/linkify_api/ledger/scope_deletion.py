"""What is left of a scope when its vocabulary or relation is deleted."""

import sqlalchemy as sa

from linkify_api.db.tables import scopes
from linkify_api.ledger import records
from linkify_api.ledger.batches import lock_and_mark_stale


def delete_scopes(conn: sa.Connection, which: sa.ColumnElement[bool]) -> None:
    """Mark scopes as deleted. Their rows stay for the history of their votes, and count toward no actor's record."""
    unname = scopes.update().where(which).values(name=None, vocabulary=None).returning(scopes.c.id)
    lock_and_mark_stale(conn, records.forget(conn, conn.execute(unname).scalars().all()))
