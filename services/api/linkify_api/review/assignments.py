"""Hands out the queue one resource at a time, so that reviewers who work at once never get the same one."""

import time

import sqlalchemy as sa

from linkify.schemas.assessment import NextReview, QueueItem
from linkify_api.caller import Caller
from linkify_api.db.dialects import upsert
from linkify_api.db.tables import claims
from linkify_api.review import queue
from linkify_api.review.items import Waiting, items
from linkify_api.scopes import service as scopes

HOLD_SECONDS, SKIP_SECONDS = 10 * 60, 7 * 86_400


def take(conn: sa.Connection, caller: Caller, name: str, wanted: NextReview) -> QueueItem | None:
    """The caller keeps the resource that it holds until it answers or skips it, or ten minutes pass."""
    scope = scopes.for_tags(conn, name)
    scope_id, now = scopes.locked(conn, name)["id"], time.time()
    here = claims.c.scope_id == scope_id
    conn.execute(claims.delete().where(here, claims.c.until < now))
    if wanted.skip:
        _claim(conn, caller, scope_id, wanted.skip, skipped=True)
    held, others, skipped = None, set(), set()
    for resource, actor, is_skip in conn.execute(
        sa.select(claims.c.resource_id, claims.c.actor_id, claims.c.skipped).where(here)
    ):
        if actor == caller.id and not is_skip:
            held = resource
        elif actor == caller.id:
            skipped.add(resource)
        elif not is_skip:
            others.add(resource)
    order = queue.waiting(
        conn,
        scope,
        wanted.order,
        answered_by=caller.id,
        first=held,
        collection=wanted.collection,
        skipped=skipped,
    )
    chosen = next((one for one in order if one.resource not in others and one.resource not in skipped), None)
    return _hand(conn, caller, scope_id, chosen)


def take_again(
    conn: sa.Connection, caller: Caller, name: str, resource: int, wanted: NextReview, *, whole: bool
) -> QueueItem | None:
    """This very resource or whole or, if another reviewer has been given it meanwhile, the next one."""
    scope_id = scopes.locked(conn, name)["id"]
    its = (claims.c.scope_id == scope_id) & (claims.c.resource_id == resource)
    held = sa.select(claims.c.actor_id).where(
        its, claims.c.actor_id != caller.id, ~claims.c.skipped, claims.c.until >= time.time()
    )
    if conn.execute(held).first() is None:
        again = _hand(conn, caller, scope_id, Waiting(resource, "unresolved"))
        return take(conn, caller, name, wanted) if whole else again
    conn.execute(claims.delete().where(its, claims.c.actor_id == caller.id))  # A skip is undone all the same.
    return take(conn, caller, name, wanted)


def release(conn: sa.Connection, caller: Caller, name: str) -> None:
    """Give back what the caller holds."""
    _hand(conn, caller, scopes.locked(conn, name)["id"], None)


def _hand(conn: sa.Connection, caller: Caller, scope_id: int, chosen: Waiting | None) -> QueueItem | None:
    conn.execute(
        claims.delete().where(
            claims.c.scope_id == scope_id, claims.c.actor_id == caller.id, ~claims.c.skipped
        )
    )
    if chosen is None:
        return None
    _claim(conn, caller, scope_id, chosen.resource, skipped=False)
    return items(conn, caller, scope_id, [chosen])[0]


def _claim(conn: sa.Connection, caller: Caller, scope_id: int, resource: int, *, skipped: bool) -> None:
    values = {"skipped": skipped, "until": time.time() + (SKIP_SECONDS if skipped else HOLD_SECONDS)}
    insert = upsert(conn, claims).values(
        scope_id=scope_id, resource_id=resource, actor_id=caller.id, **values
    )
    conn.execute(insert.on_conflict_do_update(index_elements=list(claims.primary_key), set_=values))
