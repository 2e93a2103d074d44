from typing import Annotated

import sqlalchemy as sa
from fastapi import APIRouter, Query

from linkify.schemas.base import Page
from linkify.schemas.nodes import Node
from linkify_api.alignments import service as alignments
from linkify_api.auth.permissions import Reader
from linkify_api.http.context import Db
from linkify_api.nodes import reading

router = APIRouter(tags=["search"])


@router.get("/search")
async def search(db: Db, caller: Reader, wanted: Annotated[reading.SearchFilter, Query()]) -> Page[Node]:
    """Find resources and concepts by their words."""

    def read(conn: sa.Connection) -> Page[Node]:
        preferred = []
        if wanted.for_resource and wanted.vocabulary:
            preferred = alignments.concepts_for_resource(conn, wanted.for_resource, wanted.vocabulary)
        return reading.search(conn, caller, wanted, preferred)

    return await db.read(read)
