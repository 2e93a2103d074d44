"""Why this tag: stored weights give the engine's own log odds."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks import panels
from linkify.errors import InputError
from linkify.explanation import explain, why
from linkify.weights import Weights
from linkify_combiner import combine
from tests.engine.panels import picker, scored, tagger, tags, tempted
from tests.engine.scopes import mixed, panel, scope

both_models = pytest.mark.parametrize("method", ["em", "auto"])


def only(tensor, resource):
    """One resource's votes and coverage, with the actors in another order."""
    votes, coverage = (rows[rows.resource == resource] for rows in (tensor.votes, tensor.coverage))
    votes, coverage = (
        replace(rows, resource=0 * rows.resource, actor=len(tensor.actors) - 1 - rows.actor)
        for rows in (votes, coverage)
    )
    return replace(tensor, actors=tensor.actors[::-1], resources=["r"], votes=votes, coverage=coverage)


def assert_adds_up(result):
    """Wherever no rule for small cases can apply: two or more say yes, and they are opposed or above any record."""
    weights, tensor, pairs = Weights.from_bytes(result.weights.to_bytes()), result.tensor, result.pairs
    pairs, checked = pairs[(pairs.probability > 0.001) & (pairs.probability < 0.999)], 0
    for resource, concept, probability, _ in zip(*pairs[-300:].columns().values(), strict=True):
        alone = only(tensor, resource)
        found = explain(alone, 0, concept, probability, True, weights)
        said = [push.vote == "yes" for push in found.pushes if push.role == "weighed"]
        opposed = len(set(alone.votes.concept[alone.votes.yes])) > 1 if tensor.one_of else not all(said)
        # In `one-of`, a bound on the likeliest pick moves the others too.
        if sum(said) < 2 or (probability <= 0.75 and not opposed) or (tensor.one_of and probability < 0.5):
            continue
        before, pushes = weights.pushes(alone, 0, concept)
        assert before + pushes.sum() == pytest.approx(np.log(probability / (1 - probability)), abs=0.01)
        assert found.rest == pytest.approx(0, abs=0.02)
        checked += 1
    assert checked > 5


@both_models
@pytest.mark.parametrize(("one_of", "size"), [(False, 5), (True, 5), (True, 20)])
def test_pushes_add_up_to_the_probability(method, one_of, size):
    votes, looked, concepts = mixed(1, resources=300, concepts=size)
    assert_adds_up(combine(scope(votes, looked, concepts=concepts, method=method, one_of=one_of, muted="b")))


@both_models
@pytest.mark.parametrize("yes_alone", [False, True])
def test_pushes_add_up_for_links_other_than_tags(method, yes_alone):
    votes = [vote for vote in mixed(1, resources=300)[0] if vote[3] or not yes_alone or vote[0] == "f"]
    assert_adds_up(combine(scope(votes, method=method, tags=False)))


@pytest.mark.parametrize(("one_of", "concepts"), [(False, 10), (True, 5), (True, 20)])
def test_pushes_add_up_with_every_part_of_auto(one_of, concepts):
    random = np.random.default_rng(0)
    truth = tags(random, 2000, concepts, one_of)
    skill = np.where(np.arange(concepts) % 2, 0.95, 0.2)
    if one_of:
        votes = [picker(random, truth, accuracy) for accuracy in (0.6, 0.6, 0.6, skill)]
    else:
        votes = [*tempted(random, truth), tagger(random, truth, 1 - skill, 0.01)]
        votes = np.array(votes) | (random.random(np.shape(votes)) < 0.4 * (np.arange(concepts) == 0))
    score = random.random(np.shape(votes)) * (1 + np.array(truth)) / 2
    known = np.where(np.arange(2000)[:, None] < 100, truth, np.nan)
    tensor = scored(votes, np.concatenate([score, score[:1] * np.nan]), one_of=one_of, reviewed=known)
    people = [v.model_copy(update={"kind": "person"}) if v.name == "0" else v for v in tensor.actors]
    result = combine(replace(tensor, actors=people), "auto", families=dict.fromkeys("123", "words"))
    assert result.weights.correction
    assert result.weights.shared
    assert bool(result.weights.overuse) != one_of
    assert_adds_up(result)


def test_pushes_add_up_for_a_crowd_that_shares_mistakes():
    random = np.random.default_rng(0)
    votes = tempted(random, tags(random, 3000, 1))[..., 0]
    result = combine(
        scope([(f"a{i}", f"r{j}", "x", yes) for (i, j), yes in np.ndenumerate(votes)], method="auto")
    )
    assert result.weights.shared.class_answers.any()
    assert_adds_up(result)


@pytest.mark.skipif(not panels.DATA.is_dir(), reason="needs $LINKIFY_DATA")
@pytest.mark.parametrize("one_of", [False, True])
def test_pushes_add_up_on_real_taggers(one_of):
    real = panels.Panel.read(panels.DATA / "algorithms" / "standards")
    assert_adds_up(combine(real.reviewed(np.arange(len(real.true)) < 50).tensor, one_of=one_of))


@both_models
def test_what_a_rule_adds_is_the_rest(method):
    votes = [("a", f"r{j}", "xyz"[j % 3], True) for j in range(30)]
    found = why(combine(scope(votes, [vote[:2] for vote in votes], method=method)), "r0", "x")
    total = np.log(found.base_rate / (1 - found.base_rate)) + found.pushes[0].log_odds + found.rest
    assert 0.5 < found.probability <= 0.75
    assert found.rest < 0
    assert total == pytest.approx(np.log(found.probability / (1 - found.probability)), abs=0.01)


@both_models
@pytest.mark.parametrize("one_of", [False, True])
def test_newcomers_experts_and_muted_actors_push_nothing(method, one_of):
    known = [vote for j in range(20) for vote in panel(f"r{j}", "xy"[j % 2], "abcd")]
    weights = combine(scope(known, method=method, one_of=one_of)).weights
    later = scope(panel("r", "x", "abcz") + panel("r", "z", "d"), one_of=one_of, experts="b", muted="c")
    assert np.sign(weights.pushes(later, 0, 0)[1]).tolist()[:3] == [1, 0, 0]
    before, pushes = weights.pushes(later, 0, 1)
    assert np.isfinite(before)
    assert pushes[-1] == 0


def test_a_counting_rule_has_no_weights():
    assert combine(scope(panel("r", "x", "ab"), method="majority")).weights is None


@pytest.mark.parametrize("answers", [np.zeros(3), np.full((2, 2), np.nan)])
def test_damaged_weights_are_refused(answers):
    weights = replace(combine(scope(panel("r", "x", "ab"))).weights, answers=answers)
    with pytest.raises(InputError, match="not a Linkify weights file"):
        Weights.from_bytes(weights.to_bytes())
