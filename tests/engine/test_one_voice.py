"""A single yes that is no expert's: accepted where nothing speaks against it, and never sure."""

from dataclasses import replace

import numpy as np
import pytest

from linkify_combiner import combine
from tests.engine.scopes import Outcome, covering, links, panel, scope

pytestmark = [
    pytest.mark.parametrize("method", ["auto", "em"]),
    pytest.mark.parametrize("one_of", [False, True]),
]
JUNK = [("j", f"r{j}", f"c{j * 7 % 20}", True) for j in range(600)]


def with_record(tensor, tested, upheld):
    return replace(tensor, actors=[tensor.actors[0].model_copy(update={"tested": tested, "upheld": upheld})])


@pytest.mark.parametrize("covered", [False, True])
@pytest.mark.parametrize("scores", [False, True])
def test_a_lone_actor_is_accepted_but_never_sure(method, one_of, covered, scores):
    tensor = scope(JUNK, covering(JUNK) if covered else [], method=method, one_of=one_of)
    if scores:
        tensor = replace(tensor, votes=replace(tensor.votes, score=np.linspace(0, 1, len(JUNK))))
    for known in (tensor, with_record(tensor, 1000, 1000)):
        pairs = combine(known).pairs
        assert pairs.accepted.all()
        assert 0.5 < pairs.probability.min() <= pairs.probability.max() <= 0.8


@pytest.mark.parametrize("covered", [False, True])
def test_a_bad_record_in_another_scope_counts(method, one_of, covered):
    good = [(actor, f"r{j}", f"c{(j * 7 + 1 + j % 19) % 20}", True) for actor in "abc" for j in range(600)]
    good = [vote for at, vote in enumerate(good) if at % 11]
    busy = Outcome(good + JUNK, covering(good + JUNK), method=method, one_of=one_of)
    record = busy.skills["j"]
    assert not busy.accepted & links(JUNK)
    assert (record.tested, record.upheld) == (600, pytest.approx(0, abs=30))

    alone = scope(JUNK, covering(JUNK) if covered else [], method=method, one_of=one_of)
    result = combine(with_record(alone, record.tested, record.upheld))
    assert not result.pairs.accepted.any()
    assert result.pairs.probability.max() < 0.1
    assert (result.skills[0].tested, result.skills[0].upheld) == (0, 0)


def test_a_single_yes_among_silent_actors_is_never_sure(method, one_of):
    votes = [(actor, f"r{j}", f"c{j % 5}", True) for j in range(300) for actor in ("ab", "ac", "a")[j % 3]]
    outcome = Outcome(
        votes, covering(votes) + [("b", f"r{j}") for j in range(2, 300, 3)], method=method, one_of=one_of
    )
    assert max(outcome.probability[f"r{j}", f"c{j % 5}"] for j in range(2, 300, 3)) <= 0.8


def test_a_lone_tag_on_a_resource_reviewed_under_another_relation_waits_for_a_second_voice(method, one_of):
    tensor = scope(
        panel("q", "x", "a") + panel("r", "x", "a") + panel("s", "x", "ab"), concepts="y", one_of=one_of
    )
    pairs = combine(replace(tensor, reviewed_elsewhere=np.array([1, 2])), method).pairs
    assert pairs.accepted.tolist() == [True, False, True]
    assert pairs.probability[1] <= 0.5


def test_a_lone_tag_with_a_concept_newer_than_the_review_waits_too(method, one_of):
    reviews = [("E", "r", "x"), ("E", "s", "x")]
    outcome = Outcome(
        panel("r", "y", "a") + panel("s", "y", "ab"),
        reviews,
        method=method,
        one_of=one_of,
        experts="E",
        concepts="x",
    )
    assert outcome.accepted == {("s", "y")}
    assert outcome.probability["r", "y"] <= 0.5 < outcome.probability["s", "y"] < 0.99


def test_junk_is_not_accepted_because_somebody_disagrees_with_it(method, one_of):
    teacher = [("t", f"r{j}", f"c{(j * 7 + 1) % 20}", True) for j in range(30)]
    tensor = scope(JUNK + teacher, covering(JUNK + teacher), method=method, one_of=one_of)
    junk, honest = tensor.actors
    result = combine(replace(tensor, actors=[junk.model_copy(update={"tested": 600}), honest]))
    accepted = result.pairs[result.pairs.accepted]
    named = zip(accepted.resource, accepted.concept, strict=True)
    assert {(tensor.resources[j], tensor.concepts[k]) for j, k in named} == links(teacher)


def test_a_few_refuted_tags_do_not_erase_an_actors_work(method, one_of):
    assert combine(with_record(scope(JUNK, method=method, one_of=one_of), 5, 0)).pairs.accepted.all()
