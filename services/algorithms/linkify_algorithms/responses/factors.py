"""SPARFA's model and its fit: P(student i gets question j right) = σ(Σ W[j, k] C[i, k] + d[j]).

After Lan, Waters, Studer and Baraniuk (2014). W is not negative, and is zero outside a given support. C[i, k] is
normal, with a variance that is learnt for each concept. The fit is mean-field variational Bayes, so there is no
penalty to tune. A sweep costs one pass over each answer's concepts.
"""

from copy import copy
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy.sparse import csc_array, csr_array, diags_array, hstack
from scipy.sparse.linalg import lsqr
from scipy.special import log_ndtr

from linkify.columnar.arrays import Bools, Floats, Ints
from linkify_algorithms.responses.answers import Answers
from linkify_algorithms.responses.logistic import flattening, logit, sigmoid

SPREAD = 0.4
"""Of a loading about its concept's usual one, which is 1: a concept's strength lies in C's variance."""
_GENERAL_SPREAD = 0.3
_POOL = 10.0
"""The students' worth of evidence with which a concept's variance is held to that of all concepts."""
_SETTLED = 0.0008
_WIDEST = 6.0
"""Answers that the concepts nearly decide would drive their variance up without end."""
_JOINT_CELLS = 1_000_000


def loading_posterior(
    pull: Floats, curvature: Floats, spread: Floats | float
) -> tuple[Floats, Floats, Floats]:
    """For the log likelihood pull·w − curvature·w²/2 and a normal prior about 1, cut off at 0: the log of the
    Bayes factor against w = 0, and the posterior's mean and variance."""
    precision = curvature + spread**-2
    z = (pull + spread**-2) / np.sqrt(precision)
    mass = z * z / 2 + log_ndtr(z)
    evidence = mass - spread**-2 / 2 - log_ndtr(1 / spread) - np.log(precision * spread**2) / 2
    hazard = np.exp(-mass) / np.sqrt(2 * np.pi)
    return evidence, (z + hazard) / np.sqrt(precision), (1 - hazard * (z + hazard)).clip(1e-9) / precision


@dataclass
class _Layer:
    """Concepts of which no two share a question, and which can so be updated at once."""

    concepts: Ints
    column: Ints
    """Each question's concept, as a position in `concepts`, or -1."""
    loading: Floats
    loading_square: Floats
    included: Floats
    """The chance that each loading is not zero."""
    knowledge: Floats
    """Students × concepts."""
    doubt: Floats
    rows: Ints | slice = field(init=False)
    resource: Ints = field(init=False)
    cell: Ints = field(init=False)

    def terms(self, student: Ints, resource: Ints) -> tuple[Ints | slice, Ints, Ints]:
        """The answers that it bears on, with their questions and their cells of `knowledge`."""
        rows = slice(None) if (self.column >= 0).all() else np.flatnonzero(self.column[resource] >= 0)
        return rows, resource[rows], student[rows] * len(self.concepts) + self.column[resource[rows]]


