"""What the votes of actors that err together are usually worth. `python -m benchmarks.prior` fits these numbers."""

from typing import NamedTuple


class Line(NamedTuple):
    """The coefficients of a logistic regression of the truth on the votes."""

    intercept: float = 0.0
    """In `one-of`, for a concept that was picked at all."""
    base: float = 0.0
    """On the log of the share of the concept's yeses that are not overuse. In `one-of`, on the log of its rate."""
    pooled: float = 0.0
    """On the votes' evidence, divided by the root of the number of actors that judged."""
    support: float = 0.0
    number: float = 0.0
    """On the log of the number of yeses. In `one-of`, on the log of the number of concepts, for one that was picked."""
    density: float = 0.0
    """On how many resources there are for each concept, from -1 for 1.5 or fewer to 0 for many. Classifiers that have
    few examples of each concept agree as often, and are right less often."""


class Prior(NamedTuple):
    tags: Line
    """For pairs under coverage, where actors choose among the concepts."""
    answers: Line
    """For pairs that were singled out, where actors say yes or no."""
    picks: Line
    """For `one-of`."""
    scored_picks: Line
    """For `one-of`, where the actors are algorithms that score their picks."""
    unvoted: float
    """The number of true tags that nobody voted for, on a resource whose voted tags are all false."""


SHIPPED = Prior(
    tags=Line(intercept=-2.87, base=0.68, support=4.97, number=0.56, density=0.47),
    answers=Line(intercept=0.53, pooled=0.77),
    picks=Line(base=0.32, pooled=0.75),
    scored_picks=Line(intercept=0.76, pooled=0.12, support=3.54, number=0.47),
    unvoted=0.8,
)

SPREAD = 0.5
"""How far the log odds of one panel's links are off together, as a standard deviation among panels."""
