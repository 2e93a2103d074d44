"""Enqueues a job for every stale scope: just after each write, and every second.

No write waits for Redis, and a lost queue loses nothing, since staleness is a fact in the database.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress

import sqlalchemy as sa

from linkify.runtime.queue import Producer
from linkify_api.db.database import Database, Query
from linkify_api.db.tables import scopes
from linkify_api.scopes.service import EXISTING, STALE

log = logging.getLogger(__name__)

REPEAT = 5
"""Seconds after which a scope that no combiner has taken up is enqueued again."""


def _due() -> Query:
    return sa.select(scopes.c.name, scopes.c.attempt).where(
        EXISTING, STALE | scopes.c.lease.is_not(None), scopes.c.held_until < sa.bindparam("now", 0.0)
    )


async def sweep(db: Database, producer: Producer, report: Callable[[bool], None]) -> None:
    loop, written = asyncio.get_running_loop(), asyncio.Event()

    def wake() -> None:
        with suppress(RuntimeError):  # The loop has closed, and an upload is ending.
            loop.call_soon_threadsafe(written.set)

    db.after_write = wake
    enqueued: set[tuple[str, str]] = set()
    failing = False
    while True:
        written.clear()
        try:
            # A burst of votes makes one job, since they share its id. An id is never needed again once a
            # job with it has begun, so a killed job's lock in Redis is in nobody's way.
            period = int(time.time() // REPEAT)
            due = {(name, f"{attempt}:{period}") for name, attempt in await db.fetch(_due, now=time.time())}
            for name, attempt in sorted(due - enqueued):
                await producer.enqueue(name, attempt)
            enqueued, failing = due, False
        except Exception as error:
            if not failing:
                log.warning(
                    "Cannot enqueue work for a combiner; votes are kept, and this is tried again: %r", error
                )
            failing = True
        report(not failing)
        await asyncio.sleep(0.5 if failing else 0.01)
        with suppress(TimeoutError):
            async with asyncio.timeout(1):
                await written.wait()
