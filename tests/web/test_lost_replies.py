"""The server carries a write out, and its reply never reaches the page."""

import os
import re
import signal
from base64 import b64encode

import httpx
import pytest
from playwright.sync_api import expect

from linkify import Client
from testkit.servers import children, eventually
from tests.harness import courses
from tests.web.test_in_a_browser import PASSWORD, SCOPE, load_sample, press_and_wait, shown
from tests.web.test_whole_way import STANDARDS


class Network:
    """Drops the first reply to each write, and every reply to a write while it `is_down`.

    If there is an `error`, it is sent in the reply's place. `replayed` has the keys of the writes whose repeat got
    the first reply, and so was not carried out again.
    """

    def __init__(self, person):
        self.lost, self.replayed, self.is_down, self.error = [], [], False, None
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
            if any(header["name"] == "idempotent-replayed" for header in event.get("responseHeaders", [])):
                self.replayed.append(key)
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
    page.locator("#undo").click()
    expect(page.locator("#toast")).to_contain_text("taken back")
    assert {change.vote for change in site.admin.actors.links("ada")} <= {None}
    assert len(ada.network.lost) == len(ada.network.replayed) == 2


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
    page.locator("summary", has_text="Mechanics").click()
    page.get_by_role("button", name="Delete").click()
    expect(page.locator("summary", has_text="Mechanics")).to_have_count(0)
    assert len(ada.network.lost) == 3


def press(person, button, fields=None, form=None):
    """Fill in fields by their labels and press a button. Its write must be carried out once, with no error shown."""
    page, network = person.page, person.network
    page.wait_for_load_state()
    page.locator("main details:not([data-load])").evaluate_all(
        "all => all.forEach((one) => (one.open = true))"
    )
    within, before = page.locator(form or "main"), len(network.lost)
    for label, value in (fields or {}).items():
        within.get_by_label(label).fill(value)
    within.get_by_role("button", name=button).first.click()
    eventually(lambda: page.wait_for_timeout(10) or len(network.replayed) > before)  # Waiting lets events in.
    expect(page.locator("[aria-busy=true]")).to_have_count(0)
    assert (len(network.lost), network.replayed) == (before + 1, network.lost), button
    expect(page.locator("#toast")).not_to_contain_text(re.compile("not |cannot"))


def test_people_keys_and_sessions_change_once(site, people, ada):
    page, actors = ada.page, site.admin.actors
    page.goto("/admin")
    press(ada, "Add it and make a key", {"Its name": "svm"})
    with Client(site.url, page.locator("#secret").inner_text()) as program:
        assert program.me().name == "svm"
    press(ada, "Make a sign-in link", {"Name": "guest"}, "form[data-secret=url]")
    people().accept(page.locator("#secret").inner_text())
    press(ada, "Rename", {"What to call": "teacher"}, "form[data-call$='/guest']")
    page.goto("/actors/teacher")
    press(ada, "Mute")
    assert actors.get("teacher").muted
    press(ada, "Take away access")
    page.goto("/actors/svm")
    press(ada, "Revoke")
    page.goto("/admin")
    press(ada, "Delete teacher")
    assert "teacher" not in [one.name for one in actors.list()]
    people().accept(actors.invite("ada").url)
    page.goto("/account")
    press(ada, "End")


def test_concepts_votes_suggestions_and_settings_change_once(site, ada):
    page, admin = ada.page, site.admin
    admin.vocabularies.create(name="physics")
    admin.concepts.create(vocabulary="physics", key="force", label="Force")
    page.goto("/vocabularies/physics")
    press(ada, "Add", {"Key": "forces", "Label": "Forces"})
    page.goto("/concepts/physics/forces")
    press(ada, "Add", {"Address": "https://example.org/cart", "Title": "A cart"}, "#suggest")
    (cart,) = admin.resources.list()
    page.goto(f"/resources/{cart.id}")
    for button in ("Disagree", "Retract"):
        press(ada, button)
    page.get_by_label("What?").fill("Forces")
    page.get_by_role("option", name="Forces").click()
    press(ada, "Add")
    press(ada, "Save", {"Title": "Pushing a cart"}, "form[data-call^=PATCH]")
    page.goto("/admin/twins")
    press(ada, "Keep this one")
    assert len(list(admin.concepts.list(status="live"))) == 1

    with Client(site.url, admin.actors.create("teacher", "person").key) as teacher:
        for name in ("good", "bad"):
            suggestion = {"url": f"https://example.org/{name}", "title": name}
            teacher.session.send("POST", "resources/suggestions", json=suggestion)
    for button in ("Approve", "Reject"):
        page.goto("/admin/suggestions")
        press(ada, button)
    assert [one.title for one in admin.resources.list()] == ["Pushing a cart", "good"]

    page.goto("/admin/scopes")
    press(ada, "Save", {"Accept above": "0.7"})
    press(ada, "Combine again")
    page.goto("/admin/relations")
    press(ada, "Add", {"Name": "cites"})
    press(ada, "Delete")


