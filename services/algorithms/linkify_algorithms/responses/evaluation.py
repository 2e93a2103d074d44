"""Scores a set of tags by the cross-validated error of predicting answers from them.

After Durand, Belacel and Goutte (2016). Every set is scored on the same folds of answers.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack
from scipy.sparse.linalg import lsqr

from linkify.columnar.arrays import Floats, Ints
from linkify.errors import InputError
from linkify_algorithms.responses import validation
from linkify_algorithms.responses.answers import Answers, Tags
from linkify_algorithms.responses.conjunctive import fit_conjunctive, is_feasible
from linkify_algorithms.responses.factors import Factors
from linkify_algorithms.responses.logistic import sigmoid
from linkify_algorithms.responses.sparfa import Finding, check_tags

FOLDS = 10
_SHUFFLES = 5
"""The number of shuffled copies of the tags that serve as a baseline. The folds use them in turn."""
_ENOUGH = 50_000
"""No further fold is run once this many answers have been held out."""
_RIDGES = (32, 16, 8, 4, 2, 1, 0.5)


@dataclass(frozen=True)
class Score:
    name: str
    tags: int
    rmse: dict[str, float]
    """The error of each model. `overall` is that of the mean of `logistic` and, if it was fitted, `conjunctive`."""
    shuffled: dict[str, float]
    gain: float
    """How much lower the overall error is than with shuffled tags."""
    gain_error: float
    helps: bool
    """Whether the set is clearly better than both its shuffles and no tags."""


@dataclass(frozen=True)
class Evaluation:
    students: int
    questions: int
    answers: int
    scored: int
    untagged: dict[str, float]
    scores: list[Score]
    checked: str
    findings: list[Finding]
    """The tags of the set `checked` that the answers contradict, and those that it lacks."""


def evaluate(answers: Answers, tags: Tags | Mapping[str, Tags]) -> Evaluation:
    """Scores one set of tags or several. The first is also checked tag by tag."""
    sets = {"tags": tags} if isinstance(tags, Tags) else dict(tags)
    for one in sets.values():
        answers = answers.without_copies(one)
    if not sets or not (parts := validation.split(answers)):
        raise InputError(f"expected tags and at least 100 answers; found {len(answers)} answers")
    first = next(iter(sets))
    findings = [
        one
        for one in check_tags(answers, sets[first]).findings()
        if one.verdict in ("contradicted", "missing")
    ]
    fold = answers.folds(FOLDS)
    run = min(FOLDS, -(-_ENOUGH * FOLDS // len(answers)))
    splits = [(answers[fold != number], answers[fold == number]) for number in range(run)]
    student = np.concatenate([held_out.student for _, held_out in splits])
    turn = np.repeat(np.arange(run) % _SHUFFLES, [len(held_out) for _, held_out in splits])
    supports = {name: one.matrix(answers.resources)[0] for name, one in sets.items()}
    # All sets are scored alike: the conjunctive model is used only if it is feasible for every set.
    conjunctive = all(is_feasible(answers, support.shape[1]) for support in supports.values())

    def errors(turns: list[csr_array]) -> dict[str, Floats]:
        losses = (
            np.mean((_least_squares(*parts, turns[0], ridge) - parts[1].correct) ** 2) for ridge in _RIDGES
        )
        ridge = _RIDGES[validation.best_step(map(float, losses), patience=1)]
        folds = [
            _squared_errors(*one, turns[at % len(turns)], ridge, conjunctive) for at, one in enumerate(splits)
        ]
        return {form: np.concatenate([one[form] for one in folds]) for form in folds[0]}

    untagged, scores = errors([supports[first][:, :0]]), []
    for name, support in supports.items():
        own = errors([support])
        shuffled = errors([_shuffled(support, seed) for seed in range(_SHUFFLES)])
        gain, error = _gain(own["overall"], shuffled["overall"], student)
        # Among few questions some shuffles are good by luck, and a set must beat those too.
        gains = [
            _gain(own["overall"][rows], shuffled["overall"][rows], student[rows])[0]
            for rows in (turn == number for number in range(min(run, _SHUFFLES)))
        ]
        error = max(error, float(np.std(gains, ddof=min(run - 1, 1))))
        over_none, none_error = _gain(own["overall"], untagged["overall"], student)
        helps = min(gain - 2 * error, over_none - 2 * none_error) > 1e-4
        scores.append(Score(name, support.nnz, _rmse(own), _rmse(shuffled), gain, error, helps))
    return Evaluation(*answers.shape, len(answers), len(student), _rmse(untagged), scores, first, findings)


def _shuffled(support: csr_array, seed: int) -> csr_array:
    """The Q-matrix with its rows shuffled among the tagged questions."""
    order, tagged = np.arange(support.shape[0]), np.flatnonzero(np.diff(support.indptr))
    order[tagged] = np.random.default_rng(seed).permutation(tagged)
    return support[order]


def _squared_errors(
    fitted: Answers, held_out: Answers, support: csr_array, ridge: float, conjunctive: bool
) -> dict[str, Floats]:
    logistic = sigmoid(Factors(fitted, support).fit().logits(held_out.student, held_out.resource))
    chances = {
        "overall": logistic,
        "least squares": _least_squares(fitted, held_out, support, ridge),
        "logistic": logistic,
    }
    if conjunctive and support.nnz:
        chances["conjunctive"] = fit_conjunctive(fitted, support)(held_out.student, held_out.resource)
        chances["overall"] = (logistic + chances["conjunctive"]) / 2
    return {form: (chance - held_out.correct) ** 2 for form, chance in chances.items()}


def _least_squares(fitted: Answers, held_out: Answers, support: csr_array, ridge: float) -> Floats:
    """Predict the held-out answers by ridge regression: answers ≈ Q-matrix · skills + student and question terms."""
    (students, questions), concepts = fitted.shape, support.shape[1]
    unit = csr_array(diags_array(1 / np.sqrt(np.maximum(support.sum(axis=1), 1) * ridge)) @ support)

    def design(answers: Answers) -> csr_array:
        rows, tags, level = (
            np.arange(len(answers)),
            unit[answers.resource].tocoo(),
            np.full(len(answers), 0.5),
        )
        cells = tags.row, answers.student[tags.row] * concepts + tags.col
        blocks = [
            csr_array((level, (rows, answers.student)), shape=(len(rows), students)),
            csr_array((level, (rows, answers.resource)), shape=(len(rows), questions)),
            csr_array((tags.data, cells), shape=(len(rows), students * concepts)),
        ]
        return csr_array(hstack(blocks, format="csr"))

    mean = fitted.correct.mean()
    solution = lsqr(design(fitted), fitted.correct - mean, damp=1, atol=1e-4, btol=1e-4)[0]
    return np.asarray((mean + design(held_out) @ solution).clip(0, 1))


def _rmse(errors: Mapping[str, Floats]) -> dict[str, float]:
    return {form: float(np.sqrt(squares.mean())) for form, squares in errors.items()}


def _gain(own: Floats, other: Floats, student: Ints) -> tuple[float, float]:
    """The fall in RMSE from `other` to `own`, and its standard error, clustered by student."""
    low, high, fall = np.sqrt(own.mean()), np.sqrt(other.mean()), other - own
    error = np.linalg.norm(np.bincount(student, fall - fall.mean())) / len(fall)
    return float(high - low), float(error / (low + high + 1e-12))
