"""Why this tag: stored weights give the engine's own log odds."""

from dataclasses import replace

import numpy as np
import pytest

from linkify.errors import InputError
from linkify.weights import Weights
from linkify_combiner import combine
from linkify_combiner.engine import verdict, verdict_one_of
from linkify_combiner.engine.methods.auto import rivalry
from tests.engine.panels import picker, scored, tagger, tags, tempted
from tests.engine.scopes import mixed, panel, scope

both_models = pytest.mark.parametrize("method", ["em", "auto"])


@pytest.fixture(autouse=True)
def _without_rules_or_rivals(monkeypatch):
    monkeypatch.setattr(verdict, "_bounds", lambda _, probability: (0 * probability, 0 * probability + 1))
    monkeypatch.setattr(verdict_one_of, "_sensible", lambda _, *unchanged: unchanged)
    monkeypatch.setattr(rivalry, "FURTHEST", 0)


def only(tensor, resource):
    """One resource's votes and coverage, with the actors in another order."""
    votes, coverage = (rows[rows.resource == resource] for rows in (tensor.votes, tensor.coverage))
    votes, coverage = (
        replace(rows, resource=0 * rows.resource, actor=len(tensor.actors) - 1 - rows.actor)
        for rows in (votes, coverage)
    )
    return replace(tensor, actors=tensor.actors[::-1], resources=["r"], votes=votes, coverage=coverage)


def assert_adds_up(result):
    weights, pairs = Weights.from_bytes(result.weights.to_bytes()), result.pairs
    pairs = pairs[(pairs.probability > 0.001) & (pairs.probability < 0.999)][-40:]
    assert len(pairs) > 5
    for resource, concept, probability, _ in zip(*pairs.columns().values(), strict=True):
        before, pushes = weights.pushes(only(result.tensor, resource), 0, concept)
        assert before + pushes.sum() == pytest.approx(np.log(probability / (1 - probability)), abs=0.01)


@both_models
@pytest.mark.parametrize(("one_of", "size"), [(False, 5), (True, 5), (True, 20)])
def test_pushes_add_up_to_the_probability(method, one_of, size):
    votes, looked, concepts = mixed(1, resources=100, concepts=size)
    assert_adds_up(combine(scope(votes, looked, concepts=concepts, method=method, one_of=one_of, muted="b")))


@both_models
@pytest.mark.parametrize("yes_alone", [False, True])
def test_pushes_add_up_for_links_other_than_tags(method, yes_alone):
    votes = [vote for vote in mixed(1, resources=100)[0] if vote[3] or not yes_alone]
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
    score = random.random(np.shape(votes)) * (1 + np.array(truth)) / 2
    known = np.where(np.arange(2000)[:, None] < 100, truth, np.nan)
    tensor = scored(votes, np.concatenate([score, score[:1] * np.nan]), one_of=one_of, reviewed=known)
    result = combine(tensor, "auto")
    assert result.weights.adjustment
    assert bool(result.weights.temptation) != one_of
    assert bool(result.weights.specialties) == (concepts != 5)
    assert_adds_up(result)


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
