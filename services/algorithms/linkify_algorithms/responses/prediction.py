"""Every predictor behind one interface, with its setting chosen inside the training answers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np
from scipy.sparse import csr_array

from linkify.columnar.arrays import Floats, Ints
from linkify.errors import InputError
from linkify_algorithms import extras
from linkify_algorithms.responses import corrections, validation
from linkify_algorithms.responses.answers import Answers, Tags, positions
from linkify_algorithms.responses.corrections import Scorer
from linkify_algorithms.responses.factors import Factors
from linkify_algorithms.responses.irt import Irt, fit_irt
from linkify_algorithms.responses.logistic import log_loss, regress, sigmoid
from linkify_algorithms.responses.sparfa import COUNTS, unnamed

_CORRECTIONS: dict[str, Callable[[Answers, Floats], Iterator[Scorer]]] = {
    "knn-user": corrections.knn_user,
    "knn-item": corrections.knn_item,
    "svd": corrections.svd,
    "als": corrections.als,
    "autoencoder": corrections.autoencoder,
}
MEMBERS = ("irt", "sparfa", *_CORRECTIONS)
MODELS = ("ensemble", *MEMBERS)
_BAGS = 8
_FEW_BAGS = 3
_ENOUGH = 100_000
"""The ensemble stops adding bags once this many answers have been held out."""
_LEAST_FOR_TREES = 5_000
_BATCH = 200_000


@dataclass(frozen=True)
class Predictor:
    students: list[str]
    resources: list[str]
    """`students` and `resources` each end with a spare entry, which stands for any unseen name (position -1)."""
    logits: Scorer

    def predict(self, students: Sequence[str], resources: Sequence[str]) -> Floats:
        """The chance of a right answer for each pair of `students[i]` and `resources[i]`."""
        if len(students) != len(resources):
            raise InputError(
                f"expected a resource for each of {len(students)} students, found {len(resources)}"
            )
        student = positions(map(str, students), self.students) % len(self.students)
        resource = positions(map(str, resources), self.resources) % len(self.resources)
        batches = (slice(start, start + _BATCH) for start in range(0, len(student), _BATCH))
        logits = [self.logits(student[batch], resource[batch]) for batch in batches]
        return sigmoid(np.concatenate([np.empty(0), *logits])).clip(1e-4, 1 - 1e-4)


def fit_predictor(answers: Answers, model: str = "ensemble", tags: Tags | None = None) -> Predictor:
    """Fit a predictor of answers. `sparfa` and `ensemble` use the tags, also those of unanswered questions."""
    if model not in MODELS:
        raise InputError(f"expected one of the models {', '.join(MODELS)}; found {model!r}")
    if model == "ensemble":
        extras.require("algorithms")
    if tags is not None:
        tags.on(answers)  # Raises if no answered question has a tag.
    tags = tags or Tags()
    answers = answers.without_copies(tags)
    resources = [*dict.fromkeys([*answers.resources, *(resource for resource, _ in tags.pairs)]), ""]
    answers = replace(answers, students=[*answers.students, ""], resources=resources)
    training = _Training(answers, tags.matrix(resources)[0])
    return Predictor(
        answers.students, resources, _ensemble(training) if model == "ensemble" else _single(training, model)
    )


@dataclass
class _Training:
    answers: Answers
    support: csr_array

    @cached_property
    def rasch(self) -> Irt:
        return fit_irt(self.answers, 1)

    @cached_property
    def residual(self) -> Floats:
        return self.answers.correct - sigmoid(self.rasch.logits(self.answers.student, self.answers.resource))

    def settings(self, model: str) -> Iterator[Callable[[], Scorer]]:
        """A function that fits the model for each of its settings, simplest first. Skipping one costs little."""
        if model == "irt":
            yield lambda: self.rasch.logits
            for parameters in (2, 3):
                yield lambda parameters=parameters: fit_irt(self.answers, parameters).logits  # type: ignore[misc]
        elif model == "sparfa":
            yield lambda: Factors(self.answers, self.support).fit().logits
            for count in () if self.support.nnz else COUNTS:
                yield lambda count=count: unnamed(self.answers, count, general=True).logits  # type: ignore[misc]
        else:
            for scorer in _CORRECTIONS[model](self.answers, self.residual):
                yield lambda scorer=scorer: scorer  # type: ignore[misc]

    def fitted(self, model: str, step: int) -> Scorer:
        return next(islice(self.settings(model), step, None))()

    def choose(self, model: str, held_out: Answers, most: int | None = None) -> tuple[int, float, Scorer]:
        """The best setting on `held_out`: its position, its weight if the model is a correction, and its scorer."""
        base, tried = self.rasch.logits(held_out.student, held_out.resource), []

        def loss(scorer: Scorer) -> float:
            scores, gain = scorer(held_out.student, held_out.resource), 1.0
            if model in _CORRECTIONS:
                size = float(scores.std()) + 1e-9
                gain = (
                    max(float(regress(scores[:, None] / size, held_out.correct, base, ridge=10)[0]), 0) / size
                )
                scores = base + gain * scores
            tried.append((gain, scorer))
            return log_loss(scores, held_out.correct)

        step = validation.best_step(loss(fit()) for fit in islice(self.settings(model), most))
        return step, *tried[step]


def _single(training: _Training, model: str) -> Scorer:
    step, gain = 0, 0.0
    if parts := validation.split(training.answers):
        step, gain, _ = replace(training, answers=parts[0]).choose(model, parts[1])
    if model not in _CORRECTIONS:
        return training.fitted(model, step)
    scorer = training.fitted(model, step)
    return lambda *pairs: training.rasch.logits(*pairs) + gain * scorer(*pairs)


@dataclass(frozen=True)
class _Bag:
    training: _Training
    scorers: list[Scorer]

    def features(self, student: Ints, resource: Ints) -> Floats:
        """The features for the blend: the members' scores, then statistics of the student and the question."""
        answers, rasch, support = self.training.answers, self.training.rasch, self.training.support
        scores = [scorer(student, resource) for scorer in self.scorers]
        surprise, seen = answers.matrix(self.training.residual), answers.matrix()
        tags = support[resource]
        alike, practice = (tags.multiply((one @ support)[student]).sum(axis=1) for one in (surprise, seen))
        # Students do not meet questions at random, so use the mean ease of a student's questions and the mean ability
        # of a question's students.
        lengths, counts = seen.sum(axis=1), answers.counts
        met = (
            (seen @ rasch.intercept / (lengths + 1))[student],
            (seen.T @ rasch.ability / (counts + 1))[resource],
        )
        return np.column_stack(
            [
                scores[1],
                scores[0] - scores[1],
                *scores[2:],
                surprise[student, resource],
                seen[student, resource].clip(0, 5),
                alike / (practice + 5),
                np.log1p(practice),
                *met,
                np.log1p(lengths[student]),
                np.log1p(counts[resource]),
                rasch.ability[student],
                rasch.intercept[resource],
            ]
        )


