"""New votes are served provisionally before, and during, the full run that takes them in."""

import numpy as np
import pytest

from linkify.consensus.publication import TOLERANCE, Delta
from linkify.errors import ApiError
from linkify_api.scopes import changes
from linkify_combiner import engine, job
from linkify_combiner.engine.rescoring import rescore
from testkit.servers import eventually
from tests.api.test_scopes import SCOPE, delta_now, panel
from tests.harness.live import SITE


@pytest.fixture
def expert(api):
    api.admin.upload(panel(), "topics", create=True, base_url=SITE)
    api.combine()
    return api.actor("expert", "person", expert=True)


def served(api, resource):
    return {item.node.key for item in api.admin.related(SITE + resource)}


def rescore_now(api):
    delta = rescore(api.combiner.scopes.changes(SCOPE))
    api.combiner.scopes.publish_rescored(SCOPE, delta)
    return delta


def add_tag(api, voter, resource):
    """Vote for a concept that the resource is not served with, and return its key."""
    concept = min({f"c{k}" for k in range(6)} - served(api, resource))
    voter.links.create(SITE + resource, concept, vocabulary="topics")
    return concept


def test_a_vote_is_served_while_the_scope_stays_stale(api, expert):
    before, skills = api.admin.scopes.get(SCOPE), api.admin.scopes.skills(SCOPE)
    concept = add_tag(api, expert, "r1")
    assert len(rescore_now(api).pairs) == 1
    assert concept in served(api, "r1")
    status = api.admin.scopes.get(SCOPE)
    assert (status.stale, status.rescored_version) == (True, status.version)
    assert (status.combined_version, status.last_run) == (before.combined_version, before.last_run)
    assert api.admin.scopes.skills(SCOPE) == skills
    assert len(api.combiner.scopes.changes(SCOPE).touched) == 0


def test_a_review_and_a_new_resource_are_served(api, expert):
    tagged = next(name for name in map("r{}".format, range(60)) if len(served(api, name)) > 1)
    expert.upload([(tagged, "c5")], "topics", base_url=SITE)
    api.admin.resources.create(url=SITE + "new", title="New", kind="exercise")
    api.actor("teacher", "person").links.create(SITE + "new", "c2", vocabulary="topics")
    rescore_now(api)
    assert (served(api, tagged), served(api, "new")) == ({"c5"}, {"c2"})


def test_a_retraction_is_served(api, expert):
    before = served(api, "r1")
    link = expert.links.create(SITE + "r1", min({"c0", "c1", "c2"} - before), vocabulary="topics")
    api.combine()
    assert served(api, "r1") > before
    expert.links.retract(link.id)
    rescore_now(api)
    assert served(api, "r1") == before


def test_in_one_of_a_pick_takes_the_place_of_the_served_concept(api, expert):
    api.admin.vocabularies.update("topics", one_of=True)
    api.combine()
    assert len(served(api, "r0")) == 1
    concept = add_tag(api, expert, "r0")
    rescore_now(api)
    assert served(api, "r0") == {concept}


def test_a_link_between_resources_is_served(api):
    api.course()
    teacher = api.actor("teacher", "person")
    teacher.links.create(SITE + "r1", SITE + "r2", relation="related_to")
    api.combine()
    teacher.links.create(SITE + "r1", SITE + "r3", relation="related_to")
    scopes = api.combiner.scopes
    scopes.publish_rescored("related_to", rescore(scopes.changes("related_to")))
    assert served(api, "r1") == {"r2", "r3"}


def test_a_vote_does_not_wait_behind_a_large_upload(api, expert, monkeypatch):
    monkeypatch.setattr(changes, "MOST_ROWS", 20)
    concept = add_tag(api, expert, "r1")
    api.actor("late").upload([(f"r{j}", "c0") for j in range(2, 40)], "topics", create=True, base_url=SITE)
    assert len(api.combiner.scopes.changes(SCOPE).touched) == 1
    rescore_now(api)
    assert concept in served(api, "r1")


def test_a_run_that_began_earlier_is_published_and_does_not_undo_a_later_vote(api, expert):
    concept = add_tag(api, expert, "r1")
    other = add_tag(api, expert, "r2")
    run = delta_now(api)
    expert.upload([("r1", "c5")], "topics", base_url=SITE)
    rescore_now(api)
    assert concept != "c5"
    assert api.combiner.scopes.publish(SCOPE, run).stale
    assert served(api, "r1") == {"c5"}
    assert other in served(api, "r2")


def test_a_rescoring_and_a_run_of_one_version_never_mix(api, expert):
    scopes = api.combiner.scopes
    add_tag(api, expert, "r1")
    run, provisional = delta_now(api), rescore_now(api)
    with pytest.raises(ApiError, match="revision"):
        scopes.publish(SCOPE, run)
    api.combine()
    with pytest.raises(ApiError, match="is published"):
        scopes.publish_rescored(SCOPE, provisional)


def test_the_final_result_is_the_full_runs(api, expert):
    dice, voters = np.random.default_rng(0), [expert, api.actor("teacher", "person")]
    for turn in range(6):
        run = delta_now(api)
        voters[turn % 2].upload(
            [(f"r{dice.integers(1, 4)}", f"c{dice.integers(6)}")], "topics", base_url=SITE
        )
        rescore_now(api)
        api.combiner.scopes.publish(SCOPE, run)
    api.combine()
    published, result = api.combiner.scopes.consensus(SCOPE), engine.run(api.admin.scopes.tensor(SCOPE))
    assert len(Delta.between(published, result).pairs) == 0
    assert np.sort(published.pairs.probability) == pytest.approx(
        np.sort(result.pairs.probability), abs=TOLERANCE
    )


def test_the_combiner_serves_votes_before_and_during_its_run(api, expert, monkeypatch):
    first, run, seen = add_tag(api, expert, "r1"), engine.run, []

    def slow(tensor):
        seen.append(first in served(api, "r1"))
        second = add_tag(api, expert, "r2")
        eventually(lambda: second in served(api, "r2"))
        return run(tensor)

    monkeypatch.setattr(job, "RESCORE_FROM", 100)
    monkeypatch.setattr(engine, "run", slow)
    job.Jobs(api.combiner).recombine(SCOPE)
    status = api.admin.scopes.get(SCOPE)
    assert (seen, status.last_error, status.combined_version) == ([True], None, status.version - 1)


def test_a_failed_rescoring_does_not_stop_the_run(api, expert, monkeypatch, caplog):
    concept = add_tag(api, expert, "r1")
    monkeypatch.setattr(job, "RESCORE_FROM", 100)
    monkeypatch.setattr(job, "rescore", lambda changes: 1 / 0)
    api.combine()
    assert concept in served(api, "r1")
    assert "rescoring failed" in caplog.text
