from typing import Annotated

from fastapi import APIRouter, Query

from linkify.schemas.base import Page, Slug
from linkify.schemas.collections import Alignment, AlignmentChange
from linkify_api.alignments import service
from linkify_api.auth.permissions import Reader, Writer
from linkify_api.http.context import Db
from linkify_api.paging import Paging

router = APIRouter(prefix="/collections", tags=["collections"])


@router.get("/{name}/alignments")
async def list_alignments(
    db: Db, caller: Reader, name: Slug, paging: Annotated[Paging, Query()]
) -> Page[Alignment]:
    """The vocabularies that the collection is tagged with, and its grades or strands in each."""
    return await db.read(service.listing, name, paging)


@router.get("/{name}/alignments/{vocabulary}")
async def get_alignment(db: Db, caller: Reader, name: Slug, vocabulary: Slug) -> Alignment:
    return await db.read(service.get, name, vocabulary)


@router.put("/{name}/alignments/{vocabulary}")
async def put_alignment(
    db: Db, caller: Writer, name: Slug, vocabulary: Slug, change: AlignmentChange
) -> Alignment:
    """For admins, and the site whose import made the collection. Taggers and reports keep within its limits."""
    return await db.write_alone(service.put, caller, name, vocabulary, change.within)


@router.delete("/{name}/alignments/{vocabulary}", status_code=204)
async def delete_alignment(db: Db, caller: Writer, name: Slug, vocabulary: Slug) -> None:
    """For admins, and the site whose import made the collection. The tags stay."""
    await db.write_alone(service.delete, caller, name, vocabulary)
