import re

import numpy as np
import pytest

from linkify.assessment import Assessment, wilson
from linkify.report import render, strengths
from linkify_combiner import combine
from linkify_combiner.assessment import assess
from linkify_combiner.engine import METHODS
from tests.assessment.panels import precision_recall, with_reviews, world
from tests.engine.scopes import Outcome, mixed


def test_estimates_are_near_the_truth_where_actors_err_independently():
    truth, said = world(resources=3000, errors=(0.1, 0.2, 0.3, 0.2, 0.1))
    for actor, its_tags in zip(assess(combine(said)).report.actors, said, strict=True):
        estimated = actor.estimated.precision.value, actor.estimated.recall.value
        assert estimated == pytest.approx(precision_recall(its_tags, truth), abs=0.03)
        assert actor.measured is None


def test_measured_figures_are_counts_on_the_reviewed_resources():
    truth, said = world()
    actors = assess(with_reviews(said, truth, np.arange(50))).report.actors
    for actor, its_tags in zip(actors[:3], said, strict=True):
        measured = actor.measured.precision.value, actor.measured.recall.value
        assert measured == pytest.approx(precision_recall(its_tags[:50], truth[:50]), abs=1e-4)
        assert actor.reviewed == 50


def test_an_actor_that_only_proposes_has_no_recall():
    votes = [
        {"actor": actor, "resource": f"r{j}", "concept": "x", "vote": 1} for actor in "ab" for j in range(9)
    ]
    estimated = assess(combine(votes)).report.actors[0].estimated
    assert (estimated.precision.value > 0.5, estimated.recall) == (True, None)


def test_the_concept_at_which_an_actor_is_poor_shows():
    _, said = world(resources=2000, errors=(0.1,) * 5)
    said[0, :, 3] = np.random.default_rng(1).random(2000) < 0.15
    result = combine(said)
    by_concept = assess(result).by_concept(result.tensor.actors[0].name)
    assert [one.precision.high < 0.4 for one in by_concept] == [concept == 3 for concept in range(8)]


def test_a_concept_that_an_actor_never_gives_is_its_weakest():
    _, said = world(resources=2000, errors=(0.1,) * 5)
    said[0, :, 3] = False
    result = combine(said)
    weakest = strengths(assess(result), result.tensor.actors[0].name).worst[0]
    assert (weakest.concept, weakest.precision, weakest.recall.value) == (result.tensor.concepts[3], None, 0)


def test_copies_move_together_and_independent_actors_do_not():
    _, said = world(resources=2000, errors=(0.15,) * 6)
    assert assess(combine(said)).report.together == []
    (pair,) = assess(combine(np.concatenate([said, said[:1]]))).report.together[:1]
    assert (int(pair.first), int(pair.second), pair.correlation) == (0, 6, 1)


def plain_alpha(units):
    values = [value for unit in units if len(unit) > 1 for value in unit]
    within = sum(sum(a != b for a in unit for b in unit) / (len(unit) - 1) for unit in units if len(unit) > 1)
    return 1 - within / (sum(a != b for a in values for b in values) / (len(values) - 1))


def test_alpha_is_krippendorffs():
    dice = np.random.default_rng(0)
    said = world(resources=30, concepts=4)[1].astype(float)
    said[dice.random(said.shape[:2]) < 0.3] = np.nan
    units = [cell[~np.isnan(cell)].tolist() for cell in said.reshape(3, -1).T]
    assert assess(combine(said)).report.alpha == pytest.approx(plain_alpha(units), abs=1e-4)
    picks = [[f"c{(j + dice.integers(2)) % 4}" for _ in range(dice.integers(1, 5))] for j in range(40)]
    rows = [(f"a{i}", f"r{j}", pick, None) for j, unit in enumerate(picks) for i, pick in enumerate(unit)]
    assert assess(combine(rows, one_of=True)).report.alpha == pytest.approx(plain_alpha(picks), abs=1e-4)


def test_wilsons_interval():
    assert tuple(dict(wilson(8, 10)).values()) == pytest.approx((0.8, 0.4902, 0.9433), abs=1e-4)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("flags", [{}, {"one_of": True}, {"tags": False}])
@pytest.mark.parametrize("seed", range(5))
def test_any_result_can_be_assessed_packed_and_rendered(method, flags, seed):
    votes, looked, concepts = mixed(seed, resources=[1, 3, 60][seed % 3]) if seed else ([], [], [])
    roles = {"experts": "acf"[: seed // 2], "muted": "ab"[: seed % 3], "concepts": concepts}
    assessment = assess(
        Outcome(votes, [] if "tags" in flags else looked, method=method, **roles, **flags).result
    )
    assert Assessment.from_bytes(assessment.to_bytes()).report == assessment.report
    assert not re.search(r"\bnan\b", render(assessment, "votes"))


def test_markup_in_a_name_stays_text():
    page = render(assess(combine([("<img src=x>", "r", "<b>", None)])), "<script>")
    assert "<img" not in page
    assert "<script" not in page
