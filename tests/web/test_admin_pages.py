import pytest
from playwright.sync_api import expect

from linkify import Client
from testkit.servers import eventually
from tests.harness import courses
from tests.harness.live import SITE
from tests.web.conftest import Person

PASSWORD = "a long enough password"


@pytest.fixture
def admin(site, people):
    person = people()
    person.accept(site.admin.actors.invite("admin").url)
    return person


def add_concepts(site, vocabulary, labels):
    site.admin.vocabularies.create(name=vocabulary, relation="assesses")
    create = site.admin.concepts.create
    return [create(vocabulary=vocabulary, key=key, label=label).id for key, label in labels.items()]


def vote(client, source, relation, target):
    link = {"source": source, "relation": relation, "target": target}
    client.session.send("POST", "links", json=link)


def test_people_are_told_apart_renamed_and_deleted(site, people, admin):
    page, own = admin.page, people().accept(site.admin.actors.invite("ada@example.org").url, PASSWORD)
    for name in ("bo", "cy"):
        site.admin.actors.invite(name)
    site.admin.session.send("DELETE", "actors/cy/sign-in")
    page.goto("/admin")
    expect(page.locator(".rows .chip:first-of-type")).to_have_text(
        ["active", "active", "invited", "no access"]
    )
    admin.check_accessibility()

    page.get_by_label("Name", exact=True).fill("Ada@Example.org")
    page.get_by_role("button", name="Make a sign-in link").click()
    expect(page.get_by_text("exists already")).to_be_visible()
    row = page.locator(".rows > li").first
    row.locator("summary").click()
    row.get_by_label("What to call").fill("BO")
    row.get_by_role("button", name="Rename").click()
    expect(page.get_by_text("The name 'bo' is taken.")).to_be_visible()
    assert ["409" in error for error in admin.errors] == [True, True]
    admin.errors.clear()
    row.get_by_label("What to call").fill("ada@example.com")
    row.get_by_role("button", name="Rename").click()
    expect(page.get_by_role("link", name="ada@example.com")).to_be_visible()
    page.get_by_role("button", name="Delete cy").click()
    expect(page.get_by_text("cy is deleted.")).to_be_visible()
    expect(page.locator(".rows > li")).to_have_count(3)

    own.context.clear_cookies()
    own.goto("/sign-in")
    own.get_by_label("Name").fill("Ada@Example.com")
    own.get_by_label("Password").fill(PASSWORD)
    own.keyboard.press("Enter")
    expect(own.get_by_role("link", name="ada@example.com")).to_be_visible()


def test_history_has_older_pages_and_shows_what_is_undone(site, admin):
    add_concepts(site, "physics", {"force": "Forces"})
    site.admin.actors.update("admin", expert=True)
    for number in range(11):
        site.admin.resources.create(url=f"{SITE}{number}", title=f"Exercise {number}")
        options = {"vocabulary": "physics", "filename": f"votes{number}.csv"}
        votes = f"resource,concept\n{SITE}{number},force\n"
        site.admin.session.send("POST", "uploads", options, body=votes.encode)
    page = admin.page
    page.goto("/admin/history")
    page.get_by_role("link", name="Older uploads").click()
    row = page.locator(".rows").first.locator("li")
    expect(row).to_contain_text("votes0.csv physics")
    for _ in range(2):
        row.get_by_role("button", name="Undo").click()
        expect(page.get_by_text("votes0.csv is undone.")).to_be_visible()
        expect(row.get_by_role("button")).to_have_text(["Bring it back"])
        eventually(lambda: not site.admin.related(SITE + "0"))
        row.get_by_role("button").click()
        expect(page.get_by_text("votes0.csv counts again.")).to_be_visible()
        eventually(lambda: site.admin.related(SITE + "0"))


