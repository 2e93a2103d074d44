"""Scores a result, or one actor, against a truth file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from linkify.columnar.arrays import Bools, Floats, Ints, distinct_rows, find_rows
from linkify.consensus.result import Pairs
from linkify.consensus.tensor import Tensor
from linkify.errors import InputError
from linkify.names.labels import normal_label
from linkify.votes.offline import to_tensor
from linkify.votes.sources import ballots_from
from linkify_combiner.combining import combine
from linkify_combiner.engine.grouping import sums_by
from linkify_combiner.engine.panel import Panel


@dataclass(frozen=True)
class Scores:
    precision: float
    recall: float
    f1: float
    accuracy: float
    """The share of the truth's answers that are matched: of its pairs if it has a `vote` column, else of
    its resources, whose tags must all be right."""
    average_precision: float
    calibration_error: float
    """The mean gap between probability and outcome, over pairs at 0.1 or more, in ten bins."""


@dataclass(frozen=True)
class Truth:
    """A truth file in the positions of a tensor. Names that the tensor lacks come after its own."""

    resource: Ints
    concept: Ints
    yes: Bools
    complete: Bools
    """For each resource, whether the truth lists all its tags."""

    @classmethod
    def of(cls, truth: Tensor, tensor: Tensor) -> Self:
        """Align the truth with the tensor. Resources that its experts judged are left out: every method sees those."""
        resource, concept = (
            _placed(truth.resources, tensor.resources),
            _placed(*([normal_label(key) for key in one.concepts] for one in (truth, tensor))),
        )
        if not (resource < len(tensor.resources)).any():
            raise InputError("the truth and the votes have no resource in common")
        experts = Panel.of(tensor).experts
        told = np.zeros(len(tensor.resources) + len(resource), np.bool_)
        for rows in (tensor.votes, tensor.coverage):
            told[rows.resource[experts[rows.actor]]] = True
        complete = np.zeros_like(told)
        complete[resource[truth.coverage.resource]] = True
        votes = truth.votes[distinct_rows(truth.votes.resource, truth.votes.concept)]
        votes = votes[~told[resource[votes.resource]]]
        if not len(votes):
            raise InputError("the truth has no tag outside the reviewed resources")
        return cls(resource[votes.resource], concept[votes.concept], votes.yes, complete & ~told)

    def score(self, pairs: Pairs) -> Scores:
        row = find_rows((pairs.resource, pairs.concept), (self.resource, self.concept))
        judged = (row >= 0) | self.complete[pairs.resource]
        pairs, true = pairs[judged], ((row >= 0) & self.yes[row])[judged]
        hits, said, positives = (
            int((pairs.accepted & true).sum()),
            int(pairs.accepted.sum()),
            int(self.yes.sum()),
        )
        if self.complete.any():
            slips = sums_by(pairs.resource, pairs.accepted * np.where(true, -1, 1), len(self.complete))
            right = np.mean(
                (slips + sums_by(self.resource, self.yes, len(self.complete)))[self.complete] == 0
            )
        else:
            right = 1 - (said + positives - 2 * hits) / len(self.yes)
        return Scores(
            hits / max(said, 1),
            hits / max(positives, 1),
            2 * hits / max(said + positives, 1),
            float(right),
            _average_precision(pairs.probability, true, positives),
            _calibration_error(pairs.probability, true),
        )

    def score_actor(self, tensor: Tensor, actor: int) -> Scores:
        """Score one actor's yeses as if they were the result; in `one-of`, its best-scored yes on each resource."""
        votes = tensor.votes[(tensor.votes.actor == actor) & tensor.votes.yes]
        pairs = Pairs(votes.resource, votes.concept, np.nan_to_num(votes.score, nan=1), votes.yes)
        if tensor.one_of:
            pairs = pairs[np.argsort(-pairs.probability, kind="stable")]
            pairs = replace(pairs, accepted=np.isin(np.arange(len(pairs)), distinct_rows(pairs.resource)))
        return self.score(pairs)


def compare(
    votes: Any,
    truth: Any,
    methods: Sequence[str],
    *,
    actors: bool = False,
    notes: list[str] | None = None,
    **options: Any,
) -> dict[str, Scores]:
    """The scores of methods, and optionally of each actor. The other arguments are those of `combine`.

    How the files were read is added to `notes`.
    """
    first = combine(votes, methods[0], **options)
    tensor = first.tensor
    true = to_tensor(ballots_from(truth, lambda: tensor.concepts), base_url=options.get("base_url"))
    known = Truth.of(true, tensor)
    if notes is not None:
        notes += [*tensor.notes, *(f"The truth: {note}" for note in true.notes)]
    scores = {
        method: known.score((combine(tensor, method) if at else first).pairs)
        for at, method in enumerate(methods)
    }
    for at, voter in enumerate(tensor.actors if actors else []):
        if not voter.expert:
            scores[f"actor {voter.name}"] = known.score_actor(tensor, at)
    return scores


def _placed(names: list[str], among: list[str]) -> Ints:
    known = {name: at for at, name in enumerate(among)}
    return np.array([known.setdefault(name, len(known)) for name in names], np.intp)


def _average_precision(probability: Floats, true: Bools, positives: int) -> float:
    """Average precision, with equal probabilities as one step. A true pair that is not listed counts as never found."""
    values, level = np.unique(-probability, return_inverse=True)
    hits = sums_by(level, true, len(values))
    return (
        float(hits @ (np.cumsum(hits) / np.cumsum(np.bincount(level)))) / max(positives, 1)
        if len(values)
        else 0.0
    )


def _calibration_error(probability: Floats, true: Bools) -> float:
    kept = probability >= 0.1
    tenth = np.minimum(probability[kept] * 10, 9).astype(np.intp)
    return float(np.abs(sums_by(tenth, probability[kept] - true[kept], 10)).sum()) / max(int(kept.sum()), 1)
