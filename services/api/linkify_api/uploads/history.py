"""Past uploads and imports."""

import sqlalchemy as sa

from linkify.schemas.base import Page
from linkify.schemas.uploads import PastUpload
from linkify_api.caller import Caller
from linkify_api.db.tables import actors, batches, uploads
from linkify_api.paging import Paging, page_of


def listing(conn: sa.Connection, caller: Caller, paging: Paging) -> Page[PastUpload]:
    """The uploads that can be undone: none from before a restore, or older than the history that is kept."""
    voter = actors.alias()
    forgotten = sa.exists().where(
        batches.c.staging_id == uploads.c.id,
        voter.c.id == batches.c.actor_id,
        batches.c.number <= voter.c.forgotten,
    )
    query = sa.select(uploads, actors.c.name.label("creator")).join(actors).where(~forgotten)
    query = query if caller.admin else query.where(uploads.c.creator_id == caller.id)
    return page_of(conn, query, paging, [uploads.c.id], PastUpload.from_rows, newest_first=True)
