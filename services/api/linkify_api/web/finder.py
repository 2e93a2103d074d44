"""The matches that a type-ahead field lists."""

from typing import Annotated

import sqlalchemy as sa
from fastapi import APIRouter, Query

from linkify.schemas.nodes import Node
from linkify_api.auth.permissions import Reader
from linkify_api.http.context import Db
from linkify_api.nodes.reading import SearchFilter
from linkify_api.search.endpoints import search
from linkify_api.web import names

router = APIRouter()


class Match(Node):
    code: str
    about: str
    """A concept's vocabulary by its title, or a resource's kind."""


@router.get("/matches")
async def matches(db: Db, me: Reader, wanted: Annotated[SearchFilter, Query()]) -> list[Match]:
    found = (await search(db, me, wanted)).items

    def named(conn: sa.Connection) -> list[Match]:
        codes, titles = names.codes(conn, found), names.vocabulary_titles(conn)
        return [
            Match(**dict(one), code=codes.get(one.id, ""), about=titles.get(one.vocabulary or "", one.kind))
            for one in found
        ]

    return await db.read(named)
