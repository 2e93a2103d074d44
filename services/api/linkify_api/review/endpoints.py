from typing import Annotated

import anyio.to_thread
from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from linkify import report as html_report
from linkify.formats.standards.codes import code_in
from linkify.schemas.assessment import (
    ConceptAccuracy,
    Dispute,
    NewReview,
    NextReview,
    QueueGroup,
    QueueItem,
    Report,
    Why,
)
from linkify.schemas.base import ActorName, Page
from linkify.schemas.scopes import Scope
from linkify_api.actors import service as actors
from linkify_api.auth.permissions import Combiner, Reader, Writer
from linkify_api.http.bodies import file_body, spooled
from linkify_api.http.context import Db, PathId
from linkify_api.paging import Paging, page_of_list
from linkify_api.review import answers, assignments, queue, why
from linkify_api.scopes import findings
from linkify_api.scopes import service as scopes
from linkify_api.scopes.endpoints import ScopeName
from linkify_api.scopes.titles import scope_titles
from linkify_api.vocabularies import service as vocabularies

router = APIRouter(tags=["review"])
Place = Annotated[Paging, Query()]
InCollection = Annotated[queue.CollectionFilter, Query()]


@router.get("/why")
async def explain_pair(db: Db, caller: Reader, pair: Annotated[why.Pair, Query()]) -> Why:
    """Who voted which way on a pair, and how far each moved the result. The pair needs no link."""
    return await db.read(why.of_pair, caller, pair)


@router.get("/links/{id}/why")
async def explain_link(db: Db, caller: Reader, id: PathId) -> Why:
    return await db.read(why.of_link, caller, id)


@router.get("/scopes/{scope}/report")
async def get_report(db: Db, caller: Reader, scope: ScopeName) -> Report:
    """The scope's quality, and each actor's. It follows the consensus by a moment: see `assessed_version`."""
    return (await db.read(findings.assessment_of, scope)).report


@router.get("/scopes/{scope}/report.html", response_class=HTMLResponse)
async def get_report_page(db: Db, caller: Reader, scope: ScopeName) -> str:
    """The same as one file, with plots."""
    found, shown = await db.read(findings.assessment_of, scope), await db.read(scopes.get, scope)
    vocabulary, title = shown.vocabulary, (await db.read(scope_titles, [shown]))[scope]
    concepts = (
        await db.read(vocabularies.concepts_by_key, caller, vocabulary, [*found.concepts])
        if vocabulary
        else {}
    )
    labels = {key: f"{code_in(key)} {concept.title}".strip() for key, concept in concepts.items()}
    return await anyio.to_thread.run_sync(html_report.render, found, title, labels)


@router.get("/scopes/{scope}/actors/{name}/concepts")
async def list_accuracy_by_concept(
    db: Db, caller: Reader, scope: ScopeName, name: ActorName, paging: Place
) -> Page[ConceptAccuracy]:
    await db.read(actors.row, name)
    return await db.read(
        lambda conn: page_of_list(findings.assessment_of(conn, scope).by_concept(name), paging, list)
    )


@router.get("/scopes/{scope}/queue")
async def list_queue(
    db: Db, caller: Reader, scope: ScopeName, wanted: Annotated[queue.QueueFilter, Query()]
) -> Page[QueueItem]:
    """The resources to review next, less those that other reviewers hold.

    Each run reorders them, so read the first page again after reviewing.
    """
    return await db.read(queue.listing, caller, scope, wanted)


@router.post("/scopes/{scope}/queue/next")
async def take_next(
    db: Db, caller: Writer, scope: ScopeName, wanted: NextReview | None = None
) -> QueueItem | None:
    """The next resource that no other reviewer has. It is the caller's for ten minutes."""
    return await db.write(assignments.take, caller, scope, wanted or NextReview())


@router.get("/scopes/{scope}/queue/concepts")
async def list_queue_groups(
    db: Db, caller: Reader, scope: ScopeName, wanted: InCollection
) -> Page[QueueGroup]:
    """The batches of the finishing order, largest first."""
    return await db.read(queue.groups, caller, scope, wanted)


@router.get("/scopes/{scope}/disputes")
async def list_disputes(db: Db, caller: Reader, scope: ScopeName, wanted: InCollection) -> Page[Dispute]:
    """The links that are held because they contradict the structure; then those on which experts disagree."""
    return await db.read(queue.disputes, caller, scope, wanted)


@router.post("/scopes/{scope}/reviews")
async def give_review(db: Db, caller: Writer, scope: ScopeName, review: NewReview) -> Scope:
    """The caller's complete answer for a resource. It settles the resource's tags if the caller is an expert."""
    await db.write(answers.give, caller, scope, review)
    return await db.read(scopes.get, scope)


@router.delete("/scopes/{scope}/reviews/{id}")
async def withdraw_review(db: Db, caller: Writer, scope: ScopeName, id: PathId) -> Scope:
    """Retract the caller's votes on the resource with this id, and its coverage of it."""
    await db.write(answers.withdraw, caller, scope, id)
    return await db.read(scopes.get, scope)


@router.put("/scopes/{scope}/assessment", status_code=204, openapi_extra=file_body(), tags=["combining"])
async def publish_assessment(db: Db, caller: Combiner, scope: ScopeName, request: Request) -> None:
    """Publish the report and the review queue of a version whose consensus is published."""
    async with spooled(request) as file:
        await db.write(findings.publish_assessment, scope, await anyio.to_thread.run_sync(file.read))
