"""From the link that `linkify demo` prints to a report and a tagged course."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from linkify import Client
from linkify_cli import sample
from testkit.demo import Demo
from tests.web.test_in_a_browser import press_and_wait
from tests.web.test_whole_way import TAGGING_TIMEOUT, cells_of, downloaded


@pytest.fixture
def site(tmp_path):
    with closing(Demo(tmp_path)) as demo:
        yield demo.wait_until_ready()
    assert "Traceback" not in demo.log.read_text()


def test_the_sample_goes_the_whole_way_and_a_second_start_keeps_what_was_done(site, people, tmp_path):
    page = people().accept(site.sign_in)
    page.get_by_role("link", name="Everyday maths", exact=True).click()
    for square in ("5.NU.1: confirmed", "6.AL.2: proposed", "6.DA.2: proposed", "5.NU.5: not covered"):
        expect(page.get_by_role("button", name=square)).to_be_visible()
    page.get_by_role("link", name="Review what is assessed").click()
    expect(page.locator(".reason").first).to_contain_text("Why it may fit: Its words or formulas show “")
    page.go_back()
    page.get_by_role("link", name="Review what is taught").click()
    page.wait_for_url("**/review?*")
    waiting = {"Lesson 3.3 Coordinates", "Lesson 4.3 Charts"}
    expect(page.locator("#card")).to_contain_text("2 not settled yet in this collection")
    while waiting:  # Random checks of other lessons come between them.
        assert page.locator("#done").count() == 0
        assert "Everyday maths · " in page.locator("#card .crumbs").inner_text()
        waiting.discard(page.locator("#asked").inner_text())
        press_and_wait(page, "Enter")
    expect(page.locator("#done")).to_contain_text("The rest is optional")
    for _ in range(2):
        assert "unsure" not in page.locator("#card .crumbs").inner_text()
        press_and_wait(page, "s")
    page.get_by_role("link", name="Back to the collection").click()
    for square in ("6.AL.2: confirmed", "6.DA.2: confirmed"):
        expect(page.get_by_role("button", name=square)).to_be_visible()

    cells = cells_of(downloaded(page, "Download the report", tmp_path))
    assert {"6.AL.2", "5.NU.5"} <= cells
    assert "7.AL.1" not in cells
    page.get_by_role("link", name="Get the tagged course").click()
    page.wait_for_url("**/export?*")
    page.locator("#file").set_input_files(site.course_file)
    page.get_by_role("button", name="Add the tags").click()
    tagged = downloaded(page, "Download", tmp_path).read_text(encoding="utf-8")
    assert "// [tag:6.AL.2]\n::Lesson 3.3 Coordinates::" in tagged
    assert "// [tag:5.NU.1]\n::Exercise 1.1.1::" in tagged

    page.goto("/")
    page.get_by_role("link", name="Choose standards").click()
    page.wait_for_url("**/collections/grade-7-quiz")
    page.get_by_label("Tag it with").select_option(sample.VOCABULARY)
    page.get_by_label("Grade 7").check()
    page.get_by_role("button", name="Use these standards").click()
    page.get_by_role("button", name="Start tagging").click()
    page.get_by_role("link", name="Review what is assessed").wait_for(timeout=TAGGING_TIMEOUT)
    expect(page.get_by_role("button", name="7.SM.1: proposed")).to_be_visible()
    page.close()

    with Client(site.url, site.key) as client:
        client.collections.align(sample.COLLECTION, sample.VOCABULARY, ["6"])
    site.close()
    with closing(Demo(tmp_path)) as again, Client(again.url, again.wait_until_ready().key) as client:
        assert client.vocabularies.get(f"{sample.COLLECTION}-sections").title == "Everyday maths: sections"
        report = client.reports.correlation(sample.COLLECTION, sample.VOCABULARY)
        states = {standard.code: standard.status for standard in report.standards}
        assert (states["6.AL.2"], "5.NU.1" in states) == ("confirmed", False)
        assert client.recommendations(f"{sample.COLLECTION}:exercise-2-4-2", "prerequisites")
