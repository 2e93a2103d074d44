"""Invitations and sessions: secrets that stand for a person, stored hashed."""

import hmac
import secrets
import time
from collections.abc import Sequence

import sqlalchemy as sa

from linkify.errors import InputError
from linkify.schemas.actors import Invitation, NewActor, NewInvitation
from linkify_api.actors import service as actor_service
from linkify_api.actors.passwords import forget_attempts
from linkify_api.auth.tokens import digest
from linkify_api.db.named import is_taken
from linkify_api.db.tables import actors, invitations, keys, sessions
from linkify_api.problems import ConflictError, GoneError

INVITATION_SECONDS, SESSION_SECONDS = 7 * 86_400, 30 * 86_400
REPEAT_SECONDS = 3600


def invite(
    conn: sa.Connection, origin: str, wanted: NewInvitation, issuer_id: int | None = None
) -> Invitation:
    """A one-time link for a person, who is added if need be. It replaces an earlier link, and lifts the
    lock after failed attempts."""
    if wanted.only_new or not is_taken(conn, actors, wanted.name):
        actor_service.create(conn, NewActor(kind="person", **wanted.model_dump(exclude={"only_new"})))
    person = actor_service.row(conn, wanted.name)
    if person["kind"] != "person":
        raise InputError(f"{wanted.name!r} is no person; algorithms and sites use API keys")
    if any(getattr(wanted, role) and not person[role] for role in ("admin", "expert")):
        raise ConflictError(
            f"{wanted.name!r} exists already, with other roles; change those first.", "exists"
        )
    secret, expires_at = secrets.token_urlsafe(32), time.time() + INVITATION_SECONDS
    conn.execute(
        invitations.delete().where(
            (invitations.c.actor_id == person["id"]) | (invitations.c.expires_at < time.time())
        )
    )
    conn.execute(
        invitations.insert().values(
            digest=digest(secret), actor_id=person["id"], expires_at=expires_at, issuer_id=issuer_id
        )
    )
    forget_attempts(conn, wanted.name)
    return Invitation.model_validate(
        {"name": wanted.name, "url": f"{origin}/welcome?token={secret}", "expires_at": expires_at}
    )


def invited(conn: sa.Connection, secret: str, browser: str) -> sa.Row[int, str]:
    """The id and name of the person whom a link signs in. `browser` is a secret that only this browser has.

    The reply to a link's use may be lost, or cut off by a second click. So the link still works in the browser that
    used it, for `REPEAT_SECONDS` or until the session that it started ends.
    """
    people, now = sa.select(actors.c.id, actors.c.name), time.time()
    unused = people.join(invitations).where(
        invitations.c.digest == digest(secret), invitations.c.expires_at > now
    )
    just_used = people.join(sessions).where(
        sessions.c.digest == digest(_session_secret(secret, browser)),
        sessions.c.created_at > now - REPEAT_SECONDS,
    )
    if (found := conn.execute(unused).first() or conn.execute(just_used).first()) is None:
        raise GoneError(_USED, "link-expired")
    return found


def accept(conn: sa.Connection, secret: str, browser: str, password_hash: str | None, agent: str) -> str:
    """Use an invitation up, and start a session. No other write may run meanwhile."""
    actor_id, name = invited(conn, secret, browser)
    forget_attempts(conn, name)
    is_first_use = conn.execute(invitations.delete().where(invitations.c.digest == digest(secret))).rowcount
    session = _session_secret(secret, browser)
    if password_hash:
        set_password(conn, actor_id, password_hash)
    if is_first_use or password_hash:
        start(conn, actor_id, agent, session)
    return session


def _session_secret(link_secret: str, browser: str) -> str:
    """The same for each click in one browser, so it does not matter which reply arrives."""
    return hmac.digest(browser.encode(), link_secret.encode(), "sha256").hex()


def set_password(conn: sa.Connection, actor_id: int, password_hash: str | None) -> None:
    """Set or clear a password, and end the person's sessions so that whoever knew the old one is signed out."""
    conn.execute(actors.update().where(actors.c.id == actor_id).values(password=password_hash))
    end(conn, actor_id)


def end_sign_in(conn: sa.Connection, actor_id: int) -> None:
    """Take away a person's password, sessions and link."""
    set_password(conn, actor_id, None)
    conn.execute(invitations.delete().where(invitations.c.actor_id == actor_id))


def start(conn: sa.Connection, actor_id: int, agent: str, secret: str | None = None) -> str:
    secret, now = secret or secrets.token_urlsafe(32), time.time()
    conn.execute(sessions.delete().where(sessions.c.expires_at < now))
    conn.execute(
        sessions.insert().values(
            digest=digest(secret),
            actor_id=actor_id,
            agent=agent[:300],
            created_at=now,
            expires_at=now + SESSION_SECONDS,
        )
    )
    return secret


def end(conn: sa.Connection, actor_id: int, session_id: int | None = None) -> None:
    """End one of a person's sessions or, without `session_id`, all of them."""
    conn.execute(
        sessions.delete().where(
            sessions.c.actor_id == actor_id, sessions.c.id == session_id if session_id else sa.true()
        )
    )


def access(conn: sa.Connection, names: list[str]) -> dict[str, str]:
    """By name: `active` with a password, session or key; `invited` with only a link; otherwise `no access`."""

    def holds(table: sa.Table) -> sa.Exists:
        return sa.exists().where(table.c.actor_id == actors.c.id, table.c.expires_at > time.time())

    has_key = sa.exists().where(keys.c.actor_id == actors.c.id, keys.c.revoked_at.is_(None))
    state = sa.case(
        (actors.c.password.is_not(None) | holds(sessions) | has_key, "active"),
        (holds(invitations), "invited"),
        else_="no access",
    )
    return dict(conn.execute(sa.select(actors.c.name, state).where(actors.c.name.in_(names))).all())


def listing(conn: sa.Connection, actor_id: int) -> Sequence[sa.RowMapping]:
    query = sa.select(sessions).where(sessions.c.actor_id == actor_id, sessions.c.expires_at > time.time())
    return conn.execute(query.order_by(sessions.c.id.desc()).limit(100)).mappings().all()


_USED = (
    "This link has been used or replaced, or is too old. If you have chosen a password, sign in on the home "
    "page. If not, ask an admin for a new link."
)
