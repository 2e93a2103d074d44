"""What the answers say of each pair of a question and a concept.

The log odds that a tag is true add up from four parts: how common the concept is; whether the tag was given;
whether the students who are strong in the concept, as other questions show them, do better on this one; and
whether the students who met this question are those who met the concept's others.
"""

from dataclasses import dataclass

import numpy as np

from linkify.columnar.arrays import Bools, Floats
from linkify_algorithms.responses.factors import SPREAD, Factors, loading_posterior
from linkify_algorithms.responses.logistic import logit, regress, sigmoid

_WRONG = 0.1
"""The share of the given tags that is taken to be wrong, and of the true ones to be missing."""
_TEMPER = 0.5
"""Answers are less independent than the model holds, so their evidence is discounted."""
_CLEAR = 1.0
_SAMPLE = 200_000


@dataclass(frozen=True)
class Evidence:
    """Questions × concepts. `success` and `company` are in log odds."""

    given: Bools
    success: Floats
    company: Floats
    probability: Floats

    @property
    def contradicted(self) -> Bools:
        """Marks the given tags that are likelier wrong than right, and not merely because the concept is rare."""
        found: Bools = self.given & (self.probability < 0.5) & (self.success + self.company < -_CLEAR)
        return found

    @property
    def missing(self) -> Bools:
        """Marks the absent tags that are likelier right than wrong, and not merely by who answered the question."""
        found: Bools = ~self.given & (self.probability > 0.5) & (self.success > _CLEAR)
        return found

    @property
    def confirmed(self) -> Bools:
        found: Bools = self.given & (self.probability > 0.5) & (self.success > _CLEAR)
        return found


def weigh(model: Factors) -> Evidence:
    """The evidence for every pair. `model` must be fitted on the given tags, with a general concept."""
    given = model.support.toarray() > 0
    common = logit((given.sum(axis=0) + 0.5) / (len(given) + 1))
    success, company = _TEMPER * _success(model), _company(model, given, common)
    false = min(_WRONG * given.sum() / max((~given).sum(), 1), _WRONG)
    said = np.where(given, np.log((1 - _WRONG) / false), np.log(_WRONG / (1 - false)))
    probability = sigmoid(common + said + success + company)
    return Evidence(given, success, company, probability)


def _success(model: Factors) -> Floats:
    """The log Bayes factor for a loading against none, with the question's ease and general loading free."""
    questions, concepts = model.support.shape
    folds = min(questions, 20 if len(model.answers) < 50_000 else 8)
    fold = np.random.default_rng(0).permutation(questions) % folds
    evidence = np.zeros((questions, concepts))
    for number in range(folds):
        chosen = fold == number
        held = model.held_out(chosen)
        residual, weight = (held.answers.matrix(values).T.tocsr()[chosen] for values in held.linearised())
        knowledge = held.knowledge()
        own, general = knowledge[:, :-1], knowledge[:, -1:]
        curvature = weight @ own**2
        for free, precision in ((np.ones_like(general), 1 / model.ease_variance), (general, SPREAD**-2)):
            curvature -= (weight @ (own * free)) ** 2 / (weight @ free**2 + precision)
        curvature = curvature.clip(0)
        loading = held.loadings()[chosen][:, :-1].toarray()
        evidence[chosen] = loading_posterior(residual @ own + curvature * loading, curvature, SPREAD)[0]
    return evidence


def _company(model: Factors, given: Bools, common: Floats) -> Floats:
    """The log odds from which students met each question: zero if everyone answers everything.

    Their scale is fitted to predict the given tags.
    """
    met = (model.answers.matrix() > 0).astype(np.float64)
    per_student = met @ given.astype(np.float64)
    others = 1 / np.maximum(met.sum(axis=1) - 1, 1)
    students = met.sum(axis=0)[:, None]
    # A question's own tags are left out of its students' shares, and of the share among all answers.
    seen = met.T @ (per_student * others[:, None]) - given * (met.T @ others)[:, None]
    usual = (per_student.sum(axis=0) - given * students) / np.maximum(met.nnz - students, 1)
    lift = np.log((seen.clip(0) + usual + 1e-6) / ((students + 1) * usual + 1e-6))
    cells = np.random.default_rng(0).permutation(given.size)[:_SAMPLE]
    features = np.column_stack([lift.take(cells), np.ones(len(cells))])
    slope, shift = regress(features, given.take(cells), common[cells % len(common)], ridge=1.0)
    company: Floats = slope * lift + shift if slope > 0 else np.zeros_like(lift)
    return company
