"""Recalibration on reviews: a logistic regression of the experts' rulings on the model's log odds and the votes.

It is conditional on the votes, so it holds however the votes were used to choose what to review. Its prior is
the model as it stands, which a few reviews hardly move.
"""

from dataclasses import dataclass

import numpy as np

from linkify.columnar.arrays import Bools, Columns, Floats, Ints, run_starts
from linkify.weights import Correction
from linkify_combiner.engine.methods.auto.prior import SPREAD
from linkify_combiner.engine.methods.auto.scores import Traits

MOST_SLOPES = 200
"""The most slopes of actors that are refitted: those on which the reviews have most evidence."""
MOST_EXAMPLES = 30_000
UNCHANGED = np.array([0.0, 1.0, 1.0])
LINE_SPREAD = (SPREAD, 0.3, 0.4)
"""The prior standard deviations of `Correction.line`."""
SLOPE_SPREAD = 0.4


@dataclass(frozen=True)
class TrainingSet(Columns):
    """The cells that experts have ruled on, in order. A contest is a group of cells of which at most one is true."""

    cell: Ints
    true: Bools
    contest: Ints
    others: Floats
    """How many further outcomes, each of log weight 0, the cell's contest has. A yes-or-no link has one: false."""
    terms: Floats
    """The numbers that `Correction.line` multiplies."""


def refit(traits: Traits, examples: TrainingSet, doubt: float = 1.0) -> tuple[Correction, float]:
    """Fit the correction. Also returns the precision (inverse variance) with which the examples fix a common shift.

    `doubt` multiplies the prior's standard deviations.
    """
    number = np.cumsum(run_starts(examples.contest))
    examples = examples[(number - 1) % (1 + len(examples) // MOST_EXAMPLES) == 0]
    table = traits.table(examples.cell)
    bearing = np.bincount(table.indices, table.data**2, table.shape[1])
    chosen = np.argsort(-bearing, kind="stable")[: min(MOST_SLOPES, np.count_nonzero(bearing))]
    spread = doubt * np.concatenate([LINE_SPREAD, np.full(len(chosen), SLOPE_SPREAD)])
    design = np.column_stack([examples.terms, table[:, chosen].toarray()])
    least = np.full(len(spread), -np.inf)
    least[1:3] = -1 / spread[1:3]  # Keeps the correction monotonic in the log odds.
    changes, probability = regress(design * spread, examples.terms @ UNCHANGED, examples, least=least)
    line, slopes = UNCHANGED.copy(), np.zeros(table.shape[1])
    line += (changes * spread)[:3]
    slopes[chosen] = (changes * spread)[3:]
    return Correction(line, slopes.reshape(-1, 2, 3)), float(probability @ (1 - probability))


def regress(
    design: Floats,
    offset: Floats,
    examples: TrainingSet,
    weight: Floats | None = None,
    least: Floats | float = -np.inf,
) -> tuple[Floats, Floats]:
    """Conditional logistic regression with a standard normal prior: the coefficients, and each cell's probability.

    `weight` has one entry a cell, equal within a contest. `least` is the coefficients' lower bound.
    """
    from scipy.optimize import (  # The import is slow, and votes without reviews do not need it.
        Bounds,
        minimize,
    )

    first = run_starts(examples.contest)
    starts, contest = np.flatnonzero(first), np.cumsum(first) - 1
    outside = np.log(np.maximum(examples.others[starts], 1e-300))
    weights = np.ones(len(offset)) if weight is None else weight

    def fitted(point: Floats) -> tuple[Floats, Floats]:
        log_weight = design @ point + offset
        return log_weight, np.logaddexp(np.logaddexp.reduceat(log_weight, starts), outside)

    def loss(point: Floats) -> tuple[float, Floats]:
        log_weight, total = fitted(point)
        value = total @ weights[starts] - log_weight @ (weights * examples.true) + point @ point / 2
        return float(value), design.T @ (
            weights * (np.exp(log_weight - total[contest]) - examples.true)
        ) + point

    point = minimize(
        loss, np.zeros(design.shape[1]), jac=True, method="L-BFGS-B", bounds=Bounds(least), tol=1e-12
    ).x
    log_weight, total = fitted(point)
    return point, np.exp(log_weight - total[contest])


def uncertainty(dependence: float, precision: float) -> float:
    """The standard deviation of the error that all log odds share, given the `precision` that reviews provide."""
    variance = dependence * SPREAD**2
    return float(np.sqrt(variance / (1 + variance * precision)))