def test_twins_share_a_code_and_cycles_are_found_everywhere(site, admin):
    site.admin.actors.update("admin", expert=True)
    labels = {"3.MD.1": "Tell the time", "4.MD.1": "Tell time", "4.MD.A.1": "Tell times"}
    labels |= {"5.MD": "Measure angles", "5.MD.1": "Measure angles.", "4.MD.2": "Tell the times"}
    _, first, _, heading, standard, _ = add_concepts(site, "maths", labels)
    (other,) = add_concepts(site, "physics", {"clocks": "Clocks"})
    vote(site.admin, site.admin.resources.create(url=SITE + "1", title="A clock").id, "assesses", first)
    vote(site.admin, standard, "part_of", heading)
    for relation, ends in (("part_of", (first, heading)), ("prerequisite_of", (first, other))):
        vote(site.admin, ends[0], relation, ends[1])
        vote(site.admin, ends[1], relation, ends[0])
    for scope in ("assesses:maths", "part_of", "prerequisite_of"):
        site.admin.scopes.wait(scope)
    page = admin.page
    page.goto("/admin/twins")
    expect(page.locator(".twins")).to_have_count(1)
    expect(page.locator(".twins > div")).to_contain_text(["1 tagged resource", "0 tagged resources"])

    page.goto("/admin/cycles")
    expect(page.locator("h3")).to_have_count(2)
    expect(page.locator("main")).to_contain_text("4.MD.1 Tell time comes before Clocks")
    admin.check_accessibility()
    page.locator("li", has_text="is part of").first.get_by_role("button").click()
    expect(page.locator("h3")).to_contain_text(["maths physics"])
    expect(page.locator("h3")).to_have_count(1)


def test_saving_stays_on_the_scope_and_says_when_no_tag_is_left(site, admin):
    exercise = site.admin.resources.create(url=SITE + "1", title="A clock").id
    with Client(site.url, site.admin.actors.create("tagger", "algorithm").key) as tagger:
        for name in ("maths", "physics"):
            vote(tagger, exercise, "assesses", *add_concepts(site, name, {"time": "Time"}))
            site.admin.scopes.wait(f"assesses:{name}")
    page = admin.page
    page.goto("/admin/scopes")
    chosen = page.get_by_label("Tags").input_value()
    page.get_by_label("Precision to keep").fill("0.999")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#progress")).to_contain_text("No tag is sure enough", timeout=20_000)
    expect(page.locator("#progress")).to_contain_text("Reviews left")
    assert page.evaluate("new URLSearchParams(location.search).get('scope')") == chosen


def test_scopes_says_that_its_figures_lag_after_an_undo_and_then_renews_them(api, browser):
    api.admin.vocabularies.create(name="physics", title="Mechanics", relation="assesses")
    api.admin.actors.update("admin", expert=True)
    for number in (1, 2):
        receipt = api.admin.upload([(f"{SITE}{number}", "force")], "physics", create=True)
    api.combine()
    api.admin.undo(receipt.upload)
    person = Person(browser, api.url)
    api.callback(person.context.close)
    page = person.accept(api.admin.actors.invite("admin").url)
    page.goto("/admin/scopes")
    figures = page.locator("#progress")
    expect(figures).to_contain_text("These figures are from before them.")
    page.get_by_label("Precision to keep").fill("0.9")
    api.combine()
    expect(figures.locator("dd b").first).to_have_text("1")
    expect(figures).not_to_contain_text("being counted")
    expect(page.get_by_label("Precision to keep")).to_have_value("0.9")
    page.goto("/api/v1/scopes/assesses:physics/report.html")
    expect(page.locator("h1")).to_have_text("Mechanics (assesses)")


def test_the_admins_pages_use_titles_and_fit_a_phone(site, admin, tmp_path):
    site.admin.import_file(courses.saved(tmp_path / "science.csv", courses.CONCEPTS), "sci")
    site.admin.vocabularies.update("sci", title="State science")
    site.admin.import_file(courses.saved(tmp_path / "physics.gift", courses.GIFT))
    with Client(site.url, site.admin.actors.create("guesser", "algorithm").key) as guesser:
        guesser.upload([(one.url, "PS4.A") for one in site.admin.collections.resources("physics")], "sci")
    site.admin.scopes.wait("about:sci")
    page = admin.page
    page.set_viewport_size({"width": 375, "height": 800})
    for path, shown in {
        "/admin": "stands for the authors",
        "/admin/vocabularies": "State science",
        "/admin/relations": "A resource assesses a concept",
        "/admin/history": "science.csv State science",
        "/admin/history?by=algorithm": "Votes by guesser State science",
        "/api/v1/collections/physics/correlation?vocabulary=sci&format=html": "State science",
    }.items():
        page.goto(path)
        expect(page.locator("main")).to_contain_text(shown, use_inner_text=True)
        assert page.evaluate("document.documentElement.scrollWidth") == 375, path
    page.goto("/admin/history")
    expect(page.locator(".rows").first).not_to_contain_text("guesser")
