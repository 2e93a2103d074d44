"""Which answers a browser or a proxy may keep."""

import httpx
import pytest

from testkit.servers import ADMIN_KEY
from tests.harness.live import SITE, Live

ORIGIN = "https://school.example"
READS = ("related", "similar", "recommendations", "jsonld")


@pytest.fixture
def api(tmp_path, request):
    settings = {"anonymous_reading": True, "allowed_origins": ORIGIN} | getattr(request, "param", {})
    with Live(f"sqlite:///{tmp_path / 'linkify.db'}", **settings) as live:
        live.course()
        live.admin.upload([("r1", "a"), ("r2", "a")], "topics")
        live.publish({("r1", "a"): 0.9, ("r2", "a"): 0.9})
        live.http = live.enter_context(httpx.Client(base_url=live.url, verify=False))
        yield live


def ask(api, read="similar", key="r1", **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return api.http.get(f"/api/v1/{read}?url={SITE}{key}", headers=named)


def test_an_unchanged_answer_is_not_sent_again(api):
    for read in READS:
        first = ask(api, read)
        etag = first.headers["etag"]
        assert first.headers["cache-control"] == "public, no-cache"
        assert first.headers["vary"] == "Authorization, Cookie, Origin"
        for known in (etag, f"W/{etag}", f'"other", {etag}', "*"):
            again = ask(api, read, if_none_match=known, origin=ORIGIN)
            assert (again.status_code, again.content) == (304, b"")
            assert again.headers["access-control-allow-origin"] == ORIGIN
            assert all(
                again.headers[name] == first.headers[name] for name in ("etag", "vary", "cache-control")
            )
        for unknown in ('"other"', "", ",,W/", etag[:-2]):
            assert ask(api, read, if_none_match=unknown).content == first.content


def test_every_change_that_shows_ends_the_etag(api):
    other = next(one.id for one in api.admin.resources.list() if one.key == "r2")
    changes = (
        lambda: api.publish({("r1", "a"): 0.9, ("r2", "a"): 0.7}),
        lambda: api.admin.resources.update(other, title="Renamed"),
        lambda: api.admin.resources.update(other, status="retired"),
    )
    answer = ask(api)
    for change in changes:
        change()
        answer = ask(api, if_none_match=answer.headers["etag"])
        assert answer.status_code == 200
    assert answer.json()["items"] == []


@pytest.mark.parametrize("api", [{"anonymous_max_age": 60}], indirect=True)
def test_only_anonymous_reads_that_succeed_may_be_kept(api):
    assert ask(api).headers["cache-control"] == "public, max-age=60, must-revalidate"
    token = api.admin.actors.invite("teacher").url.partition("=")[2]
    answers = [
        ask(api, authorization=f"Bearer {ADMIN_KEY}", if_none_match="*"),
        ask(api, authorization="Bearer wrong", if_none_match="*"),
        ask(api, key="absent", if_none_match="*"),
        api.http.get("/api/v1/resources"),
        api.http.post("/api/v1/related/batch", json={"urls": [SITE + "r1"]}),
        api.http.post("/welcome", data={"token": token, "later": "1"}),
        ask(api, if_none_match="*"),  # Now with the session's cookie.
    ]
    assert [answer.status_code for answer in answers] == [200, 401, 404, 401, 200, 303, 200]
    assert {(one.headers["cache-control"], one.headers.get("etag")) for one in answers} == {
        ("no-store", None)
    }


def test_a_browser_checks_its_copy_of_the_snippet(api):
    first = api.http.get("/static/embed.js")
    again = api.http.get("/static/embed.js", headers={"If-None-Match": first.headers["etag"]})
    assert (first.headers["cache-control"], again.status_code) == ("no-cache", 304)
