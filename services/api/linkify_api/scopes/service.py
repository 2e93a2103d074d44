"""A scope's row: finding it, its status and its settings."""

import time
from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from linkify.errors import InputError
from linkify.schemas.base import Page, Slug
from linkify.schemas.consensus import Settings
from linkify.schemas.scopes import Scope, SettingsChange, scope_name
from linkify_api.db.named import row_named
from linkify_api.db.tables import runs, scopes, vocabularies
from linkify_api.ledger import siblings
from linkify_api.ledger.batches import lock, mark_stale
from linkify_api.paging import Paging, page_of
from linkify_api.relations import service as relations

Row = Mapping[Any, Any]
STALE = scopes.c.version > scopes.c.combined_version
EXISTING = scopes.c.name.is_not(None)
STALLED_SECONDS = 30
"""How long a stale scope may wait while no combiner works, before that is shown as an error."""


class ScopeFilter(Paging):
    stale: bool | None = None
    vocabulary: Slug | None = None


def find(conn: sa.Connection, name: str) -> Row:
    """A scope that has never been written to has no row yet, and reads as an empty one with the id 0."""
    if row := conn.execute(sa.select(scopes).where(scopes.c.name == name)).mappings().first():
        return row
    relation, _, vocabulary = name.partition(":")
    if vocabulary:
        row_named(conn, vocabularies, "vocabulary", vocabulary)
    (relations.for_tags if vocabulary else relations.get)(conn, relation)
    blank = {column.name: None if column.nullable else 0 for column in scopes.c}
    return blank | {"name": name, "relation": relation, "vocabulary": vocabulary or None, "settings": {}}


def ensure(conn: sa.Connection, relation: str, vocabulary: str | None) -> Row:
    row = find(conn, scope_name(relation, vocabulary))
    if row["id"]:
        return row
    values = {name: row[name] for name in ("name", "relation", "vocabulary", "settings")}
    return conn.execute(scopes.insert().values(values).returning(scopes)).mappings().one()


def locked(conn: sa.Connection, name: str, *, with_siblings: bool = False) -> Row:
    """A write that may change a review needs the siblings too, and must lock them all at once to keep the order."""
    row = find(conn, name)
    scope_id = ensure(conn, row["relation"], row["vocabulary"])["id"]
    if with_siblings:
        lock(conn, scopes, [scope_id, *siblings.of(conn, scope_id)])
    return row_named(conn, scopes, "scope", name, lock=True)


def render(row: Row) -> Scope:
    state = {
        "stale": row["version"] > row["combined_version"],
        "combining": row["lease"] is not None and row["held_until"] > time.time(),
    }
    return Scope.model_validate({**row, **state})


def _with_stall(conn: sa.Connection, row: Row) -> Row:
    """A combiner that is down or refused cannot report it, so the API tells from the wait."""
    since = time.time() - STALLED_SECONDS
    if row["version"] <= row["combined_version"] or (row["stale_since"] or since) >= since:
        return row
    last_run = sa.select(runs.c.at).order_by(runs.c.id.desc()).limit(1).scalar_subquery()
    active = (scopes.c.held_until > since) | (last_run > since)
    if row["last_error"] or conn.execute(sa.select(scopes.c.id).where(active).limit(1)).first():
        return row
    message = (
        "No combiner is working, so new votes are stored and do not count yet. Check that one runs, that it "
        "reaches Redis, and that its key is not revoked."
    )
    # Version 0: nobody who waits for a result should give up over this.
    return {
        **row,
        "last_error": {"at": row["stale_since"] + STALLED_SECONDS, "version": 0, "message": message},
    }


def get(conn: sa.Connection, name: str) -> Scope:
    return render(_with_stall(conn, find(conn, name)))


def listing(conn: sa.Connection, wanted: ScopeFilter) -> Page[Scope]:
    query = sa.select(scopes).where(EXISTING)
    if wanted.stale is not None:
        query = query.where(STALE if wanted.stale else ~STALE)
    if wanted.vocabulary:
        query = query.where(scopes.c.vocabulary == wanted.vocabulary)
    return page_of(
        conn, query, wanted, [scopes.c.name], lambda rows: [render(_with_stall(conn, row)) for row in rows]
    )


def configure(conn: sa.Connection, name: str, change: SettingsChange) -> Scope:
    """Only what differs from the default is stored, so that a better default reaches every other scope."""
    row = locked(conn, name)
    merged = row["settings"] | change.model_dump(exclude_unset=True)
    settings = {field: value for field, value in merged.items() if value is not None}
    conn.execute(scopes.update().where(scopes.c.id == row["id"]).values(settings=settings))
    return recombine(conn, name) if Settings(**settings) != Settings(**row["settings"]) else get(conn, name)


def recombine(conn: sa.Connection, name: str) -> Scope:
    this = scopes.c.id == locked(conn, name)["id"]
    mark_stale(conn, this)
    conn.execute(scopes.update().where(this, scopes.c.lease.is_(None)).values(held_until=0, failures=0))
    return get(conn, name)


def for_tags(conn: sa.Connection, name: str) -> Row:
    row = find(conn, name)
    if not row["vocabulary"]:
        raise InputError(f"the scope {name!r} holds no tags; name one as RELATION:VOCABULARY")
    return row


def relations_into(conn: sa.Connection, vocabulary: str | None) -> list[str]:
    """The relations by which anything may point at a concept of this vocabulary or, with None, at a resource."""
    query = sa.select(scopes.c.relation).where(
        EXISTING, scopes.c.vocabulary.is_(None) | (scopes.c.vocabulary == vocabulary)
    )
    return sorted(set(conn.execute(query).scalars()), key=lambda name: (name != "teaches", name))
