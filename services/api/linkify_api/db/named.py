"""Rows that callers know by name: actors, vocabularies, relations and scopes."""

import difflib
from typing import Any

import sqlalchemy as sa

from linkify_api.problems import ConflictError, NotFoundError


def row_named(
    conn: sa.Connection, table: sa.Table, noun: str, name: str, *, lock: bool = False
) -> sa.RowMapping:
    query = sa.select(table).where(table.c.name == name)
    row = conn.execute(query.with_for_update(key_share=True) if lock else query).mappings().first()
    if row is None:
        names = conn.execute(sa.select(table.c.name).where(table.c.name.is_not(None)).limit(500)).scalars()
        near = difflib.get_close_matches(name, list(names), n=1, cutoff=0.75)
        raise NotFoundError(f"No {noun} is named {name!r}." + (f" Did you mean {near[0]!r}?" if near else ""))
    return row


def is_taken(conn: sa.Connection, table: sa.Table, name: str) -> bool:
    return conn.execute(sa.select(table.c.name).where(table.c.name == name)).first() is not None


def add_named(conn: sa.Connection, table: sa.Table, noun: str, values: dict[str, Any]) -> None:
    if is_taken(conn, table, values["name"]):
        raise ConflictError(f"The {noun} {values['name']!r} exists already.", "exists")
    conn.execute(table.insert().values(values))


def change_named(
    conn: sa.Connection, table: sa.Table, old: sa.RowMapping, changes: dict[str, Any]
) -> set[str]:
    """Update a row, and return the columns whose values really changed."""
    different = {column: value for column, value in changes.items() if old[column] != value}
    if different:
        conn.execute(table.update().where(table.c.name == old["name"]).values(different))
    return set(different)
