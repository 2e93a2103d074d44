"""A scope's consensus on the wire: whole when it is read, and as a delta when it is published."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import TypeAdapter

from linkify.columnar.arrays import find_rows
from linkify.columnar.packing import Package, pack, unpacking
from linkify.consensus.result import Pairs, Result
from linkify.schemas.consensus import Fit, Skill, YesCount
from linkify.weights import Weights

TOLERANCE = 0.001
"""One vote moves nearly every probability a little. Smaller moves than this are not published."""

Records = dict[str, tuple[YesCount, YesCount]]
"""Each actor's `tested` and `upheld` counts, by its name."""
_RECORDS: TypeAdapter[Records | None] = TypeAdapter(Records | None, config={"defer_build": True})


@dataclass(frozen=True)
class Published:
    """The consensus that a scope holds. `revision` names it as the base of a delta."""

    revision: int
    pairs: Pairs

    def to_bytes(self) -> bytes:
        return pack("consensus", {"revision": self.revision}, pairs=self.pairs)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        with unpacking("consensus", data) as package:
            return cls(int(package.meta["revision"]), _unpack_pairs(package))


@dataclass(frozen=True)
class Delta:
    """The changes that turn revision `base` into the result for `version` of the votes.

    A pair whose probability is NaN leaves the consensus.
    """

    version: int
    base: int
    pairs: Pairs
    skills: list[Skill]
    fit: Fit
    weights: Weights | bytes | None = None
    """On the wire they are opaque bytes, so that a change of model is no change of this format."""
    elsewhere: Records | None = None
    """The actors' records in other scopes as the tensor held them, without the empty ones.

    The API compares them with the current records to tell whether the result is outdated. None means the records as
    they are at publication.
    """

    @classmethod
    def between(cls, old: Published, result: Result) -> Self:
        tensor, was = result.tensor, old.pairs
        now = Pairs(
            tensor.resource_ids[result.pairs.resource],
            tensor.concept_ids[result.pairs.concept],
            result.pairs.probability,
            result.pairs.accepted,
        )
        at = find_rows((now.resource, now.concept), (was.resource, was.concept))
        changed = at < 0
        before, after = was[at[~changed]], now[~changed]
        changed[~changed] = (
            (before.accepted != after.accepted)
            # Files round probabilities to six places; the margin keeps the rounded ones within tolerance.
            | (np.abs(before.probability - after.probability) > TOLERANCE - 2e-6)
            # Exactly 0 or 1 means "settled by an expert", so a move to or from it is published however small.
            | ((before.probability % 1 == 0) != (after.probability.round(6) % 1 == 0))
        )
        left = np.ones(len(was), np.bool_)
        left[at[at >= 0]] = False
        gone = was[left]
        removals = Pairs(
            gone.resource, gone.concept, np.full(len(gone), np.nan), np.zeros(len(gone), np.bool_)
        )
        elsewhere = {voter.name: (voter.tested, voter.upheld) for voter in tensor.actors if voter.tested}
        pairs = now[changed] + removals
        return cls(tensor.version, old.revision, pairs, result.skills, result.fit, result.weights, elsewhere)

    @property
    def packed_weights(self) -> bytes:
        return self.weights.to_bytes() if isinstance(self.weights, Weights) else self.weights or b""

    def to_bytes(self) -> bytes:
        meta = {
            "version": self.version,
            "base": self.base,
            "skills": [skill.model_dump() for skill in self.skills],
            "fit": self.fit.model_dump(),
            "elsewhere": self.elsewhere,
        }
        weights = np.frombuffer(self.packed_weights, np.uint8)
        return pack("delta", meta, pairs=self.pairs, weights=weights)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        with unpacking("delta", data) as package:
            meta = package.meta
            skills = [Skill.model_validate(skill) for skill in meta.get("skills", [])]
            fit = Fit.model_validate(meta["fit"])
            weights = package.array("weights", np.uint8).tobytes() if "weights" in package else None
            pairs, elsewhere = _unpack_pairs(package), _RECORDS.validate_python(meta.get("elsewhere"))
            return cls(int(meta["version"]), int(meta["base"]), pairs, skills, fit, weights, elsewhere)


def _unpack_pairs(package: Package) -> Pairs:
    return package.aligned(
        Pairs(
            package.array("pairs.resource", np.int64),
            package.array("pairs.concept", np.int64),
            package.fractions("pairs.probability", np.float64),
            package.array("pairs.accepted", np.bool_),
        )
    )
