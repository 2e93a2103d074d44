"""Past uploads and imports."""

import sqlalchemy as sa

from linkify.schemas.base import ActorKind, Page
from linkify.schemas.uploads import PastUpload
from linkify_api.caller import Caller
from linkify_api.db.tables import actors, batches, scopes, uploads
from linkify_api.paging import Paging, page_of


def listing(
    conn: sa.Connection, caller: Caller, paging: Paging, *, undos: bool = True, by: ActorKind | None = None
) -> Page[PastUpload]:
    """The uploads that can be undone: none from before a restore, or older than the history that is kept."""
    voter = actors.alias()
    forgotten = sa.exists().where(
        batches.c.staging_id == uploads.c.id,
        voter.c.id == batches.c.actor_id,
        batches.c.number <= voter.c.forgotten,
    )
    query = sa.select(uploads, actors.c.name.label("creator")).join(actors).where(~forgotten)
    query = query if caller.admin else query.where(uploads.c.creator_id == caller.id)
    query = query if undos else query.where(uploads.c.undoes.is_(None))
    query = query.where(actors.c.kind == by) if by else query
    return page_of(conn, query, paging, [uploads.c.id], PastUpload.from_rows, newest_first=True)


def summaries(conn: sa.Connection, ids: list[int]) -> dict[int, str]:
    return dict(conn.execute(sa.select(uploads.c.id, uploads.c.summary).where(uploads.c.id.in_(ids))).all())


def vocabularies_of(conn: sa.Connection, ids: list[int]) -> dict[int, list[str]]:
    """For each upload, the vocabularies that it put concepts into, or tagged in."""
    imported = sa.select(uploads.c.id, uploads.c.vocabularies).where(uploads.c.id.in_(ids))
    found = {upload_id: set(names or ()) for upload_id, names in conn.execute(imported)}
    query = sa.select(batches.c.staging_id, scopes.c.vocabulary).join_from(batches, scopes).distinct()
    query = query.where(batches.c.staging_id.in_(found), scopes.c.vocabulary.is_not(None))
    for upload_id, name in conn.execute(query):
        found[upload_id].add(name)
    return {upload_id: sorted(names) for upload_id, names in found.items()}
