"""The audit: a random sample of the reviews, and the precision and recall that it measures."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from linkify.assessment import LEAST_AUDIT
from linkify.columnar.arrays import Bools, Floats, Ints
from linkify_combiner.assessment.held_out import HeldOut
from linkify_combiner.assessment.status import Status
from linkify_combiner.engine.grouping import sums_by
from linkify_combiner.engine.sampling import sample_length

DRAWS = 4_000
_PRIOR = 0.5
_DESIGN_EFFECT = 1.3
"""The method also learns from the sample, which makes the errors of cross-validation vary more than those of
independent rows. So the sample counts as smaller by this factor."""


@dataclass(frozen=True)
class Sample:
    """The audit sample: the longest prefix of a fixed random order of the resources that is nearly all reviewed.

    A resource's place in that order is independent of its votes, so the sample is random whoever reviewed it and
    why. Nothing needs to be stored, and when resources are added, the audit asks for its share of them.
    """

    member: Bools
    """Whether each resource is in the sample."""
    waiting: Ints
    """The resources without a review, in the order in which to audit them."""
    population: Bools
    """Whether each resource is among those from which the sample is drawn."""

    @classmethod
    def of(cls, status: Status, population: Bools | None = None) -> Self:
        if population is None:
            population = np.ones(len(status.reviewed), np.bool_)
        order = status.audit_order[population[status.audit_order]]
        done = status.reviewed[order]
        length = sample_length(done)
        member = np.zeros(len(population), np.bool_)
        member[order[:length]] = done[:length]
        return cls(member, order[~done], population)

    @classmethod
    def by_stratum(cls, status: Status) -> list[Self]:
        """The sample of each stratum that has reviews, those that are furthest along first."""
        strata = status.tensor.strata
        begun = np.unique(strata[status.reviewed]) if strata.size else ()
        samples = [cls.of(status, strata == one) for one in begun]
        return sorted(samples, key=lambda one: -len(one) / one.population.sum())

    def or_narrower(self, status: Status, by_stratum: list["Sample"]) -> "Sample":
        """Experts may review only some of a scope's collections. This is the sample of as many of them as have enough
        for a measurement or, failing that, the largest."""
        if len(self) >= LEAST_AUDIT:
            return self
        best, population = self, np.zeros_like(self.population)
        for stratum in filter(len, by_stratum):
            population = population | stratum.population
            if len(sample := Sample.of(status, population)) >= min(len(best) + 1, LEAST_AUDIT):
                best = sample
        return best

    def __len__(self) -> int:
        return int(self.member.sum())


def mistakes(status: Status, sample: Sample, held_out: HeldOut) -> tuple[Floats, Floats]:
    """Posterior draws of the number of accepted tags that are wrong, and of true tags that are not accepted, in
    the sample's population.

    The sample tells how many mistakes the method makes on all the other resources. Those that experts have
    corrected there are counted and taken off, so it does not matter how the experts chose what to look at.
    """
    rng, pairs, resources = np.random.default_rng(0), status.pairs, len(sample.member)
    unsettled = pairs.accepted & ~status.settled & sample.population[pairs.resource]
    others = sample.population & ~sample.member

    def count(counted: Bools) -> Floats:
        return sums_by(held_out.resource, counted, resources)

    accepted = status.total(unsettled) + count(held_out.accepted)
    wrong, missed = count(held_out.accepted & ~held_out.true), count(~held_out.accepted & held_out.true)
    counts, tagged = np.column_stack([accepted, wrong, missed]), accepted > 0
    stated = float(pairs.probability[unsettled].mean()) if unsettled.any() else 0.5

    # Resources with and without an accepted tag are two strata. Each prior adds a good and a bad resource,
    # so that a sample without mistakes does not prove that there are none.
    with_tags, without = counts[sample.member & tagged], counts[sample.member & ~tagged]
    size = accepted[tagged].mean() if tagged.any() else 1.0
    lack = max(2 * without[:, 2].mean(), 1) if len(without) else 2.0
    strata = (
        (with_tags, [[size, 0, 0], [size, size, size]], [_PRIOR + stated, _PRIOR + 1 - stated], tagged),
        (without, [[0, 0, 0], [0, 0, lack]], [_PRIOR, _PRIOR], ~tagged),
    )
    totals = sum(
        _bootstrap(seen, np.array(prior), np.array(weights), int((stratum & others).sum()), rng)
        for seen, prior, weights, stratum in strata
    )
    drawn_accepted, drawn_wrong, drawn_missed = np.transpose(totals)
    known_accepted, corrected_wrong, corrected_missed = counts[others].sum(axis=0)
    left_wrong = drawn_wrong * known_accepted / np.maximum(drawn_accepted, 1e-9) - corrected_wrong
    left_missed = (drawn_missed - corrected_missed) * (not status.reviewed[sample.population].all())
    return np.clip(left_wrong, 0, unsettled.sum()), np.maximum(left_missed, 0)


def _bootstrap(seen: Floats, prior: Floats, weights: Floats, others: int, rng: np.random.Generator) -> Floats:
    """Draws of the column totals over `others` more rows like those seen: the Bayesian bootstrap for a finite
    population. The rows of `prior` count as seen `weights` times."""
    kinds, times = np.unique(seen, axis=0, return_counts=True)
    shares = rng.dirichlet(np.concatenate([times, weights], dtype=np.float64) / _DESIGN_EFFECT, DRAWS)
    totals: Floats = rng.multinomial(others, shares) @ np.concatenate([kinds, prior])
    return totals
