"""Linkify's lists on another site's pages, in Chromium."""

from contextlib import closing

import httpx
import pytest
from playwright.sync_api import expect

from linkify import Client
from linkify_algorithms.linkers import alike
from testkit.servers import ADMIN_KEY, Server, free_port
from tests.system.examples import EXAMPLES
from tests.web.conftest import serving
from tests.web.test_in_a_browser import EXERCISE, MARKUP, SITE, load_sample

PORT = free_port()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    settings = {"anonymous_reading": True, "allowed_origins": f"http://localhost:{PORT}"}
    with (
        closing(Server("serve", tmp_path_factory.mktemp("linkify"), **settings)) as server,
        Client(server.wait_until_ready().url, ADMIN_KEY) as server.admin,
    ):
        load_sample(server)
        yield server
    assert "Traceback" not in server.log.read_text()


@pytest.fixture
def visitor(people, site, tmp_path):
    """`visitor.open(html)` shows a page of the other site, whose policy allows no inline script or style."""

    def open_page(html, host="localhost"):
        if "<script" not in html:
            html += f'<script src="{site.url}/static/embed.js" defer></script>'
        (tmp_path / "index.html").write_text(
            f'<!doctype html><html lang="en"><title>School</title><meta http-equiv="Content-Security-Policy" '
            f"content=\"default-src 'self' data:; script-src {site.url}; connect-src {site.url}\">"
            f'<link rel="icon" href="data:,"><link rel="stylesheet" href="site.css">'
            f'<link rel="canonical" href="{EXERCISE}"><body>{html}'
        )
        person.page.goto(f"http://{host}:{PORT}/")
        expect(person.page.locator("linkify-list:not([state]), [state=loading]")).to_have_count(
            0, timeout=20_000
        )
        return person.page

    (tmp_path / "site.css").write_text(example("css"))
    with serving(tmp_path, PORT):
        person = people()
        person.open = open_page
        yield person


def example(language):
    (code,) = (one.code for one in EXAMPLES if one.language == language)
    return code


def served(site, call, **query):
    return httpx.get(f"{site.url}/api/v1/{call}", params={"url": EXERCISE, "limit": 5} | query).json()[
        "items"
    ]


def links_in(locator):
    return locator.locator("a").evaluate_all("links => links.map((link) => [link.textContent, link.href])")


def links_of(items):
    return [[item["node"]["title"], item["node"]["url"]] for item in items]


def test_the_sites_pages_snippet_shows_what_the_resources_page_shows(site, people, visitor):
    admin = people().accept(site.admin.actors.invite("admin").url)
    admin.goto("/sites")
    page = visitor.open(admin.locator("#snippet").inner_text())
    admin.goto(f"/resources/{next(one.id for one in site.admin.resources.list() if one.url == EXERCISE)}")
    assert len(served(site, "recommendations")) > 1
    for want, limit in {"explanation": 1, "prerequisites": 3, "practice": 5}.items():
        items, shown = served(site, "recommendations", want=want, limit=limit), page.locator(f"[want={want}]")
        reasons = [item["reason"] for item in items]
        assert links_in(shown) == links_of(items)
        assert shown.locator(".linkify-reason").all_text_contents() == reasons
        assert shown.locator("h2").count() == bool(items)
        assert admin.locator(f"[data-want={want}] small:not(.place)").all_text_contents()[:limit] == reasons
    visitor.check_accessibility()


def test_the_manuals_snippet_takes_the_manuals_styles(site, visitor):
    page = visitor.open(example("html").replace("https://linkify.example", site.url))
    assert page.locator("[state=error]").count() == 0
    similar = page.locator("[want=similar]")
    assert links_in(similar) == links_of(served(site, "similar"))
    expect(similar).to_have_css("border-top-width", "1px")
    expect(similar.locator("ul")).to_have_css("list-style-type", "none")
    expect(similar.locator(".linkify-reason").first).to_have_css("color", "rgb(105, 105, 105)")


def test_the_first_releases_snippet_works_even_twice_on_a_page(site, visitor):
    snippet = f"""<div data-linkify data-heading="Related activities" data-limit="5"></div>
    <script src="{site.url}/static/embed.js" defer></script>"""
    page = visitor.open(snippet * 2)
    expect(page.locator("[data-linkify] > ul > li > a")).to_have_count(10)
    assert links_in(page.locator("[data-linkify]")) == links_of(served(site, "similar")) * 2
    assert page.locator("[data-linkify] > h2").all_text_contents() == ["Related activities"] * 2


