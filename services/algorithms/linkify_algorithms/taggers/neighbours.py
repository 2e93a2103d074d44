"""The tags of the nearest examples."""

import numpy as np
from scipy.sparse import csr_array

from linkify.columnar.arrays import Floats, Ints
from linkify_algorithms.taggers.corpus import Corpus, Examples, relative

_NEAREST = 50


def vote(likeness: Floats, examples: Examples, power: float) -> Floats:
    """Scores (texts × concepts) from similarities (texts × examples), damped for concepts with many examples."""
    count = min(_NEAREST, likeness.shape[1])
    nearest = np.argpartition(-likeness, count - 1, axis=1)[:, :count]
    weights = relative(np.take_along_axis(likeness, nearest, axis=1).clip(0)) ** power
    near = csr_array((weights.ravel(), nearest.ravel(), np.arange(len(likeness) + 1) * count), likeness.shape)
    votes = (near @ (examples.labels - examples.refused)).toarray().clip(0)
    return np.asarray(np.sqrt(votes / (examples.labels.sum(axis=0) + 1) ** 0.3))


class Neighbours:
    """Takes the tags of the passages and resources that are nearest in their words."""

    def __init__(self, corpus: Corpus) -> None:
        self._vectors = corpus.terms.vectors

    def fit(self, examples: Examples) -> None:
        self._examples, self._seen = examples, csr_array(self._vectors[examples.rows].T)

    def match(self, rows: Ints) -> Floats:
        return vote((self._vectors[rows] @ self._seen).toarray(), self._examples, 2)
