"""How far the model's estimates may be off, as standard deviations of a shift of the log odds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from linkify.schemas.assessment import Together
from linkify_combiner.assessment.status import Status

_OVERALL, _BY_CONCEPT = 0.5, 3.0
"""The standard deviation that each unit of correlation between actors adds, overall and for one concept.

`python -m benchmarks.reviews` shows how often the resulting intervals hold the truth.
"""


@dataclass(frozen=True)
class Uncertainty:
    """The uncertainty of the log odds, for the whole scope and for a single concept.

    Reviews correct a shift that all pairs share, and `Fit.uncertainty` shrinks with them. But actors with
    correlated errors also mislead the model about some pairs and not others, and most of all about single concepts.
    That part grows with the correlation, and stays for the resources without a review.
    """

    overall: float
    by_concept: float

    @classmethod
    def of(cls, status: Status, together: Sequence[Together]) -> Self:
        tensor, closest = status.tensor, dict[str, float]()
        for pair in together:  # The most correlated come first.
            closest.setdefault(pair.first, pair.correlation)
            closest.setdefault(pair.second, pair.correlation)
        cast = np.bincount(tensor.votes.actor, minlength=len(tensor.actors)) * ~status.experts
        correlation = cast @ [closest.get(voter.name, 0) for voter in tensor.actors] / max(cast.sum(), 1)
        local = correlation * math.sqrt((~status.reviewed).sum() / max(len(tensor.resources), 1))
        common = status.result.fit.uncertainty
        return cls(math.hypot(common, _OVERALL * local), math.hypot(common, _BY_CONCEPT * local))
