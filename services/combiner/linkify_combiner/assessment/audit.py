"""The scope's precision and recall: the model's estimate, or a measurement on a random sample of reviews."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from linkify.arrays import Bools, Floats, Ints, find_rows
from linkify.assessment import wilson
from linkify.schemas.assessment import CalibrationBin, Interval, Quality
from linkify_combiner import engine
from linkify_combiner.assessment.standing import Standing
from linkify_combiner.engine.grouping import sums_by
from linkify_combiner.engine.panel import Panel

LEAST_AUDIT = 20
"""Resources in the sample before its figures are given."""
_SKIPPED = 0.1
_DRAWS, _MOST_SAMPLED = 2_000, 2_000
_SURENESS = (0.7, 0.9)
_MISSING = (0.1, 0.5)


@dataclass(frozen=True)
class Sample:
    """The audit: the longest start of the random order that has been reviewed, a few skips aside.

    A resource's place in that order owes nothing to its votes, so the sample is random whoever reviewed it
    and why. Nothing needs to be stored, and when resources are added, the audit asks for its share of them.
    """

    resources: Ints
    waiting: Ints
    """The rest, in the order in which to review them."""

    @classmethod
    def of(cls, standing: Standing) -> Self:
        done = standing.reviewed[standing.lots]
        whole = done & (np.cumsum(~done) <= _SKIPPED * np.arange(1, len(done) + 1))
        length = int(np.flatnonzero(whole).max(initial=-1)) + 1
        return cls(standing.lots[:length][done[:length]], standing.lots[~done])


@dataclass(frozen=True)
class HeldOut:
    """What the method says of the reviewed resources when it has not seen their reviews. Each half of them
    is judged by a run that learns from the other half."""

    resource: Ints
    probability: Floats
    accepted: Bools
    true: Bools
    missing: Floats
    """Of every resource: how many true tags that run expected it to lack."""

    @classmethod
    def of(cls, standing: Standing) -> Self | None:
        reviewed = standing.lots[standing.reviewed[standing.lots]]
        if len(reviewed) < LEAST_AUDIT or not Panel.of(standing.tensor).weighed.any():
            return None
        tensor, truth = (
            standing.tensor,
            standing.pairs[standing.pairs.accepted & standing.reviewed[standing.pairs.resource]],
        )
        missing, halves = np.zeros(len(tensor.resources)), []
        for half in (reviewed[::2], reviewed[1::2]):
            hidden = np.zeros(len(missing), np.bool_)
            hidden[half] = True
            votes, coverage = (
                rows[~(hidden[rows.resource] & standing.experts[rows.actor])]
                for rows in (tensor.votes, tensor.coverage)
            )
            blind = engine.run(replace(tensor, votes=votes, coverage=coverage))  # type: ignore[arg-type]
            missing[half] = Standing.of(blind).missing[half]
            halves.append(blind.pairs[hidden[blind.pairs.resource]])
        pairs = halves[0] + halves[1]
        true = find_rows((pairs.resource, pairs.concept), (truth.resource, truth.concept)) >= 0
        return cls(pairs.resource, pairs.probability, pairs.accepted, true, missing)


def calibration(held_out: HeldOut | None) -> list[CalibrationBin]:
    if held_out is None:
        return []
    tenth = np.minimum(held_out.probability * 10, 9).astype(np.intp)
    sums = (
        sums_by(tenth, values, 10) for values in (np.ones(len(tenth)), held_out.probability, held_out.true)
    )
    return [
        CalibrationBin(probability=round(mass / count, 4), right=right, pairs=int(count))
        for count, mass, true in zip(*sums, strict=True)
        if (right := wilson(true, count))
    ]


def quality(standing: Standing, sample: Sample, held_out: HeldOut | None) -> Quality:
    pairs, audited = standing.pairs, len(sample.resources)
    accepted = int(pairs.accepted.sum())
    if held_out is None or audited < LEAST_AUDIT:
        right, missed = np.array([pairs.probability @ pairs.accepted]), np.array([standing.missing.sum()])
    else:
        right, missed = _draws(standing, sample.resources[:_MOST_SAMPLED], held_out)
    return Quality(
        precision=_interval(right / accepted) if accepted else None,
        recall=_interval(right / np.maximum(right + missed, 1e-9))
        if (right + missed).mean() >= 0.5
        else None,
        basis="audit" if len(right) > 1 else "estimate",
        audited=audited,
    )


def _draws(standing: Standing, sample: Ints, held_out: HeldOut) -> tuple[Floats, Floats]:
    """Plausible numbers of accepted tags that are right, and of true tags that are not accepted.

    What experts have settled is known. For the rest, the sample gives the share that is right in each class
    of sureness, and the tags that are missing in each class of resource. Classes matter because the queue
    has the doubtful resources reviewed, which leaves a rest that is better than a random one. The spread is
    a Bayesian bootstrap over resources (Rubin 1981), with Jeffreys's prior in each class.
    """
    dice, pairs, resources = np.random.default_rng(0), standing.pairs, len(standing.reviewed)
    weights = dice.exponential(size=(_DRAWS, len(sample)))

    def drawn(resource: Ints, values: Floats | Bools) -> Floats:
        return weights @ sums_by(resource, values, resources)[sample]

    doubtful = pairs.accepted & ~standing.reviewed[pairs.resource] & (standing.ruling == 0)
    right = np.full(_DRAWS, float(pairs.accepted.sum() - doubtful.sum()))
    in_scope, in_sample = (
        np.digitize(pairs.probability, _SURENESS),
        np.digitize(held_out.probability, _SURENESS),
    )
    for sureness in range(len(_SURENESS) + 1):
        seen = held_out.accepted & (in_sample == sureness)
        hits, slips = (
            drawn(held_out.resource, seen & kind) + dice.gamma(0.5, size=_DRAWS)
            for kind in (held_out.true, ~held_out.true)
        )
        right += dice.binomial(int((doubtful & (in_scope == sureness)).sum()), hits / (hits + slips))

    found = sums_by(held_out.resource, held_out.accepted & held_out.true, resources)
    lacking, everyone, missed = standing.total(pairs.accepted) - found, np.arange(resources), np.zeros(_DRAWS)
    in_scope, in_sample = np.digitize(standing.missing, _MISSING), np.digitize(held_out.missing, _MISSING)
    for doubt in range(len(_MISSING) + 1):
        seen = in_sample == doubt
        rate = (drawn(everyone, lacking * seen) + dice.gamma(0.5, size=_DRAWS)) / (drawn(everyone, seen) + 1)
        missed += dice.poisson(rate * (~standing.reviewed & (in_scope == doubt)).sum())
    return right, missed


def _interval(draws: Floats) -> Interval:
    low, value, high = np.clip(np.quantile(draws, [0.025, 0.5, 0.975]), 0, 1).round(4).tolist()
    return Interval(value=value, low=low, high=high)
