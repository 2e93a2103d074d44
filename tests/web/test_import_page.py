"""The Import page in Chromium: several books, and options that belong to one file."""

import random

import pytest
from playwright.sync_api import expect

from tests.formats.openstax_books import book, module, zipped

SHARED = {"m1": module("Adding", uuid="1")}
CONCEPTS = "key,label\nforce,Forces\n"
RESOURCES = "url,title\nhttps://example.org/e1,Pushing a cart\n"


@pytest.fixture
def admin(site, people):
    person = people()
    person.accept(site.admin.actors.invite("admin").url).goto("/admin/import")
    return person


def choose(page, name, content):
    buffer = content.encode() if isinstance(content, str) else content
    page.locator("#file").set_input_files({"name": name, "mimeType": "text/plain", "buffer": buffer})


def press_import(page):
    page.get_by_role("button", name="Import", exact=True).click()


def bundle(**books):
    files = {}
    for slug, modules in books.items():
        files |= {
            f"bundle-main/{name}": xml.replace(">Sums<", f">Book of {slug}<")
            for name, xml in book(SHARED | modules, slug=slug).items()
        }
    return files


def test_a_zip_of_several_books_imports_those_that_are_ticked(site, admin):
    page, outcome = admin.page, admin.page.locator("#outcome")
    files = bundle(sums={}, more={"m2": module("More")}, most={"m3": module("Most")})
    del files["bundle-main/modules/m3/index.cnxml"]
    page.get_by_label("Vocabulary").fill("one-name")
    choose(page, "bundle.zip", zipped(files).getvalue())
    page.get_by_label("Book of most").wait_for()
    expect(outcome).to_contain_text("Into the collection Book of sums (new)", timeout=20_000)
    expect(outcome).to_contain_text("Book of sums: sections (new)")
    expect(outcome.locator(".alert")).to_contain_text("Book of most: ")
    expect(page.locator("#go")).to_be_disabled()
    admin.check_accessibility()
    page.get_by_label("Book of most").uncheck()
    press_import(page)
    opening = page.get_by_role("link", name="Open the collection Book of sums")
    assert opening.get_attribute("href") == "/collections/sums"
    assert {one.name for one in site.admin.collections.list()} == {"more", "sums"}
    assert [one.label for one in site.admin.concepts.list(vocabulary="more-sections")] == ["Adding", "More"]
    expect(page.locator("#books")).to_be_hidden()


def test_the_pictures_in_a_zip_of_books_are_not_sent(site, admin):
    page, picture = admin.page, random.Random(0).randbytes(2**20).hex()
    files = {"bundle-main/media/a.png": picture} | bundle(sums={}, more={}) | {"bundle-main/z.png": picture}
    page.evaluate("""() => {
        const send = XMLHttpRequest.prototype.send;
        window.sent = [];
        XMLHttpRequest.prototype.send = function (body) { sent.push(body.size); send.call(this, body); };
    }""")
    choose(page, "bundle.zip", zipped(files).getvalue())
    press_import(page)
    expect(page.get_by_role("link", name="Open the collection")).to_have_count(2)
    assert max(page.evaluate("sent")) < 10_000
    assert {one.name for one in site.admin.collections.list()} == {"more", "sums"}

    choose(page, "cut.zip", zipped(files).getvalue()[:-30])
    expect(page.locator("#outcome .alert")).to_contain_text("cut.zip")
    assert "422" in admin.errors.pop()


def test_options_belong_to_one_file_and_the_preview_names_its_target(site, admin):
    page, outcome, vocabulary = (
        admin.page,
        admin.page.locator("#outcome"),
        admin.page.get_by_label("Vocabulary"),
    )
    vocabulary.fill("physics")
    choose(page, "concepts.csv", CONCEPTS)
    expect(outcome).to_contain_text("Into the vocabulary physics (new)")
    press_import(page)
    expect(outcome).to_contain_text("Imported concepts.csv")
    expect(vocabulary).to_have_value("")

    vocabulary.fill("physics")
    expect(outcome).to_contain_text("Imported concepts.csv")
    choose(page, "votes.csv", "actor,resource,concept\nann,https://example.org/e1,force\n")
    expect(outcome).to_contain_text("Into the vocabulary physics (exists)")
    expect(page.get_by_label("It holds")).to_have_value("uploads")
    choose(page, "votes.csv", "actor,resource,concept\nann,https://example.org/e2,force\n")
    expect(outcome).to_contain_text("Into the vocabulary physics (exists)")

    choose(page, "carts.csv", RESOURCES)
    expect(outcome).to_contain_text("Into the collection carts (new)")
    expect(vocabulary).to_have_value("")
    page.locator("[name=collection]").fill("Mécanique, year 1")
    expect(outcome).to_have_text("The options have changed. Preview the file again.")
    expect(page.locator("#go")).to_be_disabled()
    page.keyboard.press("Enter")
    expect(outcome).to_contain_text("Into the collection mecanique-year-1 (new)")


def test_nothing_hides_an_import_that_is_under_way(admin):
    page, held = admin.page, []
    page.route("**/jobs/imports?*dry_run=false*", lambda route: held.append(route))
    choose(page, "carts.csv", RESOURCES)
    with page.expect_request("**/jobs/imports?*dry_run=false*"):
        press_import(page)
    expect(page.get_by_label("Vocabulary")).to_be_disabled()
    choose(page, "concepts.csv", CONCEPTS)
    expect(page.locator("#toast")).to_have_text("Wait until this import has ended.")
    held[0].continue_()
    expect(page.get_by_role("link", name="Open the collection carts")).to_be_focused()


def test_standards_that_were_imported_for_a_collection_lead_back_to_it(admin):
    page = admin.page
    page.set_viewport_size({"width": 375, "height": 800})
    choose(page, "mechanics-for-the-first-year.csv", RESOURCES)
    press_import(page)
    opening = page.get_by_role("link", name="Open the collection")
    opening.wait_for()
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    opening.click()
    page.get_by_role("link", name="Import standards").click()
    page.wait_for_url("**/admin/import?*")
    page.get_by_label("Vocabulary").fill("physics")
    choose(page, "concepts.csv", CONCEPTS)
    press_import(page)
    page.get_by_role("link", name="Use it for mechanics").click()
    page.get_by_role("button", name="Use these standards").wait_for()
