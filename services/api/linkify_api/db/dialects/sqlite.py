"""SQLite: one file, and one writer at a time."""

import itertools
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import anyio.to_thread
import numpy as np
import sqlalchemy as sa
from sqlalchemy.dialects import sqlite

from linkify.columnar.arrays import Ints
from linkify.errors import InputError
from linkify_api.db.dialects.base import (
    LARGE_TABLES,
    Backend,
    ColumnTypes,
    HotRead,
    Rows,
    Sql,
    Transaction,
    Values,
    compile_inlined,
    to_json,
)
from linkify_api.db.tables import nodes

_OLDEST = (3, 35)  # The first SQLite version with RETURNING.


class Sqlite(Backend):
    _INLINE_SECONDS = 0.003

    def __init__(self, url: sa.URL) -> None:
        if sqlite3.sqlite_version_info < _OLDEST:
            raise InputError(
                f"Linkify needs SQLite {_OLDEST[0]}.{_OLDEST[1]} or later, and this Python has "
                f"{sqlite3.sqlite_version}; use a newer Python, or set LINKIFY_DATABASE_URL to a PostgreSQL database"
            )
        if url.database in (None, "", ":memory:"):
            raise InputError("LINKIFY_DATABASE_URL must name a file, as in sqlite:///linkify.db")
        self._path = str(url.database)
        # A write empties the cache of every other connection, so the one that was used last is used next.
        self.engine = sa.create_engine(
            url, creator=self._connect, pool_size=8, max_overflow=64, pool_use_lifo=True, hide_parameters=True
        )
        self._gate, self._lock = threading.Lock(), threading.Lock()
        self._inline: sqlite3.Connection | None = None
        self._deadline = 0.0
        # This frees a 4 MB block, after which glibc keeps that much memory (mallopt(3)). Otherwise it hands the 85 kB
        # of each of SQLite's temporary tables back to the system after every query, which takes two thirds of its
        # time.
        bytes(2**22)

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self._path, timeout=60, isolation_level=None, check_same_thread=False)
        connection.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
            "PRAGMA cache_size = -32768; PRAGMA temp_store = MEMORY; PRAGMA wal_autocheckpoint = 8192;"
            "PRAGMA journal_size_limit = 67108864"
        )
        return connection

    def begin(self, conn: sa.Connection, kind: Transaction) -> None:
        # A plain BEGIN that later wants to write fails at once if another write came between.
        conn.exec_driver_sql("BEGIN" if kind == "read" else "BEGIN IMMEDIATE")

    @contextmanager
    def write_turn(self) -> Iterator[None]:
        # Writers take turns here, since SQLite's own waiting is a poll that an upload's stream of transactions would
        # always win. A waiter holds the gate, so the thread that just wrote cannot overtake it.
        with self._gate:
            self._lock.acquire()
        try:
            yield
        finally:
            self._lock.release()

    def hot_read(self, query: sa.Select[*tuple[Any, ...]]) -> HotRead:
        sql = compile_inlined(query, sqlite.dialect(), lambda given: f":{given.key}")
        spelling, interruptions = sql, itertools.count()

        async def fetch(values: Values) -> Rows:
            # Most reads take less time than handing them to a thread, so they run on the event loop. A slow one is
            # interrupted and run again in a thread.
            nonlocal spelling
            try:
                return self._fetch_inline(spelling, values)
            except sqlite3.OperationalError:
                # Python 3.11 takes an interrupted statement for busy, and would compile its text anew at every call.
                spelling = f"{sql} -- {next(interruptions)}"
                return await anyio.to_thread.run_sync(self._fetch_pooled, sql, values)

        return fetch

    def _fetch_inline(self, sql: str, values: Values) -> Rows:
        if self._inline is None:
            self._inline = self._connect()
            self._inline.set_progress_handler(self._is_late, 20_000)
        self._deadline = 0.0
        return self._inline.execute(sql, values).fetchall()

    def _is_late(self) -> bool:
        """The clock starts at the first check, so that compiling a long statement does not use its time up."""
        self._deadline = self._deadline or time.monotonic() + self._INLINE_SECONDS
        return time.monotonic() > self._deadline

    def _fetch_pooled(self, sql: str, values: Values) -> Rows:
        with self.engine.connect() as conn:
            return [tuple(row) for row in conn.exec_driver_sql(sql, dict(values))]

    def refresh_statistics(self, tables: str = LARGE_TABLES) -> None:
        """Does nothing. Without statistics SQLite picks the same plans at every size, and the queries rely on those."""

    def is_race(self, error: sa.exc.DBAPIError) -> bool:
        return False

    async def close(self) -> None:
        if self._inline:
            self._inline.close()
        self.engine.dispose()


class SqliteSql(Sql):
    def insert(self, table: sa.Table) -> sqlite.Insert:
        return sqlite.insert(table)

    def lock_records(self, conn: sa.Connection) -> None:
        """Does nothing: SQLite has only one writer anyway."""

    def json_cells(self, document: sa.ColumnElement[str], types: ColumnTypes) -> list[sa.ColumnElement[Any]]:
        row = sa.func.json_each(document).table_valued("value").c.value
        return [sa.func.json_extract(row, sa.literal_column(f"'$[{at}]'")) for at in range(len(types))]

    def int_cells(self, columns: Sequence[Ints]) -> list[sa.ColumnElement[int]]:
        first, *others = columns
        each = sa.func.json_each(sa.literal(to_json(first), sa.Text)).table_valued("key", "value").c
        return [each.value, *(_cell_at(each.key, column) for column in others)]

    def has_words(self, prefixes: Sequence[str]) -> sa.ColumnElement[bool]:
        index = sa.table("node_words", sa.column("rowid"), sa.column("words"))
        query = " ".join(f'"{prefix}"*' for prefix in prefixes)
        return nodes.c.id.in_(sa.select(index.c.rowid).where(sa.literal_column("node_words").match(query)))

    def last_id(self, conn: sa.Connection, name: str) -> int | None:
        query = sa.text("SELECT seq FROM sqlite_sequence WHERE name = :name")
        return conn.execute(query, {"name": name}).scalar()

    def set_last_id(self, conn: sa.Connection, name: str, last: int) -> None:
        conn.execute(sa.text("DELETE FROM sqlite_sequence WHERE name = :name"), {"name": name})
        conn.execute(
            sa.text("INSERT INTO sqlite_sequence VALUES (:name, :last)"), {"name": name, "last": last}
        )


def _cell_at(row: sa.ColumnElement[int], column: Ints) -> sa.ColumnElement[int]:
    """SQL for the value of `column` at position `row`.

    The numbers are sent at a fixed width, so that each is found by its offset: `[1007,1042]` is 7 and 42.
    """
    width = len(str(column.max(initial=0)))
    if column.min(initial=0) < 0 or width > 18:
        raise ValueError("only the first column may hold negative numbers, or ones of 19 digits")
    digits = sa.literal(to_json(column.astype(np.int64) + 10**width).encode(), sa.LargeBinary)
    place = sa.type_coerce(row, sa.Integer) * (width + 2) + 3
    return sa.cast(sa.func.substr(digits, place, width), sa.BigInteger)
