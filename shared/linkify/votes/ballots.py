"""Votes and coverage by name, as a file or a caller gave them: the input of an upload and of `combine`."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import IO, Any, Literal, Self

import numpy as np

from linkify.columnar.arrays import Ints, distinct_rows, ranking, row_keys, run_starts
from linkify.columnar.packing import Package, containers, pack, unpacking
from linkify.consensus.tensor import Coverage, Votes
from linkify.errors import InputError
from linkify.votes.reasons import Reasons

CALLER = ""
"""The actor of rows that name none."""

Axis = Literal["actors", "resources", "concepts"]
AXES: tuple[Axis, ...] = ("actors", "resources", "concepts")

BLOCK_NAMES, BLOCK_ROWS = 20_000, 200_000
"""The most resource names and rows in one packed block. Blocks let a server read an upload a part at a time."""
BLOCK_REASONS = 10_000
_NOTES, _NOTE_LENGTH = 100, 10_000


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
    reasons: Reasons = field(default_factory=Reasons.none)
    notes: list[str] = field(default_factory=list)
    """What the user should know of how the file was read, such as what was left out."""

    def error(self, cause: str, axis: Axis, at: int) -> InputError:
        """An error that points at the first use of a name."""
        return InputError(cause, self.source, int(self.lines[axis][at]) if axis in self.lines else None)

    def knowing(self, concepts: list[str]) -> Self:
        """These ballots, with their coverage limited to the given concepts."""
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
                raise self._contradiction(*sorted(rows[clashes[0] :][:2].tolist()))
            votes = replace(votes[first], score=np.fmax.reduceat(votes.score, np.flatnonzero(first)))
        looked = Coverage(actor[self.coverage.actor], resource[self.coverage.resource], self.coverage.span)
        looked = looked[(looked.actor >= 0) & (looked.resource >= 0)]
        return votes, looked[distinct_rows(looked.resource, looked.actor)]

    def _contradiction(self, row: int, other: int) -> InputError:
        actor, pair, again = self.actors[self.votes.actor[row]], self._pair(row), self._pair(other)
        who = f"{actor!r} votes" if actor != CALLER else "there is"
        pair += f", also written {again}" if again != pair else ""
        holder, at = self.holder_of(int(self.votes.resource[row]))
        return holder.error(f"{who} both yes and no on {pair}; keep one", "resources", at)

    def _pair(self, row: int) -> str:
        holder, at = self.holder_of(int(self.votes.resource[row]))
        return f"{holder.resources[at]!r} and {self.concepts[self.votes.concept[row]]!r}"

    def holder_of(self, resource: int) -> tuple["Ballots", int]:
        """The ballots that hold this resource's name, and its position in them."""
        return self, resource

    def to_bytes(self) -> bytes:
        """Pack as blocks of resource names, rows and reasons, in turn. The first also holds all other fields."""
        names = [slice(at, at + BLOCK_NAMES) for at in range(0, len(self.resources) or 1, BLOCK_NAMES)]
        most = max(len(self.votes), len(self.coverage))
        rows = [slice(at, at + BLOCK_ROWS) for at in range(0, most or 1, BLOCK_ROWS)]
        none = slice(0)
        parts = [(some, none, none) for some in names[:-1]] + [(names[-1], rows[0], none)]
        parts += [(none, some, none) for some in rows[1:]]
        parts += [
            (none, none, slice(at, at + BLOCK_REASONS)) for at in range(0, len(self.reasons), BLOCK_REASONS)
        ]
        ballots = self._by_name() if len(names) > 1 else self
        return b"".join(
            ballots._block(*part, first=at == 0, more=len(parts) - 1 - at) for at, part in enumerate(parts)
        )

    def _by_name(self) -> Self:
        """These ballots with the resources sorted by name.

        Resources that a server creates block by block then get their ids in the order of its indexes and the
        tensor.
        """
        order, rank = ranking(self.resources)
        return replace(
            self,
            resources=[self.resources[at] for at in order],
            votes=replace(self.votes, resource=rank[self.votes.resource]),
            coverage=replace(self.coverage, resource=rank[self.coverage.resource]),
            reasons=replace(self.reasons, resource=rank[self.reasons.resource]),
            lines={
                axis: lines[order] if axis == "resources" else lines for axis, lines in self.lines.items()
            },
        )

    def _block(self, names: slice, rows: slice, reasons: slice, *, first: bool, more: int) -> bytes:
        spans: dict[Axis, slice] = (dict.fromkeys(AXES, slice(None)) if first else {}) | {"resources": names}
        meta: dict[str, Any] = {axis: getattr(self, axis)[span] for axis, span in spans.items()}
        meta["more"] = more
        if first:
            known = None if self.known is None else self.known.tolist()
            meta |= {
                "known": known,
                "one_of": self.one_of,
                "source": self.source,
                "has_lines": bool(self.lines),
                "notes": self.notes,
            }
        lines = {f"lines.{axis}": self.lines[axis][span] for axis, span in spans.items() if self.lines}
        texts, keys = self.reasons[reasons].packed()
        return pack(
            "ballots", meta | texts, votes=self.votes[rows], coverage=self.coverage[rows], **lines, **keys
        )


def read_blocks(file: IO[bytes]) -> Iterator[tuple[int, Ballots]]:
    """Yield each block of packed ballots, with the number of resources in the blocks before it.

    A block has every actor and concept, but only its own resources. Its rows count resources from the first block.
    """
    first: Ballots | None = None
    before = more = 0
    file.seek(0)
    for data in containers(file):
        with unpacking("ballots", data) as package:
            if first and not (more and package.meta.get("more") == more - 1):
                raise ValueError("a block follows that the one before does not announce")
            block, more = _unpack(package, first, before), package.meta.get("more", 0)
        yield before, block
        first, before = first or block, before + len(block.resources)
    if more:
        raise InputError("not a Linkify ballots file: its last blocks are missing")


def _unpack(package: Package, first: Ballots | None, before: int) -> Ballots:
    meta, resources = package.meta, package.names("resources")
    actors, concepts = (getattr(first, axis) if first else package.names(axis) for axis in AXES[::2])
    shape = len(actors), before + len(resources), len(concepts)
    votes, reasons = Votes.unpack(package, shape), Reasons.unpack(package, shape)
    coverage = Coverage.unpack(package, len(actors), before + len(resources), 1)
    if first and {"actors", "concepts"} & set(meta):
        raise ValueError("only the first block names actors and concepts")
    own = AXES[1:2] if first else AXES
    lined = first.lines if first else meta.get("has_lines")
    lines = {axis: package.array(f"lines.{axis}", np.int64) for axis in own if lined}
    if any(len(numbers) != len(meta[axis]) for axis, numbers in lines.items()):
        raise ValueError("`lines` must hold one number for each name")
    if first:
        return replace(
            first,
            resources=resources,
            votes=votes,
            coverage=coverage,
            lines=first.lines | lines,
            reasons=reasons,
        )
    known = None if meta.get("known") is None else np.array(meta["known"], np.int64).ravel()
    if known is not None and ((known < 0) | (known >= len(concepts))).any():
        raise ValueError("`known` must hold positions in `concepts`")
    source = str(meta["source"]) if meta.get("source") else None
    one_of, notes = bool(meta.get("one_of")), package.names("notes") if "notes" in meta else []
    if len(notes) > _NOTES or any(len(note) > _NOTE_LENGTH or "\0" in note for note in notes):
        raise ValueError(f"`notes` may hold {_NOTES} sentences of up to {_NOTE_LENGTH:,} characters")
    return Ballots(actors, resources, concepts, votes, coverage, known, one_of, source, lines, reasons, notes)
