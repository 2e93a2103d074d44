from typing import Annotated

from fastapi import APIRouter, Query

from linkify.schemas.base import Page
from linkify.schemas.nodes import Node
from linkify_api.auth.permissions import Reader
from linkify_api.gaps import service
from linkify_api.http.context import Db

router = APIRouter(prefix="/gaps", tags=["search"])


@router.get("/concepts")
async def list_unused_concepts(db: Db, caller: Reader, wanted: Annotated[service.Gap, Query()]) -> Page[Node]:
    """Leaf concepts with no accepted tag, such as those that nothing `teaches`. With a collection, only those within
    its alignment. A short page may still have a `next`."""
    return await db.read(service.concepts, caller, wanted)


@router.get("/resources")
async def list_untagged_resources(
    db: Db, caller: Reader, wanted: Annotated[service.ResourceGap, Query()]
) -> Page[Node]:
    """Resources with no accepted tag in a vocabulary. A short page may still have a `next`."""
    return await db.read(service.resources, caller, wanted)
