"""A tensor arranged for scopes in which exactly one concept applies to a resource.

A yes is a pick, which already says no to the other concepts. So the noes that count are those of an actor that
picked nothing on the resource: its explicit ones, and those that its coverage implies.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from linkify.columnar.arrays import Bools, Floats, Ints, distinct, distinct_rows, find_rows
from linkify.consensus.tensor import Tensor, Votes
from linkify_combiner.engine.grouping import gather_runs, run_numbers, sums_by
from linkify_combiner.engine.panel import Panel

FEW_CONCEPTS = 16
"""Up to this many concepts, every pair is stored as a cell. With more, only the pairs that have a vote are."""


@dataclass(frozen=True)
class Posterior:
    cells: Floats
    rest: Floats
    """For each resource, the factor from a concept's weight to the probability of a pair that is not stored as a cell.
    """
    log_total: Floats


@dataclass(frozen=True)
class Choices:
    tensor: Tensor
    panel: Panel
    votes: Votes
    """The picks and the noes that count."""
    cell: Ints
    """The cell of each row of `votes`."""
    resource: Ints
    """The resource of each cell, ascending. `concept` and `voted` also have one entry a cell."""
    concept: Ints
    voted: Bools

    @classmethod
    def of(cls, tensor: Tensor) -> Self:
        _, resources, concepts = tensor.shape
        panel = Panel.of(tensor)
        votes = _votes_that_count(tensor, panel)
        cast, counted = (v.resource.astype(np.int64) * concepts + v.concept for v in (tensor.votes, votes))
        few = concepts <= FEW_CONCEPTS
        keys = np.arange(resources * concepts) if few else distinct(np.concatenate([cast, counted]))
        voted = np.zeros(len(keys), np.bool_)
        voted[np.searchsorted(keys, cast)] = True
        return cls(tensor, panel, votes, np.searchsorted(keys, counted), *np.divmod(keys, concepts), voted)

    def count(self, actors: Bools | Floats, yes: bool) -> Floats:
        """How many of these actors give this answer on each cell, or the sum of their weights."""
        return sums_by(self.cell, actors[self.votes.actor] * (self.votes.yes == yes), len(self.resource))

    def total(self, values: Floats | Ints | Bools) -> Floats:
        """The sum of `values` over each resource's cells."""
        return sums_by(self.resource, values, len(self.tensor.resources))

    def highest(self, values: Floats | Ints, floor: Floats | float) -> Floats:
        """The maximum of `values` over each resource's cells, and at least `floor`."""
        top = np.full(len(self.tensor.resources), floor, float)
        np.maximum.at(top, self.resource, values.astype(float, copy=False))
        return top

    @cached_property
    def ballots(self) -> csr_array:
        """Resources × actors: 1 where a weighed actor picked something."""
        picks = self.votes[self.votes.yes & self.panel.weighed[self.votes.actor]]
        picks, (actors, resources, _) = picks[distinct_rows(picks.resource, picks.actor)], self.tensor.shape
        return csr_array((np.ones(len(picks)), (picks.resource, picks.actor)), (resources, actors))

    @cached_property
    def allowed(self) -> tuple[Bools, Bools]:
        """What the experts have not ruled out: a mask of cells, and a mask of resources for their remaining pairs."""
        margin = self.count(self.panel.experts, True) - self.count(self.panel.experts, False)
        lead = self.highest(margin, 0.0)
        has_rest = self.total(np.ones(len(margin))) < len(self.tensor.concepts)
        return margin == lead[self.resource], has_rest & (lead == 0)

    @cached_property
    def heard(self) -> Bools:
        """The resources on which a vote counts and the experts have not ruled out every concept."""
        counts = (self.panel.weighed | self.panel.experts)[self.votes.actor]
        cells, rest = self.allowed
        return (np.bincount(self.votes.resource[counts], minlength=len(rest)) > 0) & (
            rest | (self.total(cells) > 0)
        )

    def posterior(self, cells: Floats, concepts: Floats) -> Posterior:
        """Normalise log weights within each resource, over what the experts leave open."""
        open_cells, open_rest = self.allowed
        cells, weight = np.where(open_cells, cells, -np.inf), np.exp(concepts)
        top = self.highest(cells, np.where(open_rest, 0.0, -1e300))
        mass = np.exp(cells - top[self.resource])
        rest = open_rest * np.exp(-np.maximum(top, 0))
        total = self.total(mass) + rest * np.maximum(weight.sum() - self.total(weight[self.concept]), 0)
        total[total == 0] = 1
        return Posterior(mass / total[self.resource], rest / total, np.log(total) + top)


def _votes_that_count(tensor: Tensor, panel: Panel) -> Votes:
    votes, coverage = tensor.votes, tensor.coverage
    picks, noes = votes[votes.yes], votes[~votes.yes]
    picked = (picks.resource, picks.actor)
    noes = noes[find_rows((noes.resource, noes.actor), picked) < 0]
    without_pick = coverage[find_rows((coverage.resource, coverage.actor), picked) < 0]
    sizes = np.array([len(span) for span in tensor.spans], np.intp)
    # A no to the whole vocabulary favours no concept. It matters only as an expert's ruling.
    without_pick = without_pick[
        panel.experts[without_pick.actor] | (sizes[without_pick.span] < len(tensor.concepts))
    ]
    at, runs = gather_runs(np.concatenate([[0], np.cumsum(sizes)]), without_pick.span)
    without_pick, concept = (
        without_pick[run_numbers(runs)],
        np.concatenate([votes.concept[:0], *tensor.spans])[at],
    )
    noes += Votes(
        without_pick.actor,
        without_pick.resource,
        concept,
        np.zeros(len(at), np.bool_),
        np.full(len(at), np.nan),
    )
    return picks + noes[distinct_rows(noes.resource, noes.concept, noes.actor)]
