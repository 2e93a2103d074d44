"""Every actor's scores on one scale.

Scores mean different things to different actors, so a vote is described by three traits: 1; the rank of its score
among the actor's own, from -1/2 to 1/2; and whether the actor scored another of its yeses on the resource higher.
Ranks are read off *knots*, a few quantiles of each actor's scores, so that they can be found again for one vote.
"""

import numpy as np

from linkify.columnar.arrays import Floats, Ints, distinct, row_keys, run_starts
from linkify.consensus.tensor import Votes

KNOTS = 64
"""The number of quantiles that are kept of the scores of each actor's yeses, and of its noes."""


def knots_of(votes: Votes) -> Floats:
    scored = votes[~np.isnan(votes.score)]
    keys = np.sort(_keys(scored.actor, scored))
    sizes = np.bincount(2 * scored.actor + scored.yes)
    starts, sizes = (np.cumsum(sizes) - sizes)[sizes > 0, None], sizes[sizes > 0, None]
    return keys[distinct((starts + (2 * np.arange(KNOTS) + 1) * sizes // (2 * KNOTS)).ravel())]


def traits_of(knots: Floats, actor: Ints, votes: Votes) -> Floats:
    """Votes × traits. `actor` numbers each vote's actor as the knots do. Unscored votes get the middle rank."""
    traits = np.zeros((len(votes), 3))
    traits[:, 0] = 1
    scored = np.flatnonzero(~np.isnan(votes.score))
    actor, votes = actor[scored], votes[scored]
    keys, group = _keys(actor, votes), 2 * actor + votes.yes
    edges = np.searchsorted(knots, np.arange(group.max(initial=0) + 2) * 2.0**30)
    place = (np.searchsorted(knots, keys) + np.searchsorted(knots, keys, "right")) / 2
    first, size = edges[group], np.diff(edges)[group]
    traits[scored, 1] = (place - first - size / 2) / np.maximum(size, 1)

    ballot = row_keys(votes.resource, group)
    order = np.argsort(ballot, kind="stable")
    starts, score = run_starts(ballot[order]), votes.score[order]
    best = np.maximum.reduceat(score, np.flatnonzero(starts))[np.cumsum(starts) - 1]
    traits[scored[order], 2] = (score < best) & votes.yes[order]
    return traits


def _keys(actor: Ints, votes: Votes) -> Floats:
    """Numbers that sort as (actor, answer, score) do. The score's bit pattern keeps tiny scores distinct."""
    bits = np.abs(votes.score).astype(np.float32).view(np.int32)
    keys: Floats = (2.0 * actor + votes.yes) * 2**30 + bits
    return keys
