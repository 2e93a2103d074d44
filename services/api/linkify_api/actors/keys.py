"""API keys: prefixed, shown once, stored hashed."""

import secrets
import time

import sqlalchemy as sa

from linkify.schemas.actors import ApiKey, IssuedActor, IssuedKey, KeyChange, NewActor, NewKey
from linkify.schemas.base import Page
from linkify_api.actors import service
from linkify_api.auth.tokens import digest
from linkify_api.caller import Caller
from linkify_api.db.tables import CONSENSUS_ID, actors, keys
from linkify_api.paging import Paging, page_of
from linkify_api.problems import ConflictError, ForbiddenError, NotFoundError

PREFIX = "lfy_"
SERVE_HINT = PREFIX + "serve."
"""The start of the keys of `linkify serve`'s own combiner and worker. It identifies them: no other key has a dot
there, whereas anyone can choose a label.
"""
_KEYS = sa.select(keys, actors.c.name.label("actor")).join_from(keys, actors)


def new_secret() -> str:
    return PREFIX + secrets.token_urlsafe(32)


def store(
    conn: sa.Connection,
    actor_id: int,
    new: NewKey,
    secret: str | None = None,
    issuer_id: int | None = None,
    *,
    lease: str | None = None,
    for_worker: bool = False,
) -> IssuedKey:
    """Make a key, or store one that the operator chose, of which no part is kept as a hint."""
    key = secret or new_secret()
    values = {"digest": digest(key), "hint": "" if secret else key[:10], "created_at": time.time()}
    values |= {"lease": lease, "for_worker": for_worker}
    insert = keys.insert().values(actor_id=actor_id, issuer_id=issuer_id, **new.model_dump(), **values)
    key_id = conn.execute(insert.returning(keys.c.id)).scalar_one()
    return IssuedKey(**conn.execute(_KEYS.where(keys.c.id == key_id)).mappings().one(), key=key)


def create_actor(conn: sa.Connection, caller: Caller, new: NewActor) -> IssuedActor:
    actor = service.create(conn, new)
    return IssuedActor(**actor.model_dump(), key=issue(conn, caller, new.name, NewKey()).key)


def issue(conn: sa.Connection, caller: Caller, name: str, new: NewKey) -> IssuedKey:
    actor = service.row(conn, name)
    # A key that a job makes ends with the job's lease too.
    return store(
        conn, _managed(caller, actor), new, issuer_id=_issuer(conn, caller, actor), lease=caller.lease
    )


def _issuer(conn: sa.Connection, caller: Caller, actor: sa.RowMapping) -> int | None:
    """The id of the actor whose removal revokes a new key of `actor`, or None if nobody's does."""
    # A key that an actor makes for itself inherits the issuer of the key that it called with.
    if caller.id == actor["id"]:
        return conn.execute(sa.select(keys.c.issuer_id).where(keys.c.id == caller.key)).scalar()
    is_ordinary = actor["kind"] != "person" and not (
        actor["admin"] or actor["expert"] or actor["id"] == CONSENSUS_ID
    )
    # Sites and taggers keep running when the admin who set them up leaves. A combiner's key could overturn any tag.
    return None if caller.admin and is_ordinary and actor["owner_id"] != caller.id else caller.id


def listing(conn: sa.Connection, caller: Caller, name: str, paging: Paging) -> Page[ApiKey]:
    query = _KEYS.where(keys.c.actor_id == _managed(caller, service.row(conn, name)))
    return page_of(conn, query, paging, [keys.c.id], ApiKey.from_rows)


def get(conn: sa.Connection, caller: Caller, key_id: int) -> ApiKey:
    row = conn.execute(_KEYS.where(keys.c.id == key_id)).mappings().first()
    if row is None:
        raise NotFoundError(f"No key has the id {key_id}.")
    _managed(caller, service.row(conn, row["actor"]))
    return ApiKey(**row)


def update(conn: sa.Connection, caller: Caller, key_id: int, change: KeyChange) -> ApiKey:
    if changes := change.changes("label"):
        conn.execute(keys.update().where(keys.c.id == key_id).values(changes))
    return get(conn, caller, key_id)


def revoke(conn: sa.Connection, caller: Caller, key_id: int) -> None:
    key = get(conn, caller, key_id)
    if key.hint == SERVE_HINT:
        raise ConflictError(
            "The built-in combiner or worker needs this key, which nobody else has. "
            "Restart `linkify serve` to replace it."
        )
    if key.revoked_at is None:
        conn.execute(keys.update().where(keys.c.id == key_id).values(revoked_at=time.time()))
        service.keep_an_admin(conn)


def manages(caller: Caller, actor: sa.RowMapping) -> bool:
    """Whether the caller may manage this actor's keys.

    An owner may not if the actor is an admin or a person: a key would give it the admin's rights or the person's
    votes.
    """
    owns = caller.id == actor["owner_id"] and not actor["admin"] and actor["kind"] != "person"
    return bool(caller.admin or caller.id == actor["id"] or owns)


def _managed(caller: Caller, actor: sa.RowMapping) -> int:
    if not manages(caller, actor):
        raise ForbiddenError("Only an admin or its owner manages another actor's keys.")
    return int(actor["id"])
