from typing import Annotated

from fastapi import APIRouter, Query, Request

from linkify.schemas.actors import (
    Actor,
    ActorChange,
    ApiKey,
    Invitation,
    IssuedActor,
    IssuedKey,
    KeyChange,
    NewActor,
    NewInvitation,
    NewKey,
)
from linkify.schemas.base import ActorName, Page
from linkify_api.actors import keys, removal, service, sessions
from linkify_api.auth.permissions import Admin, AnyKey, Reader, Writer
from linkify_api.http.context import Db, PathId, context_of
from linkify_api.paging import Paging
from linkify_api.problems import ForbiddenError

router = APIRouter(tags=["actors"])


@router.get("/me")
async def get_me(db: Db, caller: AnyKey) -> Actor:
    """The actor whose key this is."""
    return await db.read(service.get, caller.name)


@router.get("/actors")
async def list_actors(db: Db, caller: Reader, wanted: Annotated[service.ActorFilter, Query()]) -> Page[Actor]:
    return await db.read(service.listing, wanted)


@router.post("/actors", status_code=201)
async def create_actor(db: Db, caller: Admin, new: NewActor) -> IssuedActor:
    return await db.write(keys.create_actor, caller, new)


@router.get("/actors/{name}")
async def get_actor(db: Db, caller: Reader, name: ActorName) -> Actor:
    return await db.read(service.get, name)


@router.patch("/actors/{name}")
async def update_actor(db: Db, caller: Writer, name: ActorName, change: ActorChange) -> Actor:
    """For admins. The actor itself and its owner may change `family`, and nothing else."""
    if not caller.admin:
        if change.model_fields_set != {"family"}:
            raise ForbiddenError("This takes an admin. An actor or its owner may change only its `family`.")
        if not keys.manages(caller, await db.read(service.row, name)):
            raise ForbiddenError("Only an admin or its owner changes another actor's family.")
    return await db.write_alone(service.update, name, change)


@router.delete("/actors/{name}", status_code=204)
async def delete_actor(request: Request, db: Db, caller: Admin, name: ActorName, force: bool = False) -> None:
    """Ends its access as taking away a person's sign-in does and, with `force`, deletes its votes."""
    await db.write_alone(removal.delete, caller, context_of(request).settings, name, force)


@router.get("/actors/{name}/keys")
async def list_keys(
    db: Db, caller: Reader, name: ActorName, paging: Annotated[Paging, Query()]
) -> Page[ApiKey]:
    """For admins, the actor itself and its owner, as are the other calls on keys."""
    return await db.read(keys.listing, caller, name, paging)


@router.post("/actors/{name}/keys", status_code=201)
async def create_key(db: Db, caller: Writer, name: ActorName, new: NewKey | None = None) -> IssuedKey:
    return await db.write(keys.issue, caller, name, new or NewKey())


@router.get("/keys/{id}")
async def get_key(db: Db, caller: Reader, id: PathId) -> ApiKey:
    return await db.read(keys.get, caller, id)


@router.patch("/keys/{id}")
async def update_key(db: Db, caller: Writer, id: PathId, change: KeyChange) -> ApiKey:
    return await db.write(keys.update, caller, id, change)


@router.delete("/keys/{id}", status_code=204)
async def revoke_key(db: Db, caller: Writer, id: PathId) -> None:
    await db.write_alone(keys.revoke, caller, id)


@router.post("/invitations", status_code=201)
async def invite(db: Db, caller: Admin, wanted: NewInvitation) -> Invitation:
    """A one-time sign-in link for a person, who is added if need be. It also resets a lost password."""
    return await db.write(sessions.invite, caller.origin, wanted, caller.id)


@router.delete("/actors/{name}/sign-in", status_code=204)
async def shut_out(db: Db, caller: Admin, name: ActorName) -> None:
    """End a person's sessions, password, link and keys; the keys of the actors that they own; and the links and
    keys that they made for other people, experts and admins. Their votes stay."""
    await db.write_alone(removal.shut_out, caller, name)
