from typing import Annotated

from fastapi import APIRouter, Query

from linkify.schemas.base import Page, Slug
from linkify.schemas.collections import Collection, CollectionChange
from linkify_api.auth.permissions import Reader, Writer
from linkify_api.collections import service
from linkify_api.http.context import Db
from linkify_api.paging import Paging

router = APIRouter(prefix="/collections", tags=["collections"])


@router.get("")
async def list_collections(db: Db, caller: Reader, paging: Annotated[Paging, Query()]) -> Page[Collection]:
    """Imports make them. `GET /resources?collection=NAME` lists one's resources in order."""
    return await db.read(service.listing, paging)


@router.get("/{name}")
async def get_collection(db: Db, caller: Reader, name: Slug) -> Collection:
    return await db.read(service.get, name)


@router.patch("/{name}")
async def rename_collection(db: Db, caller: Writer, name: Slug, change: CollectionChange) -> Collection:
    """For admins, and the site whose import made it."""
    return await db.write_alone(service.rename, caller, name, change.name)


@router.delete("/{name}", status_code=204)
async def delete_collection(db: Db, caller: Writer, name: Slug) -> None:
    """For admins, and the site whose import made it. Its resources and their tags stay."""
    await db.write_alone(service.delete, caller, name)
