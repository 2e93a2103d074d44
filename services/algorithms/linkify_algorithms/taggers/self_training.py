"""Self-training: a tagger also learns from its own predictions on the resources that nobody has tagged.

Lessons and exercises are worded differently. An exercise that names its topic shows what the others on that topic
look like, such as the shapes of their formulas.
"""

import numpy as np
from scipy.sparse import csr_array, vstack

from linkify.columnar.arrays import Floats, Ints
from linkify_algorithms.taggers.corpus import PASSAGE, Corpus, Examples, Tagger, TaggerFactory, relative
from linkify_algorithms.taggers.linear import Linear

MOST_CELLS = 10_000_000
"""The most resources × concepts that are predicted for self-training. Beyond it, an even sample of resources is used.
"""
_SURE = 0.15
_MOST_WEIGHT = 10.0
"""All the predictions for one concept together weigh no more than this many passages."""
_MOST_TILT = 3.0


def self_taught(factory: TaggerFactory) -> TaggerFactory:
    def make(corpus: Corpus) -> Tagger:
        return SelfTaught(factory(corpus), corpus)

    make.__doc__ = factory.__doc__
    return make


class SelfTaught:
    """Fits a tagger, then again with its own predictions as examples.

    The scores of a concept that is predicted far more or less often than the others are scaled toward the mean.
    The tagger abstains on a text that shares no word with the real examples. Otherwise one stray
    word would spread a tag to every text that resembles the one that holds it.
    """

    def __init__(self, tagger: Tagger, corpus: Corpus) -> None:
        self._tagger, self._corpus = tagger, corpus

    def fit(self, examples: Examples) -> None:
        corpus = self._corpus
        self._tagger.fit(examples)
        self._taught = examples.rows[examples.labels.sum(axis=1) > 0]
        self._tilt = np.ones(len(corpus.concepts))
        rows = np.setdiff1d(corpus.resources, examples.rows)
        if not len(rows):
            return
        rows = rows[:: 1 + len(rows) * len(corpus.concepts) // MOST_CELLS]
        guesses = corpus.with_group(rows, self._tagger.predict(rows))
        drawn = guesses.sum(axis=0) + 3
        self._tilt = np.sqrt(drawn.mean() / drawn).clip(1 / _MOST_TILT, _MOST_TILT)
        guesses = self._tilted(guesses)
        weights = np.where(guesses > _SURE, 2 * guesses**2, 0)
        weights /= np.maximum(weights.sum(axis=0) / _MOST_WEIGHT, 1)
        labels = csr_array(weights.astype(np.float32))
        self._tagger.fit(
            Examples(
                np.concatenate([examples.rows, rows]),
                vstack([examples.labels, labels], format="csr"),
                np.concatenate([examples.sort, np.full(len(rows), PASSAGE)]),
                vstack([examples.refused, csr_array(labels.shape, dtype=np.float32)], format="csr"),
            )
        )

    def _tilted(self, scores: Floats) -> Floats:
        tilted = scores * self._tilt
        return np.asarray(tilted / (tilted.sum(axis=1, keepdims=True) + 1e-12))

    def predict(self, rows: Ints) -> Floats:
        scores = self._tilted(self._tagger.predict(rows))
        counts = self._corpus.terms.counts
        scores[counts[rows] @ counts[self._taught].sum(axis=0) == 0] = 0
        return scores


class SelfTaughtLinear(SelfTaught):
    """The linear tagger as a matcher: the logs of its scores, which are on the scale of similarities again."""

    def __init__(self, corpus: Corpus) -> None:
        super().__init__(Linear(corpus), corpus)

    def match(self, rows: Ints) -> Floats:
        scores = self.predict(rows)
        return np.asarray(np.log(relative(scores).clip(np.exp(-8))))
