"""What a tagger is given: texts, and examples among them to learn from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol, Self

import numpy as np
from scipy.sparse import csr_array

from linkify.columnar.arrays import Bools, Floats, Ints
from linkify.schemas.nodes import Concept
from linkify_algorithms.taggers.alike import Alike
from linkify_algorithms.taggers.encoder import Encoder
from linkify_algorithms.taggers.notation import in_words, only_words
from linkify_algorithms.terms import Terms, counted, shares

NAME, PASSAGE, TAGGED = range(3)
"""The sorts of example: a concept's own words, a passage of a resource that teaches it, a person's tags."""
_PARENT_WEIGHT = 0.3


@dataclass(frozen=True)
class Examples:
    rows: Ints
    """Positions in the corpus's texts."""
    labels: csr_array
    """Examples × concepts, from 0 to 1. A row of zeros is a text to which no concept applies."""
    sort: Ints
    refused: csr_array
    """Examples × concepts: 1 where people voted no."""

    def __getitem__(self, kept: Bools) -> Self:
        at = np.flatnonzero(kept)
        return type(self)(self.rows[at], self.labels[at], self.sort[at], self.refused[at])


@dataclass(frozen=True)
class Corpus:
    """The texts that taggers read. It holds no tag of the scope, so those can be learnt only from the examples."""

    concepts: list[Concept]
    texts: list[str]
    """The texts of the concepts, in their order; then those of resources and passages."""
    resources: Ints
    """The positions of the resources' texts."""
    group: Ints
    """The group of each text. Exercises under one instruction share a group."""
    placed: csr_array
    """Texts × concepts: 1 where people's links narrow a resource down to the concept, as by a section that teaches it.
    """
    carried: csr_array
    """Texts × concepts: 1 where people's tags in another vocabulary imply the concept."""
    context: list[list[str]] = field(default_factory=list)
    """For each concept, the wording of its ancestors, nearest first."""

    @cached_property
    def terms(self) -> Terms:
        """The texts' terms, with formulas put into words. A concept's include its ancestors'."""
        count = len(self.concepts)
        context = self.context or [[]] * count
        named = [
            only_words("\n".join([own, *above])) for own, above in zip(self.texts, context, strict=False)
        ]
        return Terms([*named, *map(in_words, self.texts[count:])])

    @cached_property
    def meanings(self) -> Floats:
        """The texts' sentence vectors, of unit length. A concept's leans toward its parent's."""
        parents = {at: above[0] for at, above in enumerate(self.context) if above}
        vectors, count = Encoder().encode([*self.texts, *parents.values()]).copy(), len(self.texts)
        vectors[list(parents)] += _PARENT_WEIGHT * vectors[count:]
        return np.asarray(vectors[:count] / np.linalg.norm(vectors[:count], axis=1, keepdims=True))

    @cached_property
    def alike(self) -> Alike:
        return Alike.among(self.resources, self.terms.vectors, self.group, len(self.concepts))

    def with_group(self, rows: Ints, scores: Floats, pull: float = 0.5) -> Floats:
        """Each text's scores, moved this far toward its group's mean. A row of zeros, an abstention, stays zero."""
        groups, member = np.unique(self.group[rows], return_inverse=True)
        if len(groups) == len(rows):
            return scores
        means = shares(counted(member, np.arange(len(rows)), (len(groups), len(rows)))) @ scores
        return np.asarray(((1 - pull) * scores + pull * means[member]) * scores.any(axis=1, keepdims=True))

    def read(self, rows: Ints) -> Sequence[str]:
        return [self.texts[row] for row in rows]


class Tagger(Protocol):
    def fit(self, examples: Examples) -> object:
        """Learn from these examples alone, and forget any earlier ones."""

    def predict(self, rows: Ints) -> Floats:
        """Scores from 0 to 1, as these texts × concepts. A row of zeros abstains."""


TaggerFactory = Callable[[Corpus], Tagger]


def relative(scores: Floats) -> Floats:
    """Each row divided by its maximum."""
    return np.asarray(scores / np.maximum(scores.max(axis=1, keepdims=True), 1e-9))


def softmax(scores: Floats, sharpness: float) -> Floats:
    """Turn each row of similarities into shares. A similarity of 0 or less gets 0, and so does a row of equal ones."""
    top = scores.max(axis=1, keepdims=True)
    weights = np.exp(sharpness * (relative(scores) - 1).clip(-1, 0)) * (scores > 1e-6)
    if scores.shape[1] > 1:
        weights *= top > scores.min(axis=1, keepdims=True) + 1e-6
    return np.asarray(weights / (weights.sum(axis=1, keepdims=True) + 1e-12))
