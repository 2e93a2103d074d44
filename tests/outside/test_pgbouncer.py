"""PostgreSQL behind PgBouncer in transaction mode, as hosted databases have it."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest
import sqlalchemy as sa

from linkify import Client
from linkify_api.backups.service import back_up, restore
from linkify_api.db.database import Database
from linkify_api.db.migrate import migrate
from testkit.servers import ADMIN_KEY, Server
from tests.harness.live import SITE

AWKWARD = 'it\'s 100% \\ "odd"; %s'


def settings():
    return sa.select(
        sa.func.current_setting("jit"),
        sa.func.current_setting("random_page_cost"),
        sa.bindparam("text", type_=sa.Text),
    )


def test_two_servers_start_at_once_on_an_empty_database_and_serve(pgbouncer, redis, tmp_path):
    stack = {"database_url": pgbouncer.new_database(), "redis_url": redis.url}
    with (
        closing(Server("serve", tmp_path, **stack)) as first,
        closing(Server("api", tmp_path, **stack)) as second,
        Client(first.wait_until_ready().url, ADMIN_KEY, retries=0) as writer,
        Client(second.wait_until_ready().url, ADMIN_KEY, retries=0) as reader,
    ):
        # Enough rows for the upload to be staged, and for the tables to be analysed afterwards.
        votes = [("svm", f"{SITE}r{number}", f"c{number % 50}", 0.9) for number in range(12_000)]
        writer.upload(votes, "topics", create=True, wait=True)

        def tags(number):
            reader.resources.get(number + 1000)
            return [link.node.key for link in reader.related(f"{SITE}r{number}")]

        with ThreadPoolExecutor(8) as threads:
            assert list(threads.map(tags, range(100))) == [[f"c{number % 50}"] for number in range(100)]
    assert "Traceback" not in first.log.read_text() + second.log.read_text()


@pytest.mark.parametrize("database_url", ["pgbouncer"], indirect=True)
def test_a_backup_is_made_and_restored(api, tmp_path):
    api.course()
    api.admin.upload([("svm", "r1", "a", 0.9)], "topics", create=True)
    api.combine()
    with (tmp_path / "backup").open("wb") as out:
        api.db.read_now(back_up, out, lambda *_: None)
    api.admin.upload([("svm", "r1", "b", 0.9)], "topics")
    restore(api.db, tmp_path / "backup", lambda *_: None, force=True)
    assert api.yeses() == {("svm", "r1", "a")}
    assert [link.node.key for link in api.admin.related("r1")] == ["a"]


@pytest.mark.parametrize("database_url", ["postgresql", "pgbouncer"], indirect=True)
def test_settings_hold_in_every_query_and_only_a_direct_connection_prepares(database_url, postgres):
    db, pooled = Database(database_url), f":{postgres.port}/" not in database_url
    migrate(db)
    db.backend.refresh_statistics()
    expected = [("off", "1.1", AWKWARD)]

    def read(conn):
        return conn.execute(settings(), {"text": AWKWARD}).all()

    def prepared():
        return sa.select(sa.func.count()).select_from(sa.table("pg_prepared_statements"))

    async def scene():
        try:
            for _ in range(60):
                assert await db.fetch(settings, text=AWKWARD) == expected
                assert db.read_now(read) == db.write_now(read) == expected
            assert (await db.fetch(prepared) == [(0,)]) == pooled
            assert (db.read_now(lambda conn: conn.execute(prepared()).scalar()) == 0) == pooled
        finally:
            await db.backend.close()

    asyncio.run(scene())
    with psycopg.connect(database_url, autocommit=True, prepare_threshold=None) as other:
        for _ in range(4):  # No session that other programs share has been changed.
            changed = other.execute("SELECT name FROM pg_settings WHERE source = 'session'").fetchall()
            assert set(changed) <= {("application_name",), ("client_encoding",)}
        assert other.execute("SELECT * FROM pg_locks WHERE locktype = 'advisory'").fetchall() == []
