"""The page that imports files."""

import sqlalchemy as sa
from fastapi import APIRouter, Request, Response

from linkify.formats.file_kinds import needed_endings
from linkify.formats.files import LITTER
from linkify.schemas.base import Slug
from linkify_api.auth.permissions import AdminReader
from linkify_api.collections import service as collections
from linkify_api.http.context import Db
from linkify_api.relations import service as relations
from linkify_api.scopes.titles import vocabulary_titles
from linkify_api.web.overview import ALL
from linkify_api.web.rendering import page

router = APIRouter(prefix="/admin")


@router.get("/import")
async def importing(
    request: Request, db: Db, me: AdminReader, for_collection: Slug | None = None
) -> Response:
    def read(conn: sa.Connection) -> Response:
        return page(
            request,
            "admin_import",
            me,
            section="import",
            for_collection=for_collection,
            vocabularies=vocabulary_titles(conn),
            collections=collections.titles(conn),
            relations=relations.listing(conn, ALL).items,
            packing={"neededEndings": needed_endings(), "litter": sorted(LITTER)},
        )

    return await db.read(read)
