"""Passwords, and the limit on guessing them."""

import hashlib
import threading
import time
from functools import cache

import sqlalchemy as sa
from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from linkify.errors import InputError
from linkify.names.labels import normal_label
from linkify_api.actors.service import as_stored
from linkify_api.db.database import Database
from linkify_api.db.tables import actors, attempts
from linkify_api.problems import TooManyError, UnauthorizedError

SHORTEST, LONGEST = 10, 1_000
WINDOW = 15 * 60
ATTEMPTS = {"name and address": 5, "name": 50, "address": 100}
"""The most failed sign-ins within `WINDOW`. The limit for a name is high, so that strangers cannot easily lock it."""

_hasher = PasswordHasher()
_hashing = threading.Semaphore(2)  # Each hash takes 64 MiB of memory.


def hashed(password: str) -> str:
    if not SHORTEST <= len(password) <= LONGEST:
        raise InputError(f"A password needs at least {SHORTEST} characters, and at most {LONGEST:,}.")
    with _hashing:
        return _hasher.hash(password)


def check(db: Database, name: str, password: str, address: str) -> int:
    """The id of the person with this name and password. An unknown name takes as long as a wrong password."""
    subjects = {
        kind: _digest(kind, value)
        for kind, value in zip(ATTEMPTS, (f"{name}\n{address}", name, address), strict=True)
    }
    row, noted = db.write_alone_now(_note_attempt, name, subjects)
    try:
        with _hashing:
            _hasher.verify(row.password if row and row.password else _decoy(), password[: LONGEST + 1])
    except VerificationError:
        row = None
    if not (row and row.password):
        raise UnauthorizedError("The name or the password is wrong.")
    forgiven = attempts.c.id.in_(noted) | (attempts.c.subject == subjects["name and address"])
    db.write_now(lambda conn: conn.execute(attempts.delete().where(forgiven)))
    return int(row.id)


def forget_attempts(conn: sa.Connection, name: str) -> None:
    conn.execute(attempts.delete().where(attempts.c.name_digest == _digest("name", name)))


def _digest(kind: str, value: str) -> str:
    """The same in any letter case, so that respelling a name gains no attempts."""
    return hashlib.sha256(f"{kind}\n{normal_label(value)}".encode()).hexdigest()


def _note_attempt(
    conn: sa.Connection, name: str, subjects: dict[str, str]
) -> tuple[sa.Row[int, str | None] | None, list[int]]:
    """Count a sign-in attempt, or refuse it over the limit. Returns the actor's row and the attempt's row ids.

    The attempt is counted before the password is checked, so that parallel guesses cannot pass the limit.
    """
    conn.execute(attempts.delete().where(attempts.c.at < time.time() - WINDOW))
    for kind, subject in subjects.items():
        if (
            conn.execute(sa.select(sa.func.count()).where(attempts.c.subject == subject)).scalar_one()
            >= ATTEMPTS[kind]
        ):
            raise TooManyError(
                f"Too many attempts. Try again in {WINDOW // 60} minutes, or ask an admin for a new link.",
                WINDOW,
            )
    noted = conn.execute(
        attempts.insert().returning(attempts.c.id),
        [
            {"subject": subject, "at": time.time(), "name_digest": subjects["name"]}
            for subject in subjects.values()
        ],
    )
    ids = list(noted.scalars())
    (stored,) = as_stored(conn, [name.replace("\0", "")])
    return conn.execute(sa.select(actors.c.id, actors.c.password).where(actors.c.name == stored)).first(), ids


@cache
def _decoy() -> str:
    return _hasher.hash("nobody has this password")
