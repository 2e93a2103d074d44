from typing import Annotated

import orjson
from fastapi import APIRouter, Query, Response

from linkify.formats import registry
from linkify.schemas.base import Address, Page, Slug
from linkify.schemas.formats import FileFormat
from linkify.schemas.scopes import TABLE_MEDIA_TYPES, TableFormat
from linkify.schemas.uploads import Receipt
from linkify.schemas.vocabularies import Cut
from linkify_api.auth.permissions import Reader, Visitor, Writer
from linkify_api.exports import jsonld, resources, vocabularies
from linkify_api.http.context import Db, Stager
from linkify_api.related.service import asked_node

router = APIRouter(tags=["bulk"])


@router.get("/formats")
def list_formats(caller: Reader) -> Page[FileFormat]:
    """The file formats that this server imports and exports, all on one page."""
    items = [
        FileFormat.model_validate(vars(one) | {"reads": bool(one.read), "writes": bool(one.write)})
        for one in registry.formats().values()
    ]
    return Page(items=items, next=None)


@router.get(
    "/vocabularies/{name}/export",
    response_class=Response,
    responses={200: {"content": {one.media_type: {} for one in registry.INCLUDED if one.write}}},
)
async def export_vocabulary(db: Db, caller: Reader, name: Slug, format: Slug = "csv") -> Response:
    """Its live concepts as a table, or with their hierarchy in another format of `GET /formats`."""
    media_type = registry.writer(format).media_type
    return Response(await db.read(vocabularies.written, caller, name, format), media_type=media_type)


@router.get(
    "/collections/{name}/export",
    response_class=Response,
    responses={200: {"content": {media: {} for media in TABLE_MEDIA_TYPES.values()}}},
)
async def export_collection(db: Db, caller: Reader, name: Slug, format: TableFormat = "csv") -> Response:
    """Its live resources in order, as a table with the columns url, key, title, kind and text."""
    return Response(
        await db.read(resources.written, caller, name, format), media_type=TABLE_MEDIA_TYPES[format]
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
