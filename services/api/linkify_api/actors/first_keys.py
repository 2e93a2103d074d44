"""The first keys: those that the settings give, and an admin key for a new install."""

import time

import sqlalchemy as sa

from linkify.errors import InputError
from linkify.schemas.actors import NewActor, NewKey
from linkify_api.actors import keys as key_service
from linkify_api.actors import service
from linkify_api.auth.tokens import digest
from linkify_api.db.named import is_taken
from linkify_api.db.tables import CONSENSUS_ID, actors, keys, sessions
from linkify_api.settings import ApiSettings

ADMIN = "admin"
_ADMINS = (
    sa.select(actors.c.id, actors.c.name).where(actors.c.admin).order_by(actors.c.name != ADMIN, actors.c.id)
)


def provide(conn: sa.Connection, settings: ApiSettings) -> str | None:
    """Store the keys that the settings give. Returns a new admin key if no admin could otherwise sign in or call the
    API.
    """
    if settings.combiner_key:
        _adopt(conn, CONSENSUS_ID, "LINKIFY_COMBINER_KEY", settings.combiner_key.get_secret_value())
    if settings.worker_key:
        _adopt(
            conn, CONSENSUS_ID, "LINKIFY_WORKER_KEY", settings.worker_key.get_secret_value(), for_worker=True
        )
    if settings.admin_key:
        _adopt(conn, None, "LINKIFY_ADMIN_KEY", settings.admin_key.get_secret_value())
    return ensure_admin(conn)


def ensure_admin(conn: sa.Connection) -> str | None:
    """A new admin key, if no admin can get in."""
    if service.has_an_admin(conn):
        return None
    return key_service.store(conn, _admin_id(conn), NewKey(label="first key")).key


def needing_a_link(conn: sa.Connection) -> str | None:
    """The name of an admin to make a sign-in link for, if none has a password or a session."""
    signed_in = sa.exists().where(sessions.c.actor_id == actors.c.id, sessions.c.expires_at > time.time())
    if conn.execute(_ADMINS.where(signed_in | actors.c.password.is_not(None))).first():
        return None
    found = conn.execute(_ADMINS.where(actors.c.kind == "person", service.HAS_WORKING_KEY)).first()
    return found.name if found else None


def revoke_configured(conn: sa.Connection, actor_id: int, *, but: str, for_worker: bool = False) -> None:
    """Revoke the actor's keys that came from a setting, except the one whose digest is `but`."""
    earlier = keys.update().where(keys.c.actor_id == actor_id, keys.c.hint == "", keys.c.revoked_at.is_(None))
    earlier = earlier.where(keys.c.for_worker == for_worker)
    conn.execute(earlier.where(keys.c.digest != but).values(revoked_at=time.time()))


def _admin_id(conn: sa.Connection) -> int:
    """The id of the actor `admin`, created if need be; or of the oldest admin, if that actor is no admin any more."""
    if not is_taken(conn, actors, service.as_stored(conn, [ADMIN])[0]):
        service.create(conn, NewActor(name=ADMIN, kind="person", admin=True))
    if (found := conn.execute(_ADMINS).first()) is None:
        raise InputError(f"the database has no admin, and the name {ADMIN!r} is taken")
    return int(found.id)


def _adopt(
    conn: sa.Connection, actor_id: int | None, variable: str, secret: str, *, for_worker: bool = False
) -> None:
    """Store a key from an environment variable. A new value revokes the one before; a revoked value stays revoked."""
    secret = secret.strip()
    hashed = digest(secret)
    known = conn.execute(sa.select(keys).where(keys.c.digest == hashed)).first()
    if known is None:
        actor_id = actor_id or _admin_id(conn)
        key_service.store(conn, actor_id, NewKey(label=variable), secret, for_worker=for_worker)
        revoke_configured(conn, actor_id, but=hashed, for_worker=for_worker)
    elif (known.actor_id == CONSENSUS_ID) != (actor_id == CONSENSUS_ID) or known.for_worker != for_worker:
        raise InputError(f"{variable} is already another actor's key; choose a different one")
    elif known.revoked_at is None:  # A restore may have brought an earlier value back.
        revoke_configured(conn, known.actor_id, but=hashed, for_worker=for_worker)
