"""No request holds up the event loop: large bodies are refused unparsed, and real work runs in threads."""

import asyncio
import json
from contextlib import closing
from http.client import HTTPConnection

import httpx
import jinja2
import pytest
import sqlalchemy as sa
import starlette.requests
from hypothesis import given, settings
from hypothesis import strategies as st
from starlette.exceptions import HTTPException

from linkify import limits
from linkify_api.middleware.body_size import check_values
from linkify_api.related import queries
from linkify_api.related.service import Search
from tests.guards.test_limits import JSON, TOPICS, operations
from tests.guards.test_who_may import TABLE, filled, parts
from tests.harness.live import SITE

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def on_loop():
    try:
        return bool(asyncio.get_running_loop())
    except RuntimeError:
        return False


def spy(monkeypatch, owner, name, note=lambda *args: on_loop()):
    """What `note` says at each call of a function."""
    real, notes = getattr(owner, name), []

    def watched(*args, **kwargs):
        notes.append(note(*args))
        return real(*args, **kwargs)

    monkeypatch.setattr(owner, name, watched)
    return notes


@on_sqlite
@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer unknown"}])
def test_no_call_waits_for_the_body_of_a_caller_without_a_key(api, headers):
    answers = {}
    for method, path, operation in operations(api):
        if "requestBody" in operation:
            with closing(HTTPConnection(api.url.removeprefix("http://"), timeout=20)) as connection:
                connection.request(method, path, headers=JSON | headers | {"Content-Length": "100"})
                answers[method, path] = connection.getresponse().status
    assert ("POST", "/api/v1/related/batch") in answers
    assert answers == dict.fromkeys(answers, 401)


@on_sqlite
def test_an_odd_body_is_refused_without_being_parsed(api, monkeypatch):
    parsed, post = spy(monkeypatch, starlette.requests.Request, "json"), api.admin.session.http.post
    fields = json.dumps(dict.fromkeys(range(500_000), 0))
    for path, body in (
        ("resources", fields),
        ("paths", json.dumps(dict.fromkeys(range(1_000), 0))),
        ("paths", "[" * 5_000),
        ("resources", json.dumps({"url": [0] * 5_000})),
        ("resources", json.dumps({"title": '"', "url": [0] * 5_000}).encode("utf-16")),
        ("links", json.dumps({"source": "x" * 2**20})),
    ):
        assert post(path, content=body, headers=JSON).status_code == 413
    assert parsed == []


@on_sqlite
def test_a_query_of_very_many_parameters_is_refused(api):
    assert (
        api.admin.session.http.get("links", params=dict.fromkeys(map(str, range(2_000)), "")).status_code
        == 413
    )


@on_sqlite
def test_the_largest_sound_bodies_are_taken(api):
    api.course()
    post = api.admin.session.http.post
    text = '{"a": [1, "\\"]},\\' * 50_000
    assert post("resources", json={"url": SITE + "code", "text": text}).json()["text"] == text
    assert post("paths/ready", json=TOPICS | {"known": ["a"] * 100_000}).is_success
    urls = [SITE.ljust(limits.URL_LENGTH, ",")] * limits.BATCH_SIZE
    assert len(post("related/batch", json={"urls": urls}).json()["results"]) == limits.BATCH_SIZE
    detail = post("paths/ready", json=TOPICS | {"known": [0] * 100_000}).json()["detail"]
    assert "known.0" in detail
    assert "known.1" not in detail


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.text('"\\,:[{x', max_size=8), min_size=1, max_size=8))
def test_values_are_counted_whatever_their_text(texts):
    body = json.dumps(texts).encode()
    check_values(body, len(texts))
    with pytest.raises(HTTPException):
        check_values(body, len(texts) - 1)


def test_a_search_through_descendants_takes_no_more_statements_for_many_than_for_few(
    api, monkeypatch, tmp_path
):
    api.course(resources="r1 r2", concepts="few many")
    keys = {f"c{at}": "few" if at < 2 else "many" for at in range(300)}
    (table := tmp_path / "concepts.csv").write_text("key\n" + "\n".join(keys))
    api.admin.import_file(table, "topics")
    rows = [f"{key},part_of,{whole}\nr1,about,{key}\n" for key, whole in keys.items()]
    (table := tmp_path / "links.csv").write_text("source,relation,target\nr2,about,c299\n" + "".join(rows))
    api.admin.import_file(table, "topics")
    api.combine()
    hot = spy(monkeypatch, api.db, "fetch", lambda build, *_: build is queries.related)
    rendered = spy(monkeypatch, Search, "items")
    reads = spy(monkeypatch, sa.Connection, "execute", lambda conn, query, *_: "votes.score" in str(query))

    def cost(key, **more):
        for calls in (hot, reads):
            calls.clear()
        asked = {"url": f"/concepts/topics/{key}", "descendants": True, "kind": "resource"} | more
        found = api.admin.session.http.get("related", params=asked).json()["items"]
        return sorted(one["node"]["key"] for one in found), sum(hot), sum(reads)

    for more in ({}, {"trust": "admin"}, {"direction": "in", "relation": "about"}):
        few, many = cost("few", **more), cost("many", **more)
        assert (few[0], many[0]) == (["r1"], ["r1", "r2"])
        assert sum(many[1:]) <= sum(few[1:])
    assert set(rendered) == {False}


@on_sqlite
def test_a_large_batch_lets_other_requests_in(api, monkeypatch):
    api.course()
    events = []
    spy(monkeypatch, Search, "items", lambda *_: asyncio.get_running_loop().call_soon(events.append, "turn"))
    spy(monkeypatch, Search, "items", lambda *_: events.append("search"))
    api.admin.session.http.post("related/batch", json={"urls": ["r1"] * 3, "limit": 1000})
    assert events == ["search", "turn"] * 3


@on_sqlite
def test_pages_of_stored_data_and_the_schema_are_made_in_threads(api, stocked, monkeypatch):
    pages = spy(monkeypatch, jinja2.Template, "render", lambda template, *_: (template.name, on_loop()))
    schema = spy(monkeypatch, api.app, "openapi")
    headers = {"Accept": "text/html", "Authorization": api.admin.session.http.headers["Authorization"]}
    with httpx.Client(base_url=api.url, headers=headers, verify=False) as http:
        for route, _, request in TABLE:
            method, path = parts(route)
            if method == "GET" or path in ("/paths/drawing", "/review/step"):
                http.request(
                    method, filled(path, stocked), params=request.get("params"), json=request.get("json")
                )
    assert {("node.html", False), ("path.html", False), ("review_card.html", False)} <= set(pages)
    assert {name for name, inline in pages if inline} <= {"sign_in.html", "sites.html", "error.html"}
    assert schema == [False]
