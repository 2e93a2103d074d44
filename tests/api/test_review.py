import math
from dataclasses import replace

import pytest

from linkify.columnar.packing import pack
from linkify.consensus.publication import Delta
from linkify.explanation import why
from linkify_combiner import combine, engine
from tests.assessment.panels import world
from tests.harness.checks import refused
from tests.harness.live import SITE

SCOPE = "about:topics"
TRUTH, SAID = world(resources=150, concepts=5)
ROWS = [
    (f"t{i}", f"r{j}", (k and f"c{k - 1}") or "", None)
    for i in range(3)
    for j in range(150)
    for k in [0, *SAID[i, j].nonzero()[0] + 1]
]


@pytest.fixture
def expert(api):
    api.admin.upload(ROWS, "topics", create=True, base_url=SITE)
    api.combine()
    return api.actor("teacher", "person", expert=True)


def answer(item):
    return [f"c{k}" for k in TRUTH[int(item.resource.title[1:])].nonzero()[0]]


def test_why_adds_up_and_is_the_offline_explanation(api, expert):
    link = next(link for link in api.admin.links.list() if link.yes == 2)
    found = api.admin.why(link.source.url, link.target.key, vocabulary="topics")
    assert sorted(push.vote for push in found.pushes) == ["silent", "yes", "yes"]
    total = (
        math.log(found.base_rate / (1 - found.base_rate))
        + sum(push.log_odds for push in found.pushes)
        + found.rest
    )
    assert 1 / (1 + math.exp(-total)) == pytest.approx(link.probability, abs=1e-3)
    assert found.pushes == why(combine(ROWS, base_url=SITE), link.source.url, link.target.key).pushes

    expert.links.disagree(link.id)
    api.combine()
    settled = api.admin.session.http.get(f"links/{link.id}/why").json()
    assert (settled["probability"], settled["summary"], settled["rest"]) == (0, "Ruled out by teacher.", None)


def test_why_explains_a_tag_that_nobody_gave_and_a_link_that_is_no_tag(api, expert):
    resource, concept = next((j, k) for j in range(150) for k in range(5) if not SAID[:, j, k].any())
    found = api.admin.why(f"{SITE}r{resource}", f"c{concept}", vocabulary="topics")
    assert (found.probability, [push.vote for push in found.pushes]) == (None, ["silent"] * 3)
    api.admin.links.create("c0", "c1", relation="prerequisite_of", vocabulary="topics")
    api.combine()
    found = api.admin.why("c0", "c1", relation="prerequisite_of", vocabulary="topics")
    assert (found.accepted, found.summary) == (True, "It was chosen by admin.")
    assert api.admin.why("c3", "c4", relation="prerequisite_of", vocabulary="topics").pushes == []


def test_working_through_the_queue_turns_estimates_into_measurements(api, expert):
    assert expert.reviews.report(SCOPE).quality.basis == "estimate"
    done = set()
    for turn in range(44):
        (item,) = expert.reviews.queue(SCOPE, limit=1)
        assert item.resource.id not in done
        done.add(item.resource.id)
        expert.reviews.give(SCOPE, item.resource.id, answer(item))
        if turn % 11 == 10:
            api.combine()
    report = expert.reviews.report(SCOPE)
    assert (report.reviewed, report.quality.basis) == (44, "audit")
    assert report.quality.precision.low < report.quality.precision.high
    assert {actor.name for actor in report.actors if actor.measured} == {"t0", "t1", "t2"}
    assert [one.concept for one in expert.reviews.by_concept(SCOPE, "t0")] == [f"c{k}" for k in range(5)]
    assert "Precision on reviews" in expert.reviews.report_page(SCOPE)


def test_a_review_can_be_withdrawn(api, expert):
    before, (item,) = api.said(), expert.reviews.queue(SCOPE, limit=1)
    assert [one.probability for one in item.candidates] == sorted(
        (one.probability for one in item.candidates), reverse=True
    )
    expert.reviews.give(SCOPE, item.resource.url, [])
    assert expert.reviews.queue(SCOPE, limit=1) != [item]
    with refused(404, "key 'nope'"):
        expert.reviews.give(SCOPE, item.resource.url, ["c0", "nope"])
    expert.reviews.withdraw(SCOPE, item.resource.url)
    assert (api.said(), expert.reviews.queue(SCOPE, limit=1)) == (before, [item])


def test_confirming_a_batch_brings_the_reviews_left_down(api, expert):
    api.admin.scopes.configure(SCOPE, precision=0.9999)
    api.combine()
    left, (batch, *others) = expert.reviews.report(SCOPE).reviews_left, expert.reviews.batches(SCOPE)
    assert batch.resources + sum(other.resources for other in others) == left
    items = expert.reviews.queue(SCOPE, concept=batch.concept.key, limit=None)
    assert len(items) == batch.resources
    expert.upload(
        [{"resource": item.resource.url, "concept": batch.concept.key, "vote": 1} for item in items], "topics"
    )
    assert expert.reviews.queue(SCOPE, concept=batch.concept.key) == []
    api.combine()
    assert expert.reviews.report(SCOPE).reviews_left < left - len(items) / 2


def test_experts_disagreements_are_listed_and_a_tie_is_queued(api, expert):
    expert.reviews.give(SCOPE, SITE + "r7", ["c1"])
    api.actor("second", "person", expert=True).reviews.give(SCOPE, SITE + "r7", [])
    api.combine()
    (dispute,) = expert.reviews.disputes(SCOPE)
    assert (dispute.source.title, dispute.target.key, dispute.yes, dispute.no) == ("r7", "c1", 1, 1)
    (first,) = api.actor("third", "person", expert=True).reviews.queue(SCOPE, limit=1)
    assert (first.resource.title, first.reason) == ("r7", "disputed")
    assert "r7" not in [item.resource.title for item in expert.reviews.queue(SCOPE)]


def test_a_derived_vote_against_the_consensus_moves_its_resource_up(api, expert):
    last = expert.reviews.queue(SCOPE, limit=None)[-1]
    concept = next(f"c{k}" for k in range(5) if f"c{k}" not in [one.concept.key for one in last.candidates])
    api.actor("model").upload([(last.resource.url, concept)], "topics", derived=True)
    (first,) = expert.reviews.queue(SCOPE, limit=1)
    assert (first.resource, first.reason) == (last.resource, "contradicted")


def test_a_card_holds_every_accepted_tag_and_the_reviewers_own_votes(api):
    api.course(resources="r1", concepts=" ".join(f"c{k}" for k in range(14)))
    for name in "xyz":
        api.actor(name).upload([("r1", f"c{k}") for k in range(12)], "topics")
    teacher = api.actor("teacher", "person")
    teacher.links.create("r1", "c13", vocabulary="topics")
    api.combine()
    (item,) = teacher.reviews.queue(SCOPE)
    assert {one.concept.key: one.own for one in item.candidates} == {f"c{k}": None for k in range(12)} | {
        "c13": True
    }


def test_a_result_with_another_models_weights_is_published_and_explained_without_them(api):
    api.course()
    api.actor("svm").upload([("r1", "a")], "topics")
    scopes = api.combiner.scopes
    delta = Delta.between(scopes.consensus("about:topics"), engine.run(scopes.tensor("about:topics")))
    scopes.publish("about:topics", replace(delta, weights=pack("weights", {"formula": 99})))
    found = api.admin.why("r1", "a", vocabulary="topics")
    assert found.accepted
    assert [(push.actor, push.log_odds) for push in found.pushes] == [("svm", None)]
