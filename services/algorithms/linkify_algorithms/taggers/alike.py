"""For each resource, the other resources that are most like it in their words."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from linkify.columnar.arrays import Ints
from linkify_algorithms.terms import scaled_rows

_NEAREST = 10
_MOST_PAIRS = 40_000_000
"""The most pairs of resources that are compared. Beyond it, each is compared with an even sample."""
_MOST_CELLS = 5_000_000
_FAINT = 0.02
"""Neighbours whose squared cosines add up to this get half of the full weight."""


@dataclass(frozen=True)
class Alike:
    sample: Ints
    """The positions of the resources that can be neighbours."""
    weights: csr_array
    """Texts × sample. A row adds up to nearly 1 if the text has close neighbours, and to less if not."""

    @classmethod
    def among(cls, resources: Ints, vectors: csr_array, group: Ints, concepts: int) -> Self:
        """A resource's own group is left out, since scores are averaged over it anyway."""
        count = len(resources)
        sample = resources[:: 1 + max(count * count // _MOST_PAIRS, count * concepts // _MOST_CELLS)]
        shape, most = (len(group), len(sample)), min(_NEAREST, len(sample))
        nearest, weights = np.zeros((len(group), most), np.int32), np.zeros((len(group), most), np.float32)
        sampled, step = csr_array(vectors[sample].T), _MOST_CELLS // max(len(sample), 1)
        for start in range(0, count, step):
            rows = resources[start : start + step]
            cosines = (vectors[rows] @ sampled).toarray() * (group[rows, None] != group[sample])
            nearest[rows] = np.argpartition(-cosines, most - 1, axis=1)[:, :most]
            weights[rows] = np.take_along_axis(cosines, nearest[rows], axis=1) ** 2
        found = csr_array((weights.ravel(), nearest.ravel(), np.arange(len(group) + 1) * most), shape)
        return cls(sample, scaled_rows(found, 1 / (weights.sum(axis=1) + _FAINT)))
