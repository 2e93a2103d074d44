"""The server carries a write out, and its reply never reaches the page."""

from base64 import b64encode

import httpx
import pytest
from playwright.sync_api import expect

from linkify import Client
from tests.web.test_in_a_browser import PASSWORD, SCOPE, load_sample, press_and_wait, shown


class Network:
    """Drops the first reply to each write, and every reply to a write while it `is_down`.

    If there is an `error`, it is sent in the reply's place.
    """

    def __init__(self, person):
        self.lost, self.is_down, self.error = [], False, None
        self.devtools = person.context.new_cdp_session(person.page)
        self.devtools.on("Fetch.requestPaused", self.on_reply)
        patterns = [{"resourceType": kind, "requestStage": "Response"} for kind in ("Fetch", "XHR")]
        self.devtools.send("Fetch.enable", {"patterns": patterns})

    def on_reply(self, event):
        key, which = event["request"]["headers"].get("Idempotency-Key"), {"requestId": event["requestId"]}
        if key and (self.is_down or key not in self.lost):
            self.lost.append(key)
            if self.error:
                self.devtools.send("Fetch.fulfillRequest", which | self.error)
            else:
                self.devtools.send("Fetch.failRequest", which | {"errorReason": "ConnectionReset"})
        else:
            self.devtools.send("Fetch.continueRequest", which)


@pytest.fixture
def ada(site, people):
    person = people()
    person.accept(site.admin.actors.invite("ada", expert=True, admin=True).url)
    person.network = Network(person)
    yield person
    person.errors[:] = [one for one in person.errors if "Failed to load resource" not in one]


def reviewed(site):
    return [change.resource.id for change in site.admin.actors.coverage("ada")]


def test_an_answer_is_saved_once_and_undo_takes_it_back(site, ada):
    load_sample(site)
    page = ada.page
    page.goto(f"/review?scope={SCOPE}&single=true")
    first = shown(page)
    ada.network.is_down = True
    page.keyboard.press("0")
    expect(page.locator("#toast")).to_contain_text("may not be saved yet")
    assert (reviewed(site), shown(page)) == ([int(first)], first)

    ada.network.is_down = False
    expect(page.locator("#card")).not_to_have_attribute("data-resource", first)
    expect(page.locator("#toast")).not_to_contain_text("may not be saved")
    press_and_wait(page, "u")
    assert (reviewed(site), shown(page)) == ([], first)
    press_and_wait(page, "s")
    assert shown(page) != first
    assert len(set(ada.network.lost)) == 3


def test_a_batch_is_saved_once(site, ada):
    load_sample(site)
    page = ada.page
    page.goto(f"/review/batches?scope={SCOPE}")
    page.locator("main a[href*='concept=']").first.click()
    page.wait_for_load_state()
    boxes = page.locator("#batch [type=checkbox]").count()
    page.locator("#batch button.primary").click()
    expect(page.locator("#toast")).to_contain_text("Saved")
    assert len(list(site.admin.actors.links("ada"))) == boxes > 0
    assert len(ada.network.lost) == 1


def test_forms_and_buttons_add_change_and_delete_once(site, ada):
    page = ada.page
    page.goto("/admin/vocabularies")
    form = page.locator("form[data-call^=POST]")
    form.get_by_label("Name").fill("physics")
    form.get_by_role("button", name="Add").click()
    expect(page.locator("#toast")).to_have_text("Added.")
    page.locator("summary", has_text="physics").click()
    page.locator("form[data-call^=PATCH]").get_by_label("Title").fill("Mechanics")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#toast")).to_have_text("Saved.")
    assert [one.title for one in site.admin.vocabularies.list()] == ["Mechanics"]
    page.locator("summary", has_text="physics").click()
    page.get_by_role("button", name="Delete").click()
    expect(page.locator("summary", has_text="physics")).to_have_count(0)
    assert len(ada.network.lost) == 3


def test_a_new_key_is_shown_even_if_the_page_cannot_be_loaded_again(site, ada):
    page = ada.page
    page.goto("/actors/ada")
    page.evaluate("history.replaceState(null, '', '/out-of-reach')")
    page.route("**/out-of-reach", lambda route: route.abort())
    page.get_by_role("button", name="Make a key").click()
    expect(page.locator("#toast")).to_contain_text("It was saved, but")
    with Client(site.url, page.locator("#secret").inner_text()) as program:
        assert program.me().name == "ada"
    assert (len(list(site.admin.keys.list("ada"))), len(ada.network.lost)) == (1, 1)


def test_a_file_is_imported_once(site, ada, tmp_path):
    page = ada.page
    (file := tmp_path / "resources.csv").write_text("url,title\nhttps://example.org/e1,Pushing a cart\n")
    page.goto("/admin/import")
    page.locator("#file").set_input_files(file)
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator("#outcome")).to_contain_text("Imported")
    assert len([job for job in site.admin.jobs.list() if job.kind == "import"]) == len(ada.network.lost) == 2


def test_the_page_claims_nothing_when_a_write_has_ended_its_session(ada):
    page = ada.page
    page.goto("/account")
    page.get_by_label("New password").fill(PASSWORD)
    ada.context.route("**/account/password", lose_with_its_cookie, times=1)
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#toast")).to_contain_text("It is not known whether this was saved")


def lose_with_its_cookie(route):
    request = route.request
    httpx.put(request.url, content=request.post_data, headers=request.all_headers(), verify=False)
    route.abort()


def test_a_proxys_error_is_no_answer_and_a_failure_claims_nothing(site, ada):
    page, form = ada.page, ada.page.locator("form[data-call^=POST]")
    page.goto("/admin/vocabularies")

    def add(name, status=None, text=""):
        ada.network.error = status and {"responseCode": status, "body": b64encode(text.encode()).decode()}
        form.get_by_label("Name").fill(name)
        form.get_by_role("button", name="Add").click()

    add("physics", 504, "Gateway Timeout")
    expect(page.locator("#toast")).to_have_text("Added.")
    add("chemistry", 500, '{"type": "urn:linkify:problem:internal", "detail": "It failed."}')
    expect(page.locator("#toast")).to_have_text("It failed. It is not known whether this was saved.")

    page.clock.set_fixed_time("2030-01-01T12:00:00")
    ada.network.is_down = True
    add("biology")
    expect(page.locator("#toast")).to_contain_text("Trying again")
    page.clock.set_fixed_time("2030-01-01T12:05:01")
    expect(page.locator("#toast")).to_contain_text("It is not known whether this was saved. Load the page")
    assert sorted(one.name for one in site.admin.vocabularies.list()) == ["biology", "chemistry", "physics"]
