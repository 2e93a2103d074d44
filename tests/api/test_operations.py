import base64
import hmac
import json
import zipfile

import httpx
import pytest

from linkify import InputError
from linkify_api.backups.service import back_up, restore
from testkit.servers import ADMIN_KEY, eventually, linkify
from tests.harness.checks import refused
from tests.harness.live import SITE, Live


def test_a_bad_replace_is_undone_and_later_votes_stay(api):
    api.course()
    tagger = api.actor("tagger")
    tagger.upload([("r1", "a", 0.9), ("r2", "b", 0.9), ("r3", "c", 0.9)], "topics")
    before = api.said()
    bad = tagger.upload([("r1", "a", 0.1), ("r1", "c", 0.1)], "topics", replace=True, force=True)
    with refused(403):
        api.actor("other").undo(bad.upload)
    tagger.links.create("r3", "c", vocabulary="topics", vote=False)
    undone = tagger.undo(bad.upload)
    assert api.said() == before | {("tagger", "r3", "c"): False}
    assert [link.score for link in tagger.related("r1", trust="tagger")] == [0.9]
    assert tagger.undo(bad.upload).upload is None
    assert [one.id for one in tagger.uploads()][:2] == [undone.upload, bad.upload]
    tagger.undo(undone.upload)
    assert api.yeses() == {("tagger", "r1", "a"), ("tagger", "r1", "c")}


def test_uploads_are_undone_in_reverse_order(api):
    api.course()
    first = api.admin.upload([("r1", "a", 0.9), ("r2", "b", 0.9)], "topics")
    second = api.admin.upload([("r1", "a", 0.1)], "topics", replace=True, force=True)
    api.admin.undo(second.upload)
    api.admin.undo(first.upload)
    assert api.said() == {}


def test_admins_actions_are_logged_with_their_outcome_and_votes_are_not(api):
    api.course(resources="r1", concepts="a")
    api.admin.links.create("r1", "a", vocabulary="topics")
    tagger = api.actor("tagger")
    api.admin.actors.update("tagger", muted=True)
    with refused(409):
        api.admin.relations.delete("about")
    key = tagger.keys.create("tagger").key
    log = api.admin.audit_log(4)
    assert [(one.actor, one.action, one.status) for one in log] == [
        ("tagger", "create_key", 201),
        ("admin", "delete_relation", 409),
        ("admin", "update_actor", 200),
        ("admin", "create_actor", 201),
    ]
    assert (log[2].path, json.loads(log[2].body)) == ("/api/v1/actors/tagger", {"muted": True})
    assert "create_link" not in repr(api.admin.audit_log())
    assert key not in repr(log)
    with refused(403):
        tagger.audit_log()


def test_a_key_past_its_rate_is_refused_and_others_are_not(database_url):
    with Live(database_url, rate_limit=1.5) as api:
        http = api.actor("eager").session.http
        answers = [http.get("me") for _ in range(30)]
        assert (answers[0].status_code, answers[-1].status_code, answers[-1].headers["retry-after"]) == (
            200,
            429,
            "1",
        )
        assert api.admin.me().admin


def test_under_a_path_prefix_whether_or_not_the_proxy_strips_it(database_url):
    with (
        Live(database_url, public_url="https://school.example/tags") as api,
        httpx.Client(base_url=api.url) as browser,
    ):
        for prefix in ("", "/tags"):
            answer = browser.get(
                f"{prefix}/browse?q=x", headers={"Accept": "text/html", "X-Request-ID": "trace-1"}
            )
            assert answer.headers["location"] == "/tags/sign-in?next=%2Fbrowse%3Fq%3Dx"
            assert answer.headers["x-request-id"] == "trace-1"
            assert browser.get(f"{prefix}/static/app.css").is_success
            assert browser.get(f"{prefix}/openapi.json").json()["servers"] == [{"url": "/tags"}]
        link = api.admin.actors.invite("teacher").url
        assert link.startswith("https://school.example/tags/welcome")
        cookie = browser.post("/tags/welcome", data={"token": link.partition("=")[2], "later": "1"}).headers[
            "set-cookie"
        ]
        assert {"Path=/tags", "Secure"} <= set(cookie.split("; "))


def test_a_path_prefix_may_need_percent_encoding(tmp_path):
    with Live(f"sqlite:///{tmp_path / 'db'}", public_url="https://school.example/école") as api:
        assert httpx.get(f"{api.url}/école/readyz").is_success


def test_a_webhook_is_signed_and_sent_again_until_it_is_taken(database_url, receiver):
    with Live(database_url, webhooks_to_private=True) as api:
        api.course()
        secret = api.admin.webhooks.create(receiver.url, "about:topics").secret
        api.admin.links.create("r1", "r2", relation="part_of")
        api.admin.links.create("r1", "a", vocabulary="topics")
        api.combine()
        eventually(lambda: len(receiver.calls) == 2 and not next(api.admin.webhooks.list()).last_error)
    headers, body = receiver.calls[1]
    signed = hmac.digest(
        base64.b64decode(secret[6:]),
        f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body,
        "sha256",
    )
    assert headers["webhook-signature"] == f"v1,{base64.b64encode(signed).decode()}"
    assert json.loads(body)["data"] == {"scope": "about:topics", "revision": 1, "version": 1}


