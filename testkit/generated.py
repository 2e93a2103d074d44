"""Answers drawn from models whose parameters are known."""

import numpy as np
from scipy.special import expit

from linkify_algorithms.responses import Answers, Tags


def drawn(chance, dice, density=1.0):
    student, resource = np.nonzero(dice.random(chance.shape) < density)
    correct = dice.random(len(student)) < chance[student, resource]
    students = [f"pupil-{at}" for at in range(len(chance))]
    return Answers(students, [f"q{at}" for at in range(chance.shape[1])], student, resource, correct)


def irt_answers(students, questions, parameters=2, density=1.0, seed=0):
    """Also each question's discrimination, difficulty and guessing."""
    dice = np.random.default_rng(seed)
    a = dice.lognormal(0.2, 0.3 if parameters > 1 else 0, questions)
    b = dice.normal(size=questions)
    c = dice.uniform(0.05, 0.3, questions) * (parameters == 3)
    return drawn(c + (1 - c) * expit(a * (dice.normal(size=(students, 1)) - b)), dice, density), a, b, c


def sparfa_answers(students, questions, concepts, density=1.0, seed=0):
    """Also W and C. A question has one concept, or two."""
    dice = np.random.default_rng(seed)
    support = np.arange(questions)[:, None] % concepts == np.arange(concepts)
    twice = np.flatnonzero(dice.random(questions) < 0.4)
    support[twice, dice.integers(concepts, size=len(twice))] = True
    loadings, knowledge = (
        support * dice.uniform(0.8, 2.2, support.shape),
        dice.normal(size=(students, concepts)),
    )
    return (
        drawn(expit(knowledge @ loadings.T + dice.normal(0, 0.7, questions)), dice, density),
        loadings,
        knowledge,
    )


def tags_of(support, resources=None):
    return Tags.of(
        (resources[row] if resources else f"q{row}", f"c{column:03}") for row, column in np.argwhere(support)
    )


def spoiled(support, seed):
    """A tenth of the tags each move to a concept that their question lacks."""
    dice, result, cells = np.random.default_rng(seed), support.copy(), np.argwhere(support)
    for row, column in dice.choice(cells, round(len(cells) / 10), replace=False):
        result[row, dice.choice(np.flatnonzero(~support[row] & ~result[row]))] = True
        result[row, column] = False
    return result


def support_f1(found, true):
    """With each true concept matched to the found one that is likest."""
    from scipy.optimize import linear_sum_assignment

    shared = (true > 0).T.astype(int) @ (found > 0)
    return 2 * shared[linear_sum_assignment(-shared)].sum() / ((true > 0).sum() + (found > 0).sum())
