import socket
import threading

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import sqlalchemy as sa

from linkify_api.db import tables
from linkify_api.ledger import staging
from testkit.servers import ADMIN_KEY, eventually
from tests.harness.checks import refused
from tests.harness.live import SITE


def stored(api):
    """How many rows each table has."""
    count = {
        name: sa.select(sa.func.count()).select_from(table) for name, table in tables.metadata.tables.items()
    }
    del count["audit"], count["spans"]  # One records tries too; the other is shared, and named by content.
    return api.db.read_now(lambda conn: {name: conn.execute(query).scalar() for name, query in count.items()})


@pytest.fixture
def paused(monkeypatch):
    """Holds uploads between their last staged row and their flip."""
    arrived, go_on, finish = threading.Event(), threading.Event(), staging.Staging.finish

    def late(self, also):
        arrived.set()
        assert go_on.wait(30)
        return finish(self, also)

    def start(upload):
        monkeypatch.setattr(staging.Staging, "finish", late)
        thread = threading.Thread(target=upload)
        thread.start()
        assert arrived.wait(30)
        monkeypatch.setattr(staging.Staging, "finish", finish)
        return lambda: (go_on.set(), thread.join())

    yield start
    go_on.set()


def test_silence_means_no_only_on_the_resources_that_an_actor_lists(api):
    api.course(concepts="a b")
    api.actor("tagger").upload([("r1", "a"), ("r2", "")], "topics")
    assert api.said() == {
        ("tagger", "r1", "a"): True,
        ("tagger", "r1", "b"): False,
        ("tagger", "r2", "a"): False,
        ("tagger", "r2", "b"): False,
    }


def test_coverage_spans_the_vocabulary_as_it_stood(api):
    api.course(concepts="a b")
    api.admin.upload([("r1", "a")], "topics")
    api.admin.concepts.create(vocabulary="topics", key="later")
    api.actor("other").links.create("r1", "later", vocabulary="topics")
    assert ("admin", "r1", "later") not in api.said()


def test_declared_concepts_limit_silence_and_add_up(api):
    api.course()
    api.admin.upload([("r1", "a")], "topics", known=["a"])
    api.admin.upload([("r1", "")], "topics", known=["b"])
    assert api.said() == {("admin", "r1", "a"): True, ("admin", "r1", "b"): False}


def test_one_declared_concept_needs_no_list(api):
    api.course(concepts="force energy")
    api.admin.upload([("r1", "")], "topics", known="force", create=True)
    assert api.said() == {("admin", "r1", "force"): False}
    assert {one.key for one in api.admin.concepts.list()} == {"force", "energy"}


def test_rows_with_a_vote_judge_one_pair_each(api):
    api.course()
    api.admin.upload([{"resource": "r1", "concept": "a", "vote": "yes"}], "topics")
    api.admin.upload([{"resource": "r1", "concept": "b", "vote": 0}], "topics")
    assert api.said() == {("admin", "r1", "a"): True, ("admin", "r1", "b"): False}


def test_rows_replace_earlier_tags_on_their_resources_only(api):
    api.course()
    api.actor("other").upload([("r1", "a")], "topics")
    api.admin.upload([("r1", "a"), ("r2", "a")], "topics")
    receipt = api.admin.upload([("r1", "b")], "topics")
    assert api.yeses() == {("other", "r1", "a"), ("admin", "r1", "b"), ("admin", "r2", "a")}
    assert (receipt.counts["votes"].added, receipt.counts["votes"].removed) == (1, 1)


def test_replace_swaps_everything_and_a_great_loss_takes_force(api):
    api.course(concepts="a")
    api.admin.upload([("r1", "a"), ("r2", "a"), ("r3", "a")], "topics")
    with refused(409, "drop 2 of the 3 votes of 'admin'"):
        api.admin.upload([("r1", "a")], "topics", replace=True)
    assert len(api.yeses()) == 3
    api.admin.upload([("r1", "a")], "topics", replace=True, force=True)
    assert api.said() == {("admin", "r1", "a"): True}


