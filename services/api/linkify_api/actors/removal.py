"""Ending an actor's access: its own keys and sign-in, and the secrets that it knows of others."""

import time

import sqlalchemy as sa

from linkify_api.actors import service, sessions
from linkify_api.actors.first_keys import ADMIN
from linkify_api.caller import Caller
from linkify_api.db.tables import actors, invitations, keys
from linkify_api.problems import ConflictError
from linkify_api.settings import ApiSettings


def shut_out(conn: sa.Connection, caller: Caller, name: str) -> None:
    """End an actor's sign-in and, for a person, its keys. An algorithm's or a site's keys are revoked one by one."""
    actor = service.row(conn, name)
    sessions.end_sign_in(conn, actor["id"])
    if actor["kind"] == "person":
        _revoke_secrets(conn, caller, actor["id"])
    service.keep_an_admin(conn)


def delete(conn: sa.Connection, caller: Caller, settings: ApiSettings, name: str, force: bool) -> None:
    _revoke_secrets(conn, caller, service.row(conn, name)["id"])
    service.delete(conn, name, force)
    if name == ADMIN and settings.admin_key:
        raise ConflictError(
            f"LINKIFY_ADMIN_KEY would bring {ADMIN!r} and its key back at the next start. Unset it first, or "
            "take away the actor's access."
        )


def _revoke_secrets(conn: sa.Connection, caller: Caller, actor_id: int) -> None:
    """Revoke an actor's keys, those of the actors that it owns, and the keys and invitations that it issued.

    The key of the admin who makes this call stays, even if the removed actor issued it.
    """
    owned = sa.select(actors.c.id).where(
        actors.c.owner_id == actor_id, ~actors.c.admin, actors.c.kind != "person"
    )
    known = (keys.c.actor_id.in_(owned) | (keys.c.issuer_id == actor_id)) & (keys.c.id != caller.key)
    conn.execute(
        keys.update()
        .where((keys.c.actor_id == actor_id) | known, keys.c.revoked_at.is_(None))
        .values(revoked_at=time.time())
    )
    conn.execute(invitations.delete().where(invitations.c.issuer_id == actor_id))