def test_the_steps_of_a_collection_are_taken_once(site, ada, tmp_path):
    page, admin = ada.page, site.admin
    admin.import_file(courses.saved(tmp_path / "science.csv", STANDARDS), "science")
    admin.import_file(bank := courses.saved(tmp_path / "physics.xml", courses.MOODLE_XML))
    page.goto(choosing := "/collections/physics?vocabulary=science&choose=true")
    press(ada, "Use these standards")
    page.get_by_role("button", name="Start tagging").wait_for()
    for worker in (workers := children(site.process.pid, "worker")):
        os.kill(worker, signal.SIGSTOP)  # So that the job is still there to cancel.
    try:
        press(ada, "Start tagging")
        press(ada, "Cancel")
    finally:
        for worker in workers:
            os.kill(worker, signal.SIGCONT)
    assert [job.state for job in admin.jobs.list() if job.kind == "tag"] == ["cancelled"]
    page.goto(choosing)
    press(ada, "Stop using them")
    page.wait_for_url("**/collections/physics")

    votes = f"resource,concept\n{next(admin.resources.list(kind='exercise')).url},3.PS.1\n"
    page.goto("/admin/import")
    page.get_by_label("Vocabulary").fill("science")
    page.locator("#holds").select_option("uploads")
    page.locator("#file").set_input_files(courses.saved(tmp_path / "votes.csv", votes))
    expect(page.locator("#go")).to_be_enabled()
    press(ada, re.compile("^Import$"))
    page.goto("/admin/history")
    for button in ("Undo", "Bring it back"):
        press(ada, button)

    page.goto("/export?vocabulary=science")  # It changes nothing, but is sent as a write is.
    page.locator("#file").set_input_files(bank)
    page.get_by_role("button", name="Add the tags").click()
    expect(page.locator("#outcome")).to_contain_text("Tags: 1.")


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


def test_the_page_says_what_to_do_when_a_new_password_has_ended_its_session(ada):
    page = ada.page
    page.goto("/account")
    page.get_by_label("New password").fill(PASSWORD)
    ada.context.route("**/account/password", lose_with_its_cookie, times=1)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Sign in with the new password. If it is refused")
    page.get_by_role("link", name="Sign in").click()
    page.get_by_label("Name").fill("ada")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url("**/account")


def deliver(route):
    """Hand a request to the server in the browser's place, so that not even the reply's cookie arrives."""
    request = route.request
    reply = httpx.request(
        request.method, request.url, content=request.post_data, headers=request.all_headers(), verify=False
    )
    assert not reply.is_error


def lose_with_its_cookie(route):
    deliver(route)
    route.abort()


def test_signing_out_ends_at_the_sign_in_page(ada):
    ada.page.goto("/account")
    ada.page.get_by_role("button", name="Sign out").click()
    ada.page.wait_for_url("**/sign-in")
    assert len(ada.network.lost) == 1


def test_a_sign_in_link_and_the_sign_in_form_outlast_a_lost_reply_and_a_double_click(site, people):
    person = people()
    page, forms = person.page, re.compile("/(welcome|sign-in)$")

    def lose_the_reply(button):
        page.route(forms, lose_with_its_cookie, times=1)
        page.get_by_role("button", name=button).click()
        page.wait_for_url("chrome-error://**")

    def click_twice(button):
        page.route(forms, deliver, times=1)  # The first reply is still awaited at the second click.
        page.get_by_role("button", name=button).evaluate(
            "b => { b.click(); setTimeout(() => b.click(), 500) }"
        )

    def sign_out(name):
        page.get_by_role("link", name=name, exact=True).click()
        page.wait_for_load_state()
        expect(page.get_by_role("button", name="End", exact=True)).to_have_count(0)  # No second session.
        page.get_by_role("button", name="Sign out").click()
        page.wait_for_url("**/sign-in")

    page.goto(link := site.admin.actors.invite("guest").url)
    lose_the_reply("without one")
    person.accept(link)
    sign_out("guest")
    assert page.goto(link).status == 410

    page.goto(site.admin.actors.invite("teacher").url)
    page.get_by_label("Choose a password").fill(PASSWORD)
    click_twice("Save it and sign in")
    sign_out("teacher")

    page.get_by_label("Name").fill("teacher")
    page.get_by_label("Password").fill(PASSWORD)
    lose_the_reply("Sign in")
    page.reload()
    expect(page.get_by_role("link", name="teacher", exact=True)).to_be_visible()
    person.errors[:] = [one for one in person.errors if "status of 410" not in one]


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
