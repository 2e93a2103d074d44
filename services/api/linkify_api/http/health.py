"""What ops asks: is it alive, is it ready, how is it doing. None of it needs a key, and none names any data."""

import time

import sqlalchemy as sa
from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Gauge, Histogram, generate_latest
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from linkify_api.db.database import Query
from linkify_api.db.tables import scopes
from linkify_api.http.context import Db
from linkify_api.scopes.service import EXISTING, STALE

router = APIRouter(tags=["operations"])


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        self.requests = Histogram(
            "linkify_request_seconds",
            "Time to answer a request.",
            ["handler", "status"],
            registry=self.registry,
        )
        self.stale = Gauge("linkify_stale_scopes", "Scopes that wait for a combiner.", registry=self.registry)
        self.failing = Gauge(
            "linkify_failing_scopes", "Scopes whose last run failed.", registry=self.registry
        )


class Timing:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self.app, self.metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        started, status = time.perf_counter(), 500

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            return await self.app(scope, receive, noting)
        finally:
            handler = getattr(scope.get("endpoint"), "__name__", "none")
            self.metrics.requests.labels(handler, status).observe(time.perf_counter() - started)


def _backlog() -> Query:
    counts = (sa.func.count(sa.case((condition, 1))) for condition in (STALE, scopes.c.failures > 0))
    return sa.select(*counts).where(EXISTING)


@router.get("/healthz")
async def healthz() -> dict[str, str]:
    """The process answers."""
    return {"status": "ok"}


@router.get("/readyz")
async def readyz(db: Db) -> dict[str, str]:
    """The database answers too. Redis is not asked: votes and searches work without it."""
    await db.fetch(_backlog)
    return {"status": "ready"}


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def metrics(db: Db, request: Request) -> Response:
    """Prometheus metrics."""
    kept: Metrics = request.app.state.metrics
    ((stale, failing),) = await db.fetch(_backlog)
    kept.stale.set(stale)
    kept.failing.set(failing)
    return Response(generate_latest(kept.registry), media_type=CONTENT_TYPE_LATEST)
