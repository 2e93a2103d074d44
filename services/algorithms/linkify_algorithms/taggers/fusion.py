"""A tagger made of matchers, whose scores are added up and then read in the light of the other resources.

Each matcher's scores for a text are standardised over the concepts, and their weighted sum is corrected five times:

- Exercises under one instruction pool their scores, so a concept that fits them all beats one that fits a few well.
- A concept that scores well on any text, as a vaguely worded one does, loses part of its usual score.
- A text gains part of the scores of the resources most like it.
- A branch of the vocabulary, such as a grade, gains if the resources as a whole lean toward it, and loses if not.
- Where lessons teach the concepts, each is expected to draw resources in proportion to the length of its lessons.
"""

from collections.abc import Callable, Mapping
from typing import Protocol

import numpy as np

from linkify.columnar.arrays import Floats, Ints
from linkify_algorithms.taggers.corpus import PASSAGE, Corpus, Examples, Tagger, TaggerFactory

_GROUP = 0.75
_USUAL = 0.4
_FEW = 20
"""With this many resources, a concept's usual score is believed by half."""
_ALIKE = 0.35
_BRANCH = 2.0
_CHANCE_LEAN = 0.4
"""The log of a lean toward a branch that may be no more than the matchers' error, and so is ignored."""
_SHARPNESS = 6.0
_BALANCE, _BALANCE_STEPS = 0.9, 4
_MOST_BALANCE = 1.0
"""Balancing moves a score by no more than this, since the resources may be on only a part of what is taught."""


class Matcher(Protocol):
    def fit(self, examples: Examples) -> object: ...

    def match(self, rows: Ints) -> Floats:
        """Texts × concepts, on any scale on which more is better. A row of equal scores abstains."""


MatcherFactory = Callable[[Corpus], Matcher]


def fused(weights: Mapping[MatcherFactory, float], summary: str | None = None) -> TaggerFactory:
    """The summary describes the tagger's actor. By default it is the first matcher's docstring."""

    def make(corpus: Corpus) -> Tagger:
        return Fused(corpus, [(factory(corpus), weight) for factory, weight in weights.items()])

    make.__doc__ = summary or next(iter(weights)).__doc__
    return make


def standardised(scores: Floats) -> Floats:
    """Each row's z-scores. A row of equal scores becomes zeros."""
    centred = np.subtract(scores, scores.mean(axis=1, keepdims=True), dtype=np.float32)
    spread = np.sqrt(np.einsum("ij,ij->i", centred, centred) / scores.shape[1])[:, None]
    centred *= (spread > 1e-6) / (spread + 1e-12)
    return np.asarray(centred)


def branches(corpus: Corpus) -> Ints:
    """A number for each concept's highest ancestor, below any that all concepts share."""
    for level in zip(*([*reversed(above), ""] for above in corpus.context), strict=False):
        if len(set(level)) > 1:
            return np.unique(level, return_inverse=True)[1]
    return np.zeros(len(corpus.concepts), np.int64)


class Fused:
    def __init__(self, corpus: Corpus, matchers: list[tuple[Matcher, float]]) -> None:
        self._matchers, self._alike, self._branch = matchers, corpus.alike, branches(corpus)
        self._with_group = corpus.with_group

    def fit(self, examples: Examples) -> None:
        for matcher, _ in self._matchers:
            matcher.fit(examples)
        self._sampled = self._summed(self._alike.sample)
        answered = self._sampled[self._sampled.any(axis=1)]
        usual = (answered.sum(axis=0) / (len(answered) + _FEW)).clip(-1, 1)
        self._offset = (_BRANCH * self._lean(answered) - _USUAL * (1 + _ALIKE) * usual).astype(np.float32)
        taught = examples.labels[np.flatnonzero(examples.sort == PASSAGE)].sum(axis=0)
        if len(answered) and (taught > 0).mean() > 0.5:
            self._offset += _balance(answered + self._offset, taught + 1)

    def _summed(self, rows: Ints) -> Floats:
        total = np.zeros((len(rows), len(self._branch)), np.float32)
        for matcher, weight in self._matchers if len(rows) else ():
            total += weight * standardised(matcher.match(rows))
        return self._with_group(rows, standardised(total) if len(self._matchers) > 1 else total, _GROUP)

    def _lean(self, scores: Floats) -> Floats:
        """For each concept, the log of how many more resources fall in its branch than the branch's size suggests."""
        drawn = np.bincount(self._branch, _shares(scores).sum(axis=0))
        expected = np.bincount(self._branch) / len(self._branch) * len(scores)
        lean = np.log((drawn + 2) / (expected + 2))
        return np.asarray(lean - lean.clip(-_CHANCE_LEAN, _CHANCE_LEAN))[self._branch]

    def predict(self, rows: Ints) -> Floats:
        scores = self._summed(rows)
        answered = scores.any(axis=1, keepdims=True)
        scores += (_ALIKE * self._alike.weights[rows]) @ self._sampled
        scores += self._offset
        return np.asarray(_shares(scores) * answered)


def _balance(scores: Floats, sizes: Floats) -> Floats:
    """What to add to each concept's scores to bring its share of the texts toward its share of `sizes`, by Sinkhorn's
    iteration.
    """
    expected, shift = sizes * len(scores) / sizes.sum(), np.zeros(len(sizes), np.float32)
    for _ in range(_BALANCE_STEPS):
        shift += 0.7 * np.log((expected + 3) / (_shares(scores + shift).sum(axis=0) + 3))
    return np.asarray((_BALANCE * shift).clip(-_MOST_BALANCE, _MOST_BALANCE))


def _shares(scores: Floats) -> Floats:
    """A softmax of each row, scaled by how far its best score is above its mean."""
    top = scores.max(axis=1, keepdims=True)
    weights = np.exp((scores - top) * (_SHARPNESS / (top - scores.mean(axis=1, keepdims=True) + 1e-6)))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
