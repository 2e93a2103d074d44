"""The path page. What is known stays in the page, and travels in request bodies, never in a URL."""

from fastapi import APIRouter, Request, Response

from linkify.schemas.base import Key, Slug
from linkify.schemas.paths import PathQuery
from linkify_api.auth.permissions import Reader
from linkify_api.concepts import service as concepts
from linkify_api.http.context import Db
from linkify_api.paths.endpoints import find_path, find_ready
from linkify_api.vocabularies import service as vocabularies
from linkify_api.web.rendering import page_in_thread

router = APIRouter(prefix="/paths")


@router.get("")
async def paths(
    request: Request, db: Db, me: Reader, vocabulary: Slug | None = None, goal: Key | None = None
) -> Response:
    names = await db.read(vocabularies.names)
    if vocabulary:
        await db.read(vocabularies.row, vocabulary)
    chosen = vocabulary or next(iter(names), None)
    first = await db.read(concepts.by_key, me, chosen, goal) if chosen and goal else None
    return await page_in_thread(request, "paths", me, names=names, vocabulary=chosen, goal=first)


@router.post("/drawing")
async def drawing(request: Request, db: Db, me: Reader, asked: PathQuery) -> Response:
    found, ready = await find_path(db, me, asked, request), await find_ready(db, me, asked)
    return await page_in_thread(request, "path", me, path=found, ready=ready, asked=asked)
