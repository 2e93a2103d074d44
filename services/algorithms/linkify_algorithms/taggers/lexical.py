"""Lexical matching: BM25 of a text against each concept's own words."""

import numpy as np
from scipy.sparse import csr_array

from linkify.columnar.arrays import Floats, Ints
from linkify_algorithms.taggers.corpus import Corpus, Examples, softmax
from linkify_algorithms.terms import damped, rarity, scaled_rows

_WEIGHTS = np.array([5, 0.003, 0.2])
"""The weight of each sort of example. Passages count for little here: the other taggers rely on them, and the consensus
gains from a tagger that errs differently.
"""
_PAIR_WEIGHT = 0.7
_SATURATION, _BY_LENGTH = 2.0, 0.75
"""BM25's k1 and b."""


class Lexical:
    """Matches words and phrases with the concepts' labels, aliases and descriptions."""

    def __init__(self, corpus: Corpus) -> None:
        terms = corpus.terms
        self._counts = terms.counts_with_pairs
        self._worth = np.where(np.arange(self._counts.shape[1]) < len(terms.words), 1, _PAIR_WEIGHT)

    def fit(self, examples: Examples) -> None:
        counts = csr_array(
            scaled_rows(examples.labels, _WEIGHTS[examples.sort]).T @ self._counts[examples.rows]
        )
        length = counts.sum(axis=1)
        damping = _SATURATION * (1 - _BY_LENGTH + _BY_LENGTH * length / (length.mean() + 1e-9))
        counts.data /= counts.data + damping.repeat(np.diff(counts.indptr))
        counts.data *= (rarity(counts) * self._worth)[counts.indices]
        self._weights = csr_array(counts.T)

    def predict(self, rows: Ints) -> Floats:
        return softmax((damped(self._counts[rows]) @ self._weights).toarray(), 8)
