"""The page of experts' disagreements."""

import sqlalchemy as sa
from fastapi import APIRouter, Request, Response

from linkify_api.auth.permissions import Reader
from linkify_api.http.context import Db
from linkify_api.paging import Cursor
from linkify_api.resources import service as resources
from linkify_api.review import queue, why
from linkify_api.scopes.titles import relation_labels
from linkify_api.web.captions import captions
from linkify_api.web.overview import ChosenCollection, ChosenScope, choose_scope
from linkify_api.web.rendering import page

router = APIRouter(prefix="/review")
_PAGE_SIZE = 20


@router.get("/disputes")
async def disputes(
    request: Request,
    db: Db,
    me: Reader,
    scope: ChosenScope = None,
    collection: ChosenCollection = "",
    after: Cursor | None = None,
) -> Response:
    def read(conn: sa.Connection) -> Response:
        chosen = choose_scope(conn, scope, tags=False)
        if not (current := chosen["scope"]):
            return page(request, "disputes", me, **chosen)
        wanted = queue.CollectionFilter(collection=collection or None, limit=_PAGE_SIZE, after=after)
        found = queue.disputes(conn, me, current.name, wanted)
        ends = [end for one in found.items for end in (one.source, one.target)]
        return page(
            request,
            "disputes",
            me,
            found=found,
            whys=why.of_voted(conn, current.name, [(one.source.id, one.target.id) for one in found.items]),
            texts=resources.get_many(
                conn, me, [one.source.id for one in found.items if not one.source.vocabulary]
            ),
            captions=captions(conn, ends),
            relation=relation_labels(conn)[current.relation],
            **chosen,
        )

    return await db.read(read)
