import asyncio

import numpy as np
import pytest
import sqlalchemy as sa
from alembic import command
from sqlalchemy.dialects import sqlite

from linkify import InputError
from linkify_api.db.database import Database
from linkify_api.db.dialects import int_rows
from linkify_api.db.migrate import alembic_config, migrate
from linkify_api.related import queries
from linkify_api.review import queue


@pytest.fixture
def connect(database_url):
    opened = []
    yield lambda: opened.append(Database(database_url)) or opened[-1]
    for db in opened:
        asyncio.run(db.backend.close())


@pytest.mark.filterwarnings("ignore:.*expression-based index")
def test_the_migrations_build_the_declared_schema(connect):
    db = connect()
    migrate(db)
    migrate(db)
    db.write_now(lambda conn: command.check(alembic_config(conn)))  # Raises on any difference.
    assert db.read_now(lambda conn: conn.execute(sa.text("SELECT id, name FROM actors")).all()) == [
        (1, "consensus")
    ]


def test_a_database_from_a_newer_release_is_left_alone(connect):
    db = connect()
    migrate(db)
    db.write_now(lambda conn: conn.execute(sa.text("UPDATE alembic_version SET version_num = '9999'")))
    with pytest.raises(InputError, match="newer Linkify"):
        migrate(db)


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    ("filters", "index", "sides"),
    [
        ((0, 0, 0, False, False), "COVERING INDEX ix_accepted", 2),
        ((2, 1, 0, True, True, 2), "COVERING INDEX ix_accepted", 2),
        ((0, 0, 1, False, False, 0, 0, False, True), "INDEX ix_yeses_in", 1),
        ((2, 1, 3, True, True, 2, 1, False, True), "INDEX ix_yeses_in", 1),
    ],
)
def test_related_search_reads_votes_in_the_order_of_their_indexes(connect, filters, index, sides):
    db = connect()
    migrate(db)
    compiled = queries.related(queries.Shape("both", *filters)).compile(
        dialect=sqlite.dialect(paramstyle="named")
    )
    plan = db.read_now(
        lambda conn: conn.exec_driver_sql(f"EXPLAIN QUERY PLAN {compiled}", compiled.params).all()
    )
    steps = {row[0]: row for row in plan}
    reads = [row for row in plan if index in row[3]]
    assert len(reads) == sides
    assert not [
        row for row in steps.values() if "TEMP B-TREE" in row[3] and row[1] in {read[1] for read in reads}
    ]


@pytest.mark.parametrize("count", [0, 1, 300])
def test_columns_of_integers_reach_the_database_as_they_are(connect, count):
    dice = np.random.default_rng(0)
    columns = {
        "signed": dice.integers(-(2**63), 2**63 - 1, count),
        "wide": dice.integers(10 ** dice.integers(1, 19, count)),
        "zero": np.zeros(count, np.uint8),
        "narrow": np.full(count, 255, np.uint8),
    }
    rows = connect().read_now(lambda conn: conn.execute(sa.select(int_rows(conn, **columns))).all())
    assert rows == list(zip(*(column.tolist() for column in columns.values()), strict=True))


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_the_review_queue_finds_derived_votes_by_their_index(connect):
    db, plans = connect(), []
    migrate(db)

    @sa.event.listens_for(db.backend.engine, "before_cursor_execute")
    def explain(conn, cursor, statement, values, *_):
        if statement.startswith("SELECT"):
            plans.append(cursor.execute(f"EXPLAIN QUERY PLAN {statement}", values).fetchall())

    db.read_now(queue._contradicted, 1)
    assert "ix_votes_derived" in plans[0][0][3]


def test_a_frequent_read_that_was_once_slow_is_not_compiled_at_every_call(tmp_path):
    def numbers():
        counted = sa.select(sa.literal(1).label("n")).cte(recursive=True)
        further = sa.select(counted.c.n + 1).where(counted.c.n < sa.bindparam("last", 0))
        return sa.select(counted.union_all(further))

    async def ask():
        db, compiled = Database(f"sqlite:///{tmp_path}/one.db"), []
        await db.fetch(numbers, last=1)
        db.backend._inline.set_authorizer(lambda *_: compiled.append(1) or 0)
        assert len(await db.fetch(numbers, last=50_000)) == 50_000
        await db.fetch(numbers, last=1)
        compiled.clear()
        assert await db.fetch(numbers, last=2) == [(1,), (2,)]
        assert not compiled
        await db.backend.close()

    asyncio.run(ask())
