"""Who may call an endpoint, as type aliases for its `caller` parameter."""

import hmac
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Annotated

import sqlalchemy as sa
from fastapi import Depends, Request
from fastapi.openapi.models import HTTPBearer
from fastapi.security.base import SecurityBase

from linkify_api.auth import audit_log as audit
from linkify_api.auth import idempotency
from linkify_api.auth.job_access import live_lease
from linkify_api.auth.tokens import COOKIE, csrf_token, digest
from linkify_api.caller import Caller
from linkify_api.db.database import Query
from linkify_api.db.tables import actors, keys, sessions
from linkify_api.http.caching import ANONYMOUS
from linkify_api.http.context import context_of, origin_of
from linkify_api.problems import ForbiddenError, UnauthorizedError

_NO_KEY = "Send an API key in the header `Authorization: Bearer KEY`."
_ACTOR = (actors.c.id, actors.c.name, actors.c.kind, actors.c.admin)
_ROLES = (actors.c.expert, actors.c.muted)


def _key_owner() -> Query:
    query: Query = sa.select(*_ACTOR, keys.c.read_only, *_ROLES, keys.c.id).join_from(keys, actors)
    query = query.add_columns(sa.literal_column("0"), keys.c.for_worker, keys.c.lease)
    return query.where(keys.c.digest == sa.bindparam("digest", ""), keys.c.revoked_at.is_(None))


def _session_owner() -> Query:
    query: Query = sa.select(*_ACTOR, sa.false(), *_ROLES, sa.literal_column("0"), sessions.c.id)
    return query.join_from(sessions, actors).where(
        sessions.c.digest == sa.bindparam("digest", ""), sessions.c.expires_at > sa.bindparam("now", 0.0)
    )


async def identify(request: Request) -> Caller | None:
    """The caller, by API key or session cookie. Nothing is cached, so a revoked key stops working at once."""
    db, origin = context_of(request).db, origin_of(request)
    if header := request.headers.get("authorization"):
        scheme, _, key = header.partition(" ")
        if scheme.lower() != "bearer" or not key:
            raise UnauthorizedError(_NO_KEY)
        if not (rows := await db.fetch(_key_owner, digest=digest(key.strip()))):
            raise UnauthorizedError("The API key is unknown or revoked.")
        caller = Caller(origin, *rows[0])
        if caller.lease and not await db.fetch(live_lease, lease=caller.lease, now=time.time()):
            raise UnauthorizedError("The API key has ended with its job's lease.")
        return caller
    secret = request.cookies.get(COOKIE)
    if not (secret and (rows := await db.fetch(_session_owner, digest=digest(secret), now=time.time()))):
        return None
    token = csrf_token(secret)
    if request.method != "GET" and not hmac.compare_digest(
        request.headers.get("x-csrf-token", "").encode(), token.encode()
    ):
        raise ForbiddenError("The page is out of date, or the call came from another site. Load it again.")
    return replace(Caller(origin, *rows[0]), csrf=token)


class Permission(SecurityBase):
    model = HTTPBearer()
    scheme_name = "ApiKey"

    def __init__(
        self, allows: Callable[[Caller], bool], refusal: str, *, writes: bool = False, public: bool = False
    ) -> None:
        self.allows, self.refusal, self.writes, self.public = allows, refusal, writes, public

    async def __call__(self, request: Request) -> Caller:
        context = context_of(request)
        if (caller := await identify(request)) is None:
            if self.public and context.settings.anonymous_reading:
                context.rates.admit(request.client and request.client.host, context.settings.rate_limit / 10)
                request.scope[ANONYMOUS] = True
                return Caller(origin_of(request))
            raise UnauthorizedError(_NO_KEY)
        request.scope["linkify.actor"] = caller.name
        if caller.for_worker and self.allows is not _is_worker:
            raise ForbiddenError("A worker's key leases jobs, and nothing else.")
        if not (caller.is_combiner or caller.for_worker):
            context.rates.admit((caller.key, caller.session), context.settings.rate_limit)
        if not self.allows(caller):
            raise ForbiddenError(self.refusal)
        if self.writes and caller.read_only:
            raise ForbiddenError("The API key is read-only.")
        if self.writes and request.method != "GET":
            await idempotency.claim(request)
            await audit.note(request, caller)
        return caller


def _is_worker(caller: Caller) -> bool:
    return caller.for_worker


def _not_combiner(caller: Caller) -> bool:
    return not caller.is_combiner


_COMBINER_ONLY = "The combiner's key reads tensors and publishes results, and nothing else."

Visitor = Annotated[Caller, Depends(Permission(_not_combiner, _COMBINER_ONLY, public=True))]
"""A reader or, where anonymous reading is on, anyone."""
Reader = Annotated[Caller, Depends(Permission(_not_combiner, _COMBINER_ONLY))]
Writer = Annotated[Caller, Depends(Permission(_not_combiner, _COMBINER_ONLY, writes=True))]
Admin = Annotated[Caller, Depends(Permission(lambda who: who.admin, "This takes an admin.", writes=True))]
AdminReader = Annotated[Caller, Depends(Permission(lambda who: who.admin, "This takes an admin."))]
AnyKey = Annotated[Caller, Depends(Permission(lambda who: True, ""))]
"""A reader or the combiner."""
Combiner = Annotated[
    Caller, Depends(Permission(lambda who: who.is_combiner, "This takes a key of `consensus`.", writes=True))
]
CombinerOrAdmin = Annotated[
    Caller, Depends(Permission(lambda who: who.admin or who.is_combiner, "This takes an admin.", writes=True))
]
Worker = Annotated[
    Caller, Depends(Permission(_is_worker, "This takes the key in the API's LINKIFY_WORKER_KEY."))
]
