"""Everything that differs between SQLite and PostgreSQL, the migrations' text index aside."""

import sqlite3
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import anyio.to_thread
import numpy as np
import orjson
import sqlalchemy as sa
from numpy.typing import NDArray
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.sql.visitors import replacement_traverse
from sqlalchemy.types import TypeEngine

from linkify.arrays import Ints
from linkify.errors import InputError
from linkify_api.db.gathering import Gathering
from linkify_api.db.tables import nodes

if TYPE_CHECKING:
    from psycopg_pool import AsyncConnectionPool

Rows = list[tuple[Any, ...]]
Values = Mapping[str, Any]
HotRead = Callable[[Values], Awaitable[Rows]]
_LARGE = "nodes, addresses, links, votes, coverage, batches"
_RECORDS_LOCK = 0x52656373  # "Recs"


class Backend(ABC):
    engine: sa.Engine
    begin_read: ClassVar[tuple[str, ...]]
    """Starts one consistent snapshot."""
    begin_write: ClassVar[tuple[str, ...]]
    begin_alone: ClassVar[tuple[str, ...]]
    """Starts a write beside which no other runs."""

    @abstractmethod
    def write_turn(self) -> AbstractContextManager[None]:
        """Held around each write."""

    @abstractmethod
    def hot_read(self, query: sa.Select[*tuple[Any, ...]]) -> HotRead:
        """Compile a read for the bare driver, which takes a third of the time of going through SQLAlchemy."""

    @abstractmethod
    def refresh_statistics(self, tables: str = _LARGE) -> None:
        """Called after a large write."""

    @abstractmethod
    def is_race(self, error: sa.exc.DBAPIError) -> bool:
        """Whether a concurrent write got in the way, so that the transaction is worth another try."""

    @abstractmethod
    async def close(self) -> None: ...


class Sqlite(Backend):
    begin_read = ("BEGIN",)
    # A plain BEGIN that later wants to write fails at once if another write came between.
    begin_write = begin_alone = ("BEGIN IMMEDIATE",)
    _INLINE_SECONDS = 0.003

    def __init__(self, url: sa.URL) -> None:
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
        # Each of SQLite's temporary tables takes 85 kB, which glibc would hand back to the system after every
        # query: two thirds of its time. Once a block this large has been freed, it keeps that much (mallopt(3)).
        bytes(2**22)

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self._path, timeout=60, isolation_level=None, check_same_thread=False)
        connection.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
            "PRAGMA cache_size = -32768; PRAGMA temp_store = MEMORY; PRAGMA wal_autocheckpoint = 8192;"
            "PRAGMA journal_size_limit = 67108864"
        )
        return connection

    @contextmanager
    def write_turn(self) -> Iterator[None]:
        # SQLite's own waiting is a poll, which an upload's stream of transactions would always win. Here
        # a waiter holds the gate, so the thread that just wrote cannot come round before it.
        with self._gate:
            self._lock.acquire()
        try:
            yield
        finally:
            self._lock.release()

    def hot_read(self, query: sa.Select[*tuple[Any, ...]]) -> HotRead:
        sql = _spelt_out(query, sqlite.dialect(), lambda given: f":{given.key}")
        return partial(self._fetch, sql)

    async def _fetch(self, sql: str, values: Values) -> Rows:
        # Most reads take less time than handing them to a thread. One that does not is cut off and moved.
        if self._inline is None:
            self._inline = self._connect()
            self._inline.set_progress_handler(lambda: time.monotonic() > self._deadline, 20_000)
        self._deadline = time.monotonic() + self._INLINE_SECONDS
        try:
            return self._inline.execute(sql, values).fetchall()
        except sqlite3.OperationalError:
            return await anyio.to_thread.run_sync(self._fetch_pooled, sql, values)

    def _fetch_pooled(self, sql: str, values: Values) -> Rows:
        with self.engine.connect() as conn:
            return [tuple(row) for row in conn.exec_driver_sql(sql, dict(values))]

    def refresh_statistics(self, tables: str = _LARGE) -> None:
        """Without statistics SQLite picks the same plans at every size, and the queries are written for those."""

    def is_race(self, error: sa.exc.DBAPIError) -> bool:
        return False

    async def close(self) -> None:
        if self._inline:
            self._inline.close()
        self.engine.dispose()


