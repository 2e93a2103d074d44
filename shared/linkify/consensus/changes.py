"""What a combiner needs to rescore the links that have had votes since the last result, without fitting again."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from linkify.columnar.arrays import Bools, Columns, Ints, find_rows
from linkify.columnar.packing import pack, unpacking
from linkify.consensus.publication import Published
from linkify.consensus.tensor import Tensor
from linkify.schemas.consensus import Skill
from linkify.weights import Weights

EVERY_TARGET = 0
"""In place of a concept: the resource's coverage changed, which bears on all its pairs."""


@dataclass(frozen=True)
class Touched(Columns):
    """Pairs of node ids on which a vote was cast or retracted. They may repeat."""

    resource: Ints
    concept: Ints

    def holds(self, resource: Ints, concept: Ints) -> Bools:
        whole = np.isin(resource, self.resource[self.concept == EVERY_TARGET])
        held: Bools = whole | (find_rows((resource, concept), (self.resource, self.concept)) >= 0)
        return held


@dataclass(frozen=True)
class Changes:
    """`tensor` and `published` hold the touched resources only. `weights` and `skills` are the last full run's."""

    tensor: Tensor
    touched: Touched
    published: Published
    weights: Weights | None
    skills: list[Skill]

    def to_bytes(self) -> bytes:
        parts: dict[str, Tensor | Published | Weights | None]
        parts = {"tensor": self.tensor, "consensus": self.published, "weights": self.weights}
        files = {name: np.frombuffer(part.to_bytes(), np.uint8) for name, part in parts.items() if part}
        meta = {"skills": [skill.model_dump() for skill in self.skills]}
        return pack("changes", meta, touched=self.touched, **files)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        with unpacking("changes", data) as package:

            def file(name: str) -> bytes:
                return package.array(name, np.uint8).tobytes()

            ends = (package.array(f"touched.{name}", np.int64) for name in ("resource", "concept"))
            return cls(
                Tensor.from_bytes(file("tensor")),
                package.aligned(Touched(*ends)),
                Published.from_bytes(file("consensus")),
                Weights.from_bytes(file("weights")) if "weights" in package else None,
                Skill.from_rows(package.meta["skills"]),
            )
