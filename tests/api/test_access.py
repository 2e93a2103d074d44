import re

import sqlalchemy as sa

from linkify import limits
from linkify_api.db import tables
from tests.harness.checks import refused
from tests.harness.live import SITE, Live

OPEN = {"/healthz", "/readyz", "/metrics"}
COMBINERS_JOB = {
    "get_me",
    "list_scopes",
    "get_scope",
    "get_tensor",
    "get_consensus",
    "get_changes",
    "publish_rescored",
    "publish_consensus",
    "publish_assessment",
    "recombine",
    "take_lease",
    "renew_lease",
    "release_lease",
}


def statuses(api, client):
    """What each documented operation answers to a caller, with made-up parameters and an empty body."""
    for path, methods in api.app.openapi()["paths"].items():
        for method, operation in methods.items():
            if path not in OPEN:
                answer = client.session.http.request(method, api.url + re.sub(r"\{\w+}", "77", path), json={})
                yield operation["operationId"], method, answer.status_code


def test_every_data_call_needs_a_key(api):
    assert {status for _, _, status in statuses(api, api.client("lfy_wrong"))} == {401}
    keyless = api.client(None)
    assert {status for name, _, status in statuses(api, keyless) if "_case_" not in name} == {401}


def test_without_a_key_case_shows_no_vocabulary_that_is_not_published(api):
    api.course()
    case, keyless = f"{api.url}/ims/case/v1p1", api.client(None).session.http
    (document,) = api.admin.session.http.get(f"{case}/CFDocuments").json()["CFDocuments"]
    package = api.admin.session.http.get(f"{case}/CFPackages/{document['identifier']}").json()
    assert keyless.get(f"{case}/CFDocuments").status_code == 401
    for found, kinds in (
        (document, "CFDocuments CFPackages"),
        (package["CFItems"][0], "CFItems CFItemAssociations"),
    ):
        for kind in kinds.split():
            assert keyless.get(f"{case}/{kind}/{found['identifier']}").status_code in (401, 404)


def test_the_combiners_key_does_its_job_and_nothing_else(api):
    assert {name for name, _, status in statuses(api, api.combiner) if status != 403} == COMBINERS_JOB


def test_only_the_combiner_publishes(api):
    assert {name: status for name, _, status in statuses(api, api.admin)}["publish_consensus"] == 403


def test_a_read_only_key_changes_nothing(api):
    reader = api.client(api.admin.keys.create("admin", read_only=True).key)
    allowed = {name for name, method, status in statuses(api, reader) if method != "get" and status != 403}
    searches = {"related_batch", "recommendations_batch", "find_path", "find_ready"}
    assert allowed == searches | {"compare_with_file", "export_course", "start_job"}
    # The only jobs that it may start are exports.
    for kind in ("tag", "import", "of-a-stranger"):
        assert reader.session.http.post("jobs", json={"kind": kind}).status_code == 403


def test_who_adds_what(api):
    api.course()
    person, site, tagger = api.actor("teacher", "person"), api.actor("site", "site"), api.actor("tagger")
    for client in (person, tagger):
        with refused(403):
            client.resources.create(url=SITE + "new")
    for client in (person, site):
        with refused(403):
            client.concepts.create(vocabulary="topics", key="new")
    for forbidden in (
        lambda: tagger.actors.update("tagger", expert=True),
        lambda: tagger.actors.create("friend", "person"),
        lambda: tagger.relations.create(name="likes"),
        lambda: tagger.keys.create("admin"),
        lambda: tagger.keys.create("consensus"),
        lambda: tagger.keys.revoke(next(api.admin.keys.list("site")).id),
        lambda: site.resources.update(next(site.resources.list()).id, title="Mine"),
    ):
        with refused(403):
            forbidden()
    assert site.resources.create(url=SITE + "new").creator == "site"
    assert tagger.concepts.create(vocabulary="topics", key="new").creator == "tagger"


def test_keys_are_prefixed_stored_hashed_and_revocable(api):
    key = api.admin.actors.create("tagger", "algorithm").key
    tagger = api.client(key)
    (listed,) = tagger.keys.list("tagger")
    assert key.startswith("lfy_")
    assert key[10:] not in repr(api.db.read_now(lambda conn: conn.execute(sa.select(tables.keys)).all()))
    assert tagger.keys.update(listed.id, label="old").label == "old"
    tagger.keys.revoke(listed.id)
    with refused(401):
        tagger.me()


def test_the_last_admin_cannot_lock_everyone_out(api):
    for lockout in (
        lambda: api.admin.actors.update("admin", admin=False),
        lambda: api.admin.actors.delete("admin"),
        lambda: api.admin.session.send("DELETE", "actors/admin/sign-in"),
        lambda: api.admin.keys.revoke(next(api.admin.keys.list("admin")).id),
    ):
        with refused(409, "no admin"):
            lockout()


def test_a_new_admin_key_in_the_settings_revokes_the_old_one(api, database_url):
    with Live(database_url, admin_key="n" * 32) as restarted:
        assert restarted.admin.me().admin
    with refused(401):
        api.admin.me()


def test_errors_are_problems_that_name_the_cause(api):
    http = api.admin.session.http
    for answer, status, cause in (
        (http.get("nowhere"), 404, "Nothing is served at this path; /docs lists"),
        (http.put("resources"), 405, "does not take PUT"),
        (http.get("resources", params={"limit": 5000}), 422, "limit"),
        (http.get("resources", params={"after": "junk"}), 422, "cursor"),
        (http.get("resources/99999999999999999999"), 422, "id"),
        (http.get("related", params={"url": SITE, "trusts": "x"}), 422, "trusts: there is no such field"),
        (http.get("related"), 422, "either `url` or `id`"),
        (http.get("actors/a%00b"), 422, "control character"),
        (http.post("resources", json={"url": "javascript:alert(1)"}), 422, "http"),
        (http.post("resources", json={"url": SITE, "title": "a\0b"}), 422, "NUL"),
        (http.post("resources", content="{", headers={"Content-Type": "application/json"}), 422, "not JSON"),
        (http.post("resources", data={"url": SITE}), 422, "Content-Type"),
        (http.post("resources", content=b" " * (limits.JSON_BYTES + 1)), 413, "limit"),
        (
            http.post("uploads", params={"vocabulary": "v"}, content=b"\x08\0\0\0\0\0\0\0{}junk"),
            422,
            "ballots",
        ),
    ):
        assert (answer.status_code, answer.headers["Content-Type"]) == (status, "application/problem+json")
        assert cause in answer.json()["detail"]
        assert answer.json()["status"] == status


def test_ops_endpoints_need_no_key_and_name_no_data(api):
    api.course(vocabulary="secret")
    api.admin.links.create("r1", "a", vocabulary="secret")
    api.admin.scopes.get("about:secret")
    answers = {path: api.client(None).session.http.get(api.url + path) for path in OPEN}
    assert all(answer.is_success and "secret" not in answer.text for answer in answers.values())
    assert "linkify_stale_scopes 1.0" in answers["/metrics"].text
