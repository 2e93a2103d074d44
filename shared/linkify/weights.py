"""What a model has learnt, kept so that any link can be explained without running the engine."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from linkify.arrays import Bools, Floats, Ints
from linkify.packing import Package, pack, unpacking
from linkify.tensor import Tensor

COVERED, SINGLED_OUT, PROPOSED = range(3)
"""The kinds of pair, which have base rates of their own."""
_PATH = (np.arange(256) + 0.5) / 256


@dataclass(frozen=True)
class Weights:
    """Log odds by actor and by concept. In a `one-of` scope they are log weights, compared within a
    resource. A scope of other links has the single concept ""."""

    actors: list[str]
    concepts: list[str]
    base: Floats
    """Kinds of pair × concepts, with a last column for any other concept. In `one-of` the rows are alike."""
    answers: Floats
    """Actors × (no, yes)."""
    proposers: Bools
    """The actors whose yes makes a pair a proposed one. If there are any, so is a pair outside coverage."""
    picks: Floats
    """Actors × picked concept × true concept, for `one-of` with few concepts. Otherwise empty."""

    def pushes(self, tensor: Tensor, resource: int, concept: int) -> tuple[float, Floats]:
        """A pair's log odds before any vote, and how far each actor of the tensor moved them.

        The tensor needs only this resource's votes and coverage. Experts and muted actors move nothing.
        """
        actor = _positions([voter.name for voter in tensor.actors], self.actors)
        heard = (actor < len(self.actors)) & [not (voter.expert or voter.muted) for voter in tensor.actors]
        yes, no, covered = _answers(tensor, resource)
        if tensor.one_of and tensor.tags:
            return self._among_rivals(tensor, concept, actor, yes & heard[:, None], no & heard[:, None])
        own = int(_positions([tensor.concepts[concept] if tensor.tags else ""], self.concepts)[0])
        yes, no = yes[:, concept] & heard, no[:, concept] & heard
        answers = _padded(self.answers)[actor]
        kind = COVERED if covered[heard, concept].any() else SINGLED_OUT
        if self.proposers.any() and (kind == SINGLED_OUT or self.proposers[actor[yes]].any()):
            kind = PROPOSED
        return float(self.base[kind, own]), no * answers[:, 0] + yes * answers[:, 1]

    def _among_rivals(
        self, tensor: Tensor, concept: int, actor: Ints, yes: Bools, no: Bools
    ) -> tuple[float, Floats]:
        """A vote moves a concept by what it gives it, less what it gives the rivals. The rivals count by
        their share of the probability, averaged as all votes are turned up together from nothing, which
        makes the pushes add up (Aumann and Shapley 1974)."""
        names = [*tensor.concepts, *sorted(set(self.concepts) - set(tensor.concepts))]
        if len(names) == 1:
            return 0.0, np.zeros(len(actor))
        own = _positions(names, self.concepts)
        yes, no = (np.pad(said, ((0, 0), (0, len(names) - said.shape[1]))) for said in (yes, no))
        no &= ~yes.any(axis=1, keepdims=True)
        answers = _padded(self.answers)[actor]
        given = no * answers[:, :1] + yes * answers[:, 1:]
        if self.picks.size:
            picker, picked = np.nonzero(yes)
            np.add.at(given, picker, np.pad(self.picks, (0, 1))[actor[picker], own[picked]][:, own])
        base, rivals = self.base[0, own], np.arange(len(names)) != concept
        path = base[rivals] + np.outer(_PATH, given.sum(axis=0)[rivals])
        shares = np.exp(path - np.logaddexp.reduce(path, axis=1, keepdims=True)).mean(axis=0)
        before = float(base[concept] - np.logaddexp.reduce(base[rivals]))
        return before, given[:, concept] - given[:, rivals] @ shares

    def to_bytes(self) -> bytes:
        return pack(
            "weights",
            {"actors": self.actors, "concepts": self.concepts},
            base=self.base.ravel(),
            answers=self.answers.ravel(),
            proposers=self.proposers,
            picks=self.picks.ravel(),
        )

    @classmethod
    def from_bytes(cls, data: bytes, source: str | None = None) -> Self:
        with unpacking("weights", data, source) as package:
            actors, concepts = package.names("actors"), package.names("concepts")
            few = len(concepts) if package.array("picks", np.float64).size else 0
            return cls(
                actors,
                concepts,
                _table(package, "base", 3, len(concepts) + 1),
                _table(package, "answers", len(actors), 2),
                package.array("proposers", np.bool_).reshape(len(actors)),
                _table(package, "picks", len(actors), few, few),
            )


def _table(package: Package, name: str, *shape: int) -> Floats:
    numbers = package.array(name, np.float64)
    if numbers.size != np.prod(shape) or not np.isfinite(numbers).all():
        raise ValueError(f"`{name}` must hold {' × '.join(map(str, shape))} finite numbers")
    return numbers.reshape(shape)


def _positions(wanted: list[str], names: list[str]) -> Ints:
    """Of each wanted name, or one past the last."""
    known = {name: at for at, name in enumerate(names)}
    return np.array([known.get(name, len(names)) for name in wanted], np.intp)


def _padded(table: Floats) -> Floats:
    """With a row of zeros for unknown actors."""
    return np.pad(table, ((0, 1), (0, 0)))


def _answers(tensor: Tensor, resource: int) -> tuple[Bools, Bools, Bools]:
    """Actors × concepts: who says yes, who says no by vote or by silence, and who has coverage."""
    votes = tensor.votes[tensor.votes.resource == resource]
    coverage = tensor.coverage[tensor.coverage.resource == resource]
    yes, no, covered = np.zeros((3, len(tensor.actors), len(tensor.concepts)), np.bool_)
    for actor, span in zip(coverage.actor, coverage.span, strict=True):
        covered[actor, tensor.spans[span]] = True
    yes[votes.actor, votes.concept], no[votes.actor, votes.concept] = votes.yes, ~votes.yes
    return yes, no | (covered & ~yes), covered
