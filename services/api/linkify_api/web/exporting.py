"""The page that gives a course's file back with its tags."""

import sqlalchemy as sa
from fastapi import APIRouter, Request, Response

from linkify.formats.courses.writing import TAKE_TAGS
from linkify.schemas.base import Slug
from linkify_api.auth.permissions import Reader
from linkify_api.collections import service as collections
from linkify_api.http.context import Db
from linkify_api.scopes import service as scopes
from linkify_api.scopes.titles import vocabulary_titles
from linkify_api.web.rendering import page

router = APIRouter()


@router.get("/export")
async def exporting(
    request: Request, db: Db, me: Reader, vocabulary: Slug | None = None, collection: Slug | None = None
) -> Response:
    def read(conn: sa.Connection) -> Response:
        return page(
            request,
            "export",
            me,
            vocabulary=vocabulary,
            collection=collection,
            scopes=vocabulary and scopes.listing(conn, scopes.ScopeFilter(vocabulary=vocabulary)).items,
            takers=TAKE_TAGS,
            titles=vocabulary_titles(conn),
            collections=collections.titles(conn),
        )

    return await db.read(read)
