"""The shipped coefficients for the votes of actors with dependent errors. `python -m benchmarks.prior` fits them."""

from typing import NamedTuple


class Line(NamedTuple):
    """The coefficients of a logistic regression of the truth on the votes."""

    intercept: float = 0.0
    """The constant term. In `one-of`, it applies only to concepts that were picked."""
    base: float = 0.0
    """Multiplies the log of the share of the concept's yeses that are not overuse; in `one-of`, the log of its rate."""
    pooled: float = 0.0
    """Multiplies the votes' evidence, divided by the square root of the number of actors that judged."""
    support: float = 0.0
    number: float = 0.0
    """Multiplies the log of the number of yeses; in `one-of`, for a picked concept, the log of the number of concepts.
    """
    density: float = 0.0
    """Multiplies a measure of how many resources there are for each concept, from -1 for 1.5 or fewer to 0 for many.
    Classifiers that have few examples of each concept agree as often, and are right less often.
    """
    confidence: float = 0.0
    """Multiplies the mean of `included.confidence` over the actors that judged."""


class Prior(NamedTuple):
    tags: Line
    """The coefficients for pairs under coverage, where actors choose among the concepts."""
    answers: Line
    """The coefficients for pairs without coverage, on which actors say yes or no."""
    picks: Line
    """The coefficients for `one-of`."""
    scored_picks: Line
    """The coefficients for `one-of` where the actors are algorithms that score their picks."""
    unvoted: float
    """The number of true tags that nobody voted for, on a resource whose voted tags are all false."""
    included: Line = Line(intercept=-2.6, support=2.0, density=0.1, confidence=3.7)
    """In place of `tags`, for Linkify's own taggers. `python -m benchmarks.included` grades it and prints the best fit,
    from which it leans toward `support`, because that orders one resource's tags better.
    """


SHIPPED = Prior(
    tags=Line(intercept=-2.87, base=0.68, support=4.97, number=0.56, density=0.47),
    answers=Line(intercept=0.53, pooled=0.77),
    picks=Line(base=0.32, pooled=0.75),
    scored_picks=Line(intercept=0.76, pooled=0.12, support=3.54, number=0.47),
    unvoted=0.8,
)

SPREAD = 0.5
"""The standard deviation, across data sets, of the error that all log odds of one data set share."""
