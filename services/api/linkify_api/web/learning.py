"""The path page. What is known stays in the browser, and travels in request bodies, never in a URL."""

from typing import Any

import sqlalchemy as sa
from fastapi import APIRouter, Request, Response

from linkify.formats.catalog import concept_path
from linkify.schemas.base import Key, Slug
from linkify.schemas.paths import LearningPath, PathQuery
from linkify_api.auth.permissions import Reader
from linkify_api.caller import Caller
from linkify_api.concepts import service as concepts
from linkify_api.http.context import Db
from linkify_api.nodes.addresses import look_up
from linkify_api.nodes.reading import briefs
from linkify_api.paths.endpoints import find_path
from linkify_api.scopes.titles import vocabulary_titles
from linkify_api.vocabularies import service as vocabularies
from linkify_api.web.captions import captions
from linkify_api.web.rendering import page_in_thread

router = APIRouter(prefix="/paths")
_LISTED = 300


@router.get("")
async def paths(
    request: Request, db: Db, me: Reader, vocabulary: Slug | None = None, goal: Key | None = None
) -> Response:
    titles = dict(sorted((await db.read(vocabulary_titles)).items()))
    if vocabulary:
        await db.read(vocabularies.row, vocabulary)
    chosen = vocabulary or next(iter(titles), None)
    first = await db.read(_goal, me, chosen, goal) if chosen and goal else None
    return await page_in_thread(request, "paths", me, titles=titles, vocabulary=chosen, goal=first)


def _goal(conn: sa.Connection, me: Caller, vocabulary: str, key: str) -> dict[str, str]:
    concept = concepts.by_key(conn, me, vocabulary, key)
    return {"key": concept.key, "title": captions(conn, [concept])[concept.id].name}


@router.post("/drawing")
async def drawing(request: Request, db: Db, me: Reader, asked: PathQuery) -> Response:
    path = await find_path(db, me, asked, request)
    return await page_in_thread(
        request, "path", me, path=path, asked=asked, **await db.read(_shown, me, asked, path)
    )


def _shown(conn: sa.Connection, me: Caller, asked: PathQuery, path: LearningPath) -> dict[str, Any]:
    """The path's concepts by key, what on the path can be begun now, and the captions of all that is shown."""
    from linkify_api.paths import frontier  # It loads SciPy, which the server starts without.

    if path.steps:
        purposes = [one for step in path.steps for one in step.teaches]
        waiting = {number for one in purposes for number in one.needed_by}
        on_path = [one.concept for one in purposes]
        ready = [step.resource for step in path.steps if step.number not in waiting]
    else:
        found = look_up(conn, [concept_path(asked.vocabulary, key) for key in path.concepts[:_LISTED]])
        ids = [one.id for one in found.values()]
        on_path, ready = list(briefs(conn, me, ids).values()), frontier.ready(conn, me, asked, ids).concepts
    return {
        "concepts": {one.key: one for one in on_path},
        "ready": ready,
        "captions": captions(conn, [*on_path, *path.assumed, *(step.resource for step in path.steps)]),
    }
