"""What real `api` and `combiner` processes log, and how an API stops."""

import json
import signal
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from urllib.parse import unquote

import httpx
import psycopg
import pytest

from linkify import Client
from testkit.servers import ADMIN_KEY, COMBINER_KEY, Process, Server, eventually, free_port, listens
from tests.harness.live import SITE

PASSWORD, GUESS, DATABASE_PASSWORD = "a teacher's password", "a mistyped password", "database-s3cret"
WRONG_KEY = "lfy_a-key-that-was-never-issued"


def lines(process):
    """Fails on a line that is not JSON. The last may still be half written."""
    return [json.loads(line) for line in process.log.read_text().split("\n")[:-1]]


def logged(process, text):
    return eventually(lambda: [line for line in lines(process) if text in str(line)])


def use_every_secret(admin, browser):
    key = admin.actors.create("tagger", "algorithm").key
    token = admin.actors.invite("teacher").url.partition("=")[2]
    browser.get("/welcome", params={"token": token})
    browser.post("/welcome", data={"token": token, "password": PASSWORD})
    browser.cookies.delete("linkify_welcome")  # As in another browser.
    assert browser.get("/welcome", params={"token": token}).status_code == 410
    (session,) = browser.cookies.values()
    for name, password in (("teacher", GUESS), (PASSWORD, "teacher"), ("teacher", PASSWORD * 200)):
        assert browser.post("/sign-in", data={"name": name, "password": password}).is_client_error
    assert browser.put("/account/password", json={"current": PASSWORD, "password": GUESS}).status_code == 403
    for header in (f"Bearer {WRONG_KEY}", f"Basic {key}", key):
        assert browser.get("/api/v1/me", headers={"Authorization": header}).status_code == 401
    assert browser.get(f"/api/v1/{key}", params={"key": key}).status_code == 404
    assert admin.session.http.post("actors", json={"key": key}).status_code == 422
    return [key, token, session]


def test_a_votes_id_reaches_the_combiners_log_and_no_secret_reaches_any(postgres, redis, tmp_path):
    database = postgres.new_database()
    shared = {"redis_url": redis.url, "combiner_key": COMBINER_KEY}
    with ExitStack() as parts:
        with_password = database.replace("linkify@", f"linkify:{DATABASE_PASSWORD}@")
        api = parts.enter_context(closing(Server("api", tmp_path, database_url=with_password, **shared)))
        combiner = parts.enter_context(
            closing(Process("combiner", log=tmp_path / "log", url=api.url, **shared))
        )
        admin = parts.enter_context(Client(api.wait_until_ready().url, ADMIN_KEY, retries=0))
        browser = parts.enter_context(httpx.Client(base_url=api.url, verify=False))
        secrets = use_every_secret(admin, browser)

        def vote(concept, **headers):
            link = {"source": SITE + "r1", "target": concept, "vocabulary": "topics"}
            return admin.session.http.post("links", json=link, headers=headers)

        admin.upload([("r1", "a"), ("r2", "b"), ("r2", "c")], "topics", create=True, base_url=SITE)
        admin.scopes.wait("about:topics", timeout=30)
        request = vote("b").headers["x-request-id"]
        assert [(line["handler"], line["actor"]) for line in logged(api, request)] == [
            ("create_link", "admin")
        ]
        assert logged(combiner, request)[0]["message"].startswith("about:topics: version 2,")

        redis.close()
        assert vote("c").is_success
        logged(api, "Cannot enqueue")
        logged(combiner, "Cannot reach Redis")

        with psycopg.connect(database, autocommit=True) as conn:
            conn.execute("ALTER TABLE actors RENAME TO lost")
        for answer in (
            vote("a", **{"X-Request-ID": "fails"}),
            browser.get("/welcome", params={"token": secrets[1]}, headers={"Accept": "text/html"}),
            browser.post("/sign-in", data={"name": "teacher", "password": PASSWORD}),
        ):
            assert (answer.status_code, answer.headers["connection"]) == (500, "close")
        logged(api, "Traceback")
        assert any("error" in line for line in logged(api, "fails"))

        postgres.stop()
        try:
            assert vote("a").status_code == 503
        finally:
            postgres.start()
        logged(api, "Storage failed")
    text = str(lines(api) + lines(combiner))
    secrets += [ADMIN_KEY, COMBINER_KEY, WRONG_KEY, PASSWORD, GUESS, DATABASE_PASSWORD, redis.PASSWORD]
    assert [secret for secret in secrets if secret in unquote(text)] == []


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("database_url", "postgresql://linkify:s3cret@127.0.0.1:PORT/linkify"),
        ("database_url", "postgresql://127.0.0.1:s3cret/linkify"),
        ("database_url", "linkify:s3cret@127.0.0.1:PORT/linkify"),
        ("redis_url", "redis://:s3cret/x@127.0.0.1:PORT"),
    ],
)
def test_a_start_that_fails_on_a_url_does_not_repeat_its_password(setting, value, tmp_path):
    with closing(Server("api", tmp_path, **{setting: value.replace("PORT", str(free_port()))})) as api:
        assert api.process.wait(30) == 1
    assert [word for word in ("s3cret", "Traceback") if word in api.log.read_text()] == []


def test_sigterm_lets_a_request_in_flight_finish(stack, tmp_path):
    file = f"resource,concept\n{SITE}r1,a\n".encode()
    with closing(Server("api", tmp_path, **stack)) as api:
        port = httpx.URL(api.wait_until_ready().url).port
        with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as upload:
            headers = {
                "Authorization": f"Bearer {ADMIN_KEY}",
                "Content-Length": len(file),
                "Expect": "100-continue",
            }
            upload.request("POST", "/api/v1/uploads?vocabulary=topics&create=true", headers=headers)
            assert upload.sock.recv(100).startswith(b"HTTP/1.1 100")  # The handler waits for the body.
            api.process.send_signal(signal.SIGTERM)
            eventually(lambda: not listens(port))
            upload.send(file)
            assert upload.getresponse().status == 200
        assert api.process.wait(30) == 0
        assert [line for line in lines(api) if line["level"] != "info"] == []
        api.start()
        with Client(api.wait_until_ready().url, ADMIN_KEY) as client:
            assert len(client.related(SITE + "r1", trust="admin")) == 1
