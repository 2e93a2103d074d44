from typing import Annotated

from fastapi import APIRouter, Query

from linkify.schemas.base import Page, Slug
from linkify.schemas.vocabularies import NewVocabulary, Vocabulary, VocabularyChange
from linkify_api.auth.permissions import Admin, Reader, Writer
from linkify_api.http.context import Db
from linkify_api.paging import Paging
from linkify_api.vocabularies import service

router = APIRouter(prefix="/vocabularies", tags=["vocabularies"])


@router.get("")
async def list_vocabularies(db: Db, caller: Reader, paging: Annotated[Paging, Query()]) -> Page[Vocabulary]:
    return await db.read(service.listing, paging)


@router.post("", status_code=201)
async def create_vocabulary(db: Db, caller: Writer, new: NewVocabulary) -> Vocabulary:
    """For admins and algorithms."""
    return await db.write(service.create, caller, new)


@router.get("/{name}")
async def get_vocabulary(db: Db, caller: Reader, name: Slug) -> Vocabulary:
    return await db.read(service.get, name)


@router.patch("/{name}")
async def update_vocabulary(db: Db, caller: Admin, name: Slug, change: VocabularyChange) -> Vocabulary:
    return await db.write_alone(service.update, name, change)


@router.delete("/{name}", status_code=204)
async def delete_vocabulary(db: Db, caller: Admin, name: Slug, force: bool = False) -> None:
    """Deletes its concepts too. If others have voted on them, this takes `force`."""
    await db.write_alone(service.delete, caller, name, force)
