from typing import Annotated

import orjson
from fastapi import APIRouter, Query, Response
from pydantic import Field

from linkify.schemas.base import Address, Id, Page, Request
from linkify.schemas.related import Related, RelatedBatch, RelatedFilter, RelatedPages, Similar, SimilarFilter
from linkify_api.auth.permissions import Visitor
from linkify_api.http.context import Db
from linkify_api.http.paging import Cursor
from linkify_api.related import service, similar

router = APIRouter(tags=["related"])


class AboutNode(Request):
    url: Address | None = Field(
        default=None, description="The node's URL, in any spelling, or a resource's key."
    )
    id: Id | None = Field(default=None, description="Or its id.")
    after: Cursor | None = Field(default=None, description="The `next` of the page before.")


class RelatedQuery(RelatedFilter, AboutNode):
    pass


class SimilarQuery(SimilarFilter, AboutNode):
    pass


@router.get("/related", response_model=Page[Related])
async def related(db: Db, caller: Visitor, wanted: Annotated[RelatedQuery, Query()]) -> Response:
    """A node's links in both directions, each with the node on the other side, best first."""
    search = await service.Search.prepare(db, caller, wanted, wanted.after)
    page = await search.page(await service.asked_node(db, wanted.url, wanted.id))
    return Response(orjson.dumps(page), media_type="application/json")


@router.post("/related/batch", response_model=RelatedPages)
async def related_batch(db: Db, caller: Visitor, wanted: RelatedBatch) -> Response:
    """The first page of `related` for each of many nodes."""
    return Response(orjson.dumps(await service.batch(db, caller, wanted)), media_type="application/json")


@router.get("/similar")
async def similar_resources(
    db: Db, caller: Visitor, wanted: Annotated[SimilarQuery, Query()]
) -> Page[Similar]:
    """Other resources, ranked by the accepted concepts that they share with this one. Rare ones count more."""
    node_id = await service.asked_node(db, wanted.url, wanted.id)
    return await db.read(similar.similar, caller, node_id, wanted, wanted.after)
