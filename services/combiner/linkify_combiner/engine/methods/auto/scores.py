"""Predicts a vote's support, the share of the other actors that say yes, from the traits of its score.

The linear regression is fitted for each actor, so it shows without any review whether that actor's scores mean
anything.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from linkify.columnar.arrays import Bools, Floats, Ints
from linkify.consensus.score_traits import knots_of, traits_of
from linkify.consensus.tensor import Votes
from linkify_combiner.engine.grouping import sums_by

USUAL_SUPPORT = np.array([[0.0, -0.4, 0.0], [0.5, 0.4, -0.2]])
"""(No, yes) × traits: the default coefficients, which an actor keeps if no other judged the same pairs."""


@dataclass(frozen=True)
class Traits:
    """The score traits of the weighed votes; see `linkify.consensus.score_traits`."""

    knots: Floats
    values: Floats
    group: Ints
    """Each vote's (actor, answer) group: twice the actor's position, plus 1 for a yes."""
    cell: Ints
    shape: tuple[int, int]
    """The numbers of actors and of cells."""

    @classmethod
    def of(cls, votes: Votes, cell: Ints, actors: int, cells: int) -> Self:
        knots = knots_of(votes)
        return cls(
            knots, traits_of(knots, votes.actor, votes), 2 * votes.actor + votes.yes, cell, (actors, cells)
        )

    def sums(self, slopes: Floats) -> Floats:
        """For each cell, its votes' traits times their actors' slopes, which are actors × (no, yes) × traits."""
        terms = np.einsum("vt,vt->v", self.values, slopes.reshape(-1, 3)[self.group])
        return sums_by(self.cell, terms, self.shape[1])

    def table(self, cells: Ints) -> csr_array:
        """The design matrix: a row for each of these cells, which must be sorted, and a column for each slope."""
        votes = np.isin(self.cell, cells)
        rows, columns = np.searchsorted(cells, self.cell[votes]), 3 * self.group[votes, None] + np.arange(3)
        entries = self.values[votes].ravel(), (rows.repeat(3), columns.ravel())
        return csr_array(entries, shape=(len(cells), 6 * self.shape[0]))

    def _totals(self, columns: Floats) -> Floats:
        return np.stack([sums_by(self.group, column, 2 * self.shape[0]) for column in columns.T], axis=-1)

    def regress(self, target: Floats, counted: Bools, usual: Floats, ridge: float) -> Floats:
        """Actors × (no, yes) × traits: ridge regressions of the counted votes' target, drawn toward `usual`."""
        rows = self.values * counted[:, None]
        gram = np.stack([self._totals(rows * one[:, None]) for one in rows.T], axis=-1) + ridge * np.eye(3)
        moments = self._totals(rows * target[:, None]) + ridge * np.tile(usual, (self.shape[0], 1))
        return np.linalg.solve(gram, moments[..., None]).reshape(-1, 2, 3)

    def support(self, merit: Floats, judges: Floats) -> tuple[Floats, Floats]:
        """Each actor's regression coefficients, as fitted and centred to predict a mean of 0.

        `judges` is the total merit of the actors that judged each cell. The coefficients for noes are centred in
        both results: a no gives no support, and only its score matters.
        """
        own, yes = merit[self.group // 2], self.group % 2
        others = judges[self.cell] - own
        compared = others > 1e-6
        share = (sums_by(self.cell, own * yes, self.shape[1])[self.cell] - own * yes) / np.maximum(
            others, 1e-6
        )
        # `USUAL_SUPPORT` weighs as much as one vote at the extremes.
        lines = self.regress(share, compared, USUAL_SUPPORT, 1).reshape(-1, 3)
        sums, centred = self._totals(self.values), lines.copy()
        centred[:, 0] -= (sums * lines).sum(axis=1) / np.maximum(sums[:, 0], 1)
        centred[sums[:, 0] == 0] = 0
        lines[::2] = centred[::2]
        return lines.reshape(-1, 2, 3), centred.reshape(-1, 2, 3)


def to_log_odds(centred: Floats, gap: Floats | float, precision: Floats, weight: Floats) -> Floats:
    """Convert slopes of support into slopes of log odds, for independent actors.

    The others' share of yes is `gap` higher on true links than on false ones, so a step in support is a step in the
    chance that the vote is right, which starts at the actor's precision.
    """
    slope = weight / (max(float(gap), 0.1) * np.maximum(precision * (1 - precision), 0.1))
    return centred * slope[:, None, None]
