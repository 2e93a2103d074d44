"""Which of two taggers has the higher F1 on the same reviews: a paired Bayesian bootstrap over groups (Rubin 1981).

Exercises under one instruction are right or wrong together, so a group is drawn as a whole. A plain bootstrap
is too sure when the taggers differ on few groups. So two made-up groups of average size are drawn as well: in one
only the old tagger is right, and in the other only the new one.
"""

import numpy as np

from linkify.columnar.arrays import Floats
from linkify.schemas.comparisons import Difference

_DRAWS, _BLOCK = 4_000, 200


def f1_difference(tallies: Floats) -> Difference | None:
    """`tallies` has a row for each group: its true tags, then the old tagger's yeses and right yeses, then the
    new tagger's. None if there is nothing to score."""
    tallies = tallies[tallies.any(axis=1)]
    if not len(tallies):
        return None
    # Equal rows share one weight, so the work grows with the distinct rows only.
    rows, times = np.unique(tallies, axis=0, return_counts=True)
    true, old, _, new, _ = tallies.mean(axis=0)
    made_up = [[true, old, min(true, old), new, 0], [true, old, 0, new, min(true, new)]]
    rows, times = np.vstack([rows, made_up]), np.append(times, [1, 1])
    rng = np.random.default_rng(0)
    totals = [rng.standard_gamma(times, (_BLOCK, len(times))) @ rows for _ in range(_DRAWS // _BLOCK)]
    low, high = np.quantile(_gain(np.vstack(totals)), [0.025, 0.975]).tolist()
    value = float(_gain(tallies.sum(axis=0)))
    return Difference(value=round(value, 4), low=round(min(low, value), 4), high=round(max(high, value), 4))


def _gain(totals: Floats) -> Floats:
    true, old, old_right, new, new_right = totals.T
    gain: Floats = 2 * new_right / np.maximum(true + new, 1e-9) - 2 * old_right / np.maximum(true + old, 1e-9)
    return gain