def _ensemble(training: _Training) -> Scorer:
    """Stacking with bagging: each bag fits every member without one fold, and a blend is learnt on those folds."""
    answers = training.answers
    if not validation.split(answers):
        return _single(training, "sparfa")
    late = validation.late_folds(answers)
    fold, steps = answers.folds(_BAGS) if late is None else late, list[int]()
    bags, features, truths = list[_Bag](), [], []
    for number in range(fold.max() + 1):
        part, held_out = replace(training, answers=answers[fold != number]), answers[fold == number]
        if steps:
            scorers = [part.fitted(*chosen) for chosen in zip(MEMBERS, steps, strict=True)]
        else:
            # IRT stops at two parameters: a third costs more than all other members, and the trees can learn
            # guessing.
            choices = [part.choose(model, held_out, 2 if model == "irt" else None) for model in MEMBERS]
            steps, scorers = [one[0] for one in choices], [one[2] for one in choices]
        bags.append(_Bag(part, scorers))
        features.append(bags[-1].features(held_out.student, held_out.resource))
        truths.append(held_out.correct)
        if len(bags) >= _FEW_BAGS and sum(map(len, truths)) >= _ENOUGH:
            break
    blend = _blend(np.concatenate(features), np.concatenate(truths))
    return lambda *pairs: np.mean([blend(bag.features(*pairs)) for bag in bags], axis=0)


def _blend(features: Floats, truth: Floats) -> Callable[[Floats], Floats]:
    """SPARFA's logit, a logistic regression on top of it, and boosted trees on top of that."""
    from sklearn.ensemble import HistGradientBoostingRegressor

    centre, spread = features.mean(axis=0), np.maximum(features.std(axis=0), 1e-3)
    low, high = features.min(axis=0), features.max(axis=0)

    def standard(given: Floats) -> Floats:
        return np.column_stack([(given.clip(low, high) - centre) / spread, np.ones(len(given))])

    weights = regress(standard(features), truth, features[:, 0], ridge=100)

    def linear(given: Floats) -> Floats:
        return np.asarray(given[:, 0] + standard(given) @ weights)

    if len(truth) < _LEAST_FOR_TREES:
        return linear
    chance = sigmoid(linear(features))
    curvature = chance * (1 - chance) + 0.01
    trees = HistGradientBoostingRegressor(
        learning_rate=0.04,
        max_iter=300,
        max_depth=5,
        min_samples_leaf=200,
        max_features=0.5,
        early_stopping=True,
        validation_fraction=0.2,
        random_state=0,
    ).fit(features, (truth - chance) / curvature, sample_weight=curvature)
    return lambda given: linear(given) + trees.predict(given)
