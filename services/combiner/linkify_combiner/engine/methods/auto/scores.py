"""What an actor's confidence is worth.

A score counts by its rank among the actor's own, and by whether it is the actor's first choice for the
resource. Each is regressed on the probability that the plain votes give, which owes nothing to it. That gives
how far it differs between true and false links, and so its weight, as in a linear discriminant.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from linkify.arrays import Floats, Ints, distinct
from linkify.tensor import Votes
from linkify.weights import Scale
from linkify_combiner.engine.grouping import sums_by

KNOTS = 64
PRIOR_SLOPES = (0.5, -0.25)
"""Until the votes show otherwise, a higher rank counts a little for a vote, and a second choice against."""
_PRIOR_SPREAD = 1.0
"""The sum of squares of the probabilities that weighs as much as that prior."""
_STEEPEST = 6.0
AMID_SHARED_MISTAKES = 0.35
"""Where actors share mistakes a score also tells how tempting a wrong link is, which the regression takes
for truth. Only this much of its estimate is then believed."""


@dataclass(frozen=True)
class Traits:
    """Of the votes that are weighed."""

    knots: Floats
    values: Floats
    group: Ints
    """Twice the actor, plus 1 for a yes."""
    cell: Ints

    @classmethod
    def of(cls, votes: Votes, cell: Ints) -> Self:
        scored = votes[~np.isnan(votes.score)]
        keys = np.sort(Scale.keys(scored.actor, scored))
        sizes = np.bincount(2 * scored.actor + scored.yes)
        starts, sizes = (np.cumsum(sizes) - sizes)[sizes > 0, None], sizes[sizes > 0, None]
        knots = keys[distinct((starts + (2 * np.arange(KNOTS) + 1) * sizes // (2 * KNOTS)).ravel())]
        return cls(knots, Scale(knots).traits(votes.actor, votes), 2 * votes.actor + votes.yes, cell)

    def sums(self, slopes: Floats, cells: int) -> Floats:
        return sums_by(self.cell, self._terms(slopes), cells)

    def table(self, cells: Ints, actors: int) -> csr_array:
        """These cells, which are in order, × the flattened slopes."""
        votes = np.isin(self.cell, cells)
        rows, columns = np.searchsorted(cells, self.cell[votes]), 3 * self.group[votes, None] + np.arange(3)
        entries = self.values[votes].ravel(), (rows.repeat(3), columns.ravel())
        return csr_array(entries, shape=(len(cells), 6 * actors))

    def slopes(self, probability: Floats, voice: Floats, belief: float) -> Floats:
        """Actors × (no, yes) × traits."""
        groups = 2 * len(voice)
        size = np.maximum(np.bincount(self.group, minlength=groups), 1)

        def total(values: Floats) -> Floats:
            return sums_by(self.group, values, groups)

        columns = (probability[self.cell], self.values[:, 1], self.values[:, 2])
        means = [total(column) / size for column in columns]
        truth, *traits = (column - mean[self.group] for column, mean in zip(columns, means, strict=True))
        covariance = np.array([[total(a * b) / size for a in traits] for b in traits]).T + 0.01 * np.eye(2)
        prior = np.outer(np.tile([-1, 1], len(voice)), PRIOR_SLOPES)[..., None]
        gap = np.column_stack([total(truth * trait) for trait in traits])[..., None]
        gap = (gap + _PRIOR_SPREAD * covariance @ prior) / (total(truth**2) + _PRIOR_SPREAD)[:, None, None]
        slopes: Floats = np.clip(np.linalg.solve(covariance, gap)[..., 0], -_STEEPEST, _STEEPEST)
        centre = -(slopes * np.column_stack(means[1:])).sum(axis=1)
        slopes = np.column_stack([centre, slopes]).reshape(-1, 2, 3) * voice[:, None, None]
        return (
            belief
            * slopes
            * self._worth(slopes / np.maximum(voice, 1e-9)[:, None, None], voice, len(probability))
        )

    def _terms(self, slopes: Floats) -> Floats:
        terms: Floats = np.einsum("vt,vt->v", self.values, slopes.reshape(-1, 3)[self.group])
        return terms

    def _worth(self, slopes: Floats, voice: Floats, cells: int) -> float:
        """Actors tend to be sure of the same links, so their scores say less together than apart: the
        inverse of the design effect."""
        terms = self._terms(slopes)
        voiced = terms * voice[self.group // 2]
        together = sums_by(self.cell, voiced, cells)
        return min(float(terms @ voiced + 1e-12) / float(together @ together + 1e-12), 1.0)
