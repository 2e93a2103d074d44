"""A write that comes with an Idempotency-Key is carried out once."""

import time
import zlib
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import sqlalchemy as sa

from linkify_api.app import FEATURES
from linkify_api.auth import idempotency
from linkify_api.db.tables import replies
from testkit.servers import ADMIN_KEY

KEYS = "/api/v1/actors/admin/keys"


@pytest.fixture
def post(api):
    with httpx.Client(base_url=api.url, verify=False, timeout=30) as http:
        yield lambda path, body, key="once", bearer=ADMIN_KEY: http.post(
            path, json=body, headers={"Authorization": f"Bearer {bearer}", "Idempotency-Key": key}
        )


def labels(api):
    return [one.label for one in api.admin.keys.list("admin")]


def test_every_call_that_stores_something_heeds_the_key():
    def heeds(route):
        return any(getattr(need.call, "writes", False) for need in route.dependant.dependencies)

    routes = [route for feature in FEATURES for route in feature.router.routes if route.methods != {"GET"}]
    only_read = {"/related/batch", "/recommendations/batch", "/paths", "/paths/ready"}
    only_read |= {"/exports/course", "/scopes/{scope}/comparison"}
    others = {route.path for route in routes if not heeds(route) and "/leases" not in route.path}
    assert others == only_read | {"/jobs"}  # Starting a job claims the key itself.


def test_a_job_is_started_once(api, post):
    job = {"kind": "tag", "parameters": {"vocabulary": "topics"}}
    first, again = (post("/api/v1/jobs", job) for _ in range(2))
    assert (again.status_code, again.json()) == (202, first.json())
    assert len(list(api.admin.jobs.list())) == 1


def test_a_repeat_gets_the_first_reply_which_the_database_cannot_read(api, post):
    first, again = (post(KEYS, {"label": "laptop"}) for _ in range(2))
    assert (again.status_code, again.json()) == (201, first.json())
    assert (first.headers.get("idempotent-replayed"), again.headers["idempotent-replayed"]) == (None, "true")
    assert labels(api).count("laptop") == 1
    stored = api.db.read_now(lambda conn: conn.execute(sa.select(replies.c.reply)).scalar_one())
    assert first.json()["key"].encode() not in stored
    with pytest.raises(zlib.error):
        zlib.decompress(stored)

    other = post(KEYS, {"label": "laptop"}, bearer=first.json()["key"])
    assert other.json()["key"] != first.json()["key"]
    assert "a different call" in post(KEYS, {"label": "desk"}).json()["detail"]
    assert post(KEYS, {}, key="x" * 256).status_code == 422


def test_repeats_at_the_same_moment_write_once(api, post):
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda _: post(KEYS, {"label": "laptop"}), range(6)))
    assert {one.status_code for one in answers} <= {201, 409}
    assert len({one.json()["key"] for one in answers if one.is_success}) == labels(api).count("laptop") == 1


def test_a_refusal_frees_the_key_and_a_crash_holds_it_for_a_day(api, post):
    assert post("/api/v1/actors/nobody/keys", {}).status_code == 404
    assert post(KEYS, {"label": "laptop"}).status_code == 201

    api.db.write_now(lambda conn: conn.execute(replies.update().values(reply=None)))
    idempotency.forget(api.db)
    assert post(KEYS, {"label": "laptop"}).json()["type"].endswith(":unfinished")
    assert labels(api).count("laptop") == 1

    api.db.write_now(lambda conn: conn.execute(replies.update().values(at=time.time() - 86_401)))
    idempotency.forget(api.db)
    assert post(KEYS, {"label": "laptop"}).status_code == 201
