import numpy as np
import pytest

from linkify.assessment import REASONS
from linkify_combiner import combine
from linkify_combiner.assessment import assess
from linkify_combiner.assessment.status import Status
from tests.assessment.panels import accepted, precision_recall, with_reviews, world
from tests.engine.scopes import Outcome, panel


def test_the_first_resources_of_the_queue_hold_the_mistakes():
    truth, said = world(resources=2000)
    result = combine(said)
    mistakes, queue = (accepted(result) != truth).sum(axis=1), assess(result).queue
    assert (
        mistakes[queue.resource[queue.reason == REASONS.index("doubtful")][:100]].mean() > 2 * mistakes.mean()
    )


def test_figures_are_estimates_until_the_queues_audit_is_done():
    truth, said = world()
    first = assess(combine(said))
    assert (first.report.quality.basis, first.report.calibration) == ("estimate", [])
    doubtful = first.queue.resource[first.queue.reason == REASONS.index("doubtful")][:60]
    assert assess(with_reviews(said, truth, doubtful)).report.quality.basis == "estimate"
    later = assess(with_reviews(said, truth, first.queue.resource[:42]))
    assert later.report.quality.basis == "audit"
    assert not set(later.queue.resource) & set(first.queue.resource[:42])


def test_an_audit_catches_a_mistake_that_all_actors_share():
    truth, said = world(resources=1500)
    said |= np.random.default_rng(1).random(truth.shape) < 0.06
    result = with_reviews(said, truth, Status.of(combine(said)).audit_order[:150], method="em")
    quality, (precision, recall) = assess(result).report.quality, precision_recall(accepted(result), truth)
    assert precision < 0.8
    assert quality.precision.low < precision < quality.precision.high < 0.85
    assert quality.recall.low < recall < quality.recall.high


def test_a_precision_target_holds_doubtful_tags_back_and_counts_the_reviews_left():
    truth, said = world(resources=3000, errors=(0.3, 0.3, 0.35, 0.4))
    plain, strict = combine(said), combine(said, precision=0.97)
    assert precision_recall(accepted(plain), truth)[0] < 0.94
    assert precision_recall(accepted(strict), truth)[0] == pytest.approx(0.97, abs=0.02)
    assessment = assess(strict)
    assert assess(plain).report.reviews_left is None
    assert 0 < assessment.report.reviews_left == len(assessment.unresolved) < 3000
    finished = assess(with_reviews(said, truth, assessment.unresolved.resource, precision=0.97))
    assert finished.report.reviews_left < assessment.report.reviews_left / 5


def test_the_finishing_order_groups_by_concept_largest_first():
    concepts = assess(combine(world()[1])).unresolved.concept
    runs = np.diff(np.flatnonzero(np.diff(concepts, prepend=-1, append=-1)))
    assert len(runs) == len(set(concepts))
    assert runs.tolist() == sorted(runs, reverse=True)


def test_the_queue_and_the_finishing_order_go_on_when_nothing_is_accepted():
    result = combine(world()[1], threshold=1)
    assessment, best = assess(result), result.to_dense().max(axis=1)
    report, queue, waiting = assessment.report, assessment.queue, assessment.unresolved
    assert (report.accepted, report.quality.precision, report.quality.recall.value) == (0, None, 0)
    assert (queue.reason[:40] == REASONS.index("audit")).sum() == 20
    assert best[queue.resource[queue.reason == REASONS.index("doubtful")][:50]].min() > 0.9
    assert result.to_dense()[waiting.resource, waiting.concept] == pytest.approx(best[waiting.resource])
    assert set(waiting.resource) == set(result.pairs.resource)


def test_a_tie_of_experts_heads_the_queue():
    votes = panel("a", "x", "pq", "r") + panel("tie", "x", "Ep", "F") + panel("won", "x", "EG", "F")
    assessment = assess(Outcome(votes, experts="EFG").result)
    assert (assessment.queue.resource[0], REASONS[assessment.queue.reason[0]]) == (1, "disputed")
    assert [column.tolist() for column in assessment.disputes.columns().values()] == [
        [1, 2],
        [0, 0],
        [1, 2],
        [1, 1],
    ]
