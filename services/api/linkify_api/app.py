"""Puts the API together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware

from linkify.runtime.queue import Producer
from linkify_api import periodic
from linkify_api.actors import endpoints as actors
from linkify_api.actors import temporary_keys
from linkify_api.alignments import endpoints as alignments
from linkify_api.audit import endpoints as audit
from linkify_api.auth import idempotency
from linkify_api.collections import endpoints as collections
from linkify_api.comparisons import endpoints as comparisons
from linkify_api.concepts import endpoints as concepts
from linkify_api.concepts import vocabulary_endpoints as vocabulary_views
from linkify_api.correlation import endpoints as correlation
from linkify_api.db.database import Database
from linkify_api.exports import case_endpoints, course_endpoints
from linkify_api.exports import endpoints as exports
from linkify_api.gaps import endpoints as gaps
from linkify_api.health import endpoints as health
from linkify_api.http import docs_page
from linkify_api.http.caching import Caching
from linkify_api.http.context import Context
from linkify_api.http.edge import Edge
from linkify_api.imports import endpoints as imports
from linkify_api.jobs import endpoints as jobs
from linkify_api.jobs import files as job_files
from linkify_api.jobs import retraining
from linkify_api.jobs.runner import Runner
from linkify_api.ledger import history
from linkify_api.ledger.staging import Stagings
from linkify_api.links import endpoints as links
from linkify_api.middleware import errors
from linkify_api.middleware.body_limit import BodyLimit
from linkify_api.middleware.direct import Direct
from linkify_api.nodes import endpoints as nodes
from linkify_api.paths import endpoints as paths
from linkify_api.recommendations import endpoints as recommendations
from linkify_api.related import endpoints as related
from linkify_api.relations import endpoints as relations
from linkify_api.resources import endpoints as resources
from linkify_api.review import endpoints as review
from linkify_api.review import whole_endpoints
from linkify_api.scopes import endpoints as scopes
from linkify_api.search import endpoints as search
from linkify_api.settings import ApiSettings
from linkify_api.sweeper import sweep
from linkify_api.uploads import endpoints as uploads
from linkify_api.vocabularies import endpoints as vocabularies
from linkify_api.web import pages
from linkify_api.webhooks import endpoints as webhooks
from linkify_api.webhooks.sender import send_forever

FEATURES = (
    related,
    recommendations,
    links,
    search,
    nodes,
    resources,
    collections,
    alignments,
    concepts,
    vocabularies,
    vocabulary_views,
    relations,
    uploads,
    imports,
    exports,
    course_endpoints,
    correlation,
    comparisons,
    jobs,
    gaps,
    paths,
    scopes,
    review,
    whole_endpoints,
    actors,
    webhooks,
    audit,
)
DESCRIPTION = """People and algorithms tag educational resources with concepts and link them. A combiner works out
whom to believe, and its consensus is what related search serves.

Send `Authorization: Bearer KEY`. Lists are paged: pass an answer's `next` as `after`."""


def create_app(settings: ApiSettings, db: Database) -> FastAPI:
    """The app over a migrated database, which it closes when it stops. Without Redis, nothing is enqueued."""
    context = Context(settings, db, Stagings(db))
    job_runner = Runner(context.stagings, settings.link_after_import)
    producer = Producer(settings.redis_url.get_secret_value()) if settings.redis_url else None

    prefix, metrics = ((settings.public_url and settings.public_url.path) or "").rstrip("/"), health.Metrics()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        watchers = [
            send_forever(db, to_private=settings.webhooks_to_private),
            *([sweep(db, producer, metrics.queue_up.set)] if producer else []),
        ]
        tasks = [asyncio.create_task(watcher) for watcher in watchers]
        with periodic.repeating(
            (1.5, context.stagings.beat),
            (2, context.stagings.clear_dead),
            (1, job_runner.start_due),
            (10, partial(retraining.start_due, db)),
            (60, partial(job_files.forget, db, settings.history_days)),
            (3600, partial(history.forget, db, settings.history_days)),
            (3600, partial(idempotency.forget, db)),
            (temporary_keys.RENEWAL, partial(temporary_keys.delete_lapsed, db)),
        ):
            yield
        periodic.briefly(job_runner.give_up)
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        if producer:
            await producer.close()
        context.workers.close()
        await db.backend.close()

    app = FastAPI(
        title="Linkify",
        version=version("linkify-graph"),
        description=DESCRIPTION,
        lifespan=lifespan,
        servers=[{"url": prefix}] if prefix else None,
        redirect_slashes=False,
        openapi_url=None,
        responses=errors.DOCUMENTED,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.context, app.state.metrics, app.state.job_runner = context, metrics, job_runner
    for feature in FEATURES:
        app.include_router(feature.router, prefix="/api/v1")
    app.include_router(case_endpoints.router)
    app.include_router(health.router)
    docs_page.install(app)
    pages.install(app)
    errors.install(app)
    app.add_middleware(idempotency.Idempotency, db=db)
    app.add_middleware(BodyLimit)
    app.add_middleware(Direct, path="/api/v1/related", endpoint=related.related)
    app.add_middleware(Direct, path="/api/v1/recommendations", endpoint=recommendations.recommendations)
    if settings.anonymous_reading and settings.allowed_origins:
        # With neither cookies nor an Authorization header, another origin reads only what anyone may.
        app.add_middleware(
            CORSMiddleware, allow_origins=settings.allowed_origins, allow_methods=["GET", "POST"]
        )
    app.add_middleware(Caching, max_age=settings.anonymous_max_age)
    app.add_middleware(Edge, seconds=app.state.metrics.requests, prefix=prefix)
    return app
