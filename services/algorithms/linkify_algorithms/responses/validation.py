"""Choosing a setting on answers that the fit has not seen."""

from collections.abc import Iterable

from linkify_algorithms.responses.answers import Answers

_LEAST = 100
_PARTS = 6


def split(answers: Answers) -> tuple[Answers, Answers] | None:
    """Answers to fit and answers to check, or None if they are too few to tell settings apart."""
    checked = answers.folds(_PARTS, seed=1) == 0
    return (answers[~checked], answers[checked]) if len(answers) >= _LEAST else None


def best_step(losses: Iterable[float], patience: int = 2) -> int:
    """The position of the lowest loss. Stops early after `patience` losses in a row that are no better."""
    best, least = 0, float("inf")
    for step, loss in enumerate(losses):
        if loss < least - 1e-5:
            best, least = step, loss
        elif step - best >= patience:
            break
    return best
