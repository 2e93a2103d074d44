from typing import Annotated

from fastapi import APIRouter, Query, Response

from linkify.schemas.base import Page
from linkify.schemas.nodes import Concept, ConceptChange, NewConcept
from linkify_api.auth.permissions import Reader, Writer
from linkify_api.concepts import service
from linkify_api.http.context import Db, PathId
from linkify_api.nodes import service as node_service

router = APIRouter(prefix="/concepts", tags=["concepts"])


@router.get("")
async def list_concepts(
    db: Db, caller: Reader, wanted: Annotated[service.ConceptFilter, Query()]
) -> Page[Concept]:
    return await db.read(service.listing, caller, wanted)


@router.post("", status_code=201, responses={200: {"model": Concept, "description": "It exists already."}})
async def create_concept(db: Db, caller: Writer, new: NewConcept, response: Response) -> Concept:
    """For admins and algorithms. If the key is known, the answer is that concept, unchanged."""
    concept, is_new = await db.write(service.create, caller, new)
    response.status_code = 201 if is_new else 200
    return concept


@router.get("/{id}")
async def get_concept(db: Db, caller: Reader, id: PathId) -> Concept:
    return await db.read(service.get, caller, id)


@router.patch("/{id}")
async def update_concept(db: Db, caller: Writer, id: PathId, change: ConceptChange) -> Concept:
    """For admins and the concept's creator. A change that would make it another's twin answers 409."""
    return await db.write(service.update, caller, id, change)


@router.delete("/{id}", status_code=204)
async def delete_concept(db: Db, caller: Writer, id: PathId, force: bool = False) -> None:
    """If others have voted on it, this takes an admin and `force`."""
    await db.write_alone(node_service.delete, caller, "concept", id, force)
