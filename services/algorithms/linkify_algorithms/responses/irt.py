"""Item response theory: P(correct) = c + (1 − c) σ(a θ + d), with the ability θ standard normal.

a is a question's discrimination, −d / a its difficulty, and c the chance of guessing it. With one parameter all
questions share a; with fewer than three, c is 0. The fit is by marginal likelihood, with EM over a grid of
abilities (Bock and Aitkin, 1981). Each parameter has a normal prior whose mean and spread are learnt from all
questions, which keeps a question with few answers, or only right ones, finite.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from linkify.columnar.arrays import Floats, Ints
from linkify.errors import InputError
from linkify_algorithms.responses.answers import Answers
from linkify_algorithms.responses.logistic import flattening, logit, sigmoid

_ROUNDS = 200
_SETTLED = 0.01
"""The fit ends when a round moves the parameters by this share of their standard errors."""
_FIRST_MEAN = np.array([0.0, 1.0, -1.7])
_FIRST_SPREAD = np.array([1.5, 0.4, 0.6])
"""Of d, a and logit c. These count as two questions."""
_FLATTEST = 0.05


@dataclass(frozen=True)
class Irt:
    answers: Answers
    intercept: Floats
    discrimination: Floats
    guessing: Floats
    covariance: Floats
    """Questions × 3 × 3, of d, a and logit c."""
    ability: Floats
    ability_error: Floats
    log_likelihood: float

    @property
    def difficulty(self) -> Floats:
        return -self.intercept / self.discrimination

    @property
    def difficulty_error(self) -> Floats:
        b, v = self.difficulty, self.covariance
        error: Floats = np.sqrt(v[:, 0, 0] + 2 * b * v[:, 0, 1] + b * b * v[:, 1, 1]) / self.discrimination
        return error

    @property
    def discrimination_error(self) -> Floats:
        return np.sqrt(self.covariance[:, 1, 1])

    @property
    def guessing_error(self) -> Floats:
        error: Floats = np.sqrt(self.covariance[:, 2, 2]) * self.guessing * (1 - self.guessing)
        return error

    def curves(self, abilities: Floats) -> Floats:
        """Questions × abilities: the chance of a right answer."""
        known = sigmoid(np.outer(self.discrimination, abilities) + self.intercept[:, None])
        return known + self.guessing[:, None] * (1 - known)

    def logits(self, student: Ints, resource: Ints) -> Floats:
        """Of a right answer, allowing for the doubt about both student and question."""
        a, ability, v = self.discrimination[resource], self.ability[student], self.covariance
        doubt = (a * self.ability_error[student]) ** 2 + v[resource, 0, 0]
        doubt += ability * (2 * v[resource, 0, 1] + ability * v[resource, 1, 1])
        known = sigmoid((a * ability + self.intercept[resource]) * flattening(doubt))
        return logit(known + self.guessing[resource] * (1 - known))

    def columns(self) -> dict[str, Any]:
        names = ("difficulty", "discrimination", "guessing")
        figures = {key: getattr(self, key).round(4) for name in names for key in (name, f"{name}_error")}
        return {"resource": self.answers.resources, "answers": self.answers.counts, **figures}


def fit_irt(answers: Answers, parameters: int = 2) -> Irt:
    if parameters not in (1, 2, 3):
        raise InputError(f"expected 1, 2 or 3 parameters, found {parameters}")
    em = _Em(answers, parameters)
    for _ in range(_ROUNDS):
        em.expect()
        if em.maximise() < _SETTLED:
            break
    em.expect()
    ability, variance = em.abilities()
    d, a, c = em.items.T
    guessing = sigmoid(c) if parameters == 3 else np.zeros_like(c)
    return Irt(answers, d, a, guessing, em.covariance(), ability, np.sqrt(variance), em.log_likelihood())


class _Em:
    def __init__(self, answers: Answers, parameters: int) -> None:
        self.parameters, self.free = parameters, max(parameters, 2)
        self.tried: Any = answers.matrix()
        self.right: Any = answers.earned()
        counts, rights = self.tried.sum(axis=0), self.right.sum(axis=0)
        lengths = self.tried.sum(axis=1)
        self.present = lengths > 0
        if 5 * self.tried.nnz > np.prod(answers.shape):  # So full that dense is as small, and faster.
            self.tried, self.right = self.tried.toarray(), self.right.toarray()
        # Longer tests pin an ability down more closely, and need a finer grid.
        self.grid = np.linspace(-4.5, 4.5, int(np.clip(4 * np.sqrt(np.quantile(lengths, 0.9)), 25, 61)))
        self.powers = self.grid[:, None] ** np.arange(3)
        self.log_prior = -(self.grid**2) / 2 - np.log(np.exp(-(self.grid**2) / 2).sum())
        self.mean, self.variance = _FIRST_MEAN.copy(), _FIRST_SPREAD**2
        self.items = np.tile(self.mean, (len(counts), 1))
        self.items[:, 0] = 1.2 * logit((rights + 1) / (counts + 2))

    def expect(self) -> None:
        """Each student's posterior over the grid."""
        d, a, c = self.items.T
        self.known = self.chance = sigmoid(self.items[:, :2] @ self.powers[:, :2].T)
        if self.parameters == 3:
            self.chance = self.known + sigmoid(c)[:, None] * (1 - self.known)
            joint = self.right @ logit(self.chance)
        else:
            joint = np.outer(self.right @ a, self.grid) + (self.right @ d)[:, None]
        joint += self.tried @ np.log(1 - self.chance) + self.log_prior
        self.peak = joint.max(axis=1, keepdims=True)
        self.posterior = np.exp((joint - self.peak).clip(-60))
        self.total = self.posterior.sum(axis=1, keepdims=True)
        self.posterior /= self.total

    def log_likelihood(self) -> float:
        return float((self.peak + np.log(self.total)).sum())

    def abilities(self) -> tuple[Floats, Floats]:
        _, first, second = (self.posterior @ self.powers).T
        return first, np.maximum(second - first**2, 1e-4)

    def maximise(self) -> float:
        """One step of Fisher scoring for every question. Returns its size, in standard errors."""
        before, free = self.items.copy(), self.free
        gradient, information = self._derivatives()
        own = np.einsum("jkk->jk", information).copy()
        if self.parameters == 1:
            information[:, 0, 1] = information[:, 1, 0] = 0
        pull = (self.mean - self.items)[:, :free] / self.variance[:free]
        inverse = _inverse(information + np.diag(1 / self.variance[:free]))
        step = np.einsum("jkl,jl->jk", inverse, gradient + pull)
        if self.parameters == 1:
            step[:, 1] = (gradient[:, 1].sum() + 4 * (1 - self.items[0, 1])) / (own[:, 1].sum() + 4)
        self.items[:, :free] += step / np.maximum(np.abs(step).max(axis=1, keepdims=True), 1)
        self._standardise()
        self.items[:, 1] = self.items[:, 1].clip(_FLATTEST)
        doubt = np.einsum("jkk->jk", inverse)
        self._learn_priors(doubt)
        return float(np.sqrt(((self.items - before)[:, :free] ** 2 / doubt).mean()))

    def _derivatives(self) -> tuple[Floats, Floats]:
        tried, known, chance = self.tried.T @ self.posterior, self.known, self.chance
        if self.parameters < 3:
            expected = tried * known
            gradient = self.right.T @ (self.posterior @ self.powers[:, :2]) - expected @ self.powers[:, :2]
            return gradient, ((expected * (1 - known)) @ self.powers)[:, [[0, 1], [1, 2]]]
        slopes = self._slopes()
        surprise = self.right.T @ self.posterior - tried * chance
        weighted = slopes * (tried * chance * (1 - chance))[:, None]
        return np.einsum("jkq,jq->jk", slopes, surprise), weighted @ slopes.transpose(0, 2, 1)

    def _slopes(self) -> Floats:
        """Questions × parameters × grid: the derivatives of the logit of a right answer."""
        share = self.known / self.chance
        slopes = [share, share * self.grid]
        if self.parameters == 3:
            slopes.append(sigmoid(self.items[:, 2:]) / self.chance)
        return np.stack(slopes, axis=1)

    def _standardise(self) -> None:
        """Gives the abilities mean 0 and variance 1 at once, which plain EM takes hundreds of rounds to do."""
        _, first, second = self.present @ self.posterior @ self.powers
        count = self.present.sum() + 2
        centre = first / count
        self.items[:, 0] += self.items[:, 1] * centre
        self.items[:, 1] *= np.sqrt((second + 2) / count - centre**2)

    def _learn_priors(self, doubt: Floats) -> None:
        free = self.free
        items, settled = self.items[:, :free], (1 - doubt / self.variance[:free]).clip(0)
        weight = settled.sum(axis=0) + 2
        # A question's estimate lies between its own evidence and the old mean, by the share `settled`.
        moved = (items - self.mean[:free]).sum(axis=0) + 2 * (_FIRST_MEAN - self.mean)[:free]
        squares = ((items - items.mean(axis=0)) ** 2).sum(axis=0)
        self.mean[:free] += (moved / weight / 2).clip(-0.2, 0.2)
        self.variance[:free] = (squares + 2 * _FIRST_SPREAD[:free] ** 2) / weight
        # Guessing trades off against difficulty so freely that its spread cannot be learnt.
        self.mean[2], self.variance[2] = np.clip(self.mean[2], -4, -0.5), _FIRST_SPREAD[2] ** 2

    def covariance(self) -> Floats:
        """From each question's information, less what is lost by not knowing the abilities (Louis, 1982)."""
        free, (_, information) = self.free, self._derivatives()
        slopes, lost = self._slopes(), np.zeros_like(information)
        right = self.right.T @ self.posterior
        # The score's variance within a student is that of its best straight line in the ability.
        _, variance = self.abilities()
        for made, counts, surprise in (
            (self.right, right, 1 - self.chance),
            (self.tried - self.right, self.tried.T @ self.posterior - right, -self.chance),
        ):
            change = np.gradient(slopes * surprise[:, None], self.grid, axis=2)
            spread = np.minimum(made.T @ (self.posterior * variance[:, None]), counts.clip(0))
            lost += (change * spread[:, None]) @ change.transpose(0, 2, 1)
        values, vectors = np.linalg.eigh(information - lost)
        information = (vectors * values.clip(0)[:, None]) @ vectors.transpose(0, 2, 1)
        covariance = np.zeros((len(self.items), 3, 3))
        if self.parameters == 1:
            covariance[:, 0, 0] = 1 / (information[:, 0, 0] + 1 / self.variance[0])
            covariance[:, 1, 1] = 1 / (
                4 + (information[:, 1, 1] - information[:, 0, 1] ** 2 * covariance[:, 0, 0]).sum()
            )
        else:
            covariance[:, :free, :free] = _inverse(information + np.diag(1 / self.variance[:free]))
        # The sample also leaves the origin and the unit of the ability's scale in doubt.
        slope, students = self.items[:, 1] ** 2, max(self.present.sum(), 1)
        covariance[:, 0, 0] += slope / students
        covariance[:, 1, 1] += slope / students / 2
        return covariance


def _inverse(matrices: Floats) -> Floats:
    if matrices.shape[1] > 2:
        return np.linalg.inv(matrices)
    a, b, _, d = matrices.reshape(-1, 4).T
    inverse: Floats = (np.stack([d, -b, -b, a], axis=1) / (a * d - b * b)[:, None]).reshape(-1, 2, 2)
    return inverse
