"""Everything that differs between SQLite and PostgreSQL, the migrations' text index aside."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import Insert as PostgresInsert
from sqlalchemy.dialects.sqlite import Insert as SqliteInsert
from sqlalchemy.types import TypeEngine

from linkify.columnar.arrays import Ints
from linkify.errors import InputError
from linkify_api.db.dialects.base import Backend, Sql, to_json
from linkify_api.db.dialects.base import Rows as Rows
from linkify_api.db.dialects.postgresql import Postgres, PostgresSql
from linkify_api.db.dialects.sqlite import Sqlite, SqliteSql

_SQL: dict[str, Sql] = {"sqlite": SqliteSql(), "postgresql": PostgresSql()}


def backend_for(address: str) -> Backend:
    wanted = "LINKIFY_DATABASE_URL must be postgresql://USER:PASSWORD@HOST/DATABASE or sqlite:///FILE"
    try:
        url = sa.make_url(address)
    except (sa.exc.ArgumentError, ValueError):
        raise InputError(wanted) from None
    if url.get_backend_name() == "sqlite":
        return Sqlite(url.set(drivername="sqlite"))
    if url.get_backend_name() in ("postgresql", "postgres"):
        return Postgres(url)
    raise InputError(wanted)


def lock_records(conn: sa.Connection) -> None:
    """Lock the actors' records until the transaction ends, so that one transaction at a time changes them."""
    _SQL[conn.dialect.name].lock_records(conn)


def upsert(conn: sa.Connection, table: sa.Table) -> SqliteInsert | PostgresInsert:
    """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    return _SQL[conn.dialect.name].insert(table)


def given_rows(
    conn: sa.Connection, data: Sequence[Sequence[Any]], **types: type[TypeEngine[Any]]
) -> sa.Subquery:
    """Rows from Python as a table to select from, with these columns.

    They travel as one JSON value. That makes one call into the driver, where `executemany` makes one for
    each row, and waits for the interpreter lock after each.
    """
    cells = _SQL[conn.dialect.name].json_cells(sa.literal(to_json(data), sa.Text), types)
    return sa.select(*(cell.label(name) for cell, name in zip(cells, types, strict=True))).subquery()


def int_rows(conn: sa.Connection, **columns: Ints) -> sa.Subquery:
    """Columns of integers as a table to select from, several times as fast as `given_rows`."""
    cells = _SQL[conn.dialect.name].int_cells(list(columns.values()))
    return sa.select(*(cell.label(name) for cell, name in zip(cells, columns, strict=True))).subquery()


def has_words(conn: sa.Connection, prefixes: Sequence[str]) -> sa.ColumnElement[bool]:
    """Whether a node has a word that starts with each of these, which hold letters and digits only."""
    return _SQL[conn.dialect.name].has_words(prefixes)


def last_id(conn: sa.Connection, table: sa.Table) -> int | None:
    """The highest id that a table has ever given out, if it gives out ids."""
    if not table.dialect_options["sqlite"]["autoincrement"]:
        return None
    return _SQL[conn.dialect.name].last_id(conn, table.name)


def set_last_id(conn: sa.Connection, name: str, last: int) -> None:
    _SQL[conn.dialect.name].set_last_id(conn, name, last)


def drop_everything(conn: sa.Connection, tables: list[str]) -> None:
    """Drop these tables in the given order, and then the text index and Alembic's version table."""
    for name in [*tables, "node_words", "alembic_version"]:
        conn.exec_driver_sql(f'DROP TABLE IF EXISTS "{name}"')
