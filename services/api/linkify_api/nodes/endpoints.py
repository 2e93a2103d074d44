from typing import Annotated

from fastapi import APIRouter, Query

from linkify.schemas.base import Page
from linkify.schemas.nodes import Node
from linkify_api.auth.permissions import Reader
from linkify_api.http.context import Db
from linkify_api.nodes import reading

router = APIRouter(tags=["search"])


@router.get("/search")
async def search(db: Db, caller: Reader, wanted: Annotated[reading.SearchFilter, Query()]) -> Page[Node]:
    """Find resources and concepts by their words."""
    return await db.read(reading.search, caller, wanted)