def test_an_upload_that_changes_nothing_triggers_nothing(api):
    rows = [("svm", "007", "NA", 0.1234567891234), ("svm", "7", "b", None)]
    first = api.admin.upload(rows, "topics", create=True, base_url=SITE)
    before = stored(api)
    for options in ({}, {"replace": True}):
        again = api.admin.upload(rows[::-1], "topics", create=True, base_url=SITE, **options)
        assert (again.versions, again.counts["votes"].unchanged) == (first.versions, 2)
    assert stored(api) == before | {"uploads": before["uploads"] + 2, "journal": before["journal"] + 2}
    assert api.yeses() == {("svm", "007", "NA"), ("svm", "7", "b")}


def test_unknown_names_are_an_error_that_names_the_line_or_are_skipped(api):
    api.course()
    body = b"resource;concept\nr1;a\n\nr2;nope\nr9;a\n"
    params = {"vocabulary": "topics", "filename": "mine.csv"}
    answer = api.admin.session.http.post("uploads", params=params, content=body)
    assert answer.status_code == 422
    assert answer.json()["detail"].startswith("mine.csv, line 4: unknown concept 'nope'")
    assert api.said() == {}
    receipt = api.admin.session.http.post(
        "uploads", params=params | {"skip_unknown": True}, content=body
    ).json()
    assert {things: left["names"] for things, left in receipt["skipped"].items()} == {
        "resources": ["r9"],
        "concepts": ["nope"],
    }
    assert api.yeses() == {("admin", "r1", "a")}


def test_create_stays_within_the_callers_rights(api):
    api.course()
    tagger, site = api.actor("tagger"), api.actor("site", "site")
    with refused(403, "only an admin uploads for others"):
        tagger.upload([("site", "r1", "a", None)], "topics")
    with refused(403, "only admins and sites add resources"):
        tagger.upload([(SITE + "new", "a")], "topics", create=True)
    with refused(403, "only admins and algorithms add concepts"):
        site.upload([("r1", "new")], "topics", create=True)
    with refused(422, "never an input"):
        api.admin.upload([("consensus", "r1", "a", None)], "topics")
    tagger.upload([("r1", "new")], "topics", create=True)
    site.upload([(SITE + "new", "a")], "topics", create=True)
    assert api.yeses() == {("tagger", "r1", "new"), ("site", "new", "a")}


def test_a_failed_upload_leaves_nothing_that_it_made(api):
    before = stored(api)
    rows = [
        {"actor": "svm", "resource": SITE + "x", "concept": "a", "vote": 1},
        {"actor": "svm", "resource": "https://EXAMPLE.org/x?utm_source=y", "concept": "a", "vote": 0},
    ]
    with refused(422, "both yes and no"):
        api.admin.upload(rows, "topics", create=True)
    assert stored(api) == before


def test_a_body_that_is_cut_off_changes_nothing(api):
    api.course()
    head = (
        f"POST /api/v1/uploads?vocabulary=topics HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {ADMIN_KEY}\r\n"
    )
    with socket.create_connection(("127.0.0.1", int(api.url.rpartition(":")[2]))) as connection:
        connection.sendall(f"{head}Content-Length: 99\r\n\r\nresource,concept\nr1,a\n".encode())
    api.admin.upload([("r2", "b")], "topics")
    assert api.yeses() == {("admin", "r2", "b")}


def test_a_staged_upload_is_invisible_until_its_flip_and_others_go_on(api, paused):
    api.course()
    api.admin.upload([("r1", "a")], "topics")
    feed = api.admin.actors.links("admin")
    list(feed)
    finish = paused(
        lambda: api.admin.upload([("r1", "b"), ("new", "fresh")], "topics", create=True, base_url=SITE)
    )
    api.actor("other").links.create("r2", "c", vocabulary="topics")
    assert api.yeses() == {("admin", "r1", "a"), ("other", "r2", "c")}
    assert (list(feed), api.admin.search("fresh"), len(list(api.admin.links.list()))) == ([], [], 2)
    assert [link.node.key for link in api.admin.related("r1", trust="admin")] == ["a"]
    finish()
    assert api.yeses() == {("admin", "r1", "b"), ("admin", "new", "fresh"), ("other", "r2", "c")}
    assert len(list(feed)) == 3


