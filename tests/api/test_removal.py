"""Access that has ended stays ended, and an admin can always get in, also across restarts and restores."""

import re

import httpx
import pytest
import sqlalchemy as sa

from linkify_api import server
from linkify_api.actors import first_keys
from linkify_api.backups.service import back_up, restore
from linkify_api.db.tables import metadata, scopes
from testkit.servers import ADMIN_KEY
from tests.harness.checks import refused
from tests.harness.live import Live

PASSWORD, NEW_KEY = "ten or more letters", "n" * 32


def browser_of(api, link, password=PASSWORD):
    browser = api.enter_context(httpx.Client(base_url=api.url, verify=False))
    form = {"password": password} if password else {"later": "1"}
    browser.post("/welcome", data={"token": link.partition("=")[2], **form})
    browser.headers["X-CSRF-Token"] = re.search(r'data-csrf="(\w+)"', browser.get("/").text)[1]
    return browser


def sign_in(api, name, password=PASSWORD):
    return httpx.post(
        f"{api.url}/sign-in", data={"name": name, "password": password}, verify=False
    ).status_code


def works(api, key):
    return api.client(key).session.http.get("me").is_success


def shut_out(admin, name):
    admin.session.send("DELETE", f"actors/{name}/sign-in")


def delete(admin, name):
    admin.actors.delete(name, force=True)


@pytest.fixture
def backup(api, tmp_path):
    """Takes a backup, and returns the function that restores it."""

    def take():
        with (file := tmp_path / "backup").open("wb") as out:
            api.db.read_now(back_up, out, lambda *_: None)
        return lambda into=api: restore(into.db, file, lambda *_: None, force=True)

    return take


@pytest.mark.parametrize("remove", [shut_out, delete])
def test_removing_a_person_ends_everything_and_a_restore_revives_none_of_it(api, backup, remove):
    admin = api.admin
    expert = api.client(own := admin.actors.create("expert", "person", expert=True).key)
    browser = browser_of(api, admin.actors.invite("expert").url)
    link = admin.actors.invite("expert").url
    owned = admin.actors.create("svm", "algorithm", owner="expert").key
    handed_on = admin.actors.create("site", "site", owner="expert").key
    issued = expert.keys.create("site").key
    made_with_it = api.client(issued).keys.create("site").key
    admin.actors.update("site", owner=None)
    put_back = backup()
    remove(admin, "expert")
    for _ in range(3):
        assert [works(api, key) for key in (own, owned, issued, made_with_it)] == [False] * 4
        assert (browser.get("/api/v1/me").status_code, browser.get(link).status_code) == (401, 410)
        assert sign_in(api, "expert") == 401
        assert works(api, handed_on)
        put_back()


@pytest.mark.parametrize("remove", [shut_out, delete])
def test_a_removed_admin_keeps_no_way_in_and_the_sites_they_set_up_go_on(api, remove):
    leaver = api.actor("leaver", "person", admin=True)
    links = [leaver.actors.invite(name).url for name in ("admin", "newcomer")]
    spare = leaver.keys.create("admin").key
    judge = leaver.actors.create("judge", "algorithm", expert=True).key
    site = leaver.actors.create("site", "site").key
    successor = leaver.actors.create("successor", "person", admin=True).key
    remove(api.client(successor), "leaver")
    with refused(401):
        leaver.actors.invite("leaver")
    assert [httpx.get(link, verify=False).status_code for link in links] == [410, 410]
    assert [works(api, key) for key in (spare, judge)] == [False, False]
    assert [works(api, key) for key in (site, successor, ADMIN_KEY)] == [True] * 3


def test_an_admin_with_a_password_may_remove_the_first_and_cannot_then_lock_themselves_out(api):
    head = browser_of(api, api.admin.actors.invite("head", admin=True).url, password=None)
    assert head.delete("/api/v1/actors/admin/sign-in").status_code == 409
    head = browser_of(api, api.admin.actors.invite("head").url)
    assert "LINKIFY_ADMIN_KEY" in head.delete("/api/v1/actors/admin").json()["detail"]
    assert head.delete("/api/v1/actors/admin/sign-in").status_code == 204
    assert api.db.write_alone_now(first_keys.provide, api.settings) is None  # As a restart does.
    assert not works(api, ADMIN_KEY)
    for answer in (
        head.delete("/api/v1/actors/head/sign-in"),
        head.delete("/api/v1/actors/head"),
        head.patch("/api/v1/actors/head", json={"admin": False}),
    ):
        assert (answer.status_code, "no admin" in answer.text) == (409, True)
    assert sign_in(api, "head") == 303


def test_an_admin_who_signs_out_with_no_password_gets_a_link_at_the_next_start(api):
    browser = browser_of(api, server.first_link(api.db, api.url), password=None)
    assert server.first_link(api.db, api.url) is None
    browser.delete("/account/sessions/1")
    assert browser_of(api, server.first_link(api.db, api.url)).get("/api/v1/me").json()["admin"]


