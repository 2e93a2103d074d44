"""What ops asks: is it alive, is it ready, how is it doing. None of it needs a key, and none names any data."""

import asyncio
import time

import sqlalchemy as sa
from fastapi import APIRouter, Request, Response
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from linkify_api.db.database import Query
from linkify_api.db.tables import jobs, scopes, stagings, webhooks
from linkify_api.http.context import Db
from linkify_api.scopes.service import EXISTING, STALE

router = APIRouter(tags=["operations"])

_GAUGES = {
    "stale_scopes": "Scopes that wait for a combiner.",
    "failing_scopes": "Scopes whose last run failed.",
    "oldest_stale_seconds": "For how long a scope has waited for its next result.",
    "uploads_running": "Uploads and publications that are being staged.",
    "failing_webhooks": "Webhooks whose last call failed.",
    "unfinished_worker_jobs": "Jobs that wait for a worker, or that one is running.",
    "oldest_waiting_job_seconds": "The age of the oldest job that nobody is running.",
}
_TIMEOUT = 2


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        buckets = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30, 120)
        self.requests = Histogram(
            "linkify_request_seconds",
            "Time to answer a request.",
            ["handler", "status"],
            registry=registry,
            buckets=buckets,
        )
        self.gauges = [Gauge(f"linkify_{name}", text, registry=registry) for name, text in _GAUGES.items()]
        self.database_up = Gauge("linkify_database_up", "Whether the database answers.", registry=registry)
        self.queue_up = Gauge("linkify_queue_up", "Whether the last job reached Redis.", registry=registry)


def _state() -> Query:
    stale, failing = (sa.func.count(sa.case((condition, 1))) for condition in (STALE, scopes.c.failures > 0))
    waited = sa.func.coalesce(
        sa.func.max(sa.case((STALE, sa.bindparam("now", 0.0) - scopes.c.stale_since))), 0
    )
    running, broken = (
        sa.select(sa.func.count(column)).scalar_subquery()
        for column in (stagings.c.id, webhooks.c.last_error)
    )
    unfinished = jobs.c.ended_at.is_(None)
    now: sa.BindParameter[float] = sa.bindparam("now", 0.0)
    for_workers = sa.select(sa.func.count(jobs.c.id)).where(unfinished, ~jobs.c.in_api)
    oldest = sa.select(sa.func.coalesce(sa.func.max(now - jobs.c.created_at), 0))
    of_jobs = (
        for_workers.scalar_subquery(),
        oldest.where(unfinished, jobs.c.held_until < now).scalar_subquery(),
    )
    return sa.select(stale, failing, waited, running, broken, *of_jobs).where(EXISTING)


@router.get("/healthz")
async def healthz() -> dict[str, str]:
    """The process answers."""
    return {"status": "ok"}


@router.get("/readyz")
async def readyz(db: Db) -> dict[str, str]:
    """The database answers too, within two seconds. Redis is not asked: votes and searches work without it."""
    async with asyncio.timeout(_TIMEOUT):
        await db.fetch(_state, now=time.time())
    return {"status": "ready"}


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def metrics(db: Db, request: Request) -> Response:
    """Prometheus metrics."""
    kept: Metrics = request.app.state.metrics
    try:
        async with asyncio.timeout(_TIMEOUT):
            (state,) = await db.fetch(_state, now=time.time())
    except (sa.exc.SQLAlchemyError, TimeoutError):
        state = ()
    kept.database_up.set(bool(state))
    for gauge, value in zip(kept.gauges, state, strict=False):
        gauge.set(value)
    return Response(generate_latest(kept.registry), media_type=CONTENT_TYPE_LATEST)