def test_by_default_a_webhook_calls_no_private_address(api, receiver):
    api.course()
    api.admin.webhooks.create(receiver.url)
    api.admin.links.create("r1", "a", vocabulary="topics")
    api.combine()
    assert "not a public one" in eventually(lambda: next(api.admin.webhooks.list()).last_error)
    assert receiver.calls == []


def everything(api):
    admin = api.admin
    return [
        *admin.resources.list(),
        *admin.actors.list(),
        admin.scopes.export_tensor("about:topics"),
        admin.scopes.export_tags("about:topics"),
        admin.reviews.report("about:topics"),
        admin.search("é"),
        admin.related("r1")[0].score,
        admin.export_vocabulary("topics"),
    ]


@pytest.mark.parametrize("target", ["same", "sqlite", "postgresql"])
def test_a_backup_restores_whole_into_either_database_while_it_serves(api, target, tmp_path, request):
    api.course()
    api.admin.resources.create(url=SITE + "x", title="Élan ☃", text='a\n"b"', minutes=0.1)
    gone = api.admin.resources.create(url=SITE + "gone")
    api.actor("teacher", "person")
    api.actor("svm", owner="teacher").upload([("r1", "a", 0.123456789), ("r2", "b", None)], "topics")
    api.combine()
    feed, before = api.admin.actors.links("svm"), everything(api)
    list(feed)
    with (file := tmp_path / "backup").open("wb") as out:
        api.db.read_now(back_up, out, lambda *_: None)
    if target == "same":
        api.admin.resources.delete(gone.id)
        with pytest.raises(InputError, match="--force"):
            restore(api.db, file, lambda *_: None, force=False)
        there = api
    else:
        url = (
            request.getfixturevalue("postgres").new_database()
            if target == "postgresql"
            else f"sqlite:///{tmp_path}/new.db"
        )
        there = api.enter_context(
            Live(url, admin_key=ADMIN_KEY, combiner_key="another key for a running combiner")
        )
    restore(there.db, file, lambda *_: None, force=target == "same")
    assert everything(there) == before
    with refused(410):
        list(there.admin.actors.links("svm", feed.cursor))
    assert there.admin.resources.create(url=SITE + "new").id > gone.id
    there.admin.links.create(SITE + "new", "c", vocabulary="topics")
    there.combine()
    assert len(there.admin.related(SITE + "new")) == 1


def test_a_restore_keeps_revocations_and_the_audit_log(api, tmp_path):
    tagger = api.actor("tagger")
    with (file := tmp_path / "backup").open("wb") as out:
        api.db.read_now(back_up, out, lambda *_: None)
    api.admin.keys.revoke(next(iter(api.admin.keys.list("tagger"))).id)
    with refused(422):
        api.admin.session.call(dict, "POST", "webhooks", json={"url": "http://me:secret@127.0.0.1/"})
    before = [entry.action for entry in api.admin.audit_log(20)]
    restore(api.db, file, lambda *_: None, force=True)
    with refused(401):
        tagger.vocabularies.get("topics")
    log = list(api.admin.audit_log(20))
    assert [entry.action for entry in log] == ["restore", *before]
    assert "secret" not in repr(log)


def test_after_a_restore_only_uploads_that_can_be_undone_are_listed(api, tmp_path):
    api.course()
    tagger = api.actor("tagger")
    earlier = tagger.upload([("r1", "a")], "topics").upload
    with (file := tmp_path / "backup").open("wb") as out:
        api.db.read_now(back_up, out, lambda *_: None)
    restore(api.db, file, lambda *_: None, force=True)
    with refused(410, "restore"):
        tagger.undo(earlier)
    later = tagger.upload([("r2", "b")], "topics").upload
    assert [[one.id for one in client.uploads()] for client in (tagger, api.admin)] == [[later], [later]]
    tagger.undo(later)
    assert api.yeses() == {("tagger", "r1", "a")}


def test_a_backup_never_takes_the_place_of_the_database(tmp_path):
    (file := tmp_path / "linkify.db").touch()
    assert "overwritten" in linkify("backup", file, "--data", tmp_path, check=False).stderr
    assert file.read_bytes().startswith(b"SQLite")


def test_a_damaged_backup_changes_nothing(api, tmp_path):
    api.course()
    with (file := tmp_path / "backup").open("wb") as out:
        api.db.read_now(back_up, out, lambda *_: None)
    with zipfile.ZipFile(file) as whole, zipfile.ZipFile(tmp_path / "damaged", "w") as damaged:
        for name in set(whole.namelist()) - {"nodes/0.json"}:
            damaged.writestr(name, whole.read(name))
    with pytest.raises(InputError, match="damaged"):
        restore(api.db, tmp_path / "damaged", lambda *_: None, force=True)
    assert len(list(api.admin.resources.list())) == 3
