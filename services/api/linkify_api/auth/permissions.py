"""Who may call an endpoint, as type aliases for its `caller` parameter."""

from collections.abc import Callable
from typing import Annotated

import sqlalchemy as sa
from fastapi import Depends, Request
from fastapi.openapi.models import HTTPBearer
from fastapi.security.base import SecurityBase

from linkify_api.actors.keys import digest
from linkify_api.auth.caller import Caller
from linkify_api.db.database import Query
from linkify_api.db.tables import actors, keys
from linkify_api.http.context import context_of
from linkify_api.problems import ForbiddenError, UnauthorizedError


def _key_owner() -> Query:
    return (
        sa.select(actors.c.id, actors.c.name, actors.c.kind, actors.c.admin, keys.c.read_only)
        .join_from(keys, actors)
        .where(keys.c.digest == sa.bindparam("digest", ""), keys.c.revoked_at.is_(None))
    )


class Permission(SecurityBase):
    """Checks the key on every call, with no cache, so that a revoked key stops working at once."""

    model = HTTPBearer()
    scheme_name = "ApiKey"

    def __init__(
        self, allows: Callable[[Caller], bool], refusal: str, *, writes: bool = False, public: bool = False
    ) -> None:
        self.allows, self.refusal, self.writes, self.public = allows, refusal, writes, public

    async def __call__(self, request: Request) -> Caller:
        context = context_of(request)
        origin = str(context.settings.public_url or request.base_url).rstrip("/")
        header = request.headers.get("authorization")
        if header is None and self.public and context.settings.anonymous_reading:
            return Caller(origin)
        scheme, _, key = (header or "").partition(" ")
        if scheme.lower() != "bearer" or not key:
            raise UnauthorizedError("Send an API key in the header `Authorization: Bearer KEY`.")
        rows = await context.db.fetch(_key_owner, digest=digest(key.strip()))
        if not rows:
            raise UnauthorizedError("The API key is unknown or revoked.")
        caller = Caller(origin, *rows[0])
        if not self.allows(caller):
            raise ForbiddenError(self.refusal)
        if self.writes and caller.read_only:
            raise ForbiddenError("The API key is read-only.")
        return caller


def _not_combiner(caller: Caller) -> bool:
    return not caller.is_combiner


_COMBINER_ONLY = "The combiner's key reads tensors and publishes results, and nothing else."

Visitor = Annotated[Caller, Depends(Permission(_not_combiner, _COMBINER_ONLY, public=True))]
"""A reader or, where anonymous reading is on, anyone."""
Reader = Annotated[Caller, Depends(Permission(_not_combiner, _COMBINER_ONLY))]
Writer = Annotated[Caller, Depends(Permission(_not_combiner, _COMBINER_ONLY, writes=True))]
Admin = Annotated[Caller, Depends(Permission(lambda who: who.admin, "This takes an admin.", writes=True))]
AnyKey = Annotated[Caller, Depends(Permission(lambda who: True, ""))]
"""A reader or the combiner."""
Combiner = Annotated[
    Caller, Depends(Permission(lambda who: who.is_combiner, "This takes a key of `consensus`.", writes=True))
]
CombinerOrAdmin = Annotated[
    Caller, Depends(Permission(lambda who: who.admin or who.is_combiner, "This takes an admin.", writes=True))
]