class Postgres(Backend):
    _LOCK = 0x4C696E6B  # "Link"
    begin_read = ("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",)
    begin_write = ("BEGIN", f"SELECT pg_advisory_xact_lock_shared({_LOCK})")
    begin_alone = ("BEGIN", f"SELECT pg_advisory_xact_lock({_LOCK})")

    def __init__(self, url: sa.URL) -> None:
        self._url = url.set(drivername="postgresql")
        # Compiling a query just in time takes longer than any of these queries gains by it.
        self._options: dict[str, Any] = {
            "autocommit": True,
            "connect_timeout": 5,
            "tcp_user_timeout": 15_000,
            "options": f"-c jit=off -c random_page_cost=1.1 {url.query.get('options', '')}",
        }
        self.engine = sa.create_engine(
            url.set(drivername="postgresql+psycopg"),
            connect_args=self._options,
            pool_size=8,
            max_overflow=12,
            pool_pre_ping=True,
            hide_parameters=True,
        )
        self._pool: AsyncConnectionPool | None = None

    def write_turn(self) -> AbstractContextManager[None]:
        return nullcontext()

    def hot_read(self, query: sa.Select[*tuple[Any, ...]]) -> HotRead:
        """The statement takes the values of many calls, and gives each row with the number of its call."""
        types: dict[str, str] = {"number": "integer"}

        def column(given: sa.BindParameter[Any]) -> str:
            types[given.key] = given.type.compile(self.engine.dialect)
            return f'calls."{given.key}"'

        # OFFSET keeps the query whole, so that it is planned as for one call and its rows stay in order.
        one = _spelt_out(query.offset(0), self.engine.dialect, column)
        declared = ", ".join(f'"{name}" {kind}' for name, kind in types.items())
        sql = (
            f"SELECT found.*, calls.number FROM json_to_recordset(%s::json) AS calls({declared}),"
            f" LATERAL ({one}) AS found"
        )
        may_be_slow = query.get_execution_options().get("may_be_slow", False)
        return Gathering(partial(self._fetch_all, sql), may_be_slow=may_be_slow).ask

    async def _fetch_all(self, sql: str, calls: list[Values]) -> list[Rows]:
        answers: list[Rows] = [[] for _ in calls]
        for row in await self._fetch(
            sql, _json([{**values, "number": at} for at, values in enumerate(calls)])
        ):
            answers[row[-1]].append(row[:-1])
        return answers

    async def _fetch(self, sql: str, calls: str) -> Rows:
        import psycopg
        from psycopg_pool import AsyncConnectionPool, PoolTimeout

        if self._pool is None:
            address = self._url.render_as_string(hide_password=False)
            # Left to itself the pool doubles its pause between tries, and so outlasts an outage by as long again.
            self._pool = AsyncConnectionPool(
                address,
                # The values are opaque to the planner, so a plan made for them would be no better.
                kwargs=self._options
                | {"options": f"{self._options['options']} -c plan_cache_mode=force_generic_plan"},
                min_size=2,
                max_size=8,
                timeout=3,
                reconnect_timeout=2,
                open=False,
            )
        if self._pool.closed:
            await self._pool.open()
        pool = self._pool

        async def attempt() -> Rows:
            conn = await pool.getconn()
            try:
                return await (await conn.execute(sql, [calls], prepare=True, binary=True)).fetchall()
            finally:
                await pool.putconn(conn)

        try:
            try:
                return await attempt()
            except PoolTimeout:
                raise
            except psycopg.OperationalError:
                await pool.check()  # After a restart of the server every pooled connection is dead.
                return await attempt()
        except psycopg.OperationalError as error:
            raise sa.exc.OperationalError(None, None, error) from error

    def refresh_statistics(self, tables: str = _LARGE) -> None:
        with self.engine.connect() as conn:
            conn.exec_driver_sql("SET default_statistics_target = 20")
            conn.exec_driver_sql(f"ANALYZE (SKIP_LOCKED) {tables}")

    def is_race(self, error: sa.exc.DBAPIError) -> bool:
        # A deadlock, or a row that another transaction added or removed after this one looked.
        return getattr(error.orig, "sqlstate", None) in ("40P01", "23505", "23503")

    async def close(self) -> None:
        if self._pool:
            await self._pool.close()
        self.engine.dispose()


def _spelt_out(
    query: sa.Select[*tuple[Any, ...]], dialect: sa.Dialect, named: Callable[[sa.BindParameter[Any]], str]
) -> str:
    """The SQL, with constants in its text: bound, they would make SQLite plan it anew at every call."""

    def replace(element: Any, **_: Any) -> Any:
        if isinstance(element, sa.BindParameter) and not element.unique:
            return sa.literal_column(named(element), element.type)
        return None

    spelt: Any = replacement_traverse(query, {}, replace)
    return str(spelt.compile(dialect=dialect, compile_kwargs={"literal_binds": True}))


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


def _is_sqlite(conn: sa.Connection) -> bool:
    return conn.dialect.name == "sqlite"


def lock_records(conn: sa.Connection) -> None:
    """One transaction at a time changes actors' records. SQLite has only one writer anyway."""
    if not _is_sqlite(conn):
        conn.execute(sa.select(sa.func.pg_advisory_xact_lock(_RECORDS_LOCK)))


