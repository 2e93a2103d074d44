"""The `link` job that follows imports. It waits for them to pause, so that many files are linked in one run."""

import logging
import time
from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from linkify.schemas.jobs import AWAITING_IMPORTS
from linkify.schemas.uploads import Receipt
from linkify_api.caller import Caller
from linkify_api.db.database import Database
from linkify_api.db.tables import jobs

log = logging.getLogger(__name__)

_MOST_PAUSES = 10
"""However many imports follow, the job waits no longer than this many times the pause."""


def after_import(db: Database, caller: Caller, receipt: Receipt, pause: float) -> None:
    """Call it once the import is stored; it never raises. Only an admin can vote as the linkers, so only an admin's
    import of resources starts them."""
    if pause and receipt.collections and not receipt.dry_run and caller.admin and not caller.lease:
        try:
            db.write_now(_queue, caller, pause)
        except Exception as error:
            log.warning("No link job follows an import: %r", getattr(error, "orig", error))


def _queue(conn: sa.Connection, caller: Caller, pause: float) -> None:
    c, now = jobs.c, time.time()
    values: Mapping[str, Any] = {
        "creator_id": caller.id,
        "key_id": caller.key or None,
        "session_id": caller.session or None,
        "origin": caller.origin,
    }
    waiting = jobs.update().where(c.ended_at.is_(None), c.state == "queued", c.progress == AWAITING_IMPORTS)
    until = sa.case((c.created_at > now - _MOST_PAUSES * pause, now + pause), else_=c.held_until)
    if not conn.execute(waiting.values(held_until=until, **values)).rowcount:
        new = {
            "kind": "link",
            "parameters": {},
            "in_api": False,
            "state": "queued",
            "progress": AWAITING_IMPORTS,
        }
        conn.execute(jobs.insert().values(created_at=now, held_until=now + pause, **new, **values))
