"""Votes and coverage by name, as a file or a caller gave them: the input of an upload and of `combine`."""

from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np

from linkify.arrays import Ints, distinct_rows, row_keys, run_starts
from linkify.errors import InputError
from linkify.packing import pack, unpacking
from linkify.tensor import Coverage, Votes

CALLER = ""
"""The actor of rows that name none."""

Axis = Literal["actors", "resources", "concepts"]
AXES: tuple[Axis, ...] = ("actors", "resources", "concepts")


@dataclass(frozen=True)
class Ballots:
    """Votes and coverage as positions in lists of names that nobody has looked up yet.

    Two names may turn out to be one thing (spellings of a URL), so rows may repeat until `resolved`.
    All coverage has span 0: the whole vocabulary, or `known`.
    """

    actors: list[str]
    resources: list[str]
    concepts: list[str]
    votes: Votes
    coverage: Coverage
    known: Ints | None = None
    """The concepts that the actors declare they know, if not the whole vocabulary."""
    one_of: bool = False
    """Whether the layout of the file says that exactly one concept applies to a resource."""
    source: str | None = None
    """The name of the file, for messages."""
    lines: dict[Axis, Ints] = field(default_factory=dict)
    """The line on which each name first stands, for messages."""

    def error(self, cause: str, axis: Axis, at: int) -> InputError:
        """An error that points at the first use of a name."""
        return InputError(cause, self.source, int(self.lines[axis][at]) if axis in self.lines else None)

    def knowing(self, concepts: list[str]) -> Self:
        """The same ballots, with coverage of these concepts only."""
        names = {name: at for at, name in enumerate(dict.fromkeys([*self.concepts, *concepts]))}
        lines = dict(self.lines)
        if "concepts" in lines:
            lines["concepts"] = np.pad(lines["concepts"], (0, len(names) - len(self.concepts)))
        known = np.array([names[name] for name in concepts], np.int32)
        return replace(self, concepts=list(names), known=known, lines=lines)

    def resolved(self, actor: Ints, resource: Ints, concept: Ints) -> tuple[Votes, Coverage]:
        """The rows with each name replaced by its number in the given arrays; -1 leaves its rows out.

        Repeats of a vote count once, with their highest score, so that the order of rows never matters.
        Votes come sorted by (resource, concept, actor) and coverage by (resource, actor).
        """
        given = self.votes
        votes = Votes(
            actor[given.actor], resource[given.resource], concept[given.concept], given.yes, given.score
        )
        kept = np.flatnonzero((votes.actor >= 0) & (votes.resource >= 0) & (votes.concept >= 0))
        keys = row_keys(votes.resource[kept], votes.concept[kept], votes.actor[kept])
        order = np.argsort(keys)
        rows, first = kept[order], run_starts(keys[order])
        votes = votes[rows]
        if not first.all():
            clashes = np.flatnonzero(~first[1:] & (votes.yes[1:] != votes.yes[:-1]))
            if clashes.size:
                raise self._contradiction(int(rows[clashes[0]]))
            votes = replace(votes[first], score=np.fmax.reduceat(votes.score, np.flatnonzero(first)))
        looked = Coverage(actor[self.coverage.actor], resource[self.coverage.resource], self.coverage.span)
        looked = looked[(looked.actor >= 0) & (looked.resource >= 0)]
        return votes, looked[distinct_rows(looked.resource, looked.actor)]

    def _contradiction(self, row: int) -> InputError:
        votes = self.votes
        actor = self.actors[votes.actor[row]]
        pair = f"{self.resources[votes.resource[row]]!r} and {self.concepts[votes.concept[row]]!r}"
        who = f"{actor!r} votes" if actor != CALLER else "there is"
        return self.error(f"{who} both yes and no on {pair}; keep one", "resources", int(votes.resource[row]))

    def to_bytes(self) -> bytes:
        meta = {axis: getattr(self, axis) for axis in AXES} | {
            "known": None if self.known is None else self.known.tolist(),
            "one_of": self.one_of,
            "source": self.source,
            "has_lines": bool(self.lines),
        }
        lines = {f"lines.{axis}": numbers for axis, numbers in self.lines.items()}
        return pack("ballots", meta, votes=self.votes, coverage=self.coverage, **lines)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        with unpacking("ballots", data) as package:
            meta = package.meta
            actors, resources, concepts = (package.names(axis) for axis in AXES)
            known = None if meta.get("known") is None else np.array(meta["known"], np.int64).ravel()
            if known is not None and ((known < 0) | (known >= len(concepts))).any():
                raise ValueError("`known` must hold positions in `concepts`")
            lines = {axis: package.array(f"lines.{axis}", np.int64) for axis in AXES if meta.get("has_lines")}
            if any(len(numbers) != len(meta[axis]) for axis, numbers in lines.items()):
                raise ValueError("`lines` must hold one number for each name")
            return cls(
                actors,
                resources,
                concepts,
                Votes.unpack(package, (len(actors), len(resources), len(concepts))),
                Coverage.unpack(package, len(actors), len(resources), 1),
                known,
                bool(meta.get("one_of")),
                str(meta["source"]) if meta.get("source") else None,
                lines,
            )
