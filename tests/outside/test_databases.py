"""Databases and addresses that are out of the ordinary."""

import sqlite3
from contextlib import closing
from urllib.parse import quote

import psycopg
import pytest
import sqlalchemy as sa
from psycopg import sql

from linkify import InputError
from linkify_api import server
from linkify_api.db.database import Database
from linkify_api.settings import ApiSettings
from testkit.servers import Postgres
from tests.harness.live import Live

ODD = "a b+c@d/e:f?g#h%i&j=k'l\"m\\n é"


@pytest.fixture(scope="module")
def guarded(postgres):
    """A server that asks everyone but `linkify` for a password."""
    with closing(Postgres()) as own:
        own.stop()
        rules = "host all linkify 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
        (own.folder / "data" / "pg_hba.conf").write_text(rules)
        own.start()
        yield own


@pytest.mark.parametrize(
    ("user", "password", "written"), [("an owner", ODD, quote(ODD, safe="")), ("plain", "a b+c", "a b+c")]
)
def test_any_password_works_for_writes_and_searches(guarded, user, password, written):
    with psycopg.connect(guarded.new_database(), autocommit=True) as conn:
        conn.execute(sql.SQL("CREATE USER {} PASSWORD {}").format(sql.Identifier(user), password))
    url = guarded.new_database(f'OWNER "{user}"').replace("linkify@", f"{quote(user)}:{written}@")
    with Live(f"{url}?application_name=our%20tags&options=-c%20jit%3Don") as api:
        api.course()
        api.admin.links.create("r1", "a", vocabulary="topics")
        assert [link.node.key for link in api.admin.related("r1", trust="admin")] == ["a"]
        assert api.db.read_now(lambda conn: conn.execute(sa.text("SHOW jit")).scalar()) == "on"


@pytest.mark.parametrize("password", ["hunter@two", "hunter@two/three"])
def test_a_password_that_would_be_read_as_a_host_is_refused_and_not_shown(password):
    with pytest.raises(InputError, match="write @ as %40") as refusal:
        Database(f"postgresql://me:{password}@127.0.0.1/linkify")
    assert "two" not in str(refusal.value)


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_a_database_that_cannot_hold_every_text_is_refused(postgres, encoding):
    url = postgres.new_database(f"ENCODING '{encoding}' TEMPLATE template0")
    with pytest.raises(InputError, match=f"encoding is {encoding}, and Linkify needs UTF8"):
        server.prepare(ApiSettings(database_url=url))


def test_an_old_sqlite_is_refused_before_a_database_is_made(monkeypatch, tmp_path):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    with pytest.raises(InputError, match=r"needs SQLite 3\.35 or later, and this Python has 3\.34\.1"):
        server.prepare(ApiSettings(data_dir=tmp_path))
    assert list(tmp_path.iterdir()) == []
