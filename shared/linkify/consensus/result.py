"""The engine's output."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from linkify.columnar.arrays import Bools, Columns, Floats, Ints
from linkify.consensus.tensor import Tensor
from linkify.schemas.consensus import Fit, Skill
from linkify.weights import Weights

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Pairs(Columns):
    """Judged links. In a `Result` the ends are positions in the tensor; on the wire they are node ids."""

    resource: Ints
    concept: Ints
    probability: Floats
    accepted: Bools


@dataclass(frozen=True)
class Unvoted:
    """The probabilities of all the pairs without a vote, stored as factors to save memory.

    The odds of (j, k) are `scale[profile[j], band[k]] * weight[k]`, and its probability is at most
    `ceiling[profile[j], band[k]]`. In a `one-of` scope the product is the probability itself.
    """

    profile: Ints
    band: Ints
    scale: Floats
    weight: Floats
    ceiling: Floats
    odds: bool = True

    def of_profiles(self, profiles: Ints) -> Floats:
        """One row of probabilities, a concept a column, for each of these profiles."""
        product = self.scale[profiles][:, self.band] * self.weight
        if self.odds:
            product /= 1 + product
        return np.minimum(product, self.ceiling[profiles][:, self.band], out=product)


@dataclass(frozen=True)
class Result:
    """What a method makes of a tensor."""

    tensor: Tensor
    pairs: Pairs
    """Every pair that has a vote or is accepted, sorted by (resource, concept)."""
    skills: list[Skill]
    """The error rates of each actor of the tensor, in its order."""
    fit: Fit
    unvoted: Unvoted | None = None
    """The probabilities of the pairs that are not in `pairs`. None if they are all 0."""
    unlisted: Pairs | None = None
    """Pairs that are not in `pairs` and whose probability overrides the one in `unvoted`."""
    weights: Weights | None = None
    """The fitted parameters, from which a link is explained. None for a counting rule."""
    held: Pairs | None = None
    """The links that wait for review, because they contradict the experts' structure."""

    def to_dense(self) -> Floats:
        """The probability of every pair: a row for each of `tensor.resources`, a column for each of
        `tensor.concepts`. For an array, those are its own axes in their own order."""
        if self.unvoted is None:
            dense: Floats = np.zeros(self.tensor.shape[1:])
        else:
            profiles = np.arange(len(self.unvoted.scale))
            dense = self.unvoted.of_profiles(profiles).take(self.unvoted.profile, axis=0)
        for pairs in (self.unlisted, self.pairs):
            if pairs is not None:
                dense.put(pairs.resource * np.int64(dense.shape[1]) + pairs.concept, pairs.probability)
        return dense

    @property
    def tags(self) -> "pd.DataFrame":
        """`pairs` by name, with the columns resource, concept, probability and accepted. Needs pandas."""
        import pandas as pd

        names = {
            "resource": np.array(self.tensor.resources, object)[self.pairs.resource],
            "concept": np.array(self.tensor.concepts, object)[self.pairs.concept],
        }
        return pd.DataFrame(self.pairs.columns() | names)

    @property
    def actors(self) -> "pd.DataFrame":
        """`skills`, with the columns of `Skill`. Needs pandas."""
        import pandas as pd

        frame = pd.DataFrame([skill.model_dump() for skill in self.skills], columns=list(Skill.model_fields))
        return frame.astype({"miss_rate": float, "false_rate": float})
