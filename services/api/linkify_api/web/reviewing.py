"""The review page: the queue, one card at a time."""

import time
from typing import Annotated, Any, Literal

import sqlalchemy as sa
from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from linkify.formats.standards.codes import natural
from linkify.schemas.assessment import AnswerField, NewReview, NextReview, QueueItem
from linkify.schemas.base import Id, Slug
from linkify.schemas.base import Request as Schema
from linkify.schemas.wholes import NewWholeAnswer
from linkify_api.auth.permissions import Writer
from linkify_api.caller import Caller
from linkify_api.concepts import service as concepts
from linkify_api.db import tables
from linkify_api.db.named import is_taken
from linkify_api.http.context import Db
from linkify_api.nodes.addresses import find
from linkify_api.problems import NotFoundError
from linkify_api.resources import service as resources
from linkify_api.review import answers, assignments, whole_answers
from linkify_api.scopes import service as scopes
from linkify_api.scopes.endpoints import SCOPE_NAME
from linkify_api.scopes.titles import relation_labels
from linkify_api.vocabularies import service as vocabularies
from linkify_api.web import review_progress
from linkify_api.web.captions import captions
from linkify_api.web.overview import ChosenCollection, ChosenScope, choose_scope
from linkify_api.web.rendering import page_in_thread

router = APIRouter(prefix="/review")


class Desk(Schema):
    """What a reviewer works on, and how."""

    scope: str = Field(pattern=SCOPE_NAME, max_length=201)
    blind: bool = False
    single: bool = Field(default=False, description="One resource at a time, and no wholes.")
    collection: Slug | None = None

    def wanted(self, me: Caller, skip: int | None = None) -> NextReview:
        by_wholes = me.expert and not self.single
        return NextReview(order="wholes" if by_wholes else "helpful", skip=skip, collection=self.collection)


class Step(Desk):
    action: Literal["confirm", "skip", "undo", "show", "switch"]
    resource: Id
    whole: AnswerField | None = None
    concepts: list[Id] = Field(default_factory=list, max_length=1000)
    parts: list[Id] = Field(default_factory=list, max_length=1000)
    exceptions: list[Id] = Field(default_factory=list, max_length=1000)
    batch: Id | None = Field(default=None, description="What to undo: a batch, or an answer for a whole.")
    shown: float | None = Field(
        default=None, ge=0, allow_inf_nan=False, description="When the card was made."
    )


def check_collection(conn: sa.Connection, name: str | None) -> None:
    """A card may outlive the name of its collection."""
    if name and not is_taken(conn, tables.collections, name):
        raise NotFoundError(
            "This collection has been renamed or deleted, so nothing was saved. Open it again from Collections."
        )


def _card(conn: sa.Connection, me: Caller, desk: Desk, item: QueueItem | None) -> dict[str, Any]:
    """In blind mode nothing of others' votes reaches the page, not even their order."""
    scope = scopes.get(conn, desk.scope)
    candidates = item.candidates if item else []
    ids = [one.id for one in (item.whole.samples if item.whole else [item.resource])] if item else []
    texts = resources.get_many(conn, me, ids)
    asked = [item.resource] if item else []
    shown = captions(conn, [*asked, *texts.values(), *(one.concept for one in candidates)])
    if desk.blind:
        candidates = sorted(candidates, key=lambda one: natural(shown[one.concept.id].name))
    return {
        "scope": scope,
        "one_of": vocabularies.row(conn, scope.vocabulary or "")["one_of"],
        "item": item,
        "resource": texts[ids[0]] if ids else None,
        "samples": [texts[one] for one in ids],
        "candidates": candidates,
        "descriptions": concepts.descriptions(conn, [one.concept.id for one in candidates]),
        "captions": shown,
        "relation": relation_labels(conn)[scope.relation],
        "collection": desk.collection,
        "progress": review_progress.of(conn, me, desk.scope, desk.collection),
        "blind": desk.blind,
        "single": desk.single,
        "taken": False,
        "shown": time.time(),
    }


def _again(
    conn: sa.Connection, me: Caller, desk: Desk, node: int, *, whole: bool = False, shown: float | None = None
) -> dict[str, Any]:
    node = find(conn, node).id if whole else resources.get(conn, me, node).id
    item = assignments.take_again(conn, me, desk.scope, node, desk.wanted(me), whole=whole, shown=shown)
    return _card(conn, me, desk, item) | {"taken": not item or item.resource.id != node}


def _next(conn: sa.Connection, me: Caller, desk: Desk, skip: int | None = None) -> dict[str, Any]:
    return _card(conn, me, desk, assignments.take(conn, me, desk.scope, desk.wanted(me, skip)))


def _confirm(conn: sa.Connection, me: Caller, step: Step) -> int:
    if step.shown:
        assignments.check_unanswered(conn, me, step.scope, step.resource, step.shown)
    if not step.whole:
        return answers.give(
            conn, me, step.scope, NewReview(resource=step.resource, concepts=[*step.concepts])
        )
    named = {step.whole: step.parts or [step.resource] if step.whole == "parts" else step.resource}
    answer = NewWholeAnswer.model_validate(named | {"concepts": step.concepts, "except": step.exceptions})
    return whole_answers.give(conn, me, step.scope, answer)


@router.get("")
async def review(
    request: Request,
    db: Db,
    me: Writer,
    scope: ChosenScope = None,
    collection: ChosenCollection = "",
    blind: bool = False,
    single: bool = False,
    resource: Annotated[Id | None, Query()] = None,
) -> Response:
    def work(conn: sa.Connection) -> dict[str, Any]:
        chosen = choose_scope(conn, scope)
        if not chosen["scope"]:
            return chosen
        desk = Desk(scope=chosen["scope"].name, blind=blind, single=single, collection=collection or None)
        return chosen | (_again(conn, me, desk, resource) if resource else _next(conn, me, desk))

    return await page_in_thread(request, "review", me, batch=None, **await db.write(work))


@router.post("/step")
async def step(request: Request, db: Db, me: Writer, step: Step) -> Response:
    """Answer for one resource or whole, and get the next card, in one request."""

    def work(conn: sa.Connection) -> dict[str, Any]:
        check_collection(conn, step.collection)
        batch = None
        if step.action == "confirm":
            batch = _confirm(conn, me, step)
        elif step.action == "switch":
            assignments.release(conn, me, step.scope)
        elif step.action == "undo" and step.batch:
            (whole_answers.withdraw if step.whole else answers.undo)(conn, me, step.scope, step.batch)
        if step.action in ("undo", "show"):
            card = _again(conn, me, step, step.resource, whole=bool(step.whole), shown=step.shown)
        else:
            card = _next(conn, me, step, step.resource if step.action == "skip" else None)
        return card | {"batch": batch}

    return await page_in_thread(request, "review_card", me, **await db.write(work))
