"""The pages of batches: their list, and one concept's resources a page at a time."""

import time
from typing import Any, Literal

import sqlalchemy as sa
from fastapi import APIRouter, Request, Response
from pydantic import Field

from linkify.schemas.base import Id, Key, Slug
from linkify.schemas.base import Request as Schema
from linkify.schemas.nodes import Node
from linkify_api.auth.permissions import Reader, Writer
from linkify_api.caller import Caller
from linkify_api.concepts import service as concepts
from linkify_api.http.context import Db
from linkify_api.paging import Cursor
from linkify_api.resources import service as resources
from linkify_api.review import answers, batches, queue
from linkify_api.scopes import service as scopes
from linkify_api.scopes.endpoints import SCOPE_NAME
from linkify_api.web.captions import captions
from linkify_api.web.overview import ChosenCollection, ChosenScope, choose_scope
from linkify_api.web.rendering import page_in_thread
from linkify_api.web.reviewing import check_collection

router = APIRouter(prefix="/review/batches")


class BatchStep(Schema):
    """A page as its reviewer has ticked it, to be confirmed or taken back."""

    action: Literal["confirm", "undo"]
    scope: str = Field(pattern=SCOPE_NAME, max_length=201)
    concept: Key
    collection: Slug | None = None
    resources: list[Id] = Field(min_length=1, max_length=batches.PAGE_SIZE)
    ticked: list[Id] = Field(max_length=batches.PAGE_SIZE)
    shown: float = Field(ge=0, allow_inf_nan=False, description="When the page was made.")
    position: Id | None = Field(default=None, description="What to undo.")


def _shown(conn: sa.Connection, me: Caller, concept: Node, found: batches.BatchPage) -> dict[str, Any]:
    texts = resources.get_many(conn, me, [item.resource.id for item in found.items])
    return {
        "concept": concept,
        "found": found,
        "resources": texts,
        "captions": captions(conn, [concept, *texts.values()]),
        "shown": time.time(),
        "undone": None,
        "confirmed": None,
    }


@router.get("")
async def batch_or_list(
    request: Request,
    db: Db,
    me: Reader,
    scope: ChosenScope = None,
    collection: ChosenCollection = "",
    concept: Key | None = None,
    after: Cursor | None = None,
) -> Response:
    within = collection or None

    def work(conn: sa.Connection) -> tuple[str, dict[str, Any]]:
        chosen = choose_scope(conn, scope)
        current = chosen["scope"]
        if not (current and concept):
            wanted = queue.CollectionFilter(collection=within, after=after)
            groups = current and queue.groups(conn, me, current.name, wanted)
            shown = captions(conn, [group.concept for group in groups.items] if groups else [])
            return "batches", chosen | {"groups": groups, "captions": shown}
        asked = concepts.by_key(conn, me, current.vocabulary or "", concept)
        found = batches.take(conn, me, current.name, asked.id, within)
        return "batch", chosen | _shown(conn, me, asked, found) | {"within": within}

    template, values = await (db.write(work) if concept and not me.read_only else db.read(work))
    return await page_in_thread(request, template, me, **values)


@router.post("/step")
async def step(request: Request, db: Db, me: Writer, step: BatchStep) -> Response:
    """Confirm a page and get the next, or take it back and get it again, in one request."""

    def work(conn: sa.Connection) -> dict[str, Any]:
        check_collection(conn, step.collection)
        asked = concepts.by_key(conn, me, scopes.for_tags(conn, step.scope)["vocabulary"], step.concept)
        values = {"scope": scopes.get(conn, step.scope), "within": step.collection}
        if step.action == "undo":
            if step.position:
                answers.undo(conn, me, step.scope, step.position)
            found = batches.take_again(conn, me, step.scope, step.resources, step.shown)
            if not found.items:
                found = batches.take(conn, me, step.scope, asked.id, step.collection)
            return values | _shown(conn, me, asked, found) | {"undone": step}
        confirmed = batches.confirm(conn, me, step.scope, asked.id, step.resources, step.ticked, step.shown)
        found = batches.take(conn, me, step.scope, asked.id, step.collection)
        left = len(step.resources) - confirmed.yes - confirmed.no
        return values | _shown(conn, me, asked, found) | {"confirmed": confirmed, "left": left}

    return await page_in_thread(request, "batch_page", me, **await db.write(work))
