"""What a person does before a page's scripts have arrived is done once they have."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.harness import courses
from tests.web.test_importing_folders import drop
from tests.web.test_in_a_browser import PASSWORD
from tests.web.test_whole_way import STANDARDS


@contextmanager
def before_the_scripts(page, path):
    """Every module imports api.js, so none runs until the block has ended."""
    held = []
    page.route("**/static/api.js", lambda route: held.append(route), times=1)
    with page.expect_request("**/static/api.js"):
        page.goto(path, wait_until="commit")
    page.locator("#toast").wait_for(state="attached")
    yield
    assert page.evaluate("document.readyState") == "interactive"
    held[0].continue_()


@pytest.fixture
def page(site, people):
    return people().accept(site.admin.actors.invite("admin").url)


def test_a_file_is_chosen_or_dropped(site, page, tmp_path):
    with before_the_scripts(page, "/admin/import"):
        page.get_by_label("Vocabulary").fill("science")
        page.locator("#file").set_input_files(courses.saved(tmp_path / "science.csv", STANDARDS))
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator("#outcome")).to_contain_text("Imported science.csv")

    with before_the_scripts(page, "/admin/import"):
        drop(page, bank := courses.saved(tmp_path / "physics.gift", courses.GIFT))
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator("#outcome")).to_contain_text("Imported physics.gift")

    with before_the_scripts(page, "/export?vocabulary=science"):
        drop(page, bank)
    expect(page.locator("#file")).to_have_value("C:\\fakepath\\physics.gift")
    with before_the_scripts(page, "/export?vocabulary=science"):
        page.locator("#file").set_input_files(bank)
        page.get_by_role("button", name="Add the tags").click()
    expect(page.locator("#outcome")).to_contain_text("There is nothing to add")


def test_choosers_forms_and_buttons_act_once(site, page, tmp_path):
    site.admin.import_file(courses.saved(tmp_path / "science.csv", STANDARDS), "science")
    site.admin.import_file(courses.saved(tmp_path / "physics.gift", courses.GIFT))
    with before_the_scripts(page, "/collections/physics"):
        page.get_by_label("Tag it with").select_option("science")
    page.get_by_label("Grade 3").wait_for()

    with before_the_scripts(page, page.url):
        page.get_by_label("Grade 3").check()
        page.get_by_role("button", name="Use these standards").click()
    page.get_by_text("Grades and strands: 3").wait_for()

    with before_the_scripts(page, "/collections/physics"):
        page.get_by_role("button", name="Start tagging").click(click_count=3)
    page.get_by_role("button", name="Start tagging").wait_for(state="detached")
    assert [job.kind for job in site.admin.jobs.list()].count("tag") == 1

    with before_the_scripts(page, "/account"):
        page.get_by_label("New password").fill(PASSWORD)
        page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("Saved")
    assert page.url == f"{site.url}/account"
