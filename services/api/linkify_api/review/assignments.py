"""Hands out the queue one resource at a time, so that reviewers who work at once never get the same one."""

import sqlalchemy as sa

from linkify.schemas.assessment import NextReview, QueueItem
from linkify_api.caller import Caller
from linkify_api.problems import ConflictError
from linkify_api.review import checks, holds, queue
from linkify_api.review.items import Waiting, items
from linkify_api.scopes import service as scopes


def take(conn: sa.Connection, caller: Caller, name: str, wanted: NextReview) -> QueueItem | None:
    """The caller keeps the resource that it holds until it answers or skips it, or ten minutes pass."""
    scope = scopes.for_tags(conn, name)
    scope_id = scopes.locked(conn, name)["id"]
    if wanted.skip:
        holds.hold(conn, scope_id, caller.id, [])
        holds.skip(conn, scope_id, caller.id, wanted.skip)
    held = holds.read(conn, scope_id, caller.id)
    order = queue.waiting(
        conn,
        scope,
        wanted.order,
        answered_by=caller.id,
        held=held.own,
        collection=wanted.collection,
        skipped=held.skipped,
    )
    skipped = checks.skipped(conn, scope_id, wanted.collection, held)
    if wanted.skip in skipped or len(skipped) >= checks.MOST_SKIPPED:
        order = checks.put_last(order, held.own)
    free = (one for one in order if held.others.isdisjoint(one.nodes) and one.resource not in held.skipped)
    return _hand(conn, caller, scope_id, next(free, None))


def take_again(
    conn: sa.Connection,
    caller: Caller,
    name: str,
    resource: int,
    wanted: NextReview,
    *,
    whole: bool,
    shown: float | None,
) -> QueueItem | None:
    """This very resource or whole. The next one, if another reviewer holds it or has answered since it was `shown`."""
    scope = scopes.locked(conn, name)
    holds.unskip(conn, scope["id"], caller.id, resource)
    if resource in holds.read(conn, scope["id"], caller.id).others or (
        shown and holds.answered_since(conn, scope, caller.id, [resource], shown)
    ):
        return take(conn, caller, name, wanted)
    if whole:
        holds.hold(conn, scope["id"], caller.id, [resource])
        return take(conn, caller, name, wanted)
    return _hand(conn, caller, scope["id"], Waiting(resource, "unresolved"))


def check_unanswered(conn: sa.Connection, caller: Caller, name: str, resource: int, shown: float) -> None:
    """The ticks on an old card must not overturn an answer that its expert has not seen."""
    scope = scopes.locked(conn, name, with_siblings=True)
    if caller.expert and holds.answered_since(conn, scope, caller.id, [resource], shown):
        raise ConflictError(
            "Another expert has answered this since it was shown to you, so your answer was not saved. Skip it."
        )


def release(conn: sa.Connection, caller: Caller, name: str) -> None:
    """Give back what the caller holds."""
    holds.hold(conn, scopes.locked(conn, name)["id"], caller.id, [])


def _hand(conn: sa.Connection, caller: Caller, scope_id: int, chosen: Waiting | None) -> QueueItem | None:
    holds.hold(conn, scope_id, caller.id, chosen.nodes if chosen else [])
    return items(conn, caller, scope_id, [chosen])[0] if chosen else None
