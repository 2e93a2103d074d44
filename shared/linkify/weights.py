"""What a model has learnt, kept so that any link can be explained without running the engine.

docs/reference/consensus.md gives the formula. `linkify.consensus.contributions` works it out for one link.
"""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from linkify.columnar.arrays import Bools, Floats, Ints
from linkify.columnar.packing import Package, pack, unpacking
from linkify.consensus.tensor import Tensor

FORMULA = 2
"""The version of the formula. Raise it when the numbers here come to mean something else."""
COVERED, SINGLED_OUT, PROPOSED = range(3)
"""The kinds of pair, which have base rates of their own."""


@dataclass(frozen=True)
class Scores:
    """What the confidence of an independent actor adds to its vote."""

    knots: Floats
    """Quantiles of each actor's scores; see `linkify.consensus.score_traits`."""
    slopes: Floats
    """Actors × (no, yes) × traits."""


@dataclass(frozen=True)
class Overuse:
    """Concepts that actors tag whatever the resource. A yes on one of them says less."""

    rates: Floats
    """For each concept, and last for any other, the chance of such a yes."""
    channels: Floats
    """Actors × (false link, true link): the chance of a yes otherwise."""
    weights: Floats
    """Of each actor."""

    def log_ratios(self, actor: Ints, concept: Ints) -> Floats:
        """Votes × (false link, true link): the log of how much likelier overuse makes each yes."""
        rate = self.rates[concept, None]
        ratios: Floats = np.log1p(rate * (1 / self.channels[actor] - 1)) * self.weights[actor, None]
        return ratios


@dataclass(frozen=True)
class SharedErrors:
    """The part of the model that takes over from EM as far as the actors' errors are dependent."""

    dependence: Floats
    """Of each actor, from 0 to 1."""
    base: Floats
    """Like `Weights.base`, but with two rows: for pairs that these actors chose under coverage, and for the others."""
    factors: Floats
    """Those two × the factors on (the votes' pooled evidence, their support, the log of the number of yeses).
    In `one-of` the last is on whether the concept was picked at all."""
    class_odds: Floats
    """The log odds of the clear class against each of the two others, before any vote. Unused in `one-of`."""
    class_answers: Floats
    """Actors × (no, yes) × those two: what an answer adds to those log odds."""
    counts: Floats
    """How many actors each one counts as. The pooled evidence is divided by the root of their sum."""
    support: Floats
    """Actors × (no, yes) × traits: the share of the others that such a vote usually has behind it."""
    merits: Floats
    """Of each actor: its weight in the mean of that support."""


@dataclass(frozen=True)
class Correction:
    """What the reviews make of log odds: `line` times their `terms`, plus the votes' traits times `slopes`."""

    line: Floats
    slopes: Floats
    """Actors × (no, yes) × traits."""

    @staticmethod
    def terms(log_odds: Floats) -> Floats:
        """1, and the log odds in two parts: what is below zero and what is above, joined smoothly."""
        return np.column_stack(
            [np.ones(len(log_odds)), -np.logaddexp(0, -log_odds), np.logaddexp(0, log_odds)]
        )

    def of(self, log_odds: Floats) -> Floats:
        return self.terms(log_odds) @ self.line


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
    picks: Floats | None = None
    """Actors × picked concept × true concept, for `one-of` with few concepts."""
    overuse: Overuse | None = None
    scores: Scores | None = None
    shared: SharedErrors | None = None
    correction: Correction | None = None

    @cached_property
    def concept_positions(self) -> dict[str, int]:
        return {key: at for at, key in enumerate(self.concepts)}

    def pushes(self, tensor: Tensor, resource: int, concept: int) -> tuple[float, Floats]:
        """A pair's log odds before any vote, and how far each actor of the tensor moved them.

        The tensor needs only this resource's votes and coverage. Experts and muted actors move nothing.
        """
        from linkify.consensus.contributions import contributions  # That module imports this one.

        return contributions(self, tensor, resource, concept)

    def to_bytes(self) -> bytes:
        arrays: dict[str, Any] = {}
        for field in fields(self)[2:]:
            part = getattr(self, field.name)
            if isinstance(part, np.ndarray):
                arrays[field.name] = part.ravel()
            elif part is not None:
                arrays |= {f"{field.name}.{name}": array.ravel() for name, array in vars(part).items()}
        return pack(
            "weights", {"formula": FORMULA, "actors": self.actors, "concepts": self.concepts}, **arrays
        )

    @classmethod
    def from_bytes(cls, data: bytes, source: str | None = None) -> Self:
        with unpacking("weights", data, source) as package:
            if package.meta["formula"] != FORMULA:
                raise ValueError(f"it is for formula {package.meta['formula']}, not {FORMULA}")
            names, keys = package.names("actors"), package.names("concepts")
            actors, concepts = len(names), len(keys)
            base, slopes = (3, concepts + 1), (actors, 2, 3)

            def part(name: str, kind: type[Any], *shapes: Any) -> Any:
                columns = [f"{name}.{field.name}" for field in fields(kind)]
                if columns[0] not in package:
                    return None
                return kind(*(_table(package, *pair) for pair in zip(columns, shapes, strict=True)))

            overuse = part("overuse", Overuse, concepts + 1, (actors, 2), actors)
            if overuse and not ((overuse.rates >= 0).all() and (overuse.channels > 0).all()):
                raise ValueError("`overuse` must hold chances")
            return cls(
                names,
                keys,
                _table(package, "base", base),
                _table(package, "answers", (actors, 2)),
                package.array("proposers", np.bool_).reshape(actors),
                _table(package, "picks", (actors, concepts, concepts)) if "picks" in package else None,
                overuse,
                part("scores", Scores, -1, slopes),
                part(
                    "shared",
                    SharedErrors,
                    actors,
                    (2, concepts + 1),
                    (2, 3),
                    2,
                    (actors, 2, 2),
                    actors,
                    slopes,
                    actors,
                ),
                part("correction", Correction, 3, slopes),
            )


def _table(package: Package, name: str, shape: int | tuple[int, ...]) -> Floats:
    numbers = package.array(name, np.float64)
    if not np.isfinite(numbers).all():
        raise ValueError(f"`{name}` must hold finite numbers")
    return numbers.reshape(shape)
