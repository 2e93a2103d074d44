"""The keys that exist before anyone has called the API."""

import time

import sqlalchemy as sa

from linkify.errors import InputError
from linkify.schemas.actors import NewActor, NewKey
from linkify_api.actors import keys as key_service
from linkify_api.actors import service
from linkify_api.db.named import is_taken
from linkify_api.db.tables import CONSENSUS_ID, actors, keys
from linkify_api.settings import ApiSettings

ADMIN = "admin"


def provide(conn: sa.Connection, settings: ApiSettings) -> str | None:
    """Store the keys that the settings give. Returns a new admin key if there would otherwise be no admin."""
    if settings.combiner_key:
        _adopt(conn, CONSENSUS_ID, "LINKIFY_COMBINER_KEY", settings.combiner_key.get_secret_value())
    if settings.admin_key:
        _adopt(conn, None, "LINKIFY_ADMIN_KEY", settings.admin_key.get_secret_value())
    elif conn.execute(sa.select(actors.c.id).where(actors.c.admin)).first() is None:
        return key_service.store(conn, _admin_id(conn), NewKey(label="first key")).key
    return None


def _admin_id(conn: sa.Connection) -> int:
    if not is_taken(conn, actors, ADMIN):
        service.create(conn, NewActor(name=ADMIN, kind="person", admin=True))
    admin = service.row(conn, ADMIN)
    if not admin["admin"]:
        raise InputError(f"LINKIFY_ADMIN_KEY is a key of the actor {ADMIN!r}, which is no longer an admin")
    return int(admin["id"])


def _adopt(conn: sa.Connection, actor_id: int | None, variable: str, secret: str) -> None:
    """A new value of the variable revokes the one before; a value that was revoked stays revoked."""
    secret = secret.strip()
    owner = conn.execute(
        sa.select(keys.c.actor_id).where(keys.c.digest == key_service.digest(secret))
    ).scalar()
    if owner is None:
        actor_id = actor_id or _admin_id(conn)
        earlier = keys.update().where(
            keys.c.actor_id == actor_id, keys.c.hint == "", keys.c.revoked_at.is_(None)
        )
        conn.execute(earlier.values(revoked_at=time.time()))
        key_service.store(conn, actor_id, NewKey(label=variable), secret)
    elif (owner == CONSENSUS_ID) != (actor_id == CONSENSUS_ID):
        raise InputError(f"{variable} is already another actor's key; choose a different one")
