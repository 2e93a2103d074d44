"""Who looked at what, in blocks: rectangles of resources and concepts that the same actors looked at."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from linkify.columnar.arrays import Bools, Ints, find_rows
from linkify.consensus.tensor import Tensor
from linkify.errors import LimitError
from linkify_combiner.engine.grouping import gather_runs, group, run_numbers, run_sums, scramble

MAX_ENTRIES = 100_000_000


@dataclass(frozen=True)
class Blocks:
    """A profile is a set of resources with the same coverage, and a band a set of concepts that lie in the
    same spans. Block `profile * bands + band` is their product."""

    profile: Ints
    """The profile of each resource."""
    band: Ints
    """The band of each concept."""
    profile_size: Ints
    band_size: Ints
    looked: csr_array
    """Blocks × actors: 1 where the actor has coverage, so that a missing vote means no."""

    @classmethod
    def of(cls, tensor: Tensor) -> Self:
        actors, resources, concepts = tensor.shape
        coverage, spans = tensor.coverage, tensor.spans
        starts: Ints = np.searchsorted(coverage.resource, np.arange(resources + 1, dtype=np.int32))
        tokens = coverage.actor.astype(np.int64) * len(spans) + coverage.span
        profile, examples, profile_size = group(run_sums(scramble(tokens), starts))
        rows, starts = gather_runs(starts, examples)

        memberships = np.zeros(concepts, np.uint64)
        for span, token in zip(spans, scramble(np.arange(len(spans))), strict=True):
            memberships[span] += token
        band, _, band_size = group(memberships)
        bands = [np.unique(band[span]) for span in spans]
        band_starts = np.cumsum([0, *map(len, bands)])
        entries = max(int(np.diff(band_starts)[coverage.span[rows]].sum()), len(examples) * len(band_size))
        if entries > MAX_ENTRIES:
            raise LimitError(
                f"the actors' {len(spans):,} different sets of known concepts cut the coverage into"
                f" {entries:,} pieces; the limit is {MAX_ENTRIES:,}. Declare fewer different sets"
            )

        at, entry_starts = gather_runs(band_starts, coverage.span[rows])
        entry = run_numbers(entry_starts)
        block = run_numbers(starts)[entry] * len(band_size) + np.concatenate([band[:0], *bands])[at]
        shape = (len(examples) * len(band_size), actors)
        looked = csr_array((np.ones(len(block)), (block, coverage.actor[rows][entry])), shape=shape)
        return cls(profile, band, profile_size, band_size, looked)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.profile_size), len(self.band_size)

    @property
    def sizes(self) -> Ints:
        """The number of pairs in each block."""
        return np.outer(self.profile_size, self.band_size).ravel()

    def containing(self, resource: Ints, concept: Ints) -> Ints:
        return self.profile[resource] * len(self.band_size) + self.band[concept]

    def covers(self, actor: Ints, block: Ints) -> Bools:
        looked = self.looked.tocoo()
        return find_rows((block, actor), (looked.row, looked.col)) >= 0
