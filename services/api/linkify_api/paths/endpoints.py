"""Endpoints for learning paths. Their services load SciPy, and so are imported when they are first needed."""

from importlib import import_module
from typing import Annotated

import anyio.to_thread
from fastapi import APIRouter, Query, Request

from linkify.schemas.base import Address, Page, Slug
from linkify.schemas.paths import Cycle, LeadsTo, Learner, LearningPath, PathQuery, Ready
from linkify.schemas.related import ActorNames
from linkify_api.auth.permissions import Reader
from linkify_api.http.context import Db, context_of
from linkify_api.paging import Paging

router = APIRouter(tags=["paths"])


async def load_modules() -> None:
    """Import the services in a thread, since the first import would hold up the event loop."""
    for name in ("service", "frontier", "cycles"):
        await anyio.to_thread.run_sync(import_module, f"linkify_api.paths.{name}")


@router.post("/paths")
async def find_path(db: Db, caller: Reader, asked: PathQuery, request: Request) -> LearningPath:
    """The cheapest sound way from what a learner knows to the goals. Nothing of the request is stored."""
    await load_modules()
    from linkify_api.paths import service

    return await service.find_path(db, context_of(request).workers, caller, asked)


@router.post("/paths/ready")
async def find_ready(db: Db, caller: Reader, asked: Learner) -> Ready:
    """The concepts and resources whose needs are all met."""
    await load_modules()
    from linkify_api.paths import frontier

    return await db.read(frontier.ready, caller, asked)


@router.get("/paths/leads-to")
async def find_leads_to(
    db: Db,
    caller: Reader,
    vocabulary: Slug,
    concept: Address,
    trust: Annotated[ActorNames, Query(default_factory=list)],
) -> LeadsTo:
    """What a concept unlocks."""
    await load_modules()
    from linkify_api.paths import frontier

    return await db.read(frontier.leads_to, caller, Learner(vocabulary=vocabulary, trust=trust), concept)


@router.get("/vocabularies/{name}/cycles")
async def list_cycles(db: Db, caller: Reader, name: Slug, paging: Annotated[Paging, Query()]) -> Page[Cycle]:
    """Concepts that are prerequisites of each other. Vote against the weakest link to break a cycle."""
    await load_modules()
    from linkify_api.paths import cycles

    return await db.read(cycles.within, caller, name, paging)
