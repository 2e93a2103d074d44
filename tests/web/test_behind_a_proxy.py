"""The web app and the snippet under a path prefix, behind nginx as `deploy/` configures it, in Chromium."""

import os
import re
from contextlib import closing
from urllib.parse import parse_qsl, quote, urljoin, urlsplit

import httpx
import pytest
from playwright.sync_api import expect

from linkify import Client
from linkify.errors import ApiError
from testkit.proxy import Nginx
from testkit.servers import ADMIN_KEY, Server, eventually, free_port
from tests.harness import courses
from tests.web import test_whole_way as way
from tests.web.conftest import Person, serving
from tests.web.test_in_a_browser import PASSWORD

OTHER_PORT = free_port()
STRIPPING = {"127.0.0.1:8000;": "127.0.0.1:8000/;"}
DEFAULT_BODY_LIMIT = 2**20
# Every attribute that holds an address. Scripts put the prefix before those that are left out here.
ADDRESSES = """() => [...document.querySelectorAll("*")].flatMap((one) => [...one.attributes]
  .filter(({ name, value }) => /^(href|src|action)$/.test(name)
    || (value[0] === "/" && /^data-(?!alignment|then|root)/.test(name)))
  .map(({ name, value }) => [name, value]))"""


@pytest.fixture(
    scope="module",
    params=[("/linkify", {}), ("/linkify/", STRIPPING)],
    ids=["prefix passed on", "prefix stripped, and set with a trailing slash"],
)
def site(request, tmp_path_factory):
    if not Nginx.PROGRAM:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("nginx is not installed")
    (prefix, edits), folder, port = request.param, tmp_path_factory.mktemp("proxied"), free_port()
    settings = {
        "public_url": f"https://127.0.0.1:{port}{prefix}",
        "anonymous_reading": True,
        "allowed_origins": f"http://localhost:{OTHER_PORT}",
    }
    with (
        closing(Server("serve", folder, **settings)) as server,
        closing(Nginx(folder, port, server.wait_until_ready().url, edits)) as server.proxy,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("SSL_CERT_FILE", str(server.proxy.certificate))
        server.public = f"https://127.0.0.1:{port}/linkify"
        with Client(settings["public_url"], ADMIN_KEY) as server.admin:
            yield server
    assert "Traceback" not in server.log.read_text()


@pytest.fixture
def person(browser, site):
    """Any request of this browser that leaves the prefix fails the test."""
    person, asked = Person(browser, site.public, ignore_https_errors=True), []
    person.context.on("request", lambda request: asked.append(request.url))
    yield person
    person.context.close()
    allowed = (f"{site.public}/", f"http://localhost:{OTHER_PORT}/", "blob:", "data:")
    assert [url for url in asked if not url.startswith(allowed) and url != site.public] == []
    assert person.errors == []


def sign_in(page, name):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()


def test_an_invited_person_signs_in_writes_and_signs_out(site, person):
    link = site.admin.actors.invite("lead", admin=True).url
    assert link.startswith(f"{site.public}/welcome?token=")
    page = person.accept(link, PASSWORD)
    (cookie,) = person.context.cookies(f"{site.public}/")
    assert (cookie["path"], cookie["secure"], cookie["httpOnly"]) == ("/linkify", True, True)
    assert person.context.cookies(f"{site.public}-other/") == []

    page.goto("admin/vocabularies")
    page.locator("form[data-call^=POST]").get_by_label("Name").fill("arts")
    page.get_by_role("button", name="Add").click()
    expect(page.locator("#toast")).to_have_text("Added.")
    assert person.context.request.delete("api/v1/vocabularies/arts").status == 403  # It lacks the CSRF token.

    page.goto("account")
    page.get_by_role("button", name="Sign out").click()
    page.wait_for_url(f"{site.public}/sign-in")
    assert person.context.cookies(f"{site.public}/") == []

    site.admin.concepts.create(vocabulary="arts", key=(key := "a/b 50%?é"), label="Odd key")
    page.goto(wanted := f"{site.public}/concepts/arts/{quote(key)}?q=a%26b")
    sign_in(page, "lead")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Odd key")
    assert page.url == wanted

    for outside in ("/../other", "/%2E%2e/other", "/a\\..\\..\\other"):
        page.goto(f"sign-in?next={quote(outside)}")
        sign_in(page, "lead")
        page.wait_for_url(f"{site.public}/")
    page.goto(site.public)
    assert page.url == f"{site.public}/"
    assert link.partition("=")[2] not in site.proxy.log.read_text()


def test_the_metrics_are_kept_from_the_public(site):
    assert httpx.get(f"{site.public}/readyz").is_success
    for path in ("/metrics", "//metrics", "/%6Detrics", "/linkify/metrics"):
        assert httpx.get(site.public + path).status_code == 404


def test_from_a_large_file_to_a_report_and_no_page_leaves_the_prefix(site, person, tmp_path):
    page = person.accept(site.admin.actors.invite("admin").url)
    way.import_file(page, courses.saved(tmp_path / "science.csv", way.STANDARDS), "science")
    padded = courses.MOODLE_XML + "<!-- padding -->\n" * (DEFAULT_BODY_LIMIT // 8)
    way.import_file(page, bank := courses.saved(tmp_path / "physics.xml", padded))
    page.get_by_role("link", name="Open the collection").click()
    way.tag_for_grade_3(page)
    way.review_exercises(page)
    assert "3.PS.1" in way.cells_of(way.downloaded(page, "Download the report", tmp_path))
    page.get_by_role("link", name="Get the tagged course").click()
    page.locator("#file").set_input_files(bank)
    page.get_by_role("button", name="Add the tags").click()
    assert "<text>3.PS.1</text>" in way.downloaded(page, "Download", tmp_path).read_text()

    visited = crawl(site, person)
    assert {"/sites", "/docs", "/admin/history", "/review/batches", "/resources/ID"} <= visited


def crawl(site, person):
    """Open one page or fragment of each kind that can be reached from Home, and return their paths."""
    waiting, seen = [f"{site.public}/"], set()
    while waiting:
        parts = urlsplit(url := waiting.pop())
        path = re.sub(r"(?<=/concepts/).+|(?<=/)\d+", "ID", parts.path.removeprefix("/linkify"))
        if (kind := (path, frozenset(dict(parse_qsl(parts.query))))) in seen:
            continue
        seen.add(kind)
        answer = person.context.request.get(url)
        assert answer.ok, url
        assert answer.url.startswith(f"{site.public}/"), url
        if "html" not in answer.headers["content-type"] or "content-disposition" in answer.headers:
            continue
        if "<html" in answer.text():
            person.page.goto(url)
        else:
            person.page.evaluate("(html) => (document.body.innerHTML = html)", answer.text())
        for attribute, address in person.page.evaluate(ADDRESSES):
            if urlsplit(whole := urljoin(url, address)).netloc == parts.netloc:
                assert whole.startswith(f"{site.public}/"), (url, address)
                waiting += [whole] * (attribute != "action")
    return {path for path, _ in seen}


def test_the_copied_snippet_works_on_another_origin(site, person, tmp_path):
    here, lesson = f"http://localhost:{OTHER_PORT}/", "https://school.example/lesson"
    site.admin.vocabularies.create(name="topics")
    site.admin.concepts.create(vocabulary="topics", key="forces", label="Forces")
    with Client(site.public, site.admin.actors.create("expert", "person", expert=True).key) as expert:
        for url, kind, relation in ((here, "exercise", "assesses"), (lesson, "page", "teaches")):
            site.admin.resources.create(url=url, title=f"Forces {kind}", kind=kind)
            expert.links.create(url, "forces", relation=relation, vocabulary="topics")
    eventually(lambda: site.admin.recommendations(here, "explanation"))

    person.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page = person.accept(site.admin.actors.invite("admin").url)
    page.goto("sites")
    page.get_by_role("button", name="Copy").click()
    expect(page.locator("#toast")).to_have_text("Copied.")
    snippet = page.evaluate("navigator.clipboard.readText()")
    (tmp_path / "index.html").write_text(f'<!doctype html><link rel="icon" href="data:,">{snippet}')
    with serving(tmp_path, OTHER_PORT):
        page.goto(here)
        expect(page.get_by_role("link", name="Forces page")).to_have_attribute("href", lesson)
        expect(page.locator("linkify-list[state=empty]")).to_have_count(2)


def test_a_file_that_the_proxy_refuses_is_blamed_on_the_proxy(site, browser, tmp_path, monkeypatch):
    large = courses.saved(tmp_path / "large.csv", "url,title\n" + "x" * 2 * DEFAULT_BODY_LIMIT)
    port, link = free_port(), site.admin.actors.invite("admin").url
    public = f"https://127.0.0.1:{port}/linkify"
    with closing(Nginx(tmp_path, port, site.url, {"client_max_body_size 2g;": ""})) as proxy:
        monkeypatch.setenv("SSL_CERT_FILE", str(proxy.certificate))
        with (
            Client(public, ADMIN_KEY) as client,
            pytest.raises(ApiError, match="limit on bodies in the proxy"),
        ):
            client.import_file(large)
        person = Person(browser, public, ignore_https_errors=True)
        with person.context:
            page = person.accept(link.replace(site.public, public))
            page.goto("admin/import")
            page.locator("#file").set_input_files(large)
            expect(page.locator("#outcome")).to_contain_text("larger than the proxy")
