"""The scope's precision and recall, estimated or audited, and the calibration of its probabilities."""

import numpy as np
from scipy.special import expit, logit

from linkify.assessment import LEAST_AUDIT, measured_share
from linkify.columnar.arrays import Bools, Floats, distinct_rows
from linkify.schemas.assessment import CalibrationBin, Interval, Quality
from linkify_combiner.assessment import audit
from linkify_combiner.assessment.audit import DRAWS, Sample
from linkify_combiner.assessment.held_out import HeldOut
from linkify_combiner.assessment.status import Status
from linkify_combiner.engine.grouping import sums_by

_FIT_ERROR = 1.2
_MISSING_SPREAD = 1.5
"""The uncertainty of the number of missing tags is multiplied by this: votes say less about tags that nobody found."""
_STEPS = 100_000
"""Probabilities are rounded to so many values, so that equal ones are shifted once."""
_SHIFTS = np.linspace(-3.5, 3.5, 15)
"""Shifts of the log odds, in standard deviations. Totals are computed at these, and interpolated between them."""


def of_scope(status: Status, sample: Sample, held_out: HeldOut | None, uncertainty: float) -> Quality:
    accepted = int(status.pairs.accepted.sum())
    audited = held_out is not None and len(sample) >= LEAST_AUDIT
    measured, whole = sample.population & audited, audited and bool(sample.population.all())
    wrong, missed = np.zeros((2, DRAWS)) if whole else _expected_mistakes(status, uncertainty, ~measured)
    usual_wrong, usual_missed = status.wrong[~measured].sum(), status.missing[~measured].sum()
    if held_out is not None and audited:
        more_wrong, more_missed = audit.mistakes(status, sample, held_out)
        wrong, usual_wrong = wrong + more_wrong, usual_wrong + np.median(more_wrong)
        missed, usual_missed = missed + more_missed, usual_missed + np.median(more_missed)
    right, usual_right = accepted - wrong, accepted - usual_wrong
    true = usual_right + usual_missed
    return Quality(
        precision=_interval(usual_right / accepted, right / accepted) if accepted else None,
        recall=_interval(usual_right / true, right / np.maximum(right + missed, 1e-9))
        if true >= 0.5
        else None,
        basis="audit" if whole else "estimate",
        audited=len(sample),
        measured=int(measured.sum()),
    )


def _expected_mistakes(status: Status, uncertainty: float, resources: Bools) -> tuple[Floats, Floats]:
    """Draws of the numbers of wrong and of missing tags on these resources, according to the model.

    The model's error on the accepted pairs and its error on the others are drawn independently.
    """
    rng, pairs = np.random.default_rng(0), status.pairs[resources[status.pairs.resource]]

    def drawn(probability: Floats, unlisted: float, common: float) -> Floats:
        times = np.bincount(np.rint(probability * _STEPS).astype(np.intp))
        values, times = np.flatnonzero(times) / _STEPS, times[times > 0]
        # The rates were fitted to these same votes, which adds an error a little above the count's sampling error.
        fitted = _FIT_ERROR / np.sqrt(1 + probability @ (1 - probability) + unlisted)
        spread = np.hypot(common, fitted)
        shifted = expit(logit(values) + spread * _SHIFTS[:, np.newaxis])
        rest = unlisted * np.exp(spread * _SHIFTS)
        shift = rng.normal(size=DRAWS)
        mean = np.interp(shift, _SHIFTS, shifted @ times + rest)
        variance = np.interp(shift, _SHIFTS, (shifted * (1 - shifted)) @ times + rest)
        return _counts(mean, variance, rng)

    wrong = drawn(1 - pairs.probability[pairs.accepted], 0, uncertainty)
    missed = drawn(
        pairs.probability[~pairs.accepted], status.unlisted[resources].sum(), _MISSING_SPREAD * uncertainty
    )
    return np.minimum(wrong, pairs.accepted.sum()), missed


def _counts(mean: Floats, variance: Floats, rng: np.random.Generator) -> Floats:
    """Binomial draws with about this mean and variance."""
    chance = np.clip(1 - variance / np.maximum(mean, 1e-9), 1e-3, 1)
    trials = np.ceil(mean / chance - 1e-6).astype(np.int64)
    return rng.binomial(trials, np.minimum(mean / np.maximum(trials, 1), 1)).astype(float)


def _interval(value: float, draws: Floats) -> Interval:
    low, high = np.quantile(draws, [0.025, 0.975])
    low, value, high = np.clip([min(low, value), value, max(high, value)], 0, 1).round(4).tolist()
    return Interval(value=value, low=low, high=high)


def calibration(status: Status, sample: Sample, held_out: HeldOut | None) -> list[CalibrationBin]:
    """The calibration curve on the reviewed resources, in ten bins of probability."""
    if held_out is None:
        return []
    tenth = np.minimum(held_out.probability * 10, 9).astype(np.intp)

    def tally(resources: Bools) -> Floats:
        """A row for each bin: its true pairs, its pairs, and the resources that they are on."""
        counted = held_out.listed & resources[held_out.resource]
        bins = tenth[counted]
        once = bins[distinct_rows(held_out.resource[counted], bins)]
        columns = (
            sums_by(bins, held_out.true[counted], 10),
            *(np.bincount(at, minlength=10) for at in (bins, once)),
        )
        return np.column_stack(columns)

    mass = sums_by(tenth, held_out.probability * status.reviewed[held_out.resource], 10)
    return [
        CalibrationBin(probability=round(stated / reviewed[1], 4), right=right, pairs=int(reviewed[1]))
        for stated, reviewed, audited in zip(mass, tally(status.reviewed), tally(sample.member), strict=True)
        if (right := measured_share(reviewed, audited))
    ]