class Factors:
    """With `general`, there is one more concept, the last, which every question has: the others then hold what a
    student knows beyond that. With `start`, the loadings' first values, any loading may turn out to be zero."""

    def __init__(
        self, answers: Answers, support: csr_array, *, general: bool = True, start: Floats | None = None
    ) -> None:
        students, questions = answers.shape
        self.support, self.general, self.sparse = support, general, start is not None
        whole = csc_array(hstack([support, csr_array(np.ones((questions, int(general))))]))
        self.variance = np.full(whole.shape[1], 1.0 if self.sparse else 0.2)
        self.variance[support.shape[1] :] = 1
        self.layers = []
        for concepts in _colours(whole, general):
            cells = whole[:, concepts].tocoo()
            column = np.full(questions, -1)
            column[cells.row] = cells.col
            present = (column >= 0).astype(np.float64)
            loading: Floats = present
            if start is not None and concepts[0] < support.shape[1]:
                loading = start[:, concepts[0]]
            doubt = np.tile(self.variance[concepts], (students, 1))
            self.layers.append(_Layer(concepts, column, loading, loading**2, present, 0 * doubt, doubt))
        rights = np.bincount(answers.resource, answers.correct, questions)
        self.ease = logit((rights + 1) / (answers.counts + 2))
        self.ease_doubt, self.ease_prior, self.ease_variance = (
            1 / (1 + answers.counts / 5),
            0 * self.ease,
            1.0,
        )
        self._attend(answers)

    def _attend(self, answers: Answers) -> None:
        self.answers = answers
        for layer in self.layers:
            layer.rows, layer.resource, layer.cell = layer.terms(answers.student, answers.resource)

    def fit(self, sweeps: int = 40) -> Self:
        before = None
        for sweep in range(sweeps):
            residual, weight = self.linearised()
            if before is not None and sweep > 8 and np.sqrt(np.mean((residual - before) ** 2)) < _SETTLED:
                break
            before = residual.copy()
            self._update_students(residual, weight)
            if sweep:
                self._update_questions(residual, weight, learning=True)
                self._learn_variances(weight)
        return self

    def held_out(self, questions: Bools) -> "Factors":
        """The model on these questions' answers, with the students as the other questions show them."""
        other, chosen = copy(self), questions[self.answers.resource]
        other.layers = [copy(layer) for layer in self.layers]
        other._attend(self.answers[~chosen])
        for _ in range(6):
            other._update_students(*other.linearised())
        other._attend(self.answers[chosen])
        for _ in range(4):
            other._update_questions(*other.linearised(), learning=False)
        return other

    def logits(self, student: Ints, resource: Ints) -> Floats:
        mean, variance = self._moments(resource, [layer.terms(student, resource) for layer in self.layers])
        return mean * flattening(variance)

    def knowledge(self) -> Floats:
        """C, students × concepts."""
        whole = np.zeros((self.answers.shape[0], len(self.variance)))
        for layer in self.layers:
            whole[:, layer.concepts] = layer.knowledge
        return whole

    def loadings(self) -> csr_array:
        """W, questions × concepts, without the loadings that are likelier zero than not."""
        parts = []
        for layer in self.layers:
            rows = np.flatnonzero((layer.column >= 0) & (layer.included > 0.5))
            parts.append((layer.loading[rows], rows, layer.concepts[layer.column[rows]]))
        values, rows, columns = map(np.concatenate, zip(*parts, strict=True))
        return csr_array((values, (rows, columns)), shape=(len(self.ease), len(self.variance)))

    def linearised(self) -> tuple[Floats, Floats]:
        """The slope and the curvature of each answer's expected log likelihood in its logit."""
        terms = [(layer.rows, layer.resource, layer.cell) for layer in self.layers]
        mean, variance = self._moments(self.answers.resource, terms)
        flat = flattening(variance)
        chance = sigmoid(mean * flat)
        return self.answers.correct - chance, chance * (1 - chance) * flat + 1e-4

    def _moments(self, resource: Ints, terms: list[tuple[Ints | slice, Ints, Ints]]) -> tuple[Floats, Floats]:
        mean, variance = self.ease[resource], self.ease_doubt[resource]
        for layer, (rows, question, cell) in zip(self.layers, terms, strict=True):
            term = layer.loading[question] * layer.knowledge.take(cell)
            mean[rows] += term
            variance[rows] += (
                layer.loading_square[question] * (layer.knowledge**2 + layer.doubt).take(cell) - term**2
            )
        return mean, variance

    def _update_students(self, residual: Floats, weight: Floats) -> None:
        for layer in self.layers:
            old, loading, own = layer.knowledge, layer.loading[layer.resource], weight[layer.rows]
            weighted = own * loading
            pull, taken, curvature = (
                np.bincount(layer.cell, values, old.size).reshape(old.shape)
                for values in (
                    residual[layer.rows] * loading,
                    weighted * loading,
                    own * layer.loading_square[layer.resource],
                )
            )
            layer.doubt = 1 / (curvature + 1 / self.variance[layer.concepts])
            step = ((pull + taken * old) * layer.doubt - old).clip(-1.5, 1.5)
            layer.knowledge = old + step
            residual[layer.rows] -= weighted * step.take(layer.cell)

    def _update_questions(self, residual: Floats, weight: Floats, *, learning: bool) -> None:
        self._update_ease(residual, weight, learning)
        for layer in self.layers:
            knowledge, own = layer.knowledge.take(layer.cell), weight[layer.rows]
            weighted = own * knowledge
            pull, taken, unsure = (
                np.bincount(layer.resource, values, len(self.ease))
                for values in (
                    residual[layer.rows] * knowledge,
                    weighted * knowledge,
                    own * layer.doubt.take(layer.cell),
                )
            )
            # Students who were fitted without these answers have not bent toward them, which `unsure` offsets.
            curvature = (taken + unsure if learning else taken).astype(np.float64)
            general = layer.concepts[0] == self.support.shape[1]
            spread = _GENERAL_SPREAD if general else SPREAD
            evidence, mean, variance = loading_posterior(pull + taken * layer.loading, curvature, spread)
            if self.sparse and not general:
                share = (layer.included.sum() + 1) / (len(mean) + 4)
                layer.included = sigmoid(evidence + np.log(share / (1 - share)))
            loading = layer.included * mean
            residual[layer.rows] -= weighted * (loading - layer.loading)[layer.resource]
            layer.loading, layer.loading_square = loading, layer.included * (mean**2 + variance)

    def _update_ease(self, residual: Floats, weight: Floats, learning: bool) -> None:
        resource = self.answers.resource
        curvature = np.bincount(resource, weight, len(self.ease)).astype(np.float64)
        pull = np.bincount(resource, residual, len(self.ease)) + curvature * self.ease
        if learning:
            self.ease_prior = self._usual_ease(pull, curvature)
        self.ease_doubt = 1 / (curvature + 1 / self.ease_variance)
        step = ((pull + self.ease_prior / self.ease_variance) * self.ease_doubt - self.ease).clip(-1.5, 1.5)
        self.ease = self.ease + step
        residual -= weight * step[resource]
        if learning:
            squares = ((self.ease - self.ease_prior) ** 2).sum()
            self.ease_variance = (squares + 2) / (curvature @ self.ease_doubt + 2)

    def _usual_ease(self, pull: Floats, curvature: Floats) -> Floats:
        """What a question's tags say of its ease, which is all that is known of one that nobody has answered."""
        alone, trust = pull / (curvature + 1e-9), curvature / (1 + curvature * self.ease_variance)
        usual: Floats = np.full(len(pull), trust @ alone / (trust.sum() + 0.25))
        if self.sparse or not self.support.nnz:
            return usual
        root = np.sqrt(trust)
        effects = lsqr(diags_array(root) @ self.support, root * (alone - usual), damp=3, iter_lim=20)[0]
        return np.asarray(usual + self.support @ effects)

    def _learn_variances(self, weight: Floats) -> None:
        """MacKay's update, which needs far fewer sweeps than EM's."""
        squares, settled = np.zeros((2, len(self.variance)))
        for layer in self.layers:
            squares[layer.concepts] = (layer.knowledge**2).sum(axis=0)
            settled[layer.concepts] = (1 - layer.doubt / self.variance[layer.concepts]).sum(axis=0)
        count = len(self.variance)
        if (
            self.general
            and not self.sparse
            and count > 1
            and max(self.answers.shape) * count**2 <= _JOINT_CELLS
        ):
            # Mean field takes concepts that share questions for better known than they are, and so shrinks them.
            loadings = self.loadings().toarray()
            products = (loadings[:, :, None] * loadings[:, None]).reshape(len(loadings), -1)
            precision = (self.answers.matrix(weight) @ products).reshape(-1, count, count)
            doubt = np.einsum("ikk->ik", np.linalg.inv(precision + np.diag(1 / self.variance)))
            settled = (1 - doubt / self.variance).sum(axis=0)
        own = slice(self.support.shape[1])
        usual = np.ones(len(squares))
        if not self.sparse:
            usual[own] = (squares[own].sum() + 0.2) / (settled[own].sum() + 1)
        self.variance = ((squares + _POOL * usual) / (settled + _POOL)).clip(1e-4, _WIDEST)


def _colours(support: csc_array, general: bool) -> list[Ints]:
    """Sets of concepts that share no question, found greedily. The general concept comes first."""
    count = support.shape[1] - general
    groups: list[tuple[list[int], Bools]] = []
    for concept in np.argsort(-np.diff(support.indptr)[:count], kind="stable").tolist():
        rows = support.indices[support.indptr[concept] : support.indptr[concept + 1]]
        group = next((group for group in groups if not group[1][rows].any()), None)
        if group is None:
            groups.append(group := ([], np.zeros(support.shape[0], np.bool_)))
        group[0].append(concept)
        group[1][rows] = True
    return [np.array(concepts) for concepts in [[count]] * general + [group[0] for group in groups]]
