from typing import Annotated

from fastapi import APIRouter, Query

from linkify.schemas.base import Page, Slug
from linkify.schemas.relations import NewRelation, Relation, RelationChange
from linkify_api.auth.permissions import Admin, Reader
from linkify_api.http.context import Db
from linkify_api.paging import Paging
from linkify_api.relations import service

router = APIRouter(prefix="/relations", tags=["relations"])


@router.get("")
async def list_relations(db: Db, caller: Reader, paging: Annotated[Paging, Query()]) -> Page[Relation]:
    return await db.read(service.listing, paging)


@router.post("", status_code=201)
async def create_relation(db: Db, caller: Admin, new: NewRelation) -> Relation:
    return await db.write(service.create, new)


@router.get("/{name}")
async def get_relation(db: Db, caller: Reader, name: Slug) -> Relation:
    return await db.read(service.get, name)


@router.patch("/{name}")
async def update_relation(db: Db, caller: Admin, name: Slug, change: RelationChange) -> Relation:
    return await db.write_alone(service.update, name, change)


@router.delete("/{name}", status_code=204)
async def delete_relation(db: Db, caller: Admin, name: Slug, force: bool = False) -> None:
    """Deletes its links too. If others have voted on them, this takes `force`."""
    await db.write_alone(service.delete, caller, name, force)
