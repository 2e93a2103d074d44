"""The DINA model (Junker and Sijtsma, 2001): a student has each concept or not, and a question needs all of its own.

A question has one chance of a right answer for those who have all its concepts, and a lower one for the rest. EM
runs over all 2^K profiles, so K must be small.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from linkify.columnar.arrays import Floats, Ints
from linkify_algorithms.responses.answers import Answers

_MOST_CONCEPTS = 10
_MOST_WORK = 30_000_000
_ROUNDS = 30


def is_feasible(answers: Answers, concepts: int) -> bool:
    return concepts <= _MOST_CONCEPTS and max(len(answers), *answers.shape) * 2**concepts <= _MOST_WORK


def fit_conjunctive(answers: Answers, support: csr_array) -> Callable[[Ints, Ints], Floats]:
    """Fit DINA. Returns a function from students and questions to the chance of a right answer."""
    concepts = support.shape[1]
    profiles = (np.arange(2**concepts) >> np.arange(concepts)[:, None]) & 1
    able = support @ (1 - profiles) == 0
    right = answers.earned()
    wrong = answers.matrix() - right
    chance, shares = np.where(able, 0.8, 0.2), np.ones(2**concepts)
    for _ in range(_ROUNDS):
        posterior = softmax(right @ np.log(chance) + wrong @ np.log1p(-chance) + np.log(shares), axis=1)
        rights, wrongs = right.T @ posterior, wrong.T @ posterior
        for side in (able, ~able):
            won, lost = ((counts * side).sum(axis=1, keepdims=True) + 1 for counts in (rights, wrongs))
            chance = np.where(side, won / (won + lost), chance)
        shares = posterior.sum(axis=0) + 0.1
    return lambda student, resource: np.einsum("np,np->n", posterior[student], chance[resource])
