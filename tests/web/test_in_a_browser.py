"""The pages as people use them, in Chromium."""

from functools import partial

import pytest
from playwright.sync_api import expect

from linkify import Client
from linkify.formats.catalog import concept_path
from linkify_cli import sample
from testkit.servers import eventually
from tests.harness.checks import refused

SCOPE = sample.SCOPE
SITE = "https://course.example/"
EXERCISE = f"{SITE}exercise-1-1-1"
PASSWORD = "ten or more letters"
MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


def load_sample(site):
    sample.load(site.admin, SITE)
    eventually(lambda: all(scope.assessed_version == scope.version for scope in site.admin.scopes.list()))


def shown(page):
    return page.locator("#card").get_attribute("data-resource")


def press_and_wait(page, key):
    with page.expect_response("**/review/step"):
        page.keyboard.press(key)
    expect(page.locator("#desk")).not_to_have_attribute("aria-busy", "true")


def test_from_an_empty_install_to_a_tag_a_merge_and_a_revoked_key(site, people, tmp_path):
    admin, teacher = people(), people()
    page = admin.accept(site.admin.actors.invite("admin").url)
    admin.check_accessibility()
    page.get_by_role("link", name="Import a file").click()
    files = {
        "concepts.csv": "key,label\nforce,Forces\nforce2,Force\nenergy,Energy\n",
        "resources.csv": "url,title\nhttps://example.org/e1,Pushing a cart\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
        page.get_by_label("Vocabulary").fill("physics")
        page.locator("#file").set_input_files(tmp_path / name)
        expect(page.locator("#outcome")).to_contain_text("nothing has changed yet")
        assert list(site.admin.resources.list()) == []
        page.get_by_role("button", name="Import", exact=True).click()
        expect(page.locator("#outcome")).to_contain_text("Imported")

    page.get_by_role("link", name="People").click()
    page.get_by_label("Name", exact=True).fill("teacher")
    page.get_by_label("Expert").check()
    page.get_by_role("button", name="Make a sign-in link").click()
    own = teacher.accept(page.locator("#secret").inner_text(), PASSWORD)
    own.get_by_role("link", name="teacher").click()
    own.get_by_role("button", name="Sign out").click()
    own.wait_for_url("**/sign-in")
    teacher.check_accessibility()
    own.goto("/browse?q=cart")
    own.get_by_label("Name").fill("teacher")
    own.get_by_label("Password").fill(PASSWORD)
    own.keyboard.press("Enter")
    own.get_by_role("link", name="Pushing a cart").click()
    own.get_by_label("What?").press_sequentially("forces")
    own.get_by_role("option", name="Forces").click()
    own.get_by_role("button", name="Add", exact=True).click()
    expect(own.get_by_role("button", name="Agree: Forces", exact=True)).to_have_attribute(
        "aria-pressed", "true"
    )
    eventually(lambda: site.admin.related("https://example.org/e1"))
    own.get_by_text("Why?").click()
    expect(own.get_by_text("Confirmed by teacher.")).to_be_visible()

    page.get_by_role("link", name="Twins").click()
    page.get_by_role("button", name="Keep this one: Force", exact=True).click()
    expect(page.get_by_text("No two concepts look alike.")).to_be_visible()
    site.admin.scopes.wait("about:physics")
    assert [link.node.title for link in site.admin.related("https://example.org/e1")] == ["Force"]

    site.admin.actors.create("svm", "algorithm", owner="teacher")
    own.goto("/account")
    own.get_by_role("link", name="svm").click()
    own.get_by_label("What a new key is for").fill("laptop")
    own.get_by_role("button", name="Make a key").click()
    with Client(site.url, own.locator("#secret").inner_text()) as svm:
        assert svm.me().name == "svm"
        own.get_by_role("button", name="Revoke laptop").click()
        expect(own.get_by_role("button", name="Revoke laptop")).to_have_count(0)
        expect(own.locator("#toast")).to_be_empty()
        with refused(401):
            svm.me()


def test_reviewing_by_keyboard_changes_the_consensus_and_two_reviewers_do_not_collide(site, people):
    load_sample(site)
    tags_of = partial(site.admin.related, vocabulary=sample.VOCABULARY)
    page, other = (
        people().accept(site.admin.actors.invite(name, expert=True).url) for name in ("one", "two")
    )
    for desk in (page, other):
        desk.goto(f"/review?scope={SCOPE}&single=true")
    held, requests, answers = shown(other), [], {}
    page.on("request", lambda request: "/static/" in request.url or requests.append(request.url))
    for _ in range(10):
        resource, boxes = int(shown(page)), page.locator("[name=concept]")
        was = boxes.last.is_checked()
        page.keyboard.press(str(boxes.count()))
        assert boxes.last.is_checked() != was
        if not page.locator("[name=concept]:checked").count():
            page.keyboard.press("1")
        answers[resource] = {
            int(one.get_attribute("value")) for one in page.locator("[name=concept]:checked").all()
        }
        press_and_wait(page, "Enter")
    assert (len(answers), len(requests), int(held) in answers) == (10, 10, False)
    site.admin.scopes.wait(SCOPE)
    for resource, concepts in answers.items():
        assert {(link.node.id, link.score) for link in tags_of(resource)} == {
            (concept, 1) for concept in concepts
        }

    skipped = shown(page)
    press_and_wait(page, "s")
    undone, card = shown(page), page.locator("#choices").inner_text()
    press_and_wait(page, "0")
    site.admin.scopes.wait(SCOPE)
    press_and_wait(page, "u")
    assert page.locator("#choices").inner_text() == card
    assert shown(page) == undone != skipped
    assert int(undone) not in [change.resource.id for change in site.admin.actors.coverage("one")]
    press_and_wait(page, "b")
    assert page.locator("#choices :is(meter, :checked)").count() == 0
    page.keyboard.press("/")
    page.keyboard.type("avera")
    page.keyboard.press("Enter")
    expect(page.locator("[name=concept]:checked")).to_have_count(1)
    press_and_wait(page, "Enter")
    site.admin.scopes.wait(SCOPE)
    assert [link.node.key for link in tags_of(int(undone))] == ["6.DA.1"]

    passed_on = shown(page)
    press_and_wait(page, "s")
    other.goto(f"/review?scope={SCOPE}&resource={passed_on}")
    press_and_wait(page, "u")
    assert shown(page) != shown(other) == passed_on
    expect(page.locator("#taken")).to_contain_text("Another reviewer")

    page.get_by_role("link", name="Batches").click()
    page.locator(".rows a").first.click()
    page.locator("#batch [type=checkbox]").first.uncheck()
    for box in page.locator("#batch [type=checkbox]").all()[1:]:  # An unlikely tag starts unticked.
        box.check()
    page.get_by_role("button", name="Confirm these").click()
    expect(page.locator("#toast")).to_contain_text("1 no")


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 375)])
def test_every_page_is_accessible_fits_and_shows_markup_as_text(site, people, scheme, width):
    load_sample(site)
    admin = site.admin
    admin.vocabularies.update(sample.VOCABULARY, title=MARKUP, description=MARKUP)
    concept = admin.concepts.create(
        vocabulary=sample.VOCABULARY, key=MARKUP, aliases=[MARKUP + "s"], description=MARKUP
    )
    resource = admin.resources.create(url="https://example.org/\"'><b>", title=MARKUP, text=MARKUP)
    admin.upload([("<b>bold<b>", resource.url, MARKUP, 1)], sample.VOCABULARY, create=True, wait=True)
    admin.reviews.settle(SCOPE)
    person = people(color_scheme=scheme, viewport={"width": width, "height": 800})
    page = person.accept(admin.actors.invite("admin").url)
    sections = (
        "",
        "/import",
        "/vocabularies",
        "/twins",
        "/history",
        "/cycles",
        "/suggestions",
        "/relations",
        "/scopes",
    )
    for path in (
        *(
            "/",
            "/browse",
            "/browse?q=bold",
            f"/vocabularies/{sample.VOCABULARY}",
            "/gaps",
            "/sites",
            "/account",
        ),
        *(f"/resources/{resource.id}", concept.url, concept_path(sample.VOCABULARY, "5.NU.3")),
        *(
            "/review",
            f"/review?resource={resource.id}",
            "/review/batches",
            "/review/batches?concept=5.SM.1",
            "/review/disputes",
        ),
        *("/actors", "/actors/<b>bold<b>", "/actors/admin", *(f"/admin{section}" for section in sections)),
    ):
        assert page.goto(path).status == 200, path
        assert page.locator("main img, main b:text('bold')").count() == 0, path
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
        person.check_accessibility()


def test_ticking_off_what_is_known_shortens_the_path(site, people):
    load_sample(site)
    person = people()
    page = person.accept(site.admin.actors.invite("teacher").url)
    page.goto(concept_path(sample.VOCABULARY, "6.NU.2"))
    page.get_by_role("link", name="Find a way to learn this").click()
    expect(page.locator(".trail > li")).to_have_count(6)
    person.check_accessibility()
    page.get_by_label("I know 5.NU.4").click()
    expect(page.locator(".trail > li")).to_have_count(2)
    assert "5.NU.4" not in page.url


def test_an_owner_sets_and_clears_a_family_on_the_actors_page(site, people):
    owner = people()
    page = owner.accept(site.admin.actors.invite("owner").url)
    site.admin.actors.create("svm", "algorithm", owner="owner")
    page.goto("/actors/svm")
    owner.check_accessibility()
    for family in ("words", None):
        page.get_by_label("Family name").fill(family or "")
        page.get_by_role("button", name="Save the family").click()
        expect(page.get_by_text("In the family words.")).to_have_count(1 if family else 0)
        assert site.admin.actors.get("svm").family == family
