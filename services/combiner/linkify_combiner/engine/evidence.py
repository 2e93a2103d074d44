"""A tensor compressed into patterns, for scopes in which any number of concepts may apply.

A cell is a pair that has a vote. Cells with the same concept, coverage and votes have the same probability, and
form one pattern. The pairs without a vote are never listed: they are the rest of their block.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csc_array, csr_array

from linkify.columnar.arrays import Bools, Floats, Ints
from linkify.consensus.tensor import Tensor
from linkify_combiner.engine.coverage import Blocks
from linkify_combiner.engine.grouping import cell_starts, gather_runs, group, run_sums, scramble
from linkify_combiner.engine.panel import Panel


@dataclass(frozen=True)
class Tally:
    """A number for each pattern, and one for the unvoted pairs of each block."""

    patterns: Floats
    blocks: Floats


@dataclass(frozen=True)
class Cells:
    resource: Ints
    concept: Ints
    pattern: Ints


@dataclass(frozen=True)
class Evidence:
    tensor: Tensor
    panel: Panel
    blocks: Blocks
    cells: Cells
    count: Floats
    """The number of cells of each pattern. `concept` and `block` also have one entry a pattern."""
    concept: Ints
    block: Ints
    votes: csr_array
    """Patterns × 4 columns an actor: no, yes, no under its own coverage, yes under its own coverage."""

    @classmethod
    def of(cls, tensor: Tensor) -> Self:
        votes, blocks = tensor.votes, Blocks.of(tensor)
        starts = cell_starts(votes)
        resource, concept = votes.resource.take(starts[:-1]), votes.concept.take(starts[:-1])
        pattern, examples, count = group(_pattern_keys(tensor, blocks, starts, resource, concept))
        block = blocks.containing(resource[examples], concept[examples])
        rows, starts = gather_runs(starts, examples)
        actor = votes.actor[rows]
        columns = 4 * actor + 2 * blocks.covers(actor, np.repeat(block, np.diff(starts))) + votes.yes[rows]
        matrix = csr_array(
            (np.ones(len(rows)), columns.astype(np.int32), starts.astype(np.int32)),
            shape=(len(examples), 4 * len(tensor.actors)),
        )
        cells = Cells(resource, concept, pattern)
        own_concept = concept[examples].astype(np.intp)
        return cls(tensor, Panel.of(tensor), blocks, cells, count.astype(float), own_concept, block, matrix)

    def tally(self, yes: Floats | Bools, no: Floats | Bools) -> Tally:
        """Add up, for every pair, `yes[i]` of each actor that says yes and `no[i]` of each that says no."""
        weights = np.zeros((len(yes), 4))
        weights[:, 0], weights[:, 1], weights[:, 3] = no, yes, yes
        weights[:, 3] -= no  # Cancels the no that the block's coverage counts for this actor.
        by_block = self.blocks.looked @ weights[:, 0]
        return Tally(self.votes @ weights.ravel() + by_block.take(self.block), by_block)

    def answers(self, mass: Tally) -> tuple[Floats, Floats]:
        """The reverse of `tally`: for each actor, the mass of the pairs on which it says yes, and no."""
        yes, no = self.signed_answers(mass)
        return yes, np.maximum(no, 0)  # Rounding can leave a sum of nothing just below zero.

    def signed_answers(self, mass: Tally) -> tuple[Floats, Floats]:
        """Like `answers`, for a mass that may be negative."""
        votes, looked = self._transposes
        cast = (votes @ mass.patterns).reshape(-1, 4)
        covered = looked @ (mass.blocks + np.bincount(self.block, mass.patterns, len(mass.blocks)))
        return cast[:, 1] + cast[:, 3], cast[:, 0] + covered - cast[:, 3]

    def share_of_yes(self, weight: Floats) -> Floats:
        """For each pattern, the weighted share of yes among the actors that judged it."""
        yes = self.tally(weight, np.zeros_like(weight)).patterns
        return (yes / np.maximum(self.tally(weight, weight).patterns, 1e-12)).clip(0, 1)

    def highest(self, values: Floats) -> Tally:
        """For every pair, the highest value among the actors that judged it, or 0. Takes one pass a distinct value."""
        patterns, blocks = np.zeros(len(self.count)), np.zeros(self.blocks.looked.shape[0])
        for value in np.unique(values[values > 0]):
            judges = self.tally(values == value, values == value)
            patterns[judges.patterns > 0], blocks[judges.blocks > 0] = value, value
        return Tally(patterns, blocks)

    def best_supporter(self, merit: Floats) -> Floats:
        """For each pattern, the highest merit among the actors that say yes, or 0."""
        by_column = np.outer(merit, [0, 1, 0, 1]).ravel()
        return np.maximum.reduceat(by_column[self.votes.indices], self.votes.indptr[:-1])

    @cached_property
    def yeses(self) -> Floats:
        """How many weighed actors say yes to each pattern."""
        return self.tally(self.panel.weighed, np.zeros_like(self.panel.weighed)).patterns

    @cached_property
    def voted(self) -> Bools:
        """The patterns on which a weighed actor says yes, or says no without coverage."""
        return np.asarray(self.votes @ np.outer(self.panel.weighed, [1.0, 1, 0, 1]).ravel() > 0)

    @cached_property
    def answer_counts(self) -> Tally:
        """How many weighed actors say yes or no."""
        return self.tally(self.panel.weighed, self.panel.weighed)

    @cached_property
    def ruling(self) -> Tally:
        """The experts' majority: 1 for yes, -1 for no, 0 for a tie or no expert."""
        margin = self.tally(self.panel.experts, -self.panel.experts.astype(float))
        return Tally(np.sign(margin.patterns), np.sign(margin.blocks))

    @cached_property
    def heard(self) -> Tally:
        """1 where a weighed actor answered or experts ruled, else 0. Models are fitted to these pairs only."""
        return Tally(
            np.sign(self.answer_counts.patterns + np.abs(self.ruling.patterns)),
            np.sign(self.answer_counts.blocks + np.abs(self.ruling.blocks)),
        )

    @cached_property
    def heard_pairs(self) -> Tally:
        """The number of pairs that `heard` marks, in each pattern and among each block's unvoted pairs."""
        unvoted = self.blocks.sizes - np.bincount(self.block, self.count, len(self.heard.blocks))
        return Tally(self.count * self.heard.patterns, unvoted * self.heard.blocks)

    @cached_property
    def has_coverage(self) -> Bools:
        return np.bincount(self.blocks.looked.indices, minlength=len(self.tensor.actors)) > 0

    @cached_property
    def _transposes(self) -> tuple[csc_array, csc_array]:
        return self.votes.T, self.blocks.looked.T


def _pattern_keys(tensor: Tensor, blocks: Blocks, starts: Ints, resource: Ints, concept: Ints) -> Ints:
    """A number for each cell, the same for the cells of one pattern."""
    votes, (actors, _, concepts), profiles = tensor.votes, tensor.shape, blocks.shape[0]
    place = concept if profiles == 1 else blocks.profile.take(resource) * concepts + concept
    answer = votes.actor if votes.yes.all() else votes.actor + np.int32(actors) * ~votes.yes
    if actors < 20 and 3**actors * profiles * concepts < 2**31:
        # A digit in base 3 for each actor gives keys so small that they can be counted, not sorted.
        digits = np.outer([1, 2], 3 ** np.arange(actors)).ravel() * (profiles * concepts)
        keys: Ints = np.add(run_sums(digits.astype(np.uint32).take(answer), starts), place, dtype=np.intp)
        return keys
    hashes = run_sums(scramble(np.arange(2 * actors)).take(answer), starts)
    hashes += scramble(place.astype(np.int64) + 2 * actors)
    return hashes
