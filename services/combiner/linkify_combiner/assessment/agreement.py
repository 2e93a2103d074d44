"""How far the actors agree, and which of them make the same mistakes."""

import numpy as np
from scipy.sparse import csr_array

from linkify.columnar.arrays import Floats, Ints, distinct_rows, find_rows
from linkify.schemas.assessment import Together
from linkify_combiner.assessment.status import Status
from linkify_combiner.engine.grouping import cell_starts, run_numbers
from linkify_combiner.engine.panel import Panel

MOST_ACTORS = 60
"""The most actors that are compared: those with the most votes. At most `_SAMPLE` resources are used."""
_SAMPLE, _MOST_CELLS = 20_000, 200_000
_LEAST_CORRELATION, _SIGMAS = 0.15, 4.0
_MOST_PAIRS = 200


def alpha(status: Status) -> float | None:
    """Krippendorff's alpha for nominal values. A unit is a pair or, in `one-of`, a resource."""
    tensor = status.tensor
    if not len(tensor.votes):
        return None
    if tensor.one_of:
        weighed = Panel.of(tensor).weighed
        picks = tensor.votes[tensor.votes.yes & weighed[tensor.votes.actor]]
        picks = picks[np.argsort(-np.nan_to_num(picks.score), kind="stable")]
        picks = picks[distinct_rows(picks.resource, picks.actor)]  # Each actor's best-scored pick.
        counts = csr_array((np.ones(len(picks)), (picks.resource, picks.concept)), shape=tensor.shape[1:])
        return _alpha(counts, np.ones(counts.shape[0]))
    evidence = status.evidence
    yes = np.concatenate([evidence.yeses, np.zeros(len(evidence.answer_counts.blocks))])
    answer_counts = np.concatenate([evidence.answer_counts.patterns, evidence.answer_counts.blocks])
    units = np.concatenate([evidence.heard_pairs.patterns, evidence.heard_pairs.blocks])
    return _alpha(csr_array(np.column_stack([yes, answer_counts - yes]).round()), units)


def _alpha(counts: csr_array, units: Floats) -> float | None:
    """Krippendorff's alpha. `counts` is kinds of unit × values, and `units` is how often each kind occurs."""
    sizes = counts.sum(axis=1)
    units = units * (sizes > 1)
    totals = units @ counts
    observed = units @ ((sizes**2 - counts.power(2).sum(axis=1)) / np.maximum(sizes - 1, 1))
    expected = (totals.sum() ** 2 - totals @ totals) / max(totals.sum() - 1, 1)
    return round(float(1 - observed / expected), 4) if expected > 0 else None


def together(status: Status) -> list[Together]:
    """The correlation of two actors' votes within the true links and within the false ones, pooled."""
    tensor, pairs = status.tensor, status.pairs
    cast = np.bincount(tensor.votes.actor, minlength=len(tensor.actors)) * ~status.experts
    busiest = np.argsort(-cast, kind="stable")[: min(MOST_ACTORS, np.count_nonzero(cast))]
    if len(busiest) < 2:
        return []
    evidence, votes = status.evidence, tensor.votes
    cells, blocks = evidence.cells, evidence.blocks
    sampled = np.zeros(len(tensor.resources), np.bool_)
    room = np.cumsum(np.bincount(cells.resource, minlength=len(sampled))[status.audit_order]) <= _MOST_CELLS
    sampled[status.audit_order[room][:_SAMPLE]] = True
    kept = np.flatnonzero(sampled[cells.resource])
    block = evidence.block[cells.pattern[kept]]
    unvoted = np.outer(
        np.bincount(blocks.profile[sampled], minlength=blocks.shape[0]), blocks.band_size
    ).ravel()
    unvoted = unvoted - np.bincount(block, minlength=len(unvoted))
    unvoted_blocks = np.flatnonzero(unvoted)[:_MOST_CELLS]

    # A row for each voted pair, then one for the unvoted pairs of each block, which count as false.
    looked = blocks.looked[np.concatenate([block, unvoted_blocks])][:, busiest].astype(np.float32).toarray()
    yes = np.zeros_like(looked)
    column = np.full(len(tensor.actors), -1)
    column[busiest] = np.arange(len(busiest))
    counts = sampled[votes.resource] & (column[votes.actor] >= 0)
    at = np.searchsorted(kept, run_numbers(cell_starts(votes))[counts]), column[votes.actor[counts]]
    looked[at], yes[at] = 1, votes.yes[counts]
    chance = pairs.probability[
        find_rows((cells.resource[kept], cells.concept[kept]), (pairs.resource, pairs.concept))
    ]
    classes = (
        np.concatenate([chance, np.zeros(len(unvoted_blocks))]),
        np.concatenate([1 - chance, unvoted[unvoted_blocks]]),
    )
    covariance, variance, shared = np.sum(
        [_moments(yes, looked, weight.astype(np.float32)) for weight in classes], axis=0
    )

    correlation = np.minimum(covariance / np.sqrt(np.maximum(variance * variance.T, 1e-9)), 1)
    # Chance alone gives a correlation of about 1 / sqrt(n). A few shared mistakes are too little evidence.
    clear = (correlation * np.sqrt(shared) >= _SIGMAS) & (np.minimum(variance, variance.T) >= 2)
    first, second = np.nonzero(np.triu(clear & (correlation >= _LEAST_CORRELATION), 1))
    order: Ints = np.argsort(-correlation[first, second], kind="stable")[:_MOST_PAIRS]
    names = [tensor.actors[actor].name for actor in busiest]
    return [
        Together(
            first=min(names[a], names[b]),
            second=max(names[a], names[b]),
            correlation=round(float(correlation[a, b]), 3),
        )
        for a, b in zip(first[order], second[order], strict=True)
    ]


def _moments(yes: Floats, looked: Floats, weight: Floats) -> tuple[Floats, Floats, Floats]:
    """Three actors × actors tables, each over the pairs that both actors judged.

    They hold the centred sum of products, the first actor's centred sum of squares, and the number of pairs.
    """
    weighted = weight[:, np.newaxis]
    both, own, shared = (
        (a.T @ (b * weighted)).astype(float) for a, b in ((yes, yes), (yes, looked), (looked, looked))
    )
    count = np.maximum(shared, 1e-9)
    return both - own * own.T / count, own - own**2 / count, shared
