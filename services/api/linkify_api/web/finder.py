"""The matches that a type-ahead field lists."""

from typing import Annotated

import sqlalchemy as sa
from fastapi import APIRouter, Query

from linkify.schemas.nodes import Node
from linkify_api.auth.permissions import Reader
from linkify_api.http.context import Db
from linkify_api.nodes.reading import SearchFilter
from linkify_api.search.endpoints import search
from linkify_api.web.captions import captions

router = APIRouter()


class Match(Node):
    code: str
    about: str
    """Its place, or the kind of a resource that has none."""


@router.get("/matches")
async def matches(db: Db, me: Reader, wanted: Annotated[SearchFilter, Query()]) -> list[Match]:
    found = (await search(db, me, wanted)).items

    def named(conn: sa.Connection) -> list[Match]:
        shown = captions(conn, found)
        return [
            Match(**dict(one) | {"title": wording}, code=code, about=place or one.kind)
            for one in found
            for code, wording, place in [shown[one.id]]
        ]

    return await db.read(named)
