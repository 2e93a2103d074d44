"""Matching by meaning, with sentence embeddings."""

import numpy as np

from linkify.columnar.arrays import Floats, Ints
from linkify_algorithms.taggers.corpus import Corpus, Examples
from linkify_algorithms.taggers.fusion import standardised
from linkify_algorithms.taggers.neighbours import vote

_UNRELATED = 0.2
"""The matcher abstains on a text whose cosine with every example is below this."""
_NEAREST_WEIGHT = 0.33
_SHRINKAGE = 2.0


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9))


class Embeddings:
    """Compares a text's meaning with each concept's mean, and with the nearest examples."""

    def __init__(self, corpus: Corpus) -> None:
        self._vectors, self._resources = corpus.meanings, corpus.resources
        self._has_terms = np.diff(corpus.terms.counts.indptr) > 0

    def fit(self, examples: Examples) -> None:
        """Centre the vectors, and shrink the few directions in which all texts vary most, which are mostly style."""
        self._examples, self._plain = examples, self._vectors[examples.rows]
        self._centre = self._plain.mean(axis=0) * (1 - 1 / examples.labels.shape[1])
        spread = self._vectors[np.union1d(examples.rows, self._resources)] - self._centre
        variance, axes = np.linalg.eigh(spread.T @ spread)
        typical = variance @ variance / (variance.sum() + 1e-9)
        self._whitening = axes / np.sqrt(variance.clip(0) + _SHRINKAGE * typical + 1e-9)
        self._seen = self._whitened(examples.rows)
        self._means = _unit(examples.labels.T @ self._seen)

    def _whitened(self, rows: Ints) -> Floats:
        return _unit((self._vectors[rows] - self._centre) @ self._whitening)

    def match(self, rows: Ints) -> Floats:
        related = (self._vectors[rows] @ self._plain.T).max(axis=1) > _UNRELATED
        queries = self._whitened(rows) * (related & self._has_terms[rows])[:, None]
        nearest = vote(queries @ self._seen.T, self._examples, 3)
        return standardised(queries @ self._means.T) + _NEAREST_WEIGHT * standardised(nearest)
