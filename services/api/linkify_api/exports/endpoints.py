from typing import Annotated

import orjson
from fastapi import APIRouter, Query, Response

from linkify.schemas.base import Address, Slug
from linkify.schemas.uploads import Receipt
from linkify.schemas.vocabularies import VOCABULARY_MEDIA_TYPES, Cut, VocabularyFormat
from linkify_api.auth.permissions import Reader, Visitor, Writer
from linkify_api.exports import jsonld, vocabularies
from linkify_api.http.context import Db, Stager
from linkify_api.related.service import asked_node

router = APIRouter(tags=["bulk"])


@router.get(
    "/vocabularies/{name}/export",
    response_class=Response,
    responses={200: {"content": {media: {} for media in VOCABULARY_MEDIA_TYPES.values()}}},
)
async def export_vocabulary(db: Db, caller: Reader, name: Slug, format: VocabularyFormat = "csv") -> Response:
    """Its live concepts as a table, or with their hierarchy as CASE, SKOS, or Moodle's or Canvas's CSV."""
    return Response(
        await db.read(vocabularies.written, caller, name, format), media_type=VOCABULARY_MEDIA_TYPES[format]
    )


@router.post("/vocabularies/{name}/cuts")
async def cut_vocabulary(stager: Stager, caller: Writer, name: Slug, wanted: Cut) -> Receipt:
    """Copy a subtree, a grade or the leaves into a vocabulary for tagging, linked back by `same_as`."""
    return await stager.upload(vocabularies.cut, caller, name, wanted)


@router.get("/jsonld", response_class=Response, responses={200: {"content": {"application/ld+json": {}}}})
async def describe_resource(db: Db, caller: Visitor, url: Annotated[Address, Query()]) -> Response:
    """A resource and its accepted tags as schema.org JSON-LD, safe to put in a `<script>` element."""
    described = await db.read(jsonld.describe, caller, await asked_node(db, caller, url, None))
    return Response(orjson.dumps(described).replace(b"<", b"\\u003c"), media_type="application/ld+json")
