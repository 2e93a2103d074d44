"""What the combiner finds out beside the consensus: the report, and the order in which to review."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from linkify.columnar.arrays import Columns, Floats, Ints
from linkify.columnar.packing import pack, unpacking
from linkify.consensus.tensor import Tensor
from linkify.schemas.assessment import Accuracy, ConceptAccuracy, Interval, Reason, Report

REASONS: tuple[Reason, ...] = ("doubtful", "audit", "disputed")
LEAST_AUDIT = 20
"""The audit's figures are reported once the sample has this many resources."""
AUDIT_SIZE = 200
"""The queue stops asking for audits at this sample size, at which an interval is at most about ±7 points."""
AUDIT_SHARE = 0.1
"""The share of answers that go to the audit. Until the sample has `LEAST_AUDIT` resources, every second one does."""
_Z = 1.96


def audits_due(answers: int) -> float:
    """How many resources the audit should have once experts have given so many answers."""
    return min(max(min((answers + 1) // 2, LEAST_AUDIT), AUDIT_SHARE * answers), AUDIT_SIZE)


def wilson(right: float, count: float, uncertainty: float = 0) -> Interval | None:
    """A share and its 95% interval. Counts may be expected ones, and so fractions; `uncertainty` is then the
    standard deviation of the error in the log odds that they come from."""
    if count < 0.5:
        return None
    share = min(max(right / count, 0.0), 1.0)
    low, high = wilson_bounds(share, count)
    # The two errors are independent, so on each side their distances add as squares.
    factor = math.exp(_Z * uncertainty)
    least, most = (share * by / (share * by + 1 - share) for by in (1 / factor, factor))
    low, high = share - math.hypot(share - low, share - least), share + math.hypot(high - share, most - share)
    return Interval(value=round(share, 4), low=round(max(low, 0), 4), high=round(min(high, 1), 4))


def measured_share(reviewed: Floats, audited: Floats) -> Interval | None:
    """A share measured on all reviews, with an interval for the whole scope.

    Each argument holds three counts: right pairs, all pairs, and the resources that they are on. Only the audit is
    a random sample, so the interval is the audit's, widened to include the share. The pairs of one resource may be
    right or wrong together, so they count as one.
    """
    if reviewed[1] < 0.5:
        return None
    share, (right, count, resources) = round(float(reviewed[0] / reviewed[1]), 4), audited.tolist()
    size = min(count, resources)
    sampled = wilson(right * size / max(count, 1), size)
    low, high = (sampled.low, sampled.high) if sampled else (0, 1)
    return Interval(value=share, low=min(low, share), high=max(high, share))


def wilson_bounds(share: Any, count: Any) -> tuple[Any, Any]:
    """The bounds of the 95% Wilson score interval, for numbers or arrays."""
    shrink = _Z**2 / count
    half = (shrink * abs(share * (1 - share)) + shrink**2 / 4) ** 0.5
    return (share + shrink / 2 - half) / (1 + shrink), (share + shrink / 2 + half) / (1 + shrink)


def accuracy(found: float, yeses: float, true: float, uncertainty: float) -> Accuracy:
    return Accuracy(precision=wilson(found, yeses, uncertainty), recall=wilson(found, true, uncertainty))


@dataclass(frozen=True)
class Tallies(Columns):
    """For each actor and concept: the yeses, how many are expected to be right, and the true tags looked at."""

    actor: Ints
    concept: Ints
    yeses: Floats
    found: Floats
    true: Floats


@dataclass(frozen=True)
class Queue(Columns):
    resource: Ints
    reason: Ints
    """Why each resource is queued, as a position in `REASONS`."""


@dataclass(frozen=True)
class Unresolved(Columns):
    """Unresolved resources, each with its likeliest open tag. Grouped by concept, largest group and likeliest first."""

    resource: Ints
    concept: Ints


@dataclass(frozen=True)
class Gains(Columns):
    """The resources without a review, in the audit's order, with what an answer on each is expected to put right."""

    resource: Ints
    gain: Floats
    guess: Ints
    """A number that two resources share if they have the same likeliest tag, or -1 if there is no tag."""
    audited: Ints
    """The size of the audit among the resources of the same collections."""

    @classmethod
    def none(cls) -> Self:
        return cls(np.empty(0, np.int64), np.empty(0), *np.empty((2, 0), np.int64))


@dataclass(frozen=True)
class Disputes(Columns):
    resource: Ints
    concept: Ints
    yes: Ints
    no: Ints


@dataclass(frozen=True)
class Assessment:
    """A scope's report and review queues.

    In `queue`, `unresolved`, `disputes` and `gains`, nodes are positions in the tensor or, after `with_ids`, node ids.
    """

    report: Report
    concepts: list[str]
    tallies: Tallies
    """The tallies' actors are positions in `report.actors`, and their concepts positions in `concepts`."""
    queue: Queue
    unresolved: Unresolved
    disputes: Disputes
    gains: Gains = field(default_factory=Gains.none)

    def by_concept(self, actor: str) -> list[ConceptAccuracy]:
        """An actor's precision and recall for each concept, in the order of the concepts' keys."""
        return self.described(self.tallies_of(actor))

    def tallies_of(self, actor: str) -> Tallies:
        names = [one.name for one in self.report.actors]
        return self.tallies[self.tallies.actor == (names.index(actor) if actor in names else -1)]

    def described(self, own: Tallies) -> list[ConceptAccuracy]:
        columns = (own.concept.tolist(), own.yeses.tolist(), own.found.tolist(), own.true.tolist())
        return [
            ConceptAccuracy(
                concept=self.concepts[concept],
                yeses=round(yeses),
                **dict(accuracy(found, yeses, true, self.report.concept_uncertainty)),
            )
            for concept, yeses, found, true in zip(*columns, strict=True)
        ]

    def with_ids(self, tensor: Tensor) -> Self:
        resources, concepts = tensor.resource_ids, tensor.concept_ids
        waiting, disputes = self.unresolved, self.disputes
        return replace(
            self,
            queue=replace(self.queue, resource=resources[self.queue.resource]),
            gains=replace(self.gains, resource=resources[self.gains.resource]),
            unresolved=Unresolved(resources[waiting.resource], concepts[waiting.concept]),
            disputes=replace(
                disputes, resource=resources[disputes.resource], concept=concepts[disputes.concept]
            ),
        )

    def to_bytes(self) -> bytes:
        meta = {"report": self.report.model_dump(mode="json"), "concepts": self.concepts}
        return pack(
            "assessment",
            meta,
            tallies=self.tallies,
            queue=self.queue,
            unresolved=self.unresolved,
            disputes=self.disputes,
            gains=self.gains,
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        with unpacking("assessment", data) as package:
            report, concepts = Report.model_validate(package.meta["report"]), package.names("concepts")

            def ints(table: str, *columns: str) -> list[Ints]:
                return [package.array(f"{table}.{column}", np.int64) for column in columns]

            tallies = Tallies(
                package.positions("tallies.actor", len(report.actors)),
                package.positions("tallies.concept", len(concepts)),
                *(
                    np.nan_to_num(package.array(f"tallies.{name}", np.float64))
                    for name in ("yeses", "found", "true")
                ),
            )
            gains = Gains.none()
            if "gains.resource" in package:
                resource, guess = ints("gains", "resource", "guess")
                gain = np.nan_to_num(package.array("gains.gain", np.float64))
                audited = (
                    package.array("gains.audited", np.int64) if "gains.audited" in package else 0 * guess
                )
                gains = Gains(resource, gain, guess, audited)
            return cls(
                report,
                concepts,
                package.aligned(tallies),
                package.aligned(
                    Queue(ints("queue", "resource")[0], package.positions("queue.reason", len(REASONS)))
                ),
                package.aligned(Unresolved(*ints("unresolved", "resource", "concept"))),
                package.aligned(Disputes(*ints("disputes", "resource", "concept", "yes", "no"))),
                package.aligned(gains),
            )
