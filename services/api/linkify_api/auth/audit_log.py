"""The audit log. An action is recorded before it is carried out, so that no crash can leave one unrecorded."""

import re
import time

import sqlalchemy as sa
from fastapi import Request

from linkify.runtime.logs import request_id
from linkify.schemas.base import Page
from linkify.schemas.operations import AuditEntry
from linkify_api.caller import Caller
from linkify_api.db.tables import audit
from linkify_api.http.context import context_of
from linkify_api.http.edge import ON_ANSWER
from linkify_api.paging import Paging, page_of

_ROUTINE = frozenset(
    ["create_link", "vote", "retract_vote", "give_review", "withdraw_review", "take_next", "step"]
)
"""Routes that are not logged even for admins: anyone may call them, and the ledger records their effect."""
_LOGIN = re.compile(r'(?<=://)[^/"]*@')
"""The name and password in a URL."""
_LOGGED_FOR_EVERYONE = frozenset(["create_key", "revoke_key", "update_actor", "change_password"])


async def note(request: Request, caller: Caller) -> None:
    """Log a call that changes something, if it is an admin's action or affects access. Its status is added later."""
    route, db = request.scope["route"], context_of(request).db
    if route.name not in _LOGGED_FOR_EVERYONE and (not caller.admin or route.name in _ROUTINE):
        return
    shows_body = route.body_field is not None and route.name != "change_password"
    body = (await request.body())[:2000].decode(errors="replace").replace("\0", "") if shows_body else None
    body = body and _LOGIN.sub("", body)
    path = request.scope["raw_path"].decode("latin-1") + (
        f"?{request.url.query}" if request.url.query else ""
    )
    entry = audit.insert().values(
        at=time.time(),
        actor=caller.name,
        action=route.name,
        path=path[:2000],
        body=body,
        request_id=request_id.get(),
    )
    entry_id = await db.write(lambda conn: conn.execute(entry.returning(audit.c.id)).scalar_one())
    request.scope[ON_ANSWER] = lambda status: db.write(_conclude, entry_id, status)


def _conclude(conn: sa.Connection, entry_id: int, status: int) -> None:
    conn.execute(audit.update().where(audit.c.id == entry_id).values(status=status))


def listing(conn: sa.Connection, paging: Paging) -> Page[AuditEntry]:
    return page_of(conn, sa.select(audit), paging, [audit.c.id], AuditEntry.from_rows, newest_first=True)
