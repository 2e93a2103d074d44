"""A linear model on words, pairs of words, formulas and character n-grams.

It starts as Rocchio's classifier: each concept's weights are the damped sum of its examples. Ridge regression
then fits what that gets wrong on people's tags. N-grams are a linear map of terms, so their weights fold back
into those of the terms, and no text is ever spelt out in n-grams.
"""

import numpy as np
from scipy.linalg import solve
from scipy.sparse import csr_array

from linkify.columnar.arrays import Floats, Ints
from linkify_algorithms.taggers.corpus import NAME, TAGGED, Corpus, Examples, relative, softmax
from linkify_algorithms.terms import counted, scaled_rows, shares, tf_idf, unit_rows

_NAME_WEIGHT, _TAGGED_WEIGHT = 8.0, 2.0
_DAMPING = 0.6
_PAIRS, _GRAMS = 1.2, 1.0
"""The weights of word pairs and of character n-grams, where single terms weigh 1."""
_RIDGE = 1.0
_STEP = 0.3
_SHARPNESS = 8
MOST_ROWS = 1500
"""Past this many tagged resources, those with the same first tag are pooled, which bounds the solve."""


class Linear:
    """A linear model on words, formulas and character n-grams."""

    def __init__(self, corpus: Corpus) -> None:
        terms = corpus.terms
        self._words, self._pairs = unit_rows(tf_idf(terms.counts)), unit_rows(tf_idf(terms.pairs))
        self._grams, self._vectors = unit_rows(tf_idf(terms.grams)), terms.vectors

    def fit(self, examples: Examples) -> None:
        weight = np.select(
            [examples.sort == NAME, examples.sort == TAGGED], [_NAME_WEIGHT, _TAGGED_WEIGHT], 1
        )
        pooling = scaled_rows(examples.labels - examples.refused, weight).T
        words, pairs = (csr_array(pooling @ block[examples.rows]) for block in (self._words, self._pairs))
        for sums in (words, pairs):
            sums.data = (sums.data.clip(0) ** _DAMPING).astype(np.float32)
        self._known = words.sum(axis=0) > 0
        spelt = unit_rows(words @ self._grams) @ self._grams.T.tocsr()
        self._by_word = np.ascontiguousarray((unit_rows(words).toarray() + _GRAMS * spelt.toarray()).T)
        self._by_pair = csr_array(_PAIRS * unit_rows(pairs).T)
        # An example with only no votes says nothing of the other concepts, so the regression leaves it out.
        whole = (examples.labels.sum(axis=1) > 0) | (examples.refused.sum(axis=1) == 0)
        self._correct(examples[(examples.sort == TAGGED) & whole])

    def _correct(self, tagged: Examples) -> None:
        count = len(tagged.rows)
        if not count:
            self._seen = None
            return
        order = np.argsort(tagged.labels.argmax(axis=1), kind="stable")
        first = tagged.labels.argmax(axis=1)[order]
        starts = (np.arange(count) % -(-count // MOST_ROWS) == 0) | (np.diff(first, prepend=-1) != 0)
        pool = shares(counted(np.cumsum(starts) - 1, order, (int(starts.sum()), count)))
        seen = unit_rows(pool @ self._vectors[tagged.rows])
        errors = pool @ (tagged.labels.toarray() - softmax(self._start(tagged.rows), _SHARPNESS))
        self._seen = csr_array(seen.T)
        likeness = (seen @ self._seen).toarray() + _RIDGE * np.eye(seen.shape[0], dtype=np.float32)
        self._dual = _STEP * solve(likeness, errors.astype(np.float32), assume_a="pos")

    def _start(self, rows: Ints) -> Floats:
        scores = self._words[rows] @ self._by_word + (self._pairs[rows] @ self._by_pair).toarray()
        return relative(scores)

    def match(self, rows: Ints) -> Floats:
        scores = self._start(rows)
        if self._seen is not None:
            scores += (self._vectors[rows] @ self._seen).toarray() @ self._dual
        # Abstain on a text that shares only n-grams with the examples, and no whole term.
        return np.asarray(scores * (self._words[rows] @ self._known > 0)[:, None])

    def predict(self, rows: Ints) -> Floats:
        return softmax(self.match(rows), _SHARPNESS)