def test_a_vote_during_the_same_actors_upload_comes_after_it(api, paused):
    api.course()
    finish = paused(lambda: api.admin.upload([("r1", "a")], "topics"))
    vote = threading.Thread(
        target=api.admin.links.create, args=("r1", "a"), kwargs={"vocabulary": "topics", "vote": False}
    )
    vote.start()
    finish()
    vote.join()
    assert api.yeses() == set()


def test_an_upload_whose_process_died_is_taken_back(api, paused, monkeypatch):
    api.course()
    api.admin.upload([("r1", "a")], "topics")
    before, said = stored(api), api.said()

    def doomed():
        with refused(503):
            api.admin.upload(
                [("admin", "r1", "b", 1), ("svm", "x", "y", 1)], "topics", create=True, base_url=SITE
            )

    finish = paused(doomed)
    monkeypatch.setattr(staging, "HEARTBEAT_TIMEOUT", -1)
    staging.Stagings(api.db).clear_dead()  # As another API would.
    finish()
    eventually(lambda: stored(api)["stagings"] == 0)
    assert api.said() == said
    assert stored(api) | {"links": 0} == before | {"links": 0}
    assert len(list(api.admin.links.list())) == 1


def test_concurrent_uploads_that_create_the_same_things_agree(api):
    def upload(actor):
        rows = [(actor, f"r{n}", f"c{n % 7}", None) for n in range(300)]
        api.admin.upload(rows, "topics", create=True, base_url=SITE)

    threads = [threading.Thread(target=upload, args=(actor,)) for actor in "wxyzw"]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (len(api.yeses()), len(list(api.admin.resources.list()))) == (1200, 300)


def test_frames_and_matrices_upload_as_files_do(api):
    api.course()
    scores = np.array([[0.9, 0.2], [0.0, 0.6]])
    api.actor("dense").upload_matrix(scores, ["r1", "r2"], ["a", "b"], "topics")
    api.actor("sparse").upload_matrix(
        scipy.sparse.csr_array(scores), ["r1", "r2"], ["a", "b"], "topics", threshold=0.7
    )
    api.actor("frame").upload(pd.DataFrame({"resource": ["r3"], "concept": ["c"]}), "topics")
    assert api.yeses() == {
        ("dense", "r1", "a"),
        ("dense", "r2", "b"),
        ("sparse", "r1", "a"),
        ("frame", "r3", "c"),
    }
    assert ("dense", "r1", "c") not in api.said()


def test_crowd_kits_layout_makes_a_one_of_vocabulary(api):
    api.admin.upload([{"worker": "w1", "task": "t1", "label": "cat"}], "pets", create=True, base_url=SITE)
    assert api.admin.scopes.tensor("about:pets").one_of
    api.course()
    with refused(422, "not one-of"):
        api.admin.upload([("r1", "a")], "topics", one_of=True)
    with refused(422, "not one-of"):
        api.admin.upload([{"worker": "admin", "task": "r1", "label": "a"}], "topics")


def test_derived_votes_stay_out_of_the_tensor_and_trigger_nothing(api):
    api.course()
    api.admin.upload([("r1", "a")], "topics")
    model, version = api.actor("model"), api.version()
    model.upload([("r1", "b", 0.9)], "topics", derived=True)
    assert (api.version(), api.yeses()) == (version, {("admin", "r1", "a")})
    (found,) = api.admin.related("r1", trust="model")
    assert [(vote.score, vote.derived) for vote in api.admin.links.votes(found.link)] == [(0.9, True)]
    model.links.agree(found.link, 0.9)
    assert ("model", "r1", "b") in api.yeses()
    version = api.version()
    model.upload([("r1", "b", 0.9)], "topics", derived=True)
    assert (api.version(), api.yeses()) == (version + 1, {("admin", "r1", "a")})
