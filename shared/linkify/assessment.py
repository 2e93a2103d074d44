"""What the combiner finds out beside the consensus: the report, and the order in which to review."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from linkify.arrays import Columns, Floats, Ints
from linkify.packing import pack, unpacking
from linkify.schemas.assessment import Accuracy, ConceptAccuracy, Interval, Reason, Report
from linkify.tensor import Tensor

REASONS: tuple[Reason, ...] = ("doubtful", "audit", "disputed")
_Z = 1.96


def wilson(right: float, count: float) -> Interval | None:
    """A share and its 95% interval. Counts may be expected ones, and so fractions."""
    if count < 0.5:
        return None
    share = min(max(right / count, 0.0), 1.0)
    low, high = wilson_bounds(share, count)
    return Interval(value=round(share, 4), low=round(max(low, 0), 4), high=round(min(high, 1), 4))


def wilson_bounds(share: Any, count: Any) -> tuple[Any, Any]:
    """For numbers, or arrays of them."""
    shrink = _Z**2 / count
    half = (shrink * abs(share * (1 - share)) + shrink**2 / 4) ** 0.5
    return (share + shrink / 2 - half) / (1 + shrink), (share + shrink / 2 + half) / (1 + shrink)


def accuracy(found: float, yeses: float, true: float) -> Accuracy:
    return Accuracy(precision=wilson(found, yeses), recall=wilson(found, true))


@dataclass(frozen=True)
class Tallies(Columns):
    """By actor and concept: its yeses, how many are expected to be right, and the true tags that it looked at."""

    actor: Ints
    concept: Ints
    yeses: Floats
    found: Floats
    true: Floats


@dataclass(frozen=True)
class Queue(Columns):
    resource: Ints
    reason: Ints
    """Positions in `REASONS`."""


@dataclass(frozen=True)
class Unresolved(Columns):
    """Resources with their likeliest open tag: the largest concept's first, and the surest first in each."""

    resource: Ints
    concept: Ints


@dataclass(frozen=True)
class Disputes(Columns):
    resource: Ints
    concept: Ints
    yes: Ints
    no: Ints


@dataclass(frozen=True)
class Assessment:
    """In the last three tables, nodes are positions in the tensor or, after `with_ids`, node ids."""

    report: Report
    concepts: list[str]
    tallies: Tallies
    """Its actors are positions in the report, and its concepts positions in `concepts`."""
    queue: Queue
    unresolved: Unresolved
    disputes: Disputes

    def by_concept(self, actor: str) -> list[ConceptAccuracy]:
        """In the order of the concepts' keys."""
        return self.described(self.tallies_of(actor))

    def tallies_of(self, actor: str) -> Tallies:
        names = [one.name for one in self.report.actors]
        return self.tallies[self.tallies.actor == (names.index(actor) if actor in names else -1)]

    def described(self, own: Tallies) -> list[ConceptAccuracy]:
        columns = (own.concept.tolist(), own.yeses.tolist(), own.found.tolist(), own.true.tolist())
        return [
            ConceptAccuracy(
                concept=self.concepts[concept], yeses=round(yeses), **dict(accuracy(found, yeses, true))
            )
            for concept, yeses, found, true in zip(*columns, strict=True)
        ]

    def with_ids(self, tensor: Tensor) -> Self:
        resources, concepts = tensor.resource_ids, tensor.concept_ids
        waiting, disputes = self.unresolved, self.disputes
        return replace(
            self,
            queue=replace(self.queue, resource=resources[self.queue.resource]),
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
            return cls(
                report,
                concepts,
                package.aligned(tallies),
                package.aligned(
                    Queue(ints("queue", "resource")[0], package.positions("queue.reason", len(REASONS)))
                ),
                package.aligned(Unresolved(*ints("unresolved", "resource", "concept"))),
                package.aligned(Disputes(*ints("disputes", "resource", "concept", "yes", "no"))),
            )
