"""Past a stated limit a call is refused, and changes nothing."""

import gzip
import io
import json
import re
import zipfile
from contextlib import closing
from http.client import HTTPConnection

import httpx
import pytest
import xlsxwriter

from linkify import limits
from testkit.servers import ADMIN_KEY, COMBINER_KEY
from tests.harness.live import SITE, Live

TOPICS = {"vocabulary": "topics"}
JSON = {"Content-Type": "application/json"}


@pytest.fixture
def database_url(tmp_path):
    """No limit depends on the database."""
    return f"sqlite:///{tmp_path / 'linkify.db'}"


def operations(api):
    for path, methods in api.app.openapi()["paths"].items():
        for method, operation in methods.items():
            filled = re.sub(r"\{\w+}", "77", path.replace("{version}", "v1p1"))
            yield method.upper(), filled, operation


def test_every_call_refuses_a_large_or_compressed_body_without_waiting_for_it(api):
    def status(method, path, **headers):
        key = COMBINER_KEY if path.endswith(("/consensus", "/assessment", "/changes")) else ADMIN_KEY
        with closing(HTTPConnection(api.url.removeprefix("http://"), timeout=20)) as connection:
            query = "?vocabulary=v" if path.endswith(("/uploads", "/exports/course")) else ""
            query += "?actor=admin" if path.endswith("/comparison") else ""
            headers = {name.replace("_", "-"): value for name, value in headers.items()}
            connection.request(method, path + query, headers=headers | {"Authorization": f"Bearer {key}"})
            return connection.getresponse().status

    answers = {}
    for method, path, operation in operations(api):
        if body := operation.get("requestBody"):
            limit = limits.JSON_BYTES if "application/json" in body["content"] else limits.FILE_BYTES
            answers[operation["operationId"]] = (
                status(method, path, content_length=limit + 1),
                status(method, path, content_length=20, content_encoding="gzip"),
            )
    assert {"create_link", "upload_votes", "import_file", "publish_consensus"} <= answers.keys()
    assert answers == dict.fromkeys(answers, (413, 415))


def test_a_body_of_undeclared_length_is_cut_off_at_the_limit(api, monkeypatch):
    api.course()
    monkeypatch.setattr(limits, "JSON_BYTES", 1000)
    monkeypatch.setattr(limits, "FORM_BYTES", 1000)
    monkeypatch.setattr(limits, "FILE_BYTES", 2000)
    post = api.admin.session.http.post
    vote = json.dumps({"source": "r1", "target": "a"} | TOPICS).encode()
    assert post("links", content=iter([vote.ljust(1001)]), headers=JSON).status_code == 413
    assert (
        post("uploads", params=TOPICS, content=iter([b"resource,concept\n", b"r1,a\n" * 400])).status_code
        == 413
    )
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert post(f"{api.url}/sign-in", content=iter([b"name=" + b"a" * 1000]), headers=form).status_code == 413
    assert list(api.admin.scopes.list()) == []
    assert post("links", content=iter([vote.ljust(1000)]), headers=JSON).status_code == 201


def swollen(members, name):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for member, content in (members | {name: members.get(name, b"") + b" " * 2**25}).items():
            archive.writestr(member, content)
    return packed.getvalue()


def test_a_small_file_that_unpacks_to_a_large_one_is_refused(api):
    api.course()
    with xlsxwriter.Workbook(plain := io.BytesIO()) as book:
        book.add_worksheet().write_row(0, 0, ["resource", "concept"])
    with zipfile.ZipFile(plain) as archive:
        workbook = swollen({name: archive.read(name) for name in archive.namelist()}, "xl/sharedStrings.xml")
    textbook = swollen({"META-INF/books.xml": b"<container/>"}, "modules/m1/index.cnxml")
    post = api.admin.session.http.post
    for path, file in (("uploads", workbook), ("imports", workbook), ("imports", textbook)):
        answer = post(path, params=TOPICS, content=file)
        assert (answer.status_code, "unpacks" in answer.text) == (413, True), answer.text
    assert post("uploads", params=TOPICS, content=gzip.compress(b"r1,a\n" * 10**6)).status_code == 422


def test_a_file_with_too_many_rows_changes_nothing(api, monkeypatch):
    api.course()
    monkeypatch.setattr(limits, "FILE_ROWS", 2)
    post = api.admin.session.http.post
    assert post("uploads", params=TOPICS, content="resource,concept\nr1,a\nr2,a\nr3,a\n").status_code == 413
    assert post("imports", params=TOPICS, content="key,label\nx,X\ny,Y\nz,Z\n").status_code == 413
    assert (list(api.admin.scopes.list()), len(list(api.admin.concepts.list()))) == ([], 3)
    assert post("uploads", params=TOPICS, content="resource,concept\nr1,a\nr2,a\n").is_success


def test_no_list_gives_a_larger_page(api):
    paged = {}
    for method, path, operation in operations(api):
        if path.startswith("/ims/"):  # CASE clients that do not page expect every document.
            continue
        if "limit" in [parameter["name"] for parameter in operation.get("parameters", [])]:
            for limit in (0, limits.PAGE_SIZE + 1):
                answer = api.admin.session.http.request(method, api.url + path, params={"limit": limit})
                paged[path, limit] = answer.status_code, "limit" in answer.text
    assert ("/api/v1/related", 0) in paged
    assert paged == dict.fromkeys(paged, (422, True))


def test_lists_and_texts_in_a_body_are_bounded(api):
    api.course()
    for path, field, limit, value, rest in (
        ("related/batch", "urls", limits.BATCH_SIZE, ["r1"], {}),
        ("related/batch", "trust", limits.TRUSTED_ACTORS, ["admin"], {"urls": ["r1"]}),
        ("concepts", "aliases", limits.ALIASES, ["x"], TOPICS | {"key": "x"}),
        ("concepts", "key", limits.KEY_LENGTH, "k", TOPICS),
        ("vocabularies", "name", limits.NAME_LENGTH, "v", {}),
        ("resources", "title", limits.TITLE_LENGTH, "t", {"url": SITE + "title"}),
        ("resources", "text", limits.TEXT_LENGTH, "t", {"url": SITE + "text"}),
    ):
        past, at = (
            api.admin.session.http.post(path, json=rest | {field: value * n}) for n in (limit + 1, limit)
        )
        assert (past.status_code, field in past.json()["detail"], at.is_success) == (422, True, True), field


def test_an_anonymous_address_gets_a_tenth_of_the_rate_whatever_it_claims_to_be(database_url):
    settings = {"anonymous_reading": True, "rate_limit": 5, "trusted_proxies": "192.0.2.1"}
    with Live(database_url, **settings) as api, httpx.Client(base_url=api.url, verify=False) as http:
        answers = [
            http.get("/api/v1/related", params={"url": SITE}, headers={"X-Forwarded-For": f"192.0.2.{n}"})
            for n in range(10, 18)
        ]
        assert {answer.status_code for answer in answers} == {404, 429}
        assert api.admin.me().admin
