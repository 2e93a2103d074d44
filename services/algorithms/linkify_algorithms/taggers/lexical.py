"""Lexical matching: the cosine between a text and all of a concept's examples, in TF-IDF weights of terms and pairs."""

import numpy as np
from scipy.sparse import csr_array, hstack

from linkify.columnar.arrays import Floats, Ints
from linkify_algorithms.taggers.corpus import NAME, Corpus, Examples
from linkify_algorithms.terms import rarity, scaled_rows, unit_rows

_EXAMPLE_WEIGHT = 1 / 3
"""The weight of a passage or a tagged resource, where the concept's own words weigh 1."""
_PAIR_WEIGHT = 0.7
_BY_LENGTH = 0.8
"""A concept's weights are divided by this power of their length. At 1, a concept of few words would win too often."""


def _weighted(counts: csr_array, rare: Floats) -> csr_array:
    return csr_array(
        (np.log1p(counts.data) * rare[counts.indices], counts.indices, counts.indptr), counts.shape
    )


class Lexical:
    """Matches words and phrases with the concepts' labels, aliases, descriptions and examples."""

    def __init__(self, corpus: Corpus) -> None:
        self._blocks = [(counts, rarity(counts)) for counts in (corpus.terms.counts, corpus.terms.pairs)]
        self._texts = hstack([unit_rows(_weighted(*block)) for block in self._blocks], format="csr")

    def fit(self, examples: Examples) -> None:
        pooling = scaled_rows(examples.labels, np.where(examples.sort == NAME, 1, _EXAMPLE_WEIGHT)).T
        blocks = []
        for (counts, rare), weight in zip(self._blocks, (1, _PAIR_WEIGHT), strict=True):
            sums = _weighted(csr_array(pooling @ counts[examples.rows]), rare)
            length = np.sqrt(sums.power(2).sum(axis=1)) + 1e-9
            blocks.append(scaled_rows(sums, weight / length**_BY_LENGTH / length.mean() ** (1 - _BY_LENGTH)))
        self._weights = csr_array(hstack(blocks).T)

    def match(self, rows: Ints) -> Floats:
        return np.asarray((self._texts[rows] @ self._weights).toarray())
