"""The review card under a quick hand: its keys, its search, and Undo."""

import re

import pytest
from playwright.sync_api import expect

from tests.web.clicking import click_twice
from tests.web.test_in_a_browser import press_and_wait, shown

SCOPE = "about:maths"
EXERCISES = [f"https://example.org/e{number}" for number in range(6)]


@pytest.fixture
def person(site, people, tmp_path):
    """An expert at the first card, which has nine candidates of two lines each."""
    concepts = "".join(f"7.G.B.{n},Angles of kind {n},Solve problems of the kind {n}\n" for n in range(1, 19))
    (tmp_path / "maths.csv").write_text("key,label,description\n" + concepts)
    site.admin.import_file(tmp_path / "maths.csv", "maths")
    votes = [("t1", url, f"7.G.B.{n}", None) for url in EXERCISES for n in range(1, 10)]
    site.admin.upload(votes, "maths", create=True, wait=True)
    site.admin.reviews.settle(SCOPE)
    person = people(viewport={"width": 1280, "height": 800})
    page = person.accept(site.admin.actors.invite("lead", expert=True).url)
    page.goto(f"/review?scope={SCOPE}&single=true")
    return person


@pytest.fixture
def page(person):
    return person.page


def answered(site):
    return [change.resource.id for change in site.admin.actors.coverage("lead")]


def test_the_search_stays_on_the_screen_and_neither_enter_nor_escape_answers(site, page):
    first, options = shown(page), page.locator("#other-list li")
    for size in ({"width": 1280, "height": 800}, {"width": 375, "height": 400}):
        page.set_viewport_size(size)
        page.keyboard.press("/")
        page.keyboard.press("Enter")
        page.keyboard.type("angles")
        expect(options).to_have_count(8)
        expect(page.locator("#other-list")).to_be_in_viewport(ratio=0.99)
        page.keyboard.press("ArrowUp")
        expect(options.last).to_have_attribute("aria-selected", "true")
        expect(options.last).to_be_in_viewport(ratio=0.95)
        if size["width"] > 375:
            expect(page.locator("#card .text")).to_be_in_viewport(ratio=0.99)
        page.keyboard.press("Escape")
        expect(page.locator("#other")).to_have_value("")
        expect(page.locator("#other")).not_to_be_focused()
        expect(options).to_have_count(0)
    assert (shown(page), answered(site)) == (first, [])

    page.context.route("https://example.org/**", lambda route: route.fulfill(body="The source"))
    with page.expect_popup() as source:
        page.get_by_role("link", name="Open the source").click()
    source.value.close()
    page.locator("[name=concept]").first.evaluate("box => box.checked = true")
    press_and_wait(page, "Enter")
    assert answered(site) == [int(first)]
    expect(page.locator("#card .crumbs")).to_be_in_viewport()


def test_undo_waits_for_a_save_and_keeps_blind_mode_and_a_double_click_answers_once(site, person, page):
    first, held = shown(page), []
    page.route("**/review/step", lambda route: held.append(route), times=1)
    with page.expect_request("**/review/step"):
        page.keyboard.press("0")
    page.keyboard.press("u")
    with page.expect_response(lambda reply: '"undo"' in (reply.request.post_data or "")):
        held[0].continue_()
    expect(page.locator("#desk")).not_to_have_attribute("aria-busy", "true")
    assert (shown(page), answered(site)) == (first, [])

    press_and_wait(page, "0")
    press_and_wait(page, "b")
    press_and_wait(page, "u")
    assert shown(page) == first
    expect(page.get_by_role("button", name="Blind")).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#choices :is(meter, :checked)")).to_have_count(0)

    page.get_by_role("button", name="None applies").dblclick()
    expect(page.locator("#card")).not_to_have_attribute("data-resource", first)
    expect(page.locator("#desk")).not_to_have_attribute("aria-busy", "true")
    assert answered(site) == [int(first)]

    page.route("**/review/step", lambda route: held.append(route), times=1)
    with page.expect_request("**/review/step"):
        page.keyboard.press("0")
    page.keyboard.press("u")
    held[1].fulfill(status=422, json={"type": "invalid", "detail": "Refused."})
    expect(page.locator("#toast")).to_have_text("Refused.")
    expect(page.locator("#desk")).not_to_have_attribute("aria-busy", "true")
    assert answered(site) == [int(first)], "the Undo was meant for the refused answer, not the one before"
    assert "422" in person.errors.pop()

    page.locator(".chooser").first.evaluate("form => form.requestSubmit()")
    page.wait_for_url("**blind=true*")
    expect(page.get_by_role("button", name="Blind")).to_have_attribute("aria-pressed", "true")


def test_a_slow_double_click_skips_once_and_holds_up_nothing_else(site, page):
    steps = []
    page.on("request", lambda request: request.url.endswith("/step") and steps.append(request.post_data_json))
    with click_twice(page, page.get_by_role("button", name="Skip")):
        choice = page.locator("[name=concept]").first
        was_ticked, box = choice.is_checked(), choice.bounding_box()
        page.mouse.click(box["x"] + 5, box["y"] + 5)
        assert choice.is_checked() != was_ticked
        press_and_wait(page, "0")
    assert [one["action"] for one in steps] == ["skip", "confirm"]


def test_keys_typed_during_a_search_share_the_next_one(page):
    held, asked = [], []
    page.route("**/matches?*", lambda route: held.append(route), times=1)
    page.on("request", lambda request: asked.extend(re.findall(r"matches\?q=([^&]*)", request.url)))
    page.keyboard.press("/")
    with page.expect_request("**/matches?*"):
        page.keyboard.type("7")
    page.keyboard.type(".G.B.12")
    page.keyboard.press("Enter")
    held[0].continue_()
    expect(page.locator(".choice").last).to_have_text("7.G.B.12 Angles of kind 12")
    assert asked == ["7", "7.G.B.12"]