def upsert(conn: sa.Connection, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    return sqlite.insert(table) if _is_sqlite(conn) else postgresql.insert(table)


def given_rows(
    conn: sa.Connection, data: Sequence[Sequence[Any]], **types: type[TypeEngine[Any]]
) -> sa.Subquery:
    """Rows from Python as a table to select from, with these columns.

    They travel as one JSON value. That makes one call into the driver, where `executemany` makes one for
    each row, and waits for the interpreter lock after each.
    """
    document = sa.literal(_json(data), sa.Text)
    if _is_sqlite(conn):
        row = sa.func.json_each(document).table_valued("value").c.value
        cells = [sa.func.json_extract(row, sa.literal_column(f"'$[{at}]'")) for at in range(len(types))]
        return sa.select(*(cell.label(name) for cell, name in zip(cells, types, strict=True))).subquery()
    row = sa.func.jsonb_array_elements(sa.cast(document, postgresql.JSONB)).table_valued("value").c.value
    return sa.select(
        *(
            sa.cast(row.op("->>")(sa.literal_column(str(at))), kind).label(name)
            for at, (name, kind) in enumerate(types.items())
        )
    ).subquery()


def int_rows(conn: sa.Connection, **columns: Ints) -> sa.Subquery:
    """Columns of integers as a table to select from, several times as fast as `given_rows`."""
    cells: list[sa.ColumnElement[int]]
    if _is_sqlite(conn):
        first, *others = columns.values()
        each = sa.func.json_each(sa.literal(_json(first), sa.Text)).table_valued("key", "value").c
        cells = [each.value, *(_cell_at(each.key, column) for column in others)]
    else:
        texts = (sa.literal(f"{{{_json(column)[1:-1]}}}", sa.Text) for column in columns.values())
        cells = [sa.func.unnest(sa.cast(text, postgresql.ARRAY(sa.BigInteger))) for text in texts]
    return sa.select(*(cell.label(name) for cell, name in zip(cells, columns, strict=True))).subquery()


def _cell_at(row: sa.ColumnElement[int], column: Ints) -> sa.ColumnElement[int]:
    """Written with as many digits each, a column's numbers are found by their place: `[1007,1042]` is 7 and 42."""
    width = len(str(column.max(initial=0)))
    if column.min(initial=0) < 0 or width > 18:
        raise ValueError("only the first column may hold negative numbers, or ones of 19 digits")
    digits = sa.literal(_json(column.astype(np.int64) + 10**width).encode(), sa.LargeBinary)
    place = sa.type_coerce(row, sa.Integer) * (width + 2) + 3
    return sa.cast(sa.func.substr(digits, place, width), sa.BigInteger)


def _json(data: NDArray[Any] | Sequence[Any]) -> str:
    data = np.ascontiguousarray(data) if isinstance(data, np.ndarray) else data
    return orjson.dumps(data, option=orjson.OPT_SERIALIZE_NUMPY).decode()


def has_words(conn: sa.Connection, prefixes: Sequence[str]) -> sa.ColumnElement[bool]:
    """Whether a node has a word that starts with each of these, which hold letters and digits only."""
    if _is_sqlite(conn):
        index = sa.table("node_words", sa.column("rowid"), sa.column("words"))
        query = " ".join(f'"{prefix}"*' for prefix in prefixes)
        return nodes.c.id.in_(sa.select(index.c.rowid).where(sa.literal_column("node_words").match(query)))
    vector = sa.func.array_to_tsvector(sa.func.string_to_array(nodes.c.words, sa.literal_column("' '")))
    return vector.bool_op("@@")(sa.cast(" & ".join(f"'{p}':*" for p in prefixes), postgresql.TSQUERY))


def last_id(conn: sa.Connection, table: sa.Table) -> int | None:
    """The highest id that a table has ever given out, if it gives out ids."""
    if not table.dialect_options["sqlite"]["autoincrement"]:
        return None
    query = "SELECT seq FROM sqlite_sequence WHERE name = :name"
    if not _is_sqlite(conn):
        query = "SELECT pg_sequence_last_value(pg_get_serial_sequence(:name, 'id')::regclass)"
    found: int | None = conn.execute(sa.text(query), {"name": table.name}).scalar()
    return found


def set_last_id(conn: sa.Connection, name: str, last: int) -> None:
    statements = [
        "DELETE FROM sqlite_sequence WHERE name = :name",
        "INSERT INTO sqlite_sequence VALUES (:name, :last)",
    ]
    for statement in (
        statements if _is_sqlite(conn) else ["SELECT setval(pg_get_serial_sequence(:name, 'id'), :last)"]
    ):
        conn.execute(sa.text(statement), {"name": name, "last": last})


def drop_everything(conn: sa.Connection, tables: list[str]) -> None:
    """These tables, each before those that it refers to, with the text index and Alembic's own."""
    for name in [*tables, "node_words", "alembic_version"]:
        conn.exec_driver_sql(f'DROP TABLE IF EXISTS "{name}"')
