from typing import Annotated

from fastapi import APIRouter, Query, Response

from linkify.schemas.base import Page
from linkify.schemas.nodes import NewResource, Resource, ResourceChange, Suggestion
from linkify_api.auth.permissions import Reader, Writer
from linkify_api.http.context import Db, PathId
from linkify_api.nodes import service as node_service
from linkify_api.resources import service

router = APIRouter(prefix="/resources", tags=["resources"])


@router.get("")
async def list_resources(
    db: Db, caller: Reader, wanted: Annotated[service.ResourceFilter, Query()]
) -> Page[Resource]:
    return await db.read(service.listing, caller, wanted)


@router.post("", status_code=201, responses={200: {"model": Resource, "description": "It exists already."}})
async def create_resource(db: Db, caller: Writer, new: NewResource, response: Response) -> Resource:
    """For admins and sites. If any spelling of the URL is known, the answer is that resource, unchanged."""
    resource, is_new = await db.write(service.create, caller, new)
    response.status_code = 201 if is_new else 200
    return resource


@router.post("/suggestions", status_code=201)
async def suggest_resource(db: Db, caller: Writer, wanted: Suggestion) -> Resource:
    """For any actor that is not muted, within a quota. It has the status `proposed` until an admin makes it `live`.

    If the URL is known, the answer is that resource, and the tag is an ordinary vote on it.
    """
    return await db.write(service.suggest, caller, wanted)


@router.get("/{id}")
async def get_resource(db: Db, caller: Reader, id: PathId) -> Resource:
    return await db.read(service.get, caller, id)


@router.patch("/{id}")
async def update_resource(db: Db, caller: Writer, id: PathId, change: ResourceChange) -> Resource:
    """For admins, the site that added it, and whoever suggested it while it waits for approval."""
    return await db.write(service.update, caller, id, change)


@router.delete("/{id}", status_code=204)
async def delete_resource(db: Db, caller: Writer, id: PathId, force: bool = False) -> None:
    """If others have voted on it, this takes an admin and `force`."""
    await db.write_alone(node_service.delete, caller, "resource", id, force)
