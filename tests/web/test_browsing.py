"""Search, a book's vocabularies, a node's page and learning paths, in Chromium."""

import re
from itertools import pairwise
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from testkit.servers import DATA, eventually, linkify

BOOK = DATA / "books" / "first-chapters" / "python"
CHAIN = [f"{grade}.OA.A.{number}" for grade in (1, 2, 3) for number in range(1, 10)]


@pytest.fixture
def person(site, people):
    person = people(viewport={"width": 375, "height": 700})
    person.accept(site.admin.actors.invite("teacher").url)
    return person


def load(site, path, *options):
    linkify("import", path, *options, url=site.url)
    eventually(lambda: all(scope.assessed_version == scope.version for scope in site.admin.scopes.list()))


def test_a_path_of_standards_is_worded_in_grade_order_and_keeps_its_ticks(site, person, tmp_path):
    keys, goal = [*CHAIN, "K.CC.A.1", "K.G.A.1"], CHAIN[-1]
    needs = [*pairwise(CHAIN), ("K.CC.A.1", goal)]
    (tmp_path / "concepts.csv").write_text(
        "key,label,description\n" + "".join(f"{key},{key},Wording of {key}\n" for key in keys)
    )
    (tmp_path / "links.csv").write_text(
        "source,relation,target\n" + "".join(f"{first},prerequisite_of,{then}\n" for first, then in needs)
    )
    for name in ("concepts.csv", "links.csv"):
        load(site, tmp_path / name, "--vocabulary", "maths")
    page = person.page
    steps, known = page.locator(".trail > li"), page.locator("[data-list=known] .removable")
    page.goto(f"/paths?vocabulary=maths&goal={goal}")
    expect(steps.locator("a")).to_have_text([f"{key} Wording of {key}" for key in ("K.CC.A.1", *CHAIN)])
    expect(page.locator("#ready .code")).to_have_text(["K.CC.A.1", "1.OA.A.1"])
    person.check_accessibility()

    # The second click comes once another step has taken the place of the ticked one.
    label = steps.nth(10).locator("label")
    label.evaluate("label => label.scrollIntoView({block: 'start'})")
    place, following = label.bounding_box(), steps.nth(11).bounding_box()
    page.mouse.click(place["x"] + 40, place["y"] + 12)
    expect(steps).to_have_count(18)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    expect(known).to_have_text(["2.OA.A.1 Wording of 2.OA.A.1 ×"])
    expect(page.get_by_label("I know 2.OA.A.2")).to_be_focused()
    assert steps.nth(1).bounding_box()["y"] == pytest.approx(following["y"], abs=2)

    steps.nth(5).get_by_role("link").click()
    expect(page.locator(".upright li")).to_contain_text(["2.OA.A.5", "2.OA.A.6", "2.OA.A.7"])
    expect(page.locator(".upright")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    page.go_back()
    expect(steps).to_have_count(18)
    expect(steps.nth(5)).to_be_in_viewport()
    page.reload()
    expect(known).to_have_text(["2.OA.A.1 Wording of 2.OA.A.1 ×"])


def test_search_finds_maths_however_it_is_typed_and_names_the_collection(site, person, tmp_path):
    titles = ["x^2-6x", "Factor x^2+6x", "Now factor x²+6x", "Factor x+7"]
    rows = "".join(f"https://example.org/{at},{title}\n" for at, title in enumerate(titles))
    (tmp_path / "resources.csv").write_text("url,title\n" + rows)
    load(site, tmp_path / "resources.csv", "--collection", "algebra")
    for query in ("x²+6x", "x^2+6x", "x² + 6x"):
        person.page.goto(f"/browse?{urlencode({'q': query})}")
        assert set(person.page.locator(".rows a").all_inner_texts()) == set(titles[:3])
        expect(person.page.locator(".rows a").first).to_have_text("Factor x^2+6x")
        expect(person.page.locator(".rows .place")).to_have_text(["algebra"] * 3)


@pytest.mark.skipif(not BOOK.exists(), reason="needs the real books")
def test_a_books_pages_name_its_chapters_and_sections(site, person):
    load(site, BOOK)
    page = person.page
    page.goto("/browse")
    page.get_by_role("link", name=": objectives").click()
    expect(page.locator(".tree > li")).to_have_count(1)
    page.get_by_role("button", name="Parts of Chapter 1").click()
    expect(page.locator(".tree .code").first).to_have_text("1.1")
    person.check_accessibility()
    page.locator(".tree a").first.click()
    expect(page.locator(".crumbs")).to_contain_text("objectives")
    expect(page.locator("h1")).to_have_text(re.compile(r"^1\.1 \w"))
    expect(page.locator(".around a:has(.concept) text:not(.how)").first).to_have_text(re.compile(r"^1\.1 \w"))
    page.get_by_role("link", name="Find a way to learn this").click()
    expect(page.locator(".removable")).to_have_text(re.compile(r"^1\.1 \w"))
    expect(page.locator(".trail .place").first).to_contain_text("Python Programming")
    page.goto(f"/gaps?collection={next(iter(site.admin.collections.list())).name}")
    expect(page.locator("[name=vocabulary] :checked")).to_contain_text("Python Programming: ")
    expect(page.get_by_text("The correlation report shows")).to_contain_text("Python Programming teaches")
    page.goto("/browse?q=variables&kind=section")
    expect(page.locator(".place").first).to_contain_text("Python Programming · Chapter 1")
