"""Enqueues every stale scope for the combiners, and every waiting job for the workers: after each write, and
every second.

No write waits for Redis, and a lost queue loses nothing, since what needs doing is recorded in the database.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress

import sqlalchemy as sa

from linkify.runtime.queue import JOBS, SCOPES, Producer
from linkify_api.db.database import Database, Query
from linkify_api.db.tables import scopes
from linkify_api.jobs.service import due as due_jobs
from linkify_api.scopes.service import EXISTING, STALE

log = logging.getLogger(__name__)

REPEAT = 5
"""Seconds after which what nobody has taken up is enqueued again."""


def _due() -> Query:
    """Whether each item is a job, its name or id, and its attempt."""
    stale = sa.select(sa.false(), scopes.c.name, scopes.c.attempt).where(
        EXISTING, STALE | scopes.c.lease.is_not(None), scopes.c.held_until < sa.bindparam("now", 0.0)
    )
    job = due_jobs(in_api=False).subquery()
    return sa.select(
        sa.union_all(stale, sa.select(sa.true(), sa.cast(job.c.id, sa.Text), job.c.turn)).subquery()
    )


async def sweep(db: Database, producer: Producer, report: Callable[[bool], None]) -> None:
    loop, written = asyncio.get_running_loop(), asyncio.Event()

    def wake() -> None:
        with suppress(RuntimeError):  # The loop has closed, and an upload is ending.
            loop.call_soon_threadsafe(written.set)

    db.after_write = wake
    enqueued: set[tuple[str, str, str]] = set()
    failing = False
    while True:
        written.clear()
        try:
            # A burst of votes makes one job, since they share its id. An id is never needed again once a
            # job with it has begun, so a killed job's lock in Redis is in nobody's way.
            period = int(time.time() // REPEAT)
            rows = await db.fetch(_due, now=time.time())
            due = [
                (item, f"{attempt}:{period}", JOBS if is_job else SCOPES) for is_job, item, attempt in rows
            ]
            for entry in due:
                if entry not in enqueued:
                    await producer.enqueue(*entry)
            enqueued, failing = set(due), False
        except Exception as error:
            if not failing:
                log.warning(
                    "Cannot enqueue work for a combiner or a worker; it is kept, and this is tried again: %r",
                    error,
                )
            failing = True
        report(not failing)
        await asyncio.sleep(0.5 if failing else 0.01)
        with suppress(TimeoutError):
            async with asyncio.timeout(1):
                await written.wait()
