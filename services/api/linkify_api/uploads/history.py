"""Past uploads and imports, and undoing their votes."""

import sqlalchemy as sa

from linkify.schemas.base import Page
from linkify.schemas.uploads import Counts, FileOptions, PastUpload, Receipt
from linkify_api.auth.caller import Caller
from linkify_api.db.tables import actors, batches, scopes, uploads
from linkify_api.http.paging import Paging, page_of
from linkify_api.ledger import undo as undoing
from linkify_api.ledger.staging import Staging
from linkify_api.problems import NotFoundError
from linkify_api.scopes.service import EXISTING
from linkify_api.uploads import making


def listing(conn: sa.Connection, caller: Caller, paging: Paging) -> Page[PastUpload]:
    """Those that can be undone: not what came before a restore, or lies beyond the history that is kept."""
    voter = actors.alias()
    forgotten = sa.exists().where(
        batches.c.staging_id == uploads.c.id,
        voter.c.id == batches.c.actor_id,
        batches.c.number <= voter.c.forgotten,
    )
    query = sa.select(uploads, actors.c.name.label("creator")).join(actors).where(~forgotten)
    query = query if caller.admin else query.where(uploads.c.creator_id == caller.id)
    return page_of(conn, query, paging, [uploads.c.id], PastUpload.from_rows, newest_first=True)


def undo(staging: Staging, caller: Caller, upload_id: int) -> Receipt:
    """It is an upload itself, and can be undone in turn."""
    its = batches.c.staging_id == upload_id

    def writers(conn: sa.Connection) -> set[tuple[int, int]]:
        if (
            creator := conn.execute(sa.select(uploads.c.creator_id).where(uploads.c.id == upload_id)).scalar()
        ) is None:
            raise NotFoundError(
                f"No upload has the id {upload_id}, or it is older than the history that is kept."
            )
        caller.must_own(creator, "this upload")
        query = sa.select(batches.c.scope_id, batches.c.actor_id).join(scopes).where(its, EXISTING)
        found = {(scope_id, actor_id) for scope_id, actor_id in conn.execute(query)}
        for _, actor_id in found:
            caller.must_own(actor_id, "these votes")
        return found

    staging.claim(claimed := staging.db.read_now(writers))
    scope_ids, counts = (
        sorted({scope_id for scope_id, _ in claimed}),
        {"votes": Counts(), "coverage": Counts()},
    )
    for scope_id in scope_ids:
        for edit in staging.db.read_now(undoing.edits, scope_id, its):
            staging.stage(edit)
            counts[edit.book.table.name] += edit.counts()
    options = FileOptions(filename=f"undo of {upload_id}")
    return making.finish(
        staging, caller, Receipt(counts=counts), lambda conn: making.versions(conn, scope_ids), options
    )
