import threading
from dataclasses import replace

import numpy as np
import pytest

from linkify import CombineError
from linkify.consensus.publication import Delta
from linkify.consensus.result import Pairs
from linkify_api.scopes import leases
from linkify_combiner import combine, engine
from linkify_combiner.job import Jobs
from tests.harness.checks import read_tags, refused
from tests.harness.live import SITE

SCOPE = "about:topics"


def panel(seed=0, resources=60):
    dice = np.random.default_rng(seed)
    truth = dice.random((resources, 6)) < 0.25
    said = truth ^ (dice.random((4, resources, 6)) < 0.1)
    return [(f"t{i}", f"r{j}", f"c{k}", None) for i, j, k in np.argwhere(said)]


def delta_now(api):
    scopes = api.combiner.scopes
    return Delta.between(scopes.consensus(SCOPE), engine.run(scopes.tensor(SCOPE)))


def test_the_servers_tensor_is_the_offline_one_whatever_the_order(api):
    rows = panel()
    api.admin.upload(sorted(rows, reverse=True)[:50], "topics", create=True, base_url=SITE)
    api.admin.upload(rows, "topics", create=True, base_url=SITE)
    served, offline = api.admin.scopes.tensor(SCOPE), combine(rows, base_url=SITE).tensor
    unnamed = replace(
        served, scope=None, version=0, resource_ids=offline.resource_ids, concept_ids=offline.concept_ids
    )
    assert unnamed.to_bytes() == offline.to_bytes()


def test_the_consensus_is_never_an_input_and_its_writes_trigger_nothing(api):
    api.admin.upload(panel(), "topics", create=True, base_url=SITE)
    before = api.admin.scopes.export_tensor(SCOPE)
    api.combine()
    assert api.admin.scopes.export_tensor(SCOPE) == before
    status = api.admin.scopes.get(SCOPE)
    assert (status.stale, status.last_error, status.last_run.changed > 0) == (False, None, True)
    assert [skill.actor for skill in api.admin.scopes.skills(SCOPE)] == ["t0", "t1", "t2", "t3"]


def test_only_what_changed_is_sent(api):
    api.admin.upload(panel(resources=600), "topics", create=True, base_url=SITE)
    api.combine()
    everything = api.admin.scopes.get(SCOPE).last_run.changed
    api.admin.scopes.recombine(SCOPE)
    assert len(delta_now(api).pairs) == 0
    api.actor("teacher", "person").links.create(SITE + "r1", "c1", vocabulary="topics")
    assert 0 < len(delta_now(api).pairs) < everything / 4


def test_whatever_changes_the_tensor_raises_the_version(api):
    api.course()
    api.actor("svm").upload([("r1", "a"), ("r2", "b")], "topics")
    admin, ids = (
        api.admin,
        {node.key: node.id for node in [*api.admin.resources.list(), *api.admin.concepts.list()]},
    )
    for change in (
        lambda: admin.actors.update("svm", family="words"),
        lambda: admin.actors.update("svm", muted=True),
        lambda: admin.actors.update("svm", expert=True),
        lambda: admin.scopes.configure(SCOPE, threshold=0.8),
        lambda: admin.vocabularies.update("topics", one_of=True),
        lambda: admin.concepts.update(ids["b"], key="z"),
        lambda: admin.concepts.delete(ids["c"]),
        lambda: admin.resources.delete(ids["r2"], force=True),
        lambda: admin.actors.delete("svm", force=True),
    ):
        version, tensor = api.version(), replace(admin.scopes.tensor(SCOPE), version=0).to_bytes()
        change()
        assert api.version() > version
        assert replace(admin.scopes.tensor(SCOPE), version=0).to_bytes() != tensor
    version = api.version()
    admin.resources.update(ids["r1"], title="Another title")
    admin.scopes.configure(SCOPE, threshold=0.8)
    assert api.version() == version


def test_an_experts_vote_settles_its_link_and_only_a_review_settles_the_rest(api):
    api.course()
    for name in ("one", "two", "three"):
        api.actor(name).upload([("r1", "a"), ("r1", "b"), ("r2", "a"), ("r2", "b"), ("r3", "c")], "topics")
    expert = api.actor("expert", "person", expert=True)
    expert.links.create("r1", "a", vocabulary="topics", vote=False)
    api.combine()
    tags = read_tags(api.admin.scopes.export_tags(SCOPE), SITE)
    assert (tags["r1", "a"], tags["r1", "b"][1]) == ((0, False), True)
    expert.upload([("r2", "c")], "topics")
    api.combine()
    assert [(link.node.key, link.score) for link in api.admin.related("r2")] == [("c", 1)]


def test_a_link_whose_last_vote_is_retracted_leaves_the_consensus(api):
    api.course()
    link = api.admin.links.create("r1", "a", vocabulary="topics")
    api.combine()
    assert api.admin.links.get(link.id).accepted
    api.admin.links.retract(link.id)
    api.combine()
    assert (api.admin.related("r1"), list(api.admin.links.list())) == ([], [])


