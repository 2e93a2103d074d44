"""The actors' roles (expert, weighed or muted), and their error rates."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from linkify.columnar.arrays import Bools, Floats, Ints
from linkify.consensus.records import LONE_YES
from linkify.consensus.tensor import Tensor
from linkify.schemas.consensus import Skill

BENEFIT_OF_DOUBT = LONE_YES
"""How far an actor without a record is believed when nobody contradicts it."""


@dataclass(frozen=True)
class Panel:
    """Experts settle links and the other actors are weighed. A muted actor is neither."""

    experts: Bools
    weighed: Bools
    kinds: Ints
    """A number for each actor, equal for actors of the same kind."""

    @classmethod
    def of(cls, tensor: Tensor) -> Self:
        heard = np.array([not voter.muted for voter in tensor.actors], np.bool_)
        expert = np.array([voter.expert for voter in tensor.actors], np.bool_)
        kinds = np.unique([voter.kind for voter in tensor.actors], return_inverse=True)[1]
        return cls(heard & expert, heard & ~expert, kinds)


def reviewed_here(tensor: Tensor, experts: Bools) -> Bools:
    """The resources that an expert has reviewed in this scope."""
    found = np.zeros(len(tensor.resources), np.bool_)
    found[tensor.coverage.resource[experts[tensor.coverage.actor]]] = True
    return found


def reviewed(tensor: Tensor, experts: Bools) -> Bools:
    """The resources that an expert has reviewed in this vocabulary, under any relation."""
    found = reviewed_here(tensor, experts)
    found[tensor.reviewed_elsewhere] = True
    return found


def skills(tensor: Tensor, missed: Floats, true: Floats, added: Floats, false: Floats) -> list[Skill]:
    """Each actor's error rates: it missed `missed` of `true` true links, and added `added` of `false` false ones."""

    def rate(errors: float, chances: float) -> float | None:
        # A rate that rests on less than half an expected link is unknown.
        return min(max(errors / chances, 0.0), 1.0) if chances >= 0.5 else None

    votes = np.bincount(tensor.votes.actor, minlength=len(tensor.actors)).tolist()
    misses, additions = map(rate, missed.tolist(), true.tolist()), map(rate, added.tolist(), false.tolist())
    return [
        Skill(actor=voter.name, votes=count, miss_rate=miss, false_rate=addition)
        for voter, count, miss, addition in zip(tensor.actors, votes, misses, additions, strict=True)
    ]