def test_related_names_concepts_without_linking_to_the_sign_in(site, visitor):
    page = visitor.open(
        '<linkify-list want="related" kind="concept" heading="Topics" heading-level="3" no-reasons></linkify-list>'
    )
    titles = [item["node"]["title"] for item in served(site, "related", kind="concept")]
    assert titles
    assert page.locator("li[data-kind=concept]").all_text_contents() == titles
    assert (page.locator("a").count(), page.locator("h3").inner_text()) == (0, "Topics")


def test_a_list_follows_its_attributes_with_one_call_and_falls_back(site, visitor):
    page = visitor.open('<linkify-list want="similar"><p>Ask your teacher.</p></linkify-list>')
    shown, other, calls = page.locator("linkify-list"), f"{SITE}exercise-1-2-2", []
    page.on("request", lambda request: calls.append(request.url))
    change = """(list, changes) => new Promise((resolve) => {
        document.addEventListener("linkify-load", ({ detail }) => resolve(detail.items));
        for (const change of Object.entries(changes)) list.setAttribute(...change);
    })"""
    assert shown.evaluate(change, {"url": other, "limit": 2}) == served(site, "similar", url=other, limit=2)
    assert (links_in(shown), len(calls)) == (links_of(served(site, "similar", url=other, limit=2)), 1)
    assert shown.evaluate(change, {"kind": "hologram"}) == []
    assert (shown.get_attribute("state"), shown.inner_html()) == ("empty", "<p>Ask your teacher.</p>")


def test_a_failure_shows_the_fallback_and_names_its_cause(visitor):
    causes = {
        'want="homework"': "is none of practice",
        'kind="video"': "does not take the attribute kind",
        'limit="many"': "limit",
        'collection="absent"': "absent",
        'url="https://example.org/unknown"': "example.org/unknown",
    }
    warnings = []
    visitor.page.on("console", lambda message: message.type == "warning" and warnings.append(message.text))
    page = visitor.open(
        "".join(f'<linkify-list {wrong} heading="More">None</linkify-list>' for wrong in causes)
    )
    assert page.locator("[state=error]").all_text_contents() == ["None"] * len(causes)
    assert [cause for cause in causes.values() if cause not in "\n".join(warnings)] == []
    assert all("Failed to load resource" in error for error in visitor.errors)
    visitor.errors.clear()


def test_a_site_that_is_not_allowed_gets_nothing_even_after_one_that_is(visitor):
    html = '<div data-linkify></div><linkify-list want="similar"></linkify-list>'
    assert visitor.open(html).locator("linkify-list").get_attribute("state") == "ready"
    page = visitor.open(html, host="127.0.0.1")
    assert (page.locator("linkify-list").get_attribute("state"), page.locator("a").count()) == ("error", 0)
    page.close()
    visitor.errors.clear()


def test_the_browser_reuses_an_answer_until_it_changes_and_titles_stay_text(site, visitor):
    def not_modified():
        counts = httpx.get(f"{site.url}/metrics", headers={"Authorization": f"Bearer {ADMIN_KEY}"}).text
        lines = [
            line for line in counts.splitlines() if '_count{handler="similar_resources",status="304"' in line
        ]
        return sum(float(line.split()[-1]) for line in lines)

    shown = visitor.open('<linkify-list want="similar"></linkify-list>').locator("linkify-list")
    before, first = not_modified(), served(site, "similar")
    shown.evaluate("list => list.refresh()")
    assert (not_modified(), links_in(shown)) == (before + 1, links_of(first))
    site.admin.resources.update(first[0]["node"]["id"], title=MARKUP)
    shown.evaluate("list => list.refresh()")
    assert (links_in(shown)[0][0], shown.locator("img, b").count()) == (MARKUP, 0)


def test_a_resources_page_folds_its_practice_links_and_keeps_them_open_for_votes(site, people):
    if "practised_by" not in [one.name for one in site.admin.relations.list()]:
        site.admin.relations.create(**alike.RELATION.model_dump())
    source, target = (site.admin.resources.create(url=f"{SITE}{key}", title=key) for key in ("p", "q"))
    site.admin.links.create(source.id, target.id, relation="practised_by")
    admin = people().accept(site.admin.actors.invite("admin").url)
    admin.goto(f"/resources/{source.id}")
    disagree = admin.locator('[aria-label="Disagree: q"]')
    expect(disagree).to_be_hidden()
    admin.locator("[data-relation=practised_by] > summary").click()
    disagree.click()
    expect(disagree).to_have_attribute("aria-pressed", "true", timeout=20_000)
    expect(disagree).to_be_visible()