def test_an_older_result_never_replaces_a_newer_one(api):
    api.course()
    api.admin.links.create("r1", "a", vocabulary="topics")
    older = delta_now(api)
    api.admin.links.create("r1", "a", vocabulary="topics", vote=False)
    api.combine()
    for late in (older, replace(older, base=api.combiner.scopes.consensus(SCOPE).revision)):
        with refused(409):
            api.combiner.scopes.publish(SCOPE, late)
    with refused(422, "no version"):
        api.combiner.scopes.publish(SCOPE, replace(delta_now(api), version=99))
    assert api.admin.related("r1") == []


def test_a_vote_cast_during_a_run_does_not_stop_it_and_reaches_the_next(api, monkeypatch):
    api.course()
    api.admin.links.create("r1", "a", vocabulary="topics")
    run = engine.run

    def interrupted(tensor):
        api.admin.links.create("r2", "b", vocabulary="topics")
        return run(tensor)

    monkeypatch.setattr(engine, "run", interrupted)
    Jobs(api.combiner).recombine(SCOPE)
    assert (len(api.admin.related("r1")), len(api.admin.related("r2"))) == (1, 0)
    assert api.admin.scopes.get(SCOPE).stale
    api.combine()
    assert len(api.admin.related("r2")) == 1


def test_a_node_deleted_during_a_run_does_not_come_back(api):
    api.course()
    link = api.admin.links.create("r1", "a", vocabulary="topics")
    delta = delta_now(api)
    api.admin.resources.delete(link.source.id)
    api.combiner.scopes.publish(SCOPE, delta)
    assert len(api.combiner.scopes.consensus(SCOPE).pairs) == 0


def test_a_result_cannot_reach_outside_its_scope(api):
    api.course()
    link = api.admin.links.create("r1", "a", vocabulary="topics")
    for ends in ((link.target.id, link.source.id), (link.source.id, 999)):
        pairs = Pairs(*np.array([ends]).T, np.array([0.9]), np.array([True]))
        with refused(422, "not in this scope"):
            api.combiner.scopes.publish(SCOPE, replace(delta_now(api), pairs=pairs))


def test_readers_see_one_whole_result(api, monkeypatch):
    monkeypatch.setattr(
        "linkify_api.ledger.edits.chunks",
        lambda count, size=3: (slice(at, at + size) for at in range(0, count, size)),
    )
    api.course(resources="r1", concepts=" ".join(f"c{n}" for n in range(12)))

    def publish():
        for chance in (0.6, 0.7, 0.8, 0.9):
            api.publish({("r1", f"c{n}"): chance for n in range(12)})

    publisher = threading.Thread(target=publish)
    publisher.start()
    seen = set()
    while publisher.is_alive():
        found = api.admin.related("r1")
        seen.add((len(found), len({link.score for link in found})))
    assert seen - {(0, 0)} == {(12, 1)}


def test_one_combiner_has_a_scope_until_its_lease_runs_out(api, monkeypatch):
    api.course()
    scopes = api.combiner.scopes
    with refused(409, "up to date"):
        scopes.lease(SCOPE)
    api.admin.links.create("r1", "a", vocabulary="topics")
    first = scopes.lease(SCOPE)
    assert scopes.get(SCOPE).combining
    with refused(409):
        scopes.lease(SCOPE)
    monkeypatch.setattr(leases, "SECONDS", -1)
    scopes.renew(SCOPE, first)
    scopes.lease(SCOPE)
    with refused(409):
        scopes.renew(SCOPE, first)


def test_a_failure_is_reported_and_the_last_result_stands(api, monkeypatch):
    api.course()
    api.admin.links.create("r1", "a", vocabulary="topics")
    api.combine()
    api.admin.scopes.recombine(SCOPE)
    with monkeypatch.context() as broken:
        broken.setattr(engine, "run", lambda tensor: 1 / 0)
        Jobs(api.combiner).recombine(SCOPE)
    with pytest.raises(CombineError, match="ZeroDivisionError"):
        api.admin.scopes.wait(SCOPE)
    assert len(api.admin.related("r1")) == 1
    api.admin.scopes.recombine(SCOPE)
    api.combine()
    assert api.admin.scopes.wait(SCOPE).last_error is None


def test_waiting_with_no_combiner_says_so(api):
    api.course()
    api.admin.links.create("r1", "a", vocabulary="topics")
    with pytest.raises(CombineError, match="is one running"):
        api.admin.scopes.wait(SCOPE, timeout=0)


def test_an_actors_own_tags_export_as_probabilities(api):
    api.course()
    api.admin.links.create("r1", "a", vocabulary="topics", score=0.25)
    api.admin.links.create("r1", "b", vocabulary="topics", vote=False, score=0.75)
    assert read_tags(api.admin.scopes.export_tags(SCOPE, "admin"), SITE) == {
        ("r1", "a"): (0.25, True),
        ("r1", "b"): (0.25, False),
    }
