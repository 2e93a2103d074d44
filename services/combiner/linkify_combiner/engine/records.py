"""Bounds on the probability of a link whose votes are all on one side.

A model has little but its base rate to go on there, so the actor's record bounds it. The record is the share of its
yeses that held up on links that others judged too, in this scope and in all others.
"""

from dataclasses import dataclass

import numpy as np

from linkify.columnar.arrays import Bools, Floats, Ints
from linkify.consensus.records import lone_probability
from linkify.consensus.tensor import Tensor
from linkify.schemas.consensus import Skill
from linkify_combiner.engine.grouping import sums_by

SINGLE_YES_CEILING = 0.8
"""The highest probability of a link with a single yes that is no expert's."""
_JUST_ACCEPTED = 0.51
_DISCREDITED_BELOW = 0.1


@dataclass(frozen=True)
class Records:
    """Each actor's yeses in this scope on links that others judged too, and how many are expected to be true."""

    tensor: Tensor
    tested: Floats
    upheld: Floats

    @property
    def rates(self) -> Floats:
        """How far each actor's unopposed yes is believed."""
        tested, upheld = _elsewhere(self.tensor)
        return lone_probability(self.tested + tested, self.upheld + upheld)

    def lone(self, actor: Ints, probability: Floats, count: Floats | float = 1.0) -> Floats:
        """The probabilities of links that only these actors judged, scaled down until each actor's mean is at most
        its record. That keeps what scores and reviews say of their order."""
        probability, actors = np.minimum(probability, SINGLE_YES_CEILING), len(self.tested)
        links, mass = (
            sums_by(actor, count * values, actors) for values in (np.ones(len(actor)), probability)
        )
        return probability * np.minimum(self.rates * links / np.maximum(mass, 1e-300), 1)[actor]

    def added_to(self, skills: list[Skill]) -> list[Skill]:
        tested = self.tested.round(3)
        counts = zip(skills, tested.tolist(), self.upheld.round(3).clip(0, tested).tolist(), strict=True)
        return [skill.model_copy(update={"tested": cast, "upheld": right}) for skill, cast, right in counts]


def discredited(tensor: Tensor) -> Bools:
    """The actors whose yeses nearly all failed in other scopes. This scope's votes may be too few to show that, so
    such an actor's no opposes nobody, and its yes is never accepted alone."""
    return lone_probability(*_elsewhere(tensor)) < _DISCREDITED_BELOW


def _elsewhere(tensor: Tensor) -> Floats:
    return np.array([[voter.tested, voter.upheld] for voter in tensor.actors]).T


def least(record: Floats, dependence: Floats | float) -> Floats:
    """The lowest probability of a link that nobody opposes, from the best record among its supporters.

    The link is accepted if that record is above one half. The bound is lower for dependent actors, about whom the
    model knows more than their record.
    """
    return np.where(record > 0.5, record - dependence * np.maximum(record - _JUST_ACCEPTED, 0), 0.0)
