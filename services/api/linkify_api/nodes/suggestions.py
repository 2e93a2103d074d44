"""Suggested resources, which anyone with a key may add: their limits, and replacing them."""

import time

import sqlalchemy as sa

from linkify import limits
from linkify.errors import LimitError
from linkify_api.caller import Caller
from linkify_api.db.bulk import among
from linkify_api.db.named import row_named
from linkify_api.db.tables import actors, nodes
from linkify_api.nodes import store
from linkify_api.nodes.draft import Draft
from linkify_api.problems import ConflictError, ForbiddenError

_DAY = 86_400


def replace(conn: sa.Connection, caller: Caller, drafts: dict[int, Draft]) -> None:
    """Put live resources in place of those of these suggestions that are still pending."""
    pending = sa.select(nodes).where(among(conn, nodes.c.id, sorted(drafts)), nodes.c.status == "proposed")
    rows = conn.execute(pending).mappings()
    store.change(conn, caller, {row["id"]: (Draft.stored(row), drafts[row["id"]]) for row in rows})


def check_content(draft: Draft) -> None:
    if len(draft.text or "") > limits.SUGGESTION_TEXT_LENGTH:
        raise LimitError(f"a suggestion's text may have {limits.SUGGESTION_TEXT_LENGTH:,} characters")


def check_quota(conn: sa.Connection, caller: Caller) -> None:
    """Refuse a suggestion from a muted actor or one over its quota.

    Call it after storing the suggestion and its vote, since actors are locked after scopes.

    A deleted suggestion leaves a row behind, so it counts until it is a day old.
    """
    if row_named(conn, actors, "actor", caller.name, lock=True)["muted"]:
        raise ForbiddenError("A muted actor may not suggest resources.")
    own = sa.select(sa.func.count()).where(nodes.c.creator_id == caller.id, nodes.c.vocabulary.is_(None))
    # The conditions are written exactly as in the partial indexes, so that those apply.
    waiting = own.where(sa.text("status = 'proposed'"))
    deleted = own.where(sa.text("status IN ('deleted', 'merged')"), nodes.c.created_at > time.time() - _DAY)
    if sum(conn.execute(query).scalar_one() for query in (waiting, deleted)) > limits.SUGGESTIONS:
        raise ConflictError(
            f"You may have {limits.SUGGESTIONS} suggestions waiting for an admin. One that was withdrawn or "
            "rejected counts until it is a day old.",
            "quota",
        )
