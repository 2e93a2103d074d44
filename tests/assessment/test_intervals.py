from dataclasses import replace

import numpy as np
import pytest

from benchmarks.intervals import Coverage, generated
from linkify.assessment import wilson
from linkify.report import render
from linkify_combiner import combine
from linkify_combiner.assessment import assess
from linkify_combiner.assessment.audit import Sample, mistakes
from linkify_combiner.assessment.held_out import HeldOut
from linkify_combiner.assessment.status import Status
from tests.assessment.panels import accepted, precision_recall, with_reviews, world


def test_intervals_hold_the_truth_while_the_queue_takes_the_doubtful_resources():
    reviewer, coverage = generated(0, shared=0.2, resources=500, concepts=6), Coverage()
    for trial in range(60):
        coverage.add(reviewer, reviewer.audit(40, trial, queue=True))
    for figure in ("precision", "recall", "actors, on reviews"):
        held, width = coverage.of(figure)
        assert held >= 0.9
        assert width < 0.33


def test_estimates_hold_the_truth_where_actors_err_independently():
    coverage = Coverage()
    for seed in range(60):
        reviewer = generated(seed, shared=0, resources=500, concepts=6)
        coverage.add(reviewer, reviewer.unreviewed)
    for figure in ("precision", "recall", "actors, estimated", "by concept"):
        held, width = coverage.of(figure)
        assert held >= 0.9
        assert width < 0.3


def test_the_audit_holds_when_experts_confirm_only_the_tags_that_are_right():
    truth, said = world(resources=1500)
    said |= np.random.default_rng(1).random(truth.shape) < 0.1
    first = combine(said, method="majority")
    audit = Status.of(first).audit_order[:200]
    right = np.flatnonzero((accepted(first) == truth).all(axis=1))
    result = with_reviews(said, truth, np.append(audit, right), method="majority")
    precision = assess(result).report.quality.precision
    assert precision.low < precision_recall(accepted(result), truth)[0] < precision.high < 0.8


def test_the_sample_passes_a_skip_and_stops_before_the_reviews_that_were_chosen():
    truth, said = world()
    audit_order = Status.of(combine(said)).audit_order
    audit = np.delete(audit_order[:100], 30)
    sample = Sample.of(Status.of(with_reviews(said, truth, np.append(audit, audit_order[101::2]))))
    assert set(np.flatnonzero(sample.member)) == set(audit)


def test_the_sample_grows_though_every_fourth_of_its_resources_is_skipped():
    truth, said = world()
    audit_order = Status.of(combine(said)).audit_order
    audit = np.delete(audit_order[:40], np.s_[::4])
    sample = Sample.of(Status.of(with_reviews(said, truth, np.append(audit, audit_order[42::30]))))
    assert set(np.flatnonzero(sample.member)) == set(audit)


def test_nothing_is_in_doubt_once_everything_is_reviewed():
    truth, said = world(resources=60)
    quality = assess(with_reviews(said, truth, np.arange(60))).report.quality
    assert (quality.precision.low, quality.recall.low) == (1, 1)


@pytest.mark.parametrize("method", ["majority", "unanimous", "borda"])
def test_a_counting_rules_precision_is_not_the_mean_of_its_shares(method):
    truth, said = world(resources=3000, errors=(0.1, 0.2, 0.3, 0.2, 0.1))
    result = combine(said, method=method)
    quality = assess(result).report.quality
    stated = quality.precision.value, quality.recall.value
    assert stated == pytest.approx(precision_recall(accepted(result), truth), abs=0.02)


def test_an_uncertain_fit_widens_every_estimate():
    result = combine(world(resources=3000, errors=(0.3, 0.4, 0.5))[1])

    def widths(uncertainty):
        found = assess(replace(result, fit=result.fit.model_copy(update={"uncertainty": uncertainty})))
        accuracies = found.report.quality, found.report.actors[0].estimated, found.by_concept("0")[0]
        return np.array([one.high - one.low for each in accuracies for one in (each.precision, each.recall)])

    assert (widths(0.7) > 2 * widths(0)).all()


def test_shared_mistakes_widen_the_figures_by_concept():
    said = world(resources=2000, errors=(0.15,) * 4)[1]
    apart, alike = (
        assess(combine(panel)).by_concept("0")[0].precision for panel in (said, said[[0, 0, 1, 1]])
    )
    assert apart.high - apart.low < 0.1
    assert alike.high - alike.low > 0.3


def test_with_many_votes_an_interval_is_the_shift_of_the_log_odds():
    share = wilson(5e8, 1e9, uncertainty=np.log(3) / 1.96)
    assert (share.low, share.high) == (0.25, 0.75)


def test_reviews_that_are_no_random_sample_give_a_share_without_an_interval():
    truth, said = world()
    assessment = assess(with_reviews(said, truth, Status.of(combine(said)).audit_order[100:200]))
    measured = assessment.report.actors[0].measured.precision
    assert (measured.low, measured.high) == (0, 1)
    assert "0–100" not in render(assessment, "votes")


def test_an_audit_of_one_collection_measures_that_one_and_the_others_are_estimated():
    truth, said = world(resources=600)
    strata = np.arange(600) % 2
    said[:, strata == 1, 0] = True  # A mistake that all share, which only an audit shows.
    order = Status.of(combine(said)).audit_order
    result = with_reviews(said, truth, order[strata[order] == 1][:60])
    result = replace(result, tensor=replace(result.tensor, strata=strata))
    quality, status = assess(result).report.quality, Status.of(result)
    assert (quality.audited, quality.measured, quality.basis) == (60, 300, "estimate")
    (sample,) = Sample.by_stratum(status)
    low, high = np.quantile(mistakes(status, sample, HeldOut.of(status))[0], [0.025, 0.975])
    assert 50 < low < (accepted(result) & ~truth)[strata == 1].sum() < high
