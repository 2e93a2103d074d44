"""Data of the first release opens whole. `make_fixtures.py` says what it holds, and how it was made."""

import base64
import hmac
import json
import shutil
from pathlib import Path
from zipfile import ZipFile

import httpx
import psycopg
import pytest

from linkify import ApiError
from linkify_api.backups.service import restore
from linkify_api.db.database import Database
from linkify_api.db.migrate import migrate
from linkify_api.db.tables import webhooks
from testkit.servers import eventually, linkify
from tests.harness.live import SITE, Live

CHANGED_BY_UPGRADE = {"scopes": {"version", "stale", "stale_since", "state"}, "keys": {"last_used_at"}}
CHANGED_BY_RESTORE = {"scopes": {"revision"}, "links": {"cursor"}, "coverage": {"cursor"}}
"""Fields that may differ, by the last part of the path."""


def unpacked(source, folder):
    with ZipFile(Path(__file__).with_name(f"{source}.zip")) as archive:
        archive.extractall(folder / "old")
    return folder / "old"


def differences(old, new, ignored, where):
    """An answer may have gained fields, and nothing else."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old.keys() - ignored:
            yield from differences(old[key], new.get(key, "(missing)"), ignored, f"{where}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for at, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, ignored, f"{where}[{at}]")
    elif old != new:
        yield f"{where}: {old!r} is now {new!r}"


@pytest.mark.parametrize("source", ["in place", "sqlite", "postgresql"])
def test_an_install_opens_whole_in_place_and_from_either_backup(source, database_url, tmp_path, receiver):
    restored, kind = source != "in place", database_url.partition(":")[0]
    old = unpacked(source if restored else kind, tmp_path)
    secrets, answers, said = (
        json.loads((old / f"{name}.json").read_text()) for name in ("secrets", "answers", "said")
    )
    if not restored and kind == "sqlite":
        shutil.copy(old / "linkify.db", database_url.removeprefix("sqlite:///"))
    elif not restored:
        with psycopg.connect(database_url) as conn:
            conn.execute((old / "dump.sql").read_bytes())

    db = Database(database_url)
    migrate(db)
    if restored:
        restore(db, old / "backup", lambda *_: None, force=False)
    moved = webhooks.update().where(webhooks.c.url == SITE + "hook").values(url=receiver.url)
    assert db.write_now(lambda conn: conn.execute(moved).rowcount) == 1
    answers["webhooks"]["items"][0]["url"] = receiver.url
    db.backend.engine.dispose()

    # However old the fixtures grow, their history is kept.
    settings = {"public_url": secrets["public_url"], "history_days": 36_500, "webhooks_to_private": True}
    with Live(database_url, **settings) as api:
        check_answers(api, answers, restored)
        assert api.said() == {tuple(cell): yes for cell, yes in said}
        check_access(api, secrets)
        check_collections(api)
        check_work_goes_on(api)
        if not restored:
            api.admin.undo(answers["uploads"]["items"][0]["id"])
            assert ("linear", "r6", "sub") not in api.yeses()
        headers, body = eventually(lambda: receiver.calls)[0]
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    signature = hmac.digest(base64.b64decode(secrets["webhook"].removeprefix("whsec_")), signed, "sha256")
    assert headers["webhook-signature"] == f"v1,{base64.b64encode(signature).decode()}"


def check_answers(api, answers, restored):
    found = []
    for path, old in answers.items():
        new, part = api.admin.session.http.get(f"{api.url}/api/v1/{path}").json(), path.rpartition("/")[2]
        ignored = CHANGED_BY_UPGRADE.get(part, set())
        if restored:
            if path in ("uploads", "webhooks"):  # A restore lists no earlier upload, and calls the webhooks.
                continue
            if path == "audit":
                assert new["items"].pop(0)["action"] == "restore"
            ignored = ignored | CHANGED_BY_RESTORE.get(part, set())
        found += differences(old, new, ignored, path)
    assert not found, "\n".join(found)


def check_access(api, secrets):
    for name, key in secrets["keys"].items():
        assert api.client(key).me().name == name
        for password, status in ((secrets["password"], 303), ("not the password", 401)):
            form = {"name": name, "password": password}
            assert httpx.post(f"{api.url}/sign-in", data=form).status_code == status
    for key, status in (("revoked", 401), ("read_only", 403)):
        with pytest.raises(ApiError) as refusal:
            api.client(secrets[key]).links.create("r1", "frac", vocabulary="topics")
        assert refusal.value.status == status


def check_collections(api):
    (book,) = api.admin.resources.list(kind="book")
    (collection,) = api.admin.collections.list()
    assert collection.name == book.url.rpartition("/")[2]
    keys = [resource.key for resource in api.admin.collections.resources(collection.name)]
    assert keys == [book.key, "chapter:m1", "m1", "m1#e1", "m2", "m2#e2"]


def check_work_goes_on(api):
    admin = api.admin
    families = {actor.name: actor.family for actor in admin.actors.list() if actor.family}
    assert families == {"linear": "linkify-taggers"}
    assert all(scope.stale for scope in admin.scopes.list())
    assert admin.why("r1", "add", vocabulary="topics").stale
    api.combine()
    assert not admin.why("r1", "add", vocabulary="topics").stale
    assert [(link.node.key, link.score) for link in admin.related("r3", kind="concept")] == [("frac", 1)]

    highest = max(node.id for nodes in (admin.resources, admin.concepts) for node in nodes.list())
    assert admin.resources.create(url=SITE + "new", key="new", title="New", kind="exercise").id > highest
    admin.upload([("lda", "new", "sub", 0.9)], "topics")
    assert ("lda", "new", "sub") in api.yeses()
    api.combine()


def test_an_exported_tensor_is_combined(tmp_path):
    tags = linkify("combine", unpacked("sqlite", tmp_path) / "tensor.safetensors").stdout
    rows = (line.removeprefix(SITE).split(",") for line in tags.splitlines()[1:])
    accepted = {(resource, concept) for resource, concept, _, yes in rows if yes.lower() in ("1", "true")}
    assert {("r1", "add"), ("r2", "sub"), ("r3", "frac")} <= accepted
    assert ("r3", "add") not in accepted
