"""What the reviews say of the model: a logistic regression of the experts' rulings on the votes.

It is conditional on the votes, so it holds however the votes were used to choose what to review. Its prior is
the model as it stands, which a few reviews hardly move.
"""

from dataclasses import dataclass

import numpy as np

from linkify.arrays import Bools, Columns, Floats, Ints, run_starts
from linkify.weights import Adjustment
from linkify_combiner.engine.methods.auto.scores import Traits

MOST_SLOPES = 200
"""Only so many of the actors' slopes are refitted: those that the reviews bear on most."""
MOST_LESSONS = 30_000
PRIOR_SPREAD = (1.0, 0.3, 0.1, 0.2, 0.3, 0.3)
"""Standard deviations of `Adjustment.line`, and of the factors on rivals and on scores."""
SLOPE_SPREAD = 0.5
_MOST_STEPS = 50
_SETTLED = 1e-6


@dataclass(frozen=True)
class Lessons(Columns):
    """The cells to learn from, in order. Of the cells of one contest at most one is true."""

    cell: Ints
    true: Bools
    contest: Ints
    others: Floats
    """How many outcomes with a log weight of 0 the cell's contest has besides. A lone link has one."""
    terms: Floats
    """The numbers that `Adjustment.line` multiplies."""
    rivals: Floats


def refit(before: Adjustment, traits: Traits, lessons: Lessons) -> tuple[Adjustment, float]:
    """The new adjustment, and the factor on rivals."""
    number = np.cumsum(run_starts(lessons.contest))
    lessons = lessons[(number - 1) % (1 + len(lessons) // MOST_LESSONS) == 0]
    table = traits.table(lessons.cell, len(before.slopes))
    bearing = np.bincount(table.indices, table.data**2, before.slopes.size)
    chosen = np.argsort(-bearing, kind="stable")[: min(MOST_SLOPES, np.count_nonzero(bearing))]
    scores = table @ before.slopes.ravel()
    fitted = _regress(
        np.column_stack([lessons.terms, lessons.rivals, scores, table[:, chosen].toarray()]),
        lessons,
        np.concatenate([before.line, [1, 1], np.zeros(len(chosen))]),
        np.concatenate([PRIOR_SPREAD, np.full(len(chosen), SLOPE_SPREAD)]) ** -2,
    )
    line, (on_rivals, on_scores), changes = np.split(fitted, [4, 6])
    slopes = before.slopes * on_scores
    slopes.flat[chosen] += changes
    return Adjustment(line, before.knots, slopes), float(on_rivals)


def _regress(design: Floats, lessons: Lessons, prior: Floats, precision: Floats) -> Floats:
    """Newton's method, halving any step that overshoots."""
    first = run_starts(lessons.contest)
    starts, contest = np.flatnonzero(first), np.cumsum(first) - 1
    outside = np.log(np.maximum(lessons.others[starts], 1e-300))

    def judge(point: Floats) -> tuple[float, Floats]:
        weight = design @ point
        total = np.logaddexp(np.logaddexp.reduceat(weight, starts), outside)
        loss = total.sum() - weight @ lessons.true + precision @ (point - prior) ** 2 / 2
        return float(loss), np.exp(weight - total[contest])

    point = prior
    for _ in range(_MOST_STEPS):
        loss, probability = judge(point)
        weighted = design * probability[:, None]
        means = np.add.reduceat(weighted, starts)
        curvature = weighted.T @ design - means.T @ means + np.diag(precision)
        slope = design.T @ (lessons.true - probability) - precision * (point - prior)
        step = np.linalg.solve(curvature, slope)
        while np.abs(step).max() > _SETTLED and judge(point + step)[0] > loss:
            step /= 2
        point = point + step
        if np.abs(step).max() <= _SETTLED:
            break
    return point
