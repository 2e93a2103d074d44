"""PostgreSQL, reached directly or through a pooler such as PgBouncer.

A pooler in transaction mode runs each transaction in whichever server session is free. So behind one nothing is
kept in a session: settings are made in each transaction, and no statement is prepared. Locks always end with
their transaction.
"""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql

from linkify.columnar.arrays import Ints
from linkify.errors import InputError
from linkify_api.db.batcher import QueryBatcher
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

if TYPE_CHECKING:
    from psycopg import AsyncConnection, Connection
    from psycopg_pool import AsyncConnectionPool

_WRITE_LOCK = 0x4C696E6B  # "Link"
_RECORDS_LOCK = 0x52656373  # "Recs"
_BEGIN = {
    "read": "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
    "write": f"BEGIN; SELECT pg_advisory_xact_lock_shared({_WRITE_LOCK})",
    "write alone": f"BEGIN; SELECT pg_advisory_xact_lock({_WRITE_LOCK})",
}
# Compiling a query just in time takes longer than any of these queries gains by it.
_SETTINGS = {"jit": "off", "random_page_cost": "1.1"}
_SERVER_PID = "SELECT pg_backend_pid()"


class Postgres(Backend):
    def __init__(self, url: sa.URL) -> None:
        if "@" in (url.host or "") or "@" in (url.database or "").rpartition("/")[0]:
            # A part of the password was read as the host, which a failure to connect would show.
            raise InputError("in the password of LINKIFY_DATABASE_URL, write @ as %40")
        fixed = {
            "autocommit": True,
            "connect_timeout": 5,
            "tcp_user_timeout": 15_000,
            "client_encoding": "utf8",
        }
        self.engine = sa.create_engine(
            url.set(drivername="postgresql+psycopg"),
            pool_size=8,
            max_overflow=12,
            pool_pre_ping=True,
            hide_parameters=True,
        )
        # Both pools connect with these. libpq would read a URL differently from SQLAlchemy.
        self._arguments = {**self.engine.dialect.create_connect_args(self.engine.url)[1], **fixed}
        self._adapters = self._arguments.pop("context", None)
        options = self._arguments.get("options", "")
        self._settings = {name: value for name, value in _SETTINGS.items() if f"{name}=" not in options}
        self._pool: AsyncConnectionPool | None = None
        sa.event.listen(self.engine, "do_connect", self._connect)

    def _connect(self, *_: object) -> "Connection":
        import psycopg

        conn = psycopg.connect(**self._arguments, context=self._adapters)
        try:
            if (encoding := conn.info.parameter_status("server_encoding")) != "UTF8":
                raise InputError(
                    f"the database's encoding is {encoding}, and Linkify needs UTF8; make one with "
                    "`createdb --encoding UTF8 --template template0`, and move any data there with pg_dump"
                )
            if _is_pooled(conn, conn.execute(_SERVER_PID).fetchone()):
                conn.prepare_threshold = None
            else:
                conn.execute(_set("SESSION", self._settings))
        except BaseException:
            conn.close()
            raise
        return conn

    async def _configure_for_hot_reads(self, conn: "AsyncConnection") -> None:
        if _is_pooled(conn, await (await conn.execute(_SERVER_PID)).fetchone()):
            conn.prepare_threshold = None
        else:
            # The values are opaque to the planner, so a plan made for them would be no better.
            await conn.execute(_set("SESSION", self._settings | {"plan_cache_mode": "force_generic_plan"}))

    def begin(self, conn: sa.Connection, kind: Transaction) -> None:
        pooled = conn.connection.prepare_threshold is None
        conn.exec_driver_sql(f"{_BEGIN[kind]}; {_set('LOCAL', self._settings) if pooled else ''}")

    def write_turn(self) -> AbstractContextManager[None]:
        return nullcontext()

    def hot_read(self, query: sa.Select[*tuple[Any, ...]]) -> HotRead:
        """Compile a read so that one statement serves many calls: each row comes back with the number of its call."""
        types: dict[str, str] = {"number": "integer"}

        def column(given: sa.BindParameter[Any]) -> str:
            types[given.key] = given.type.compile(self.engine.dialect)
            return f'calls."{given.key}"'

        # OFFSET keeps the query whole, so that it is planned as for one call and its rows stay in order.
        one = compile_inlined(query.offset(0), self.engine.dialect, column)
        declared = ", ".join(f'"{name}" {kind}' for name, kind in types.items())
        sql = (
            f"SELECT found.*, calls.number FROM json_to_recordset(%s::json) AS calls({declared}),"
            f" LATERAL ({one}) AS found"
        )
        may_be_slow = query.get_execution_options().get("may_be_slow", False)
        return QueryBatcher(partial(self._fetch_all, sql), may_be_slow=may_be_slow).ask

    async def _fetch_all(self, sql: str, calls: list[Values]) -> list[Rows]:
        answers: list[Rows] = [[] for _ in calls]
        for row in await self._fetch(
            sql, to_json([{**values, "number": at} for at, values in enumerate(calls)])
        ):
            answers[row[-1]].append(row[:-1])
        return answers

    async def _fetch(self, sql: str, calls: str) -> Rows:
        import psycopg
        from psycopg_pool import AsyncConnectionPool, PoolTimeout

        if self._pool is None:
            # A short `reconnect_timeout`: the pool doubles its pause between tries, and would otherwise stay down for
            # as long again after an outage.
            self._pool = AsyncConnectionPool(
                kwargs=self._arguments,
                configure=self._configure_for_hot_reads,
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
                if conn.prepare_threshold is not None:
                    return await (await conn.execute(sql, [calls], prepare=True, binary=True)).fetchall()
                # Statements sent as one text are one transaction, and one round trip. psycopg quotes the value.
                cursor = psycopg.AsyncClientCursor(conn)
                await cursor.execute(_set("LOCAL", self._settings) + sql, [calls])
                while cursor.nextset():
                    pass
                return await cursor.fetchall()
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

    def refresh_statistics(self, tables: str = LARGE_TABLES) -> None:
        with self.engine.connect() as conn:
            for table in tables.split(","):
                conn.exec_driver_sql(
                    f"SET LOCAL default_statistics_target = 20; ANALYZE (SKIP_LOCKED) {table}"
                )

    def is_race(self, error: sa.exc.DBAPIError) -> bool:
        # A deadlock, or a row that another transaction added or removed after this one looked.
        return getattr(error.orig, "sqlstate", None) in ("40P01", "23505", "23503")

    async def close(self) -> None:
        if self._pool:
            await self._pool.close()
        self.engine.dispose()


def _is_pooled(conn: "Connection | AsyncConnection", server_pid: tuple[Any, ...] | None) -> bool:
    """Whether the connection goes through a pooler, which reports a made-up process id in place of the server's."""
    return server_pid != (conn.info.backend_pid,)


def _set(extent: Literal["SESSION", "LOCAL"], settings: Mapping[str, str]) -> str:
    return "".join(f"SET {extent} {name} = {value}; " for name, value in settings.items())


class PostgresSql(Sql):
    def insert(self, table: sa.Table) -> postgresql.Insert:
        return postgresql.insert(table)

    def lock_records(self, conn: sa.Connection) -> None:
        conn.execute(sa.select(sa.func.pg_advisory_xact_lock(_RECORDS_LOCK)))

    def json_cells(self, document: sa.ColumnElement[str], types: ColumnTypes) -> list[sa.ColumnElement[Any]]:
        row = sa.func.jsonb_array_elements(sa.cast(document, postgresql.JSONB)).table_valued("value").c.value
        return [
            sa.cast(row.op("->>")(sa.literal_column(str(at))), kind) for at, kind in enumerate(types.values())
        ]

    def int_cells(self, columns: Sequence[Ints]) -> list[sa.ColumnElement[int]]:
        texts = (sa.literal(f"{{{to_json(column)[1:-1]}}}", sa.Text) for column in columns)
        return [sa.func.unnest(sa.cast(text, postgresql.ARRAY(sa.BigInteger))) for text in texts]

    def has_words(self, prefixes: Sequence[str]) -> sa.ColumnElement[bool]:
        vector = sa.func.array_to_tsvector(sa.func.string_to_array(nodes.c.words, sa.literal_column("' '")))
        return vector.bool_op("@@")(sa.cast(" & ".join(f"'{p}':*" for p in prefixes), postgresql.TSQUERY))

    def last_id(self, conn: sa.Connection, name: str) -> int | None:
        query = sa.text("SELECT pg_sequence_last_value(pg_get_serial_sequence(:name, 'id')::regclass)")
        return conn.execute(query, {"name": name}).scalar()

    def set_last_id(self, conn: sa.Connection, name: str, last: int) -> None:
        statement = sa.text("SELECT setval(pg_get_serial_sequence(:name, 'id'), :last)")
        conn.execute(statement, {"name": name, "last": last})
