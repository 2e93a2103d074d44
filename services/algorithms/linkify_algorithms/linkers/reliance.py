"""How much each lesson of a course relies on each earlier one, judged from their words and formulas."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from linkify.columnar.arrays import Floats
from linkify_algorithms.terms import Terms, damped, rarity, unit_rows

LOOKBACK = 1_000
"""How many lessons before it a lesson is compared with, so that time grows in step with the course."""
_BLOCK = 200
_LEAST_COSINE = 0.02
"""Lessons that are less alike than this have only chance words in common."""


@dataclass(frozen=True)
class Lesson:
    text: str
    headings: str
    """Its title, and the labels of what it teaches."""
    exercises: str
    questions: Sequence[str]
    """Those that open it, to test whether a student is ready for it."""


class Reliance(NamedTuple):
    """One lesson's reliance on the lessons from `first` up to itself. Scores are from 0 to 1."""

    first: int
    by_text: Floats
    by_questions: Floats


def reliances(lessons: Sequence[Lesson]) -> Iterator[Reliance]:
    """For each lesson in turn.

    The score by text is the mean of three TF-IDF cosines, each relative to the best earlier lesson's: with the
    earlier lesson's text, with its headings, and with the terms that it introduced.
    """
    count, questions = len(lessons), [question for one in lessons for question in one.questions]
    parts = [getattr(one, part) for part in ("text", "headings", "exercises") for one in lessons]
    counts = Terms(parts + questions).counts_with_pairs
    text, headings, exercises = (counts[at * count : (at + 1) * count] for at in range(3))
    whole = csr_array(text + exercises)
    idf = rarity(whole)

    def vectors(terms: csr_array, factors: Floats | float = 1.0) -> csr_array:
        weights = damped(terms)
        weights.data *= idf[terms.indices] * factors
        return unit_rows(weights)

    own, everything, asked = vectors(text), vectors(whole), vectors(counts[3 * count :])
    # A term that only one lesson has, and no question, links that lesson with nothing.
    uses = np.bincount(np.concatenate([whole.indices, asked.indices]))
    introduced = vectors(whole, _novelty(whole) * (uses[whole.indices] > 1))
    views = (own, own), (everything, vectors(headings)), (everything, introduced)
    starts = np.cumsum([0, *(len(one.questions) for one in lessons)])
    for block in range(0, count, _BLOCK):
        low, high = max(0, block - LOOKBACK), min(count, block + _BLOCK)
        cosines = np.array([(later[block:high] @ earlier[low:high].T).toarray() for later, earlier in views])
        answers = (asked[starts[block] : starts[high]] @ introduced[low:high].T).toarray()
        for at in range(block, high):
            first = max(0, at - LOOKBACK)
            alike = cosines[:, at - block, first - low : at - low]
            tested = answers[
                starts[at] - starts[block] : starts[at + 1] - starts[block], first - low : at - low
            ]
            by_text = _relative(alike).mean(axis=0) * (alike.max(axis=0) >= _LEAST_COSINE)
            yield Reliance(first, by_text, (_relative(tested) ** 2).max(axis=0, initial=0))


def _relative(cosines: Floats) -> Floats:
    """Each row as shares of its largest value."""
    largest: Floats = cosines.max(axis=1, keepdims=True, initial=0)
    return cosines / (largest + 1e-9)


def _novelty(counts: csr_array) -> Floats:
    """For each stored count, its share of the term's uses up to and including that lesson."""
    order = np.argsort(counts.indices, kind="stable")
    uses, terms = counts.data[order].astype(np.float64), counts.indices[order]
    total = np.cumsum(uses)
    novelty = np.empty(len(uses))
    novelty[order] = uses / (total - (total - uses)[np.searchsorted(terms, terms)])
    return novelty
