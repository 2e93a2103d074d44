"""Disagreements, "why?" and an actor's page say who thinks what, in a teacher's words."""

import re

from playwright.sync_api import expect

from linkify import Client
from tests.api.test_inheritance import sums
from tests.web.clicking import click_twice

EXERCISE = "https://example.org/angle"
SCOPE = "about:maths"


def test_a_disagreement_is_shown_whole_and_who_settles_nothing_is_told(site, people, tmp_path):
    admin = site.admin
    (tmp_path / "maths.csv").write_text("key,label\n5.G.B.3,Angles\n7.G.B.5,Facts about angles\n")
    admin.import_file(tmp_path / "maths.csv", "maths")
    admin.vocabularies.update("maths", title="School maths")
    resource = admin.resources.create(url=EXERCISE, title="Find x", text="Two angles add up to 90 degrees.")
    admin.upload(
        [(name, EXERCISE, "7.G.B.5", None) for name in ("t1", "t2")], "maths", create=True, wait=True
    )
    for name, concepts in (("first", ["7.G.B.5"]), ("second", [])):
        admin.actors.create(name, "person", expert=True)
        with Client(site.url, admin.keys.create(name).key) as expert:
            expert.reviews.give(SCOPE, EXERCISE, concepts)
    admin.reviews.settle(SCOPE)
    person = people(viewport={"width": 375, "height": 800})
    page = person.accept(admin.actors.invite("third", expert=True).url)

    page.goto(f"/resources/{resource.id}")
    page.get_by_text("Why?").click()
    expect(page.locator("details[open] p").first).to_have_text(
        re.compile(
            r"ccepted: it is \S+% likely to be right. The experts are tied. It was chosen by t\d and t\d\."
        )
    )

    page.goto(f"/review/disputes?scope={SCOPE}")
    expect(page.locator(".dispute")).to_contain_text("Two angles add up to 90 degrees.")
    expect(page.locator(".dispute")).to_contain_text("7.G.B.5 Facts about angles")
    expect(page.locator(".dispute dd")).to_have_text(["first", "second (left it out of a review)"])
    expect(page.locator(".outcome")).to_contain_text("for now")
    expect(page.locator("[name=scope] :checked")).to_contain_text("School maths")
    expect(page.locator(".note")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    person.check_accessibility()
    page.get_by_role("button", name="Vote against").click()
    expect(page.locator(".outcome")).to_have_text("Ruled out by the experts' majority.")
    expect(page.get_by_role("button", name="Vote against")).to_have_attribute("aria-pressed", "true")

    for change, told in (
        ({"muted": True}, "has muted you"),
        ({"muted": False, "expert": False}, "not marked"),
    ):
        admin.actors.update("third", **change)
        for path in ("?", "/batches?", "/batches?concept=7.G.B.5&", "/disputes?"):
            assert told in page.request.get(f"/review{path}scope={SCOPE}").text(), path

    (tmp_path / "sums.zip").write_bytes(sums())
    admin.import_file(tmp_path / "sums.zip", wait=True)
    page.goto(f"/resources/{resource.id}")
    page.get_by_label("What?").fill("subtract")
    expect(page.locator("#target-list li").first).to_have_text(re.compile(r"^1\.1 Subtract .*: objectives$"))


def test_a_resources_page_counts_the_algorithms_and_folds_what_is_not_accepted(site, people, tmp_path):
    admin, wording = site.admin, "Use facts about angles to find an unknown one."
    rows = f"key,label,description\n5.G.B.3,Shapes,\n7.G.B.5,{wording},{wording}\n"
    (tmp_path / "maths.csv").write_text(rows)
    admin.import_file(tmp_path / "maths.csv", "maths")
    votes = [(name, EXERCISE, "7.G.B.5", None) for name in ("t1", "t2", "t3")]
    admin.upload([*votes, ("t1", EXERCISE, "5.G.B.3", None)], "maths", create=True, wait=True)
    admin.reviews.settle(SCOPE)
    person = people(viewport={"width": 375, "height": 800})
    page = person.accept(admin.actors.invite("teacher", admin=True).url)
    page.goto("/concepts/maths/7.G.B.5")
    expect(page.locator("h1")).to_have_text("7.G.B.5")
    expect(page.get_by_text(wording, exact=True)).to_have_count(1)

    page.locator(".rows a").click()
    expect(page.locator(".tag:visible")).to_have_count(1)
    page.get_by_text("1 more, not accepted").click()
    for tag, share in zip(page.locator(".tag").all(), ("All 3", "1 of the 3"), strict=True):
        tag.get_by_text("Why?").click()
        expect(tag).to_contain_text(f"{share} algorithms that looked chose it, and no person has checked it.")
    person.check_accessibility()

    for path in ("/actors", "/actors/t1"):
        page.goto(path)
        cut_off = "tables => tables.filter(table => table.getBoundingClientRect().right > 375).length"
        assert page.locator("table").evaluate_all(cut_off) == 0
    with click_twice(page, page.get_by_role("button", name="Expert")):
        assert admin.actors.get("t1").expert, "the second click must not take the first back"
