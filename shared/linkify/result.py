"""The engine's output."""

from dataclasses import dataclass

from linkify.arrays import Bools, Columns, Floats, Ints
from linkify.schemas.consensus import Fit, Skill
from linkify.tensor import Tensor


@dataclass(frozen=True)
class Pairs(Columns):
    """Judged links. In a `Result` the ends are positions in the tensor; on the wire they are node ids."""

    resource: Ints
    concept: Ints
    probability: Floats
    accepted: Bools


@dataclass(frozen=True)
class Result:
    """What a method makes of a tensor."""

    tensor: Tensor
    pairs: Pairs
    """Every pair that has a vote or is accepted, sorted by (resource, concept)."""
    skills: list[Skill]
    """One for each actor of the tensor, in its order."""
    fit: Fit
