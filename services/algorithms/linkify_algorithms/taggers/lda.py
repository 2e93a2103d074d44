"""Labeled LDA (Ramage, Hall, Nallapati and Manning, 2009), fitted by EM rather than by sampling.

Each concept is a topic, a distribution phi[k] over terms and their pairs. An example mixes only the topics
of its labels and a background topic, which takes up the words of no concept. A new text may mix any; its
mixture is its scores.
"""

import numpy as np
from scipy.sparse import csr_array

from linkify.columnar.arrays import Floats, Ints
from linkify_algorithms.taggers.corpus import NAME, Corpus, Examples
from linkify_algorithms.terms import counted, damped, row_of

_STEPS = 5
_BACKGROUND = 0.5
"""The share of a text's terms that the background is expected to give."""
_NAME_WEIGHT = 8
_PRIOR_TERMS = 20.0
"""Each topic starts from this many terms of the background."""
_CANDIDATES = 8
"""A new text mixes only this many topics: those under which it is likeliest."""


class LabeledLda:
    """Labeled LDA: a topic for each concept."""

    def __init__(self, corpus: Corpus) -> None:
        self._counts = damped(corpus.terms.counts_with_pairs)
        total = self._counts.sum(axis=0)
        self._background = total / (total.sum() + 1e-9)

    def fit(self, examples: Examples) -> None:
        labels = examples.labels
        example, topic = row_of(labels), labels.indices
        # A row for each label of each example: an entry is a term's chance to come from that topic.
        entries = self._counts[examples.rows[example]]
        label, term, width = row_of(entries), entries.indices, entries.shape[1]
        _, token = np.unique(example[label] * width + term, return_inverse=True)
        cells, cell = np.unique(topic[label].astype(np.int64) * width + term, return_inverse=True)
        of_topic, background = cells // width, self._background[cells % width]
        count = entries.data * np.where(examples.sort == NAME, _NAME_WEIGHT, 1)[example[label]]
        share = labels.data[label].astype(np.float64)
        for _ in range(_STEPS):
            drawn = np.bincount(cell, count * share, len(cells))
            phi = drawn / (np.bincount(of_topic, drawn) + _PRIOR_TERMS)[of_topic]
            used = np.bincount(label, count * share, len(topic)) + 1
            theta = used / np.bincount(example, used)[example]
            weight = (1 - _BACKGROUND) * theta[label] * phi[cell]
            share = weight / (np.bincount(token, weight)[token] + _BACKGROUND * background[cell])
        lift = counted(cells % width, of_topic, (width, labels.shape[1]))
        lift.data = (phi / background * (1 - _BACKGROUND) / _BACKGROUND)[
            np.lexsort((of_topic, cells % width))
        ]
        self._lift = lift
        """Terms × topics: how much likelier the topic is than the background to have given the term."""

    def predict(self, rows: Ints) -> Floats:
        counts = self._counts[rows]
        likelihood = (counts @ self._lift.log1p()).toarray()
        scores = np.zeros(likelihood.shape)
        if not counts.nnz:
            return scores
        candidates = np.argpartition(-likelihood, min(_CANDIDATES, likelihood.shape[1]) - 1)[:, :_CANDIDATES]
        text, width = row_of(counts), candidates.shape[1]
        lift = self._lift[counts.indices.repeat(width), candidates[text].ravel()].reshape(-1, width)
        summing = csr_array((counts.data, np.arange(counts.nnz), counts.indptr), (len(rows), counts.nnz))
        theta = np.full(candidates.shape, 1 / width)
        for _ in range(4 * _STEPS):
            weight = theta[text] * lift
            theta = summing @ (weight / (weight.sum(axis=1, keepdims=True) + 1))
            theta /= theta.sum(axis=1, keepdims=True) + 1e-12
        np.put_along_axis(scores, candidates, theta, axis=1)
        return scores
