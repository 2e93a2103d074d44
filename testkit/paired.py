"""Two simulated versions of a tagger, on exercises that come in groups."""

import numpy as np

from linkify.columnar.arrays import Floats, Ints


def population(
    rng: np.random.Generator, fixed: float, broken: float, groups: int = 50_000
) -> tuple[Ints, Floats]:
    """Each group's size, 4 on average, and the tallies that each of its exercises has, as `f1_difference` takes them.

    The new version mends the share `fixed` of the groups, and spoils the share `broken`.
    """
    luck = rng.random(groups)
    old = np.where(luck < fixed + broken, luck >= fixed, rng.random(groups) < 0.6)
    new = old ^ (luck < fixed + broken)
    true, yeses = rng.integers(1, 3, groups), rng.integers(1, 4, groups)
    return rng.geometric(0.25, groups), np.column_stack([true, yeses, old, yeses, new]).astype(float)


def true_gain(sizes: Ints, tallies: Floats) -> float:
    true, old, old_right, new, new_right = sizes @ tallies
    return float(2 * new_right / (true + new) - 2 * old_right / (true + old))
