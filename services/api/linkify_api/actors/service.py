import time
from typing import Any

import sqlalchemy as sa

from linkify.errors import InputError
from linkify.names.actors import stored_spellings
from linkify.schemas.actors import Actor, ActorChange, NewActor
from linkify.schemas.base import ActorKind, ActorName, Page
from linkify_api.db.named import add_named, change_named, is_taken, row_named
from linkify_api.db.tables import CONSENSUS_ID, actors, batches, keys, scopes, votes, whole_answers
from linkify_api.ledger import heirs, siblings
from linkify_api.ledger.batches import lock_and_mark_stale, mark_stale
from linkify_api.ledger.staging import wait_for_uploads
from linkify_api.ledger.tables import TABLES, counts_now
from linkify_api.paging import Paging, page_of
from linkify_api.problems import ConflictError

AUTHORS = "authors"
"""The actor that casts the votes of an admin's import of a book, a course or a standard."""


class ActorFilter(Paging):
    kind: ActorKind | None = None
    owner: ActorName | None = None


_owners = actors.alias()
_WITH_OWNER = sa.select(actors, _owners.c.name.label("owner")).outerjoin(
    _owners, _owners.c.id == actors.c.owner_id
)


def row(conn: sa.Connection, name: str) -> sa.RowMapping:
    return row_named(conn, actors, "actor", name)


def get(conn: sa.Connection, name: str) -> Actor:
    return Actor(**conn.execute(_WITH_OWNER.where(actors.c.id == row(conn, name)["id"])).mappings().one())


def listing(conn: sa.Connection, wanted: ActorFilter) -> Page[Actor]:
    query = _WITH_OWNER.where(actors.c.kind == wanted.kind if wanted.kind else sa.true())
    query = query.where(_owners.c.name == wanted.owner) if wanted.owner else query
    return page_of(conn, query, wanted, [actors.c.name], Actor.from_rows)


def values_of(new: NewActor) -> dict[str, Any]:
    return new.model_dump(exclude={"owner"}) | {"created_at": time.time()}


def as_stored(conn: sa.Connection, names: list[str]) -> list[str]:
    """Each name in the letter case of the stored actor that it means, if there is one."""
    # The databases do not agree on the case of letters beyond ASCII, so names are compared here.
    return stored_spellings(names, conn.execute(sa.select(actors.c.name)).scalars())


def create(conn: sa.Connection, new: NewActor) -> Actor:
    if (stored := as_stored(conn, [new.name])[0]) != new.name:
        raise ConflictError(
            f"The actor {stored!r} exists already, and {new.name!r} means the same.", "exists"
        )
    add_named(conn, actors, "actor", values_of(new) | _owned(conn, new.owner))
    return get(conn, new.name)


def update(conn: sa.Connection, name: str, change: ActorChange) -> Actor:
    old = _changeable(conn, name)
    changes = change.changes("description", "owner", "family")
    if "owner" in changes:
        changes |= _owned(conn, changes.pop("owner"))
    if (name := changes.get("name", name)) != old["name"]:
        _check_new_name(conn, old, name)
    changed = change_named(conn, actors, old, changes)
    if changed & {"name", "kind", "expert", "admin", "muted", "family"}:
        mark_stale(conn, _voted_in(old["id"]))
        if _curates(old) or _curates(row(conn, name)):
            lock_and_mark_stale(conn, heirs.of(conn))
    if _reviews(old) != _reviews(row(conn, name)):
        _mark_siblings_stale(conn, old["id"])
    if "admin" in changed:
        keep_an_admin(conn)
    return get(conn, name)