def test_a_new_admin_key_works_after_the_first_admin_has_stepped_down(api, database_url):
    api.actor("head", "person", admin=True).actors.update("admin", admin=False)
    with Live(database_url, admin_key=NEW_KEY) as restarted:
        assert restarted.admin.me().admin


def test_a_new_link_lifts_the_lock_on_attempts(api):
    browser_of(api, api.admin.actors.invite("teacher").url)

    def lock(name):
        assert [sign_in(api, name, "wrong") for _ in range(6)][-1] == 429

    lock("teacher")
    lock("another")
    link = api.admin.actors.invite("teacher").url
    assert sign_in(api, "teacher") == 303
    lock("teacher")
    browser_of(api, link, PASSWORD * 2)
    assert (sign_in(api, "teacher", PASSWORD * 2), sign_in(api, "another")) == (303, 429)


def test_a_restore_keeps_rotated_keys_and_changed_passwords(api, database_url, backup):
    old = api.admin.actors.create("site", "site").key
    browser_of(api, api.admin.actors.invite("teacher", admin=True).url)
    put_back = backup()
    api.admin.actors.update("teacher", admin=False)
    browser = browser_of(api, api.admin.actors.invite("teacher").url, PASSWORD * 2)
    new = api.admin.keys.create("site").key
    api.admin.keys.revoke(next(api.admin.keys.list("site")).id)
    with Live(database_url, admin_key=NEW_KEY):
        assert put_back() is None
    assert [works(api, key) for key in (NEW_KEY, new, ADMIN_KEY, old)] == [True, True, False, False]
    assert (sign_in(api, "teacher"), sign_in(api, "teacher", PASSWORD * 2)) == (401, 303)
    assert browser.get("/api/v1/me").json()["admin"] is False


def test_a_restore_makes_nobody_an_expert_again_and_unmutes_nobody(api, backup):
    api.course()
    former, muted = api.actor("former", "person", expert=True), api.actor("muted", "person")
    for client in (former, muted):
        client.upload([("r1", "a")], "topics")
    api.combine()
    put_back = backup()
    api.admin.actors.update("former", expert=False)
    api.admin.actors.update("muted", muted=True)
    put_back()
    assert (former.me().expert, muted.me().muted) == (False, True)
    assert api.admin.scopes.get("about:topics").stale


def test_a_restore_keeps_an_admin_who_came_after_the_backup(api, backup):
    put_back = backup()
    shut_out(head := api.actor("head", "person", admin=True), "admin")
    put_back()
    assert (head.me().admin, works(api, ADMIN_KEY)) == (True, False)


def test_a_restore_into_a_new_install_keeps_that_installs_admin_key(api, backup, tmp_path):
    site = api.admin.actors.create("site", "site").key
    browser_of(api, api.admin.actors.invite("teacher").url)
    with Live(f"sqlite:///{tmp_path / 'new.db'}", admin_key=NEW_KEY) as new:
        backup()(new)
        assert [works(new, key) for key in (NEW_KEY, site, ADMIN_KEY)] == [True, True, False]
        assert sign_in(new, "teacher") == 303
        shut_out(api.admin, "teacher")
        backup()(new)
        assert sign_in(new, "teacher") == 401


def test_a_restore_that_leaves_no_admin_a_way_in_makes_a_key(api, backup):
    api.actor("head", "person")
    put_back = backup()
    api.admin.actors.delete("head")
    shut_out(api.actor("head", "person", admin=True), "admin")
    assert api.client(put_back()).me().admin


def test_a_backup_can_page_through_every_table():
    assert [table.name for table in metadata.sorted_tables if not len(table.primary_key)] == []


def test_an_error_is_shown_while_nothing_combines(api):
    api.course()
    browser = browser_of(api, api.admin.actors.invite("teacher").url, password=None)
    api.admin.links.create("r1", "a", vocabulary="topics")
    api.admin.links.create("r1", "r2", relation="part_of")
    assert api.admin.scopes.get("about:topics").last_error is None
    api.db.write_now(lambda conn: conn.execute(sa.update(scopes).values(stale_since=1)))
    assert ["No combiner" in one.last_error.message for one in api.admin.scopes.list()] == [True, True]
    assert browser.get("/").text.count("No combiner is working") == 1
    lease = api.combiner.scopes.lease("part_of")
    assert api.admin.scopes.get("about:topics").last_error is None  # It only waits its turn.
    api.combiner.scopes.release("part_of", lease)
    api.combine()
    assert "No combiner" not in browser.get("/").text


def test_a_removed_admins_key_for_a_combiner_ends_too(api):
    key = api.actor("head", "person", admin=True).keys.create("consensus").key
    shut_out(api.admin, "head")
    assert not works(api, key)


def test_a_restore_does_not_give_an_actor_back_to_its_earlier_owner(api, backup):
    api.actor("teacher", "person")
    api.admin.actors.create("svm", "algorithm", owner="teacher")
    put_back = backup()
    api.admin.actors.update("svm", owner=None)
    put_back()
    assert api.admin.actors.get("svm").owner is None
