import asyncio
from typing import Annotated

import orjson
from fastapi import APIRouter, Query, Response
from fastapi import Request as Call

from linkify.errors import InputError
from linkify.schemas.recommendations import (
    RecommendationBatch,
    RecommendationFilter,
    RecommendationLists,
    Recommendations,
)
from linkify.schemas.related import SimilarFilter
from linkify_api.auth.permissions import Visitor
from linkify_api.db.bulk import chunks
from linkify_api.http.context import Db
from linkify_api.recommendations import service
from linkify_api.related.endpoints import NamedNode, is_sound
from linkify_api.related.service import Json, asked_node, check_names, node_named

router = APIRouter(tags=["recommendations"])
_AT_ONCE = 8
"""Nodes of a batch that are answered together. Between groups, other requests get their turn."""


class RecommendationQuery(RecommendationFilter, NamedNode):
    pass


@router.get("/recommendations", response_model=Recommendations)
async def recommendations(
    db: Db, caller: Visitor, wanted: Annotated[RecommendationQuery, Query()]
) -> Response:
    """What a student should see next: more practice, an explanation, or what to learn first."""
    node_id = await asked_node(db, caller, wanted.url, wanted.id)
    items = await service.recommend(db, caller, node_id, wanted)
    # An item shows that a lone collection exists.
    if len(wanted.collection) > bool(items):
        await check_names(db, SimilarFilter(collection=wanted.collection))
    return Response(orjson.dumps({"items": items}), media_type="application/json")


@router.post("/recommendations/batch", response_model=RecommendationLists)
async def recommendations_batch(db: Db, caller: Visitor, wanted: RecommendationBatch, call: Call) -> Response:
    """`recommendations` for each of many nodes."""
    if call.query_params:
        raise InputError("the filters of a batch go in its body, beside `urls`")
    await check_names(db, SimilarFilter(collection=wanted.collection))

    async def result(url: str) -> Json:
        node_id = await node_named(db, caller, url) if is_sound(url) else None
        items = await service.recommend(db, caller, node_id, wanted) if node_id else []
        return {"url": url, "found": node_id is not None, "items": items}

    results: list[Json] = []
    for group in chunks(len(wanted.urls), _AT_ONCE):
        results += await asyncio.gather(*map(result, wanted.urls[group]))
    return Response(orjson.dumps({"results": results}), media_type="application/json")
