"""The review pages: one resource at a time, batches, and experts' disagreements."""

from typing import Annotated, Any, Literal

import sqlalchemy as sa
from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from linkify.schemas.assessment import NewReview, NextReview, QueueItem
from linkify.schemas.base import Id, Key, Slug
from linkify.schemas.base import Request as Schema
from linkify_api.auth.permissions import Reader, Writer
from linkify_api.caller import Caller
from linkify_api.concepts import service as concepts
from linkify_api.http.context import Db
from linkify_api.paging import Cursor
from linkify_api.resources import service as resources
from linkify_api.review import answers, assignments, queue
from linkify_api.scopes import service as scopes
from linkify_api.scopes.endpoints import SCOPE_NAME
from linkify_api.vocabularies import service as vocabularies
from linkify_api.web.overview import ChosenCollection, ChosenScope, choose_scope
from linkify_api.web.rendering import page, page_in_thread

router = APIRouter(prefix="/review")


class Step(Schema):
    scope: str = Field(pattern=SCOPE_NAME, max_length=201)
    action: Literal["confirm", "skip", "undo", "show"]
    resource: Id
    concepts: list[Id] = Field(default_factory=list, max_length=1000)
    batch: Id | None = None
    blind: bool = False
    collection: Slug | None = None


def _card(conn: sa.Connection, me: Caller, name: str, item: QueueItem | None, blind: bool) -> dict[str, Any]:
    """In blind mode nothing of others' votes reaches the page, not even their order."""
    scope = scopes.get(conn, name)
    candidates = item.candidates if item else []
    return {
        "scope": scope,
        "one_of": vocabularies.row(conn, scope.vocabulary or "")["one_of"],
        "item": item,
        "resource": item and resources.get(conn, me, item.resource.id),
        "candidates": sorted(candidates, key=lambda one: one.concept.title.casefold())
        if blind
        else candidates,
        "descriptions": concepts.descriptions(conn, [one.concept.id for one in candidates]),
        "blind": blind,
    }


def _again(
    conn: sa.Connection, me: Caller, name: str, resource: int, blind: bool, collection: str | None
) -> dict[str, Any]:
    wanted = resources.get(conn, me, resource).id
    item = assignments.take_again(conn, me, name, wanted, collection)
    return _card(conn, me, name, item, blind) | {"taken": not item or item.resource.id != wanted}


def _next(
    conn: sa.Connection, me: Caller, name: str, skip: int | None, blind: bool, collection: str | None
) -> dict[str, Any]:
    item = assignments.take(conn, me, name, NextReview(skip=skip, collection=collection))
    return _card(conn, me, name, item, blind) | {"taken": False}


@router.get("")
async def review(
    request: Request,
    db: Db,
    me: Writer,
    scope: ChosenScope = None,
    collection: ChosenCollection = "",
    blind: bool = False,
    resource: Annotated[Id | None, Query()] = None,
) -> Response:
    def work(conn: sa.Connection) -> dict[str, Any]:
        chosen = choose_scope(conn, scope)
        if not chosen["scope"]:
            return chosen
        name, within = chosen["scope"].name, collection or None
        return chosen | (
            _again(conn, me, name, resource, blind, within)
            if resource
            else _next(conn, me, name, None, blind, within)
        )

    return await page_in_thread(request, "review", me, batch=None, **await db.write(work))


@router.post("/step")
async def step(request: Request, db: Db, me: Writer, step: Step) -> Response:
    """Answer for one resource, and get the next one's card, in one request."""

    def work(conn: sa.Connection) -> dict[str, Any]:
        batch = None
        if step.action == "confirm":
            batch = answers.give(
                conn, me, step.scope, NewReview(resource=step.resource, concepts=[*step.concepts])
            )
        elif step.action == "undo" and step.batch:
            answers.undo(conn, me, step.scope, step.batch)
        if step.action in ("undo", "show"):
            card = _again(conn, me, step.scope, step.resource, step.blind, step.collection)
        else:
            skip = step.resource if step.action == "skip" else None
            card = _next(conn, me, step.scope, skip, step.blind, step.collection)
        return card | {"batch": batch}

    return await page_in_thread(request, "review_card", me, **await db.write(work))


@router.get("/batches")
async def batches(
    request: Request,
    db: Db,
    me: Reader,
    scope: ChosenScope = None,
    collection: ChosenCollection = "",
    concept: Key | None = None,
    after: Cursor | None = None,
) -> Response:
    def read(conn: sa.Connection) -> Response:
        chosen = choose_scope(conn, scope)
        current = chosen["scope"]
        if not (current and concept):
            groups = current and queue.groups(
                conn, me, current.name, queue.CollectionFilter(collection=collection or None, after=after)
            )
            return page(request, "batches", me, groups=groups, **chosen)
        shown = concepts.by_key(conn, me, current.vocabulary or "", concept)
        found = queue.listing(
            conn,
            me,
            current.name,
            queue.QueueFilter(concept=concept, collection=collection or None, limit=25, after=after),
        )
        whole = resources.get_many(conn, me, [item.resource.id for item in found.items])
        return page(request, "batch", me, concept=shown, found=found, resources=whole, **chosen)

    return await db.read(read)


@router.get("/disputes")
async def disputes(
    request: Request,
    db: Db,
    me: Reader,
    scope: ChosenScope = None,
    collection: ChosenCollection = "",
    after: Cursor | None = None,
) -> Response:
    def read(conn: sa.Connection) -> Response:
        chosen = choose_scope(conn, scope, tags=False)
        found = chosen["scope"] and queue.disputes(
            conn, me, chosen["scope"].name, queue.CollectionFilter(collection=collection or None, after=after)
        )
        return page(request, "disputes", me, found=found, **chosen)

    return await db.read(read)
