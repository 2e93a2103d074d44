"""How often each 95% interval of an assessment holds the truth, and how wide it is."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from linkify.assessment import AUDIT_SHARE, LEAST_AUDIT, REASONS, Assessment
from linkify.columnar.arrays import Bools, Ints
from linkify.consensus.result import Result
from linkify.consensus.tensor import Tensor
from linkify.schemas.assessment import Accuracy, Interval
from linkify_combiner import combine, engine
from linkify_combiner.assessment import assess
from linkify_combiner.assessment.status import Status

FIGURES = ("precision", "recall", "actors, estimated", "actors, on reviews", "by concept", "calibration")

Check = tuple[str, Interval | None, float]
"""A figure's name, its interval, and the truth."""


class Reviewer:
    """A panel whose expert knows every resource's tags, and tells only those that it is asked for."""

    def __init__(self, everything: Tensor) -> None:
        self.everything = everything
        self.expert = np.array([voter.expert for voter in everything.actors])
        votes = everything.votes[everything.votes.yes]
        self.said = np.zeros(everything.shape, np.bool_)
        self.said[votes.actor, votes.resource, votes.concept] = True
        self.truth: Bools = self.said[self.expert].any(axis=0)
        self.looked = self.said.any(axis=2)
        self.looked[everything.coverage.actor, everything.coverage.resource] = True

    def run(self, reviewed: Ints, trial: int = 0) -> Result:
        """Each trial renames the resources, which gives the audit another random order."""
        votes, coverage = (
            rows[~self.expert[rows.actor] | np.isin(rows.resource, reviewed)]
            for rows in (self.everything.votes, self.everything.coverage)
        )
        return engine.run(replace(self.renamed(trial), votes=votes, coverage=coverage))

    def renamed(self, trial: int) -> Tensor:
        return replace(self.everything, resources=[f"{name} {trial}" for name in self.everything.resources])

    @cached_property
    def unreviewed(self) -> Result:
        return self.run(np.empty(0, np.intp))

    @cached_property
    def doubtful(self) -> Ints:
        return doubtful(self.unreviewed)

    def f1(self, result: Result) -> float:
        accepted = result.pairs[result.pairs.accepted]
        return 2 * self.truth[accepted.resource, accepted.concept].sum() / (len(accepted) + self.truth.sum())

    def audit(self, audited: int, trial: int, *, queue: bool) -> Result:
        """With `queue`, doubtful resources are reviewed too: as many as the queue asks for beside such an
        audit, but no more than half of all."""
        audit_order = Status.of(replace(self.unreviewed, tensor=self.renamed(trial))).audit_order
        others = audited if audited <= LEAST_AUDIT else round(audited / AUDIT_SHARE) - audited
        return self.run(
            np.append(audit_order[:audited], self.doubtful[: min(others, len(audit_order) // 2) * queue]),
            trial,
        )

    def checks(self, result: Result, assessment: Assessment) -> Iterator[Check]:
        report, pairs = assessment.report, result.pairs
        true = self.truth[pairs.resource, pairs.concept]
        right = (true & pairs.accepted).sum()
        yield "precision", report.quality.precision, right / max(pairs.accepted.sum(), 1)
        yield "recall", report.quality.recall, right / self.truth.sum()
        position = {key: at for at, key in enumerate(assessment.concepts)}
        for actor, said, looked in zip(report.actors, self.said, self.looked, strict=True):
            if not actor.expert:
                truth = self.truth & looked[:, np.newaxis]  # An actor's recall is of what it looked at.
                yield from _both("actors, estimated", actor.estimated, said, truth)
                yield from _both("actors, on reviews", actor.measured or Accuracy(), said, truth)
                for one in assessment.by_concept(actor.name):
                    at = position[one.concept]
                    yield from _both("by concept", one, said[:, at], truth[:, at])
        yield from self._calibration(result, assessment)

    def _calibration(self, result: Result, assessment: Assessment) -> Iterator[Check]:
        """A bin's truth is over the whole scope: its own pairs, and those on resources without a review."""
        pairs = result.pairs[~Status.of(result).reviewed[result.pairs.resource]]
        true, tenth = (
            self.truth[pairs.resource, pairs.concept],
            np.minimum(pairs.probability * 10, 9).astype(int),
        )
        for one in assessment.report.calibration:
            if (inside := tenth == min(int(one.probability * 10), 9)).sum() >= 50:
                right = true[inside].sum() + one.right.value * one.pairs
                yield "calibration", one.right, right / (inside.sum() + one.pairs)


def doubtful(result: Result) -> Ints:
    """The queue without its audit."""
    queue = assess(result).queue
    return queue.resource[queue.reason == REASONS.index("doubtful")]


def _both(figure: str, accuracy: Accuracy, said: Bools, truth: Bools) -> Iterator[Check]:
    found = (said & truth).sum()
    for interval, total in ((accuracy.precision, said.sum()), (accuracy.recall, truth.sum())):
        if total:
            yield figure, interval, found / total


class Coverage:
    """Sums trials up by figure."""

    def __init__(self) -> None:
        self.trials: dict[str, list[tuple[float, float]]] = defaultdict(list)

    def add(self, reviewer: Reviewer, result: Result) -> None:
        found = defaultdict(list)
        for figure, interval, truth in reviewer.checks(result, assess(result)):
            if interval and (interval.low, interval.high) != (0, 1):  # Such an interval is not shown.
                found[figure].append(
                    (interval.low - 1e-4 <= truth <= interval.high + 1e-4, interval.high - interval.low)
                )
        for figure, outcomes in found.items():
            self.trials[figure].append(tuple(np.mean(outcomes, axis=0)))

    def of(self, figure: str) -> tuple[float, float]:
        """The share of its intervals that held the truth, and their mean width."""
        held, width = np.mean(self.trials[figure], axis=0)
        return held, width

    def __str__(self) -> str:
        cells = (
            "{:.0%}, {:.2f}".format(*self.of(figure)) if self.trials[figure] else "" for figure in FIGURES
        )
        return f"{len(self.trials['recall'])} | {' | '.join(cells)}"


def generated(seed: int, *, shared: float, resources: int = 2_000, concepts: int = 10) -> Reviewer:
    """Five taggers, and any number of tags to a resource. On the share `shared` of the resources the taggers
    all go by the same wrong tags."""
    dice = np.random.default_rng(seed)
    truth, decoy = dice.random((2, resources, concepts)) < 0.15
    seen = np.where(dice.random((resources, 1)) < shared, decoy, truth)
    said = [
        np.where(seen, dice.random(seen.shape) > error, dice.random(seen.shape) < error / 5)
        for error in dice.uniform(0.1, 0.5, 5)
    ]
    return Reviewer(combine(np.array(said), reviewed=truth.astype(float)).tensor)
