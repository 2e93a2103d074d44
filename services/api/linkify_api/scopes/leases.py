"""Leases keep two combiners from doing the same work. No result depends on one being honoured.

A lease is short and renewed, so a killed combiner holds a scope up for seconds, and a long job is never
cut short.
"""

import secrets
import time

import sqlalchemy as sa

from linkify.schemas.scopes import Lease, Release
from linkify_api.db.tables import scopes
from linkify_api.problems import ConflictError
from linkify_api.scopes import findings, runs
from linkify_api.scopes.service import Row, locked

SECONDS = 10.0
LONGEST_REST = 15.0


def take(conn: sa.Connection, name: str) -> Lease:
    row = locked(conn, name)
    # A lease that was never given back may have left the assessment undone.
    if row["version"] <= row["combined_version"] and not row["lease"]:
        raise ConflictError("The consensus is up to date.", "up-to-date")
    if row["held_until"] > time.time():
        raise ConflictError("Another combiner has the scope, or it rests after a failure.", "leased")
    if row["lease"]:
        # Version 0: nobody who waits for a result should give up over this.
        died = {
            "at": time.time(),
            "version": 0,
            "message": "A combiner stopped without giving its lease back.",
        }
        conn.execute(scopes.update().where(scopes.c.id == row["id"]).values(last_error=died))
    return _hold(conn, row, secrets.token_hex(16), row["attempt"] + 1)


def renew(conn: sa.Connection, name: str, token: str) -> Lease:
    row = locked(conn, name)
    if row["lease"] != token:
        raise ConflictError("The lease has passed to another combiner.", "leased")
    return _hold(conn, row, token, row["attempt"])


def release(conn: sa.Connection, name: str, token: str, outcome: Release) -> None:
    row = locked(conn, name)
    if row["lease"] != token:
        return
    values = {"lease": None, "held_until": 0, "attempt": row["attempt"] + 1}
    if outcome.error is not None:
        runs.note(conn, row["id"], outcome.version, error=outcome.error[:2000])
        values |= {
            "failures": row["failures"] + 1,
            "held_until": time.time() + min(2.0 ** min(row["failures"], 10), LONGEST_REST),
            "last_error": {"at": time.time(), "version": outcome.version, "message": outcome.error[:2000]},
        }
    conn.execute(scopes.update().where(scopes.c.id == row["id"]).values(values))


def _hold(conn: sa.Connection, row: Row, token: str, attempt: int) -> Lease:
    update = scopes.update().where(scopes.c.id == row["id"])
    conn.execute(update.values(lease=token, held_until=time.time() + SECONDS, attempt=attempt))
    votes = findings.votes_combined(conn, row["id"])
    return Lease(token=token, seconds=SECONDS, version=row["version"], votes=votes, request_id=row["cause"])
