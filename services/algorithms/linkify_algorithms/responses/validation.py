"""Choosing a setting on answers that the fit has not seen."""

from collections.abc import Iterable

import numpy as np

from linkify.columnar.arrays import Ints
from linkify_algorithms.responses.answers import Answers

_LEAST = 100
_PARTS = 6
_LATE_FOLDS = 3
_LEAST_REPEATED = 0.01


def split(answers: Answers) -> tuple[Answers, Answers] | None:
    """Answers to fit and answers to check, or None if they are too few to tell settings apart."""
    checked = answers.folds(_PARTS, seed=1) == 0
    return (answers[~checked], answers[checked]) if len(answers) >= _LEAST else None


def late_folds(answers: Answers) -> Ints | None:
    """Folds of the last quarter of each student's answers, with -1 for the rest. None unless this is a log of practice.

    A log is told by its repeated attempts. In a log, what a student did after an answer gives that answer away, since
    practice goes on until it succeeds. A model that learns this from random folds predicts later answers badly.
    """
    if answers.matrix().nnz > (1 - _LEAST_REPEATED) * len(answers):
        return None
    order, sizes = np.argsort(answers.student, kind="stable"), np.bincount(answers.student)
    student = answers.student[order]
    late = np.arange(len(order)) >= (np.cumsum(sizes) - sizes // 4)[student]
    fold = np.full(len(order), -1)
    fold[order[late]] = student[late] % _LATE_FOLDS
    return fold if np.bincount(fold[fold >= 0], minlength=_LATE_FOLDS).min() >= _LEAST else None


def best_step(losses: Iterable[float], patience: int = 2) -> int:
    """The position of the lowest loss. Stops early after `patience` losses in a row that are no better."""
    best, least = 0, float("inf")
    for step, loss in enumerate(losses):
        if loss < least - 1e-5:
            best, least = step, loss
        elif step - best >= patience:
            break
    return best
