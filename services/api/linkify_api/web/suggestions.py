"""The page on which admins approve suggested resources."""

import sqlalchemy as sa
from fastapi import APIRouter, Request, Response

from linkify_api.auth.permissions import AdminReader
from linkify_api.http.context import Db
from linkify_api.links import service as links
from linkify_api.paging import Cursor
from linkify_api.relations import service as relations
from linkify_api.resources import service as resources
from linkify_api.scopes.titles import vocabulary_titles
from linkify_api.web import names
from linkify_api.web.overview import ALL
from linkify_api.web.rendering import page

router = APIRouter(prefix="/admin")

_PAGE_SIZE = 20
_LINKS_SHOWN = 10


@router.get("/suggestions")
async def suggestions(request: Request, db: Db, me: AdminReader, after: Cursor | None = None) -> Response:
    def read(conn: sa.Connection) -> Response:
        wanted = resources.ResourceFilter(status="proposed", limit=_PAGE_SIZE, after=after)
        found = resources.listing(conn, me, wanted)
        tags = {
            one.id: [link for link, _ in links.around(conn, me, one.id, _LINKS_SHOWN + 1)]
            for one in found.items
        }
        return page(
            request,
            "admin_suggestions",
            me,
            section="suggestions",
            found=found,
            links=tags,
            codes=names.codes(conn, (link.target for some in tags.values() for link in some)),
            titles=vocabulary_titles(conn),
            shown=_LINKS_SHOWN,
            relations={one.name: one for one in relations.listing(conn, ALL).items},
        )

    return await db.read(read)
