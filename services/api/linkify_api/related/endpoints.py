import asyncio
from contextlib import suppress
from typing import Annotated

import orjson
from fastapi import APIRouter, Query, Response
from fastapi import Request as Call
from pydantic import Field

from linkify.errors import InputError
from linkify.schemas.base import Address, Id, Page, Request
from linkify.schemas.related import Related, RelatedBatch, RelatedFilter, RelatedPages, Similar, SimilarFilter
from linkify_api.auth.permissions import Visitor
from linkify_api.caller import Caller
from linkify_api.db.bulk import chunks
from linkify_api.db.database import Database
from linkify_api.http.context import Db
from linkify_api.nodes.addresses import candidates, unknown_node
from linkify_api.paging import Cursor
from linkify_api.related import service, similar, widening

router = APIRouter(tags=["related"])
_ITEMS_AT_ONCE = 1_000


class NamedNode(Request):
    url: Address | None = Field(
        default=None, description="The node's URL, in any spelling, or a resource's key."
    )
    id: Id | None = Field(default=None, description="Or its id.")


class AboutNode(NamedNode):
    after: Cursor | None = Field(default=None, description="The `next` of the page before.")


class RelatedQuery(RelatedFilter, AboutNode):
    pass


class SimilarQuery(SimilarFilter, AboutNode):
    pass


async def _searcher(
    db: Database, caller: Caller, wanted: RelatedFilter, after: str | None
) -> service.Search | widening.WideSearch:
    await service.check_names(db, wanted)
    if wanted.descendants or wanted.same_as:
        return widening.WideSearch(db, caller, wanted, after)
    return await service.Search.prepare(db, caller, wanted, after)


@router.get("/related", response_model=Page[Related])
async def related(db: Db, caller: Visitor, wanted: Annotated[RelatedQuery, Query()]) -> Response:
    """A node's links in both directions, each with the node on the other side, best first."""
    search = await _searcher(db, caller, wanted, wanted.after)
    if wanted.url is None or wanted.id is not None:
        page = await search.page(await service.asked_node(db, caller, wanted.url, wanted.id))
    elif (found := await search.page_at(wanted.url)) is None:
        raise unknown_node(wanted.url)
    else:
        page = found
    return Response(orjson.dumps(page), media_type="application/json")


@router.post("/related/batch", response_model=RelatedPages)
async def related_batch(db: Db, caller: Visitor, wanted: RelatedBatch, call: Call) -> Response:
    """The first page of `related` for each of many nodes."""
    if call.query_params:
        raise InputError("the filters of a batch go in its body, beside `urls`")
    search = await _searcher(db, caller, wanted, None)

    async def result(url: str) -> bytes:
        page = await search.page_at(url) if is_sound(url) else None
        return orjson.dumps({"url": url, "found": page is not None, **(page or {"items": [], "next": None})})

    # Slow searches at one time would take every connection. Between groups, other requests get their turn.
    quick = isinstance(search, service.Search) and not search.shape.may_be_slow
    results: list[bytes] = []
    for group in chunks(len(wanted.urls), max(_ITEMS_AT_ONCE // max(wanted.limit, 20), 1) if quick else 1):
        results += await asyncio.gather(*map(result, wanted.urls[group]))
    return Response(b'{"results":[%b]}' % b",".join(results), media_type="application/json")


@router.get("/similar")
async def similar_resources(
    db: Db, caller: Visitor, wanted: Annotated[SimilarQuery, Query()]
) -> Page[Similar]:
    """Other resources, ranked by the accepted concepts that they share with this one. Rare ones count more."""
    await service.check_names(db, wanted)
    node_id = await service.asked_node(db, caller, wanted.url, wanted.id)
    return await db.read(similar.similar, caller, node_id, wanted, wanted.after)


def is_sound(url: str) -> bool:
    """One bad link on a page must not cost the others their answers."""
    with suppress(InputError):
        return bool(candidates(url))
    return False