def delete(conn: sa.Connection, name: str, force: bool) -> None:
    actor = _changeable(conn, name)
    actor_id = actor["id"]
    wait_for_uploads(conn)
    has_imported = _has_imported(conn, actor_id)
    if name == AUTHORS and has_imported:
        raise ConflictError(
            f"{name!r} holds the structure and tags of the imported books, courses and standards, so it stays. "
            "To remove one of those, undo its import."
        )
    if _reviews(actor):
        _mark_siblings_stale(conn, actor_id)
    if not force and heirs.of(conn, whole_answers.c.actor_id == actor_id):
        raise ConflictError(
            f"{name!r} has answered for wholes. Mute it, or pass `force=true` to delete the answers.",
            "needs-force",
        )
    if _curates(actor):
        lock_and_mark_stale(conn, heirs.of(conn))
    theirs = sa.select(batches.c.id).where(batches.c.actor_id == actor_id)
    for ledger in TABLES:
        recorded = ledger.table.c.added.in_(theirs)
        if (
            not force
            and conn.execute(sa.select(sa.exists().where(recorded, counts_now(ledger.table)))).scalar()
        ):
            imported = ", among them the structure of a course that it imported" if has_imported else ""
            raise ConflictError(
                f"{name!r} has votes{imported}. Mute it, or pass `force=true` to delete them.", "needs-force"
            )
        conn.execute(ledger.table.delete().where(recorded))
    mark_stale(conn, _voted_in(actor_id))
    conn.execute(actors.delete().where(actors.c.id == actor_id))
    keep_an_admin(conn)


def scopes_of(conn: sa.Connection, name: str) -> set[str]:
    return set(conn.execute(sa.select(scopes.c.name).where(_voted_in(row(conn, name)["id"]))).scalars())


def _owned(conn: sa.Connection, owner: str | None) -> dict[str, int | None]:
    if owner and row(conn, owner)["kind"] != "person":
        raise InputError(f"an owner is a person, and {owner!r} is none")
    return {"owner_id": row(conn, owner)["id"] if owner else None}


HAS_WORKING_KEY = sa.exists().where(
    keys.c.actor_id == actors.c.id, keys.c.revoked_at.is_(None), ~keys.c.read_only, keys.c.lease.is_(None)
)


def has_an_admin(conn: sa.Connection) -> bool:
    """Whether some admin has a working key or a password. Sessions and sign-in links expire, and so do not count."""
    can_enter = HAS_WORKING_KEY | actors.c.password.is_not(None)
    return conn.execute(sa.select(actors.c.id).where(actors.c.admin, can_enter)).first() is not None


def keep_an_admin(conn: sa.Connection) -> None:
    if not has_an_admin(conn):
        raise ConflictError("That would leave no admin with a working key or a password.")


def _check_new_name(conn: sa.Connection, actor: sa.RowMapping, name: str) -> None:
    if actor["kind"] != "person":
        raise InputError("only a person can be renamed, since programs know algorithms and sites by name")
    if actor["name"] == AUTHORS:
        raise ConflictError(
            f"{AUTHORS!r} keeps its name, by which the next import of a book or a course finds it."
        )
    if (stored := as_stored(conn, [name])[0]) != actor["name"] and is_taken(conn, actors, stored):
        raise ConflictError(f"The name {stored!r} is taken.", "exists")


def _has_imported(conn: sa.Connection, actor_id: int) -> bool:
    """Whether votes of its import of a book, a course or a standard still count."""
    imports = sa.select(batches.c.id).where(batches.c.actor_id == actor_id, batches.c.work.is_not(None))
    return bool(
        conn.execute(sa.select(sa.exists().where(votes.c.added.in_(imports), counts_now(votes)))).scalar()
    )


def _changeable(conn: sa.Connection, name: str) -> sa.RowMapping:
    found = row(conn, name)
    if found["id"] == CONSENSUS_ID:
        raise ConflictError(f"{name!r} is built in.")
    return found


def _reviews(actor: sa.RowMapping) -> bool:
    return bool(actor["expert"] and not actor["muted"])


def _curates(actor: sa.RowMapping) -> bool:
    """Whether it may answer for wholes, or say what their parts are."""
    return bool(actor["expert"] or actor["admin"])


def _mark_siblings_stale(conn: sa.Connection, actor_id: int) -> None:
    """Mark stale the sibling scopes that read an actor's reviews, when it starts or stops being an unmuted expert."""
    for scope_id in conn.execute(sa.select(scopes.c.id).where(_voted_in(actor_id))).scalars().all():
        lock_and_mark_stale(conn, siblings.affected(conn, scope_id, batches.c.actor_id == actor_id))


def _voted_in(actor_id: int) -> sa.ColumnElement[bool]:
    return scopes.c.id.in_(sa.select(batches.c.scope_id).where(batches.c.actor_id == actor_id))
