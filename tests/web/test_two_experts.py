"""Two experts across batches and the queue, each on an API of their own over one PostgreSQL."""

from contextlib import ExitStack, closing

import pytest
from playwright.sync_api import expect

from linkify import Client
from testkit.servers import ADMIN_KEY, Server
from tests.web.clicking import click_twice
from tests.web.conftest import Person
from tests.web.test_in_a_browser import press_and_wait, shown

SCOPE = "about:topics"
BATCH = f"/review/batches?scope={SCOPE}&concept=area"
QUEUE = f"/review?scope={SCOPE}&single=true"


@pytest.fixture
def team(postgres, redis, browser, tmp_path):
    """The admin's client, and the two experts. Eighty resources wait in one batch."""
    settings = {"database_url": postgres.new_database(), "redis_url": redis.url}
    with ExitStack() as parts:
        servers = [
            parts.enter_context(closing(Server(one, tmp_path, **settings))) for one in ("serve", "api")
        ]
        urls = [server.wait_until_ready().url for server in servers]
        admin = parts.enter_context(Client(urls[0], ADMIN_KEY))
        votes = [("svm", f"https://example.org/{at}", "area", None) for at in range(80)]
        admin.upload(votes, "topics", create=True, wait=True)
        admin.scopes.configure(SCOPE, precision=0.9999)
        admin.scopes.wait(SCOPE)
        admin.reviews.settle(SCOPE)
        experts = [Person(browser, url) for url in urls]
        for name, person in zip(("one", "two"), experts, strict=True):
            parts.callback(person.context.close)
            person.accept("/welcome?" + admin.actors.invite(name, expert=True).url.partition("?")[2])
        yield admin, *experts
        assert [error for person in experts for error in person.errors if "409" not in error] == []
    assert not any("Traceback" in server.log.read_text() for server in servers)


def listed(page, which="[type=checkbox]"):
    return page.locator(f"#batch {which}").evaluate_all("boxes => boxes.map(box => +box.value)")


def click_and_wait(page, name):
    with page.expect_response("**/review/batches/step"):
        page.get_by_role("button", name=name).click()
    expect(page.locator("#pages")).not_to_have_attribute("aria-busy", "true")


def said(admin, actor):
    admin.scopes.wait(SCOPE)
    tensor = admin.scopes.tensor(SCOPE)
    return sum(tensor.actors[at].name == actor for at in tensor.votes.actor.tolist())


def test_two_experts_share_batches_and_the_queue(team):
    admin, first, second = team
    one, two = first.page, second.page
    two.goto(QUEUE)
    one.goto(BATCH)
    page = listed(one)
    assert (len(page), int(shown(two)) in page) == (25, False)
    two.goto(f"{QUEUE}&resource={page[0]}")
    assert int(shown(two)) not in page
    two.goto(f"/review/batches?scope={SCOPE}")
    expect(two.locator(".rows li > span")).to_have_text(str(80 - 25))
    two.goto(BATCH)
    assert len({*page, *listed(two)}) == 50
    first.check_accessibility()

    one.locator("#batch [type=checkbox]").first.uncheck()
    one.get_by_role("button", name="Tick all").click()
    expect(one.locator("#tally")).to_have_text("25 yes, 0 no")
    one.locator("#batch [type=checkbox]").first.uncheck()
    expect(one.locator("#tally")).to_have_text("24 yes, 1 no")
    ticked = listed(one, ":checked")
    with click_twice(one, one.get_by_role("button", name="Confirm")):
        assert (said(admin, "one"), len({*page, *listed(one), *listed(two)})) == (25, 75)
    click_and_wait(one, "Undo")
    assert (said(admin, "one"), listed(one), listed(one, ":checked")) == (0, page, ticked)
    expect(one.get_by_role("button", name="Undo")).to_be_disabled()

    # The ticks of a page that has stood open leave a later answer alone.
    admin.actors.update("admin", expert=True)
    admin.reviews.give(SCOPE, page[1], [])
    click_and_wait(one, "Confirm these")
    expect(one.locator("#taken")).to_contain_text("Another expert had answered 1 ")
    assert (said(admin, "one"), admin.related(page[1])) == (24, [])
    click_and_wait(one, "Undo")
    assert listed(one) == [page[0], *page[2:]]

    one.goto(QUEUE)
    skipped = shown(one)
    press_and_wait(one, "s")
    two.goto(f"{QUEUE}&resource={skipped}")
    assert shown(two) == skipped
    press_and_wait(two, "0")
    press_and_wait(one, "u")
    assert shown(one) not in (skipped, shown(two))
    expect(one.locator("#taken")).to_contain_text("Another reviewer")

    two.locator("[name=concept]").check()
    with click_twice(two, two.get_by_role("button", name="Confirm")):
        assert said(admin, "two") == 1

    admin.reviews.give(SCOPE, int(shown(one)), ["area"])
    press_and_wait(one, "0")
    expect(one.locator("#toast")).to_contain_text("your answer was not saved")
