"""Packed ballots, left in their file and read a block at a time, so that memory does not grow with them."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from itertools import pairwise
from typing import IO, Self

import numpy as np

from linkify.columnar.arrays import Ints, distinct
from linkify.columnar.packing import containers, pack, unpacking
from linkify.consensus.tensor import Coverage, Votes
from linkify.votes.ballots import Ballots, read_blocks
from linkify.votes.reasons import Reasons

PARTITION = 200_000
"""Rows that are compared with what is stored at one time. That takes ten times their own memory."""


@dataclass(frozen=True, kw_only=True)
class ChunkedBallots(Ballots):
    """The first block, which has the actors and the concepts, with the file that holds the rest."""

    file: IO[bytes]

    @classmethod
    def open(cls, file: IO[bytes]) -> Self:
        _, first = next(read_blocks(file))
        return cls(**{field.name: getattr(first, field.name) for field in fields(first)}, file=file)

    def blocks(self) -> Iterator[Ballots]:
        return (block for _, block in read_blocks(self.file))

    def holder_of(self, resource: int) -> tuple[Ballots, int]:
        return next(
            (block, resource - before)
            for before, block in read_blocks(self.file)
            if resource < before + len(block.resources)
        )

    def partitions(self, resource_ids: Ints) -> Iterator[tuple[range, Self]]:
        """The rows by ranges of resources' ids, which together hold every id. They are sorted into these on disk.

        Those of a resource whose id is negative are left out.
        """
        ends = self._ends(resource_ids)
        places: list[list[int]] = [[] for _ in ends[1:]]
        shape = len(self.actors), len(resource_ids), len(self.concepts)
        with tempfile.SpooledTemporaryFile(max_size=2**20) as spool:
            for block in self.blocks():
                of_votes, of_coverage, of_reasons = (
                    np.searchsorted(ends, resource_ids[table.resource], side="right") - 1
                    for table in (block.votes, block.coverage, block.reasons)
                )
                touched = distinct(np.concatenate([of_votes, of_coverage, of_reasons]))
                for at in touched[touched >= 0]:
                    votes, coverage = np.flatnonzero(of_votes == at), np.flatnonzero(of_coverage == at)
                    places[at].append(spool.tell())
                    texts, keys = block.reasons[of_reasons == at].packed()
                    spool.write(
                        pack(
                            "rows", texts, votes=block.votes[votes], coverage=block.coverage[coverage], **keys
                        )
                    )
            for partition, starts in zip(pairwise(ends), places, strict=True):
                some = [
                    (self.votes[:0], self.coverage[:0], Reasons.none()),
                    *(_read_rows(spool, at, shape) for at in starts),
                ]
                cast, looked, reasons = zip(*some, strict=True)
                yield (
                    range(*partition),
                    replace(
                        self,
                        votes=Votes.joined(cast),
                        coverage=Coverage.joined(looked),
                        reasons=Reasons.joined(reasons),
                    ),
                )

    def _ends(self, resource_ids: Ints) -> list[int]:
        step = PARTITION // 1000 + 1
        samples = [
            resource_ids[table.resource[::step]]
            for block in self.blocks()
            for table in (block.votes, block.coverage)
        ]
        starts = np.sort(np.concatenate(samples))[PARTITION // step :: PARTITION // step]
        return [0, *distinct(starts[starts > 0]).tolist(), 2**62]


def _read_rows(spool: IO[bytes], place: int, shape: tuple[int, int, int]) -> tuple[Votes, Coverage, Reasons]:
    spool.seek(place)
    with unpacking("rows", next(containers(spool))) as package:
        return (
            Votes.unpack(package, shape),
            Coverage.unpack(package, *shape[:2], 1),
            Reasons.unpack(package, shape),
        )
