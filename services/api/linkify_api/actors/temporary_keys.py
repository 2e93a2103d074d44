"""The keys that `linkify serve` makes for its own combiner and worker, which must not outlive it.

Several servers may share a database, and one that is killed cannot tidy up. So each dates its key anew every few
seconds, and every API deletes those that have not been renewed.
"""

import secrets
import time

import sqlalchemy as sa

from linkify_api.actors.keys import SERVE_HINT
from linkify_api.auth.tokens import digest
from linkify_api.db.database import Database
from linkify_api.db.dialects import upsert
from linkify_api.db.tables import CONSENSUS_ID, keys

RENEWAL, LIFE = 10.0, 60.0
"""Seconds."""


def new_secret() -> str:
    return SERVE_HINT + secrets.token_urlsafe(32)


def renew(conn: sa.Connection, secret: str, for_worker: bool = False) -> None:
    """It returns if it was taken for dead during an outage."""
    now = {"created_at": time.time()}
    insert = upsert(conn, keys).values(
        actor_id=CONSENSUS_ID,
        digest=digest(secret),
        hint=SERVE_HINT,
        label="linkify serve, worker" if for_worker else "linkify serve",
        for_worker=for_worker,
        read_only=False,
        **now,
    )
    # An insert that conflicts would use up an id each time.
    if not conn.execute(keys.update().where(keys.c.digest == digest(secret)).values(now)).rowcount:
        conn.execute(insert.on_conflict_do_nothing())


def delete(conn: sa.Connection, secret: str) -> None:
    conn.execute(keys.delete().where(keys.c.digest == digest(secret)))


def delete_lapsed(db: Database) -> None:
    lapsed = (
        keys.c.actor_id == CONSENSUS_ID,
        keys.c.hint == SERVE_HINT,
        keys.c.created_at < time.time() - LIFE,
    )
    if db.read_now(lambda conn: conn.execute(sa.select(keys.c.id).where(*lapsed)).first()):
        db.write_now(lambda conn: conn.execute(keys.delete().where(*lapsed)))
