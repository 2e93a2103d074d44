"""The review status of each pair and resource of a result: what experts have settled, and what may be wrong."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from linkify.columnar.arrays import Bools, Floats, Ints, find_rows
from linkify.consensus.result import Pairs, Result
from linkify.consensus.tensor import Tensor
from linkify.schemas.consensus import DEFAULT_METHOD, Settings
from linkify_combiner import engine
from linkify_combiner.engine import inheritance
from linkify_combiner.engine.acceptance import count_answers
from linkify_combiner.engine.evidence import Evidence
from linkify_combiner.engine.grouping import sums_by
from linkify_combiner.engine.panel import Panel
from linkify_combiner.engine.sampling import random_order


@dataclass(frozen=True)
class Status:
    result: Result
    """What the scope's method accepts, with the default model's probabilities."""
    experts: Bools
    """Whether each actor is an expert and not muted."""

    @classmethod
    def of(cls, result: Result) -> Self:
        return cls(_with_probabilities(result), Panel.of(result.tensor).experts)

    @property
    def tensor(self) -> Tensor:
        return self.result.tensor

    @property
    def pairs(self) -> Pairs:
        return self.result.pairs

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence.of(self.tensor)

    @cached_property
    def expert_answers(self) -> tuple[Ints, Ints]:
        """The experts' yeses and noes on each listed pair."""
        if not (self.experts.any() and len(self.pairs)):
            return np.zeros(len(self.pairs), np.int32), np.zeros(len(self.pairs), np.int32)
        return count_answers(self.evidence, self.pairs, self.experts)

    @cached_property
    def ruling(self) -> Ints:
        """For each listed pair: 1 if the experts confirm it, -1 if they rule it out, else 0."""
        ruling: Ints = np.sign(np.subtract(*self.expert_answers))
        return ruling

    @cached_property
    def reviewed(self) -> Bools:
        """Whether an expert has reviewed each resource. In `one-of`, an expert's pick counts as a review."""
        return inheritance.overruled(self.tensor)

    @cached_property
    def inherits(self) -> Bools:
        """Whether each resource has no review, and takes all its tags from an answer for its whole."""
        return np.isin(np.arange(len(self.tensor.resources)), inheritance.settled(self.tensor).resource)

    @cached_property
    def settled(self) -> Bools:
        """For each listed pair, whether experts have ruled on it or reviewed its resource."""
        settled: Bools = self.reviewed[self.pairs.resource] | (self.ruling != 0)
        return settled

    @cached_property
    def audit_order(self) -> Ints:
        """The resources in a random order that follows from their names alone, and so never changes."""
        return random_order(self.tensor.resources)

    def total(self, values: Floats | Bools) -> Floats:
        """The sum of `values` over each resource's listed pairs."""
        return sums_by(self.pairs.resource, values, len(self.tensor.resources))

    @cached_property
    def unlisted(self) -> Floats:
        """How many true tags each resource is expected to have that nobody voted on."""
        unvoted, pairs = self.result.unvoted, self.pairs
        if unvoted is None:
            return np.zeros(len(self.tensor.resources))
        if self.tensor.one_of:
            listed = self.total(pairs.probability)
            return np.where(listed > 0, np.maximum(1 - listed, 0), 0.0)
        # The odds of unvoted pairs are small, so they serve as probabilities.
        bands = unvoted.scale.shape[1]
        whole = sums_by(unvoted.band, unvoted.weight, bands)[np.newaxis] * (
            scale := unvoted.scale * (unvoted.ceiling > 0)
        )
        most = (np.bincount(unvoted.band, minlength=bands) * unvoted.ceiling).sum(axis=1)
        voted = (
            scale[unvoted.profile[pairs.resource], unvoted.band[pairs.concept]]
            * unvoted.weight[pairs.concept]
        )
        rest: Floats = np.clip(
            whole.sum(axis=1)[unvoted.profile] - self.total(voted), 0, most[unvoted.profile]
        )
        if len(
            self.tensor.coverage
        ):  # Without coverage, the base rate is that of pairs singled out for a vote.
            return rest * (np.bincount(self.tensor.coverage.resource, minlength=len(rest)) > 0)
        return np.zeros(len(rest))

    @cached_property
    def missing(self) -> Floats:
        """How many true tags each resource is expected to lack."""
        return self.total(self.pairs.probability * ~self.pairs.accepted) + self.unlisted

    @cached_property
    def wrong(self) -> Floats:
        """How many of each resource's accepted tags are expected to be false."""
        return self.total((1 - self.pairs.probability) * self.pairs.accepted)


def _with_probabilities(result: Result) -> Result:
    """The result with the default model's probabilities, whichever method made it.

    A counting rule gives shares of votes, and `em` is overconfident about actors whose errors are correlated.
    """
    tensor, pairs = result.tensor, result.pairs
    if tensor.settings.method == DEFAULT_METHOD:
        return result
    model = engine.run(replace(tensor, settings=Settings()))
    row = find_rows((pairs.resource, pairs.concept), (model.pairs.resource, model.pairs.concept))
    # A pair that only the other method lists has no vote, and counts as false.
    probability = np.append(model.pairs.probability, 0)[row]
    fit = result.fit.model_copy(update={"uncertainty": model.fit.uncertainty})
    return replace(result, pairs=replace(pairs, probability=probability), unvoted=model.unvoted, fit=fit)
