"""The taggers on sentence embeddings."""

import numpy as np

from linkify.columnar.arrays import Floats, Ints
from linkify_algorithms.taggers.corpus import Corpus, Examples, relative, softmax
from linkify_algorithms.taggers.encoder import Encoder
from linkify_algorithms.taggers.neighbours import Neighbours, vote
from linkify_algorithms.terms import shares

_UNRELATED = 0.2
"""The tagger abstains on a text whose cosine with every example is below this."""
_SHRINKAGE = 2.0


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9))


class Embeddings:
    """Compares a text's meaning with each concept's mean, and with the nearest examples."""

    def __init__(self, corpus: Corpus) -> None:
        self._vectors = Encoder().encode(corpus.texts)
        self._has_terms = np.diff(corpus.terms.counts.indptr) > 0

    def fit(self, examples: Examples) -> None:
        """Whiten the vectors by their spread within concepts, as a linear discriminant does, and take each concept's
        mean.
        """
        self._examples, self._plain = examples, self._vectors[examples.rows]
        self._centre = self._plain.mean(axis=0) * (1 - 1 / np.sqrt(examples.labels.shape[1]))
        spread = self._plain - shares(examples.labels) @ (shares(examples.labels.T.tocsr()) @ self._plain)
        variance, axes = np.linalg.eigh(spread.T @ spread)
        self._whitening = axes / np.sqrt(variance.clip(0) + _SHRINKAGE * variance.mean() + 0.1)
        self._seen = self._whitened(examples.rows)
        self._means = _unit(examples.labels.T @ self._seen)

    def _whitened(self, rows: Ints) -> Floats:
        return _unit((self._vectors[rows] - self._centre) @ self._whitening)

    def _query_vectors(self, rows: Ints) -> Floats:
        related = (self._vectors[rows] @ self._plain.T).max(axis=1) > _UNRELATED
        return np.asarray(self._whitened(rows) * (related & self._has_terms[rows])[:, None])

    def likeness(self, rows: Ints) -> Floats:
        return self._query_vectors(rows) @ self._seen.T

    def predict(self, rows: Ints) -> Floats:
        queries = self._query_vectors(rows)
        return (softmax(queries @ self._means.T, 8) + vote(queries @ self._seen.T, self._examples, 3)) / 2


class Hybrid:
    """Takes the tags of the passages and resources that are nearest in both words and meaning."""

    def __init__(self, corpus: Corpus) -> None:
        self._words, self._meaning = Neighbours(corpus), Embeddings(corpus)

    def fit(self, examples: Examples) -> None:
        self._examples = examples
        self._words.fit(examples)
        self._meaning.fit(examples)

    def predict(self, rows: Ints) -> Floats:
        likeness = relative(self._words.likeness(rows)) + relative(self._meaning.likeness(rows))
        return vote(likeness, self._examples, 4)
