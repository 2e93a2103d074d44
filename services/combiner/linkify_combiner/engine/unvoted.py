"""Sums over the pairs without a vote, at a cost that does not grow with their number.

The log odds of such a pair are a term of its block plus a term of its concept. The sums run over every
pair as if nobody had voted, and the cells are then taken out again.
"""

from dataclasses import dataclass

import numpy as np

from linkify.columnar.arrays import Floats
from linkify_combiner.engine.evidence import Evidence
from linkify_combiner.engine.grouping import group, sums_by

EXACT_PROFILES = 300
"""With more profiles than this, sums are interpolated between knots, to about six digits."""
_KNOT_SPACING = 0.125
_NEGLIGIBLE = -40.0
_CERTAIN = 40.0


def logistic(log_odds: Floats) -> tuple[Floats, Floats]:
    """The probability, and log(1 + odds), which is the pair's part of the log likelihood."""
    # Far below zero, exp takes a slow path through subnormal numbers.
    odds = np.exp(np.clip(log_odds, -10 * _CERTAIN, _CERTAIN))
    evidence = np.maximum(np.log1p(odds), log_odds)
    odds /= 1 + odds
    return odds, evidence


@dataclass(frozen=True)
class Sums:
    """The expected number of true links by block and by concept, and the sum of log(1 + odds)."""

    blocks: Floats
    concepts: Floats
    evidence: float


class UnvotedPairs:
    """The unvoted pairs that an actor looked at and no review has settled."""

    def __init__(self, evidence: Evidence) -> None:
        blocks = evidence.blocks
        is_open = (evidence.answer_counts.blocks > 0) & (evidence.ruling.blocks == 0)
        self._band = blocks.band
        self._by_band = np.argsort(blocks.band, kind="stable")
        self._band_starts = np.cumsum(blocks.band_size) - blocks.band_size
        self._resources = blocks.profile_size[:, None] * is_open.reshape(blocks.shape).astype(float)
        inside = np.flatnonzero(is_open[evidence.block])
        place, examples, _ = group(evidence.block[inside] * len(blocks.band) + evidence.concept[inside])
        self._cell_block = evidence.block[inside[examples]]
        self._cell_concept = evidence.concept[inside[examples]]
        self._cell_count = np.bincount(place, evidence.count[inside])

    def sums(self, block_term: Floats, concept_term: Floats) -> Sums:
        terms = block_term.reshape(self._resources.shape)
        whole = (self._exact if len(terms) <= EXACT_PROFILES else self._interpolated)(terms, concept_term)
        true, evidence = logistic(block_term.take(self._cell_block) + concept_term.take(self._cell_concept))
        true *= self._cell_count
        return Sums(
            np.maximum(whole.blocks - np.bincount(self._cell_block, true, len(block_term)), 0),
            np.maximum(whole.concepts - np.bincount(self._cell_concept, true, len(concept_term)), 0),
            whole.evidence - float(evidence @ self._cell_count),
        )

    def _grid(self, terms: Floats, resources: Floats, concept_term: Floats) -> Sums:
        """The sums over a grid of `terms`, weighted by `resources`. Its sums by block are for a single resource."""
        true, evidence = logistic(terms[:, self._band] + concept_term)
        weights = resources[:, self._band]
        by_band = np.add.reduceat(true[:, self._by_band], self._band_starts, axis=1)
        return Sums(by_band.ravel(), (weights * true).sum(axis=0), float((weights * evidence).sum()))

    def _exact(self, terms: Floats, concept_term: Floats) -> Sums:
        grid = self._grid(terms, self._resources, concept_term)
        return Sums(grid.blocks * self._resources.ravel(), grid.concepts, grid.evidence)

    def _interpolated(self, terms: Floats, concept_term: Floats) -> Sums:
        """The sums by cubic interpolation: each block's resources are spread over the four nearest knots."""
        bands = terms.shape[1]
        position = np.clip(terms, _NEGLIGIBLE, _CERTAIN) / _KNOT_SPACING
        below = np.floor(position)
        t = position - below
        shares = self._resources * np.stack(
            [
                -t * (t - 1) * (t - 2) / 6,
                (t + 1) * (t - 1) * (t - 2) / 2,
                -(t + 1) * t * (t - 2) / 2,
                (t + 1) * t * (t - 1) / 6,
            ]
        )
        knots = np.arange(below.min() - 1, below.max() + 3)
        at = ((below - below.min()).astype(np.intp) + np.arange(4)[:, None, None]) * bands + np.arange(bands)
        resources = sums_by(at.ravel(), shares.ravel(), len(knots) * bands).reshape(-1, bands)
        grid = self._grid(np.outer(knots * _KNOT_SPACING, np.ones(bands)), resources, concept_term)
        return Sums((grid.blocks[at] * shares).sum(axis=0).ravel(), grid.concepts, grid.evidence)
