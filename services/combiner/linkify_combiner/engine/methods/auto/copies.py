"""Actors that repeat each other share one voice.

Independent actors correlate only through the truth: c[i, j] = l[i] * l[j], where l is an actor's correlation
with the truth. Two outsiders k and m give l[i]² = c[i, k] * c[i, m] / c[k, m]. What two close actors have in
common beyond l[i] * l[j] is shared error, and n actors with sameness s count as n / (1 + (n - 1) s).
"""

import numpy as np
from scipy.sparse import csr_array

from linkify.arrays import Floats, Ints
from linkify_combiner.engine.choices import Choices
from linkify_combiner.engine.evidence import Evidence

MOST_ACTORS = 300
"""Only so many actors, the busiest, are compared."""
CLOSE = 0.7
"""Actors that correlate less are never taken for copies, and serve as outsiders."""
_SURELY_CLOSE = 0.8
_SHARED = (0.5, 0.8)
"""Up to the first, shared error is left to the third state. From the second, all of it is shared."""
_LUCK = 8
_ENOUGH = 10
"""Fewer yeses or noes in common say nothing of two actors."""
_IDENTICAL, _MANY = 0.99, 200
_DOUBT = 0.005
"""Outsiders whose squared correlations sum to no more than this are no witnesses."""


def any_of(evidence: Evidence) -> Floats:
    yes, _ = evidence.answers(evidence.heard_pairs)
    chosen = _busiest(yes * evidence.panel.weighed)
    no, said, _, said_under_coverage = (evidence.votes[:, 4 * chosen + column] for column in range(4))
    apart, said = no + said, said + said_under_coverage
    looked, patterns = evidence.blocks.looked[:, chosen], len(evidence.count)
    blocks = csr_array((evidence.count, evidence.block, np.arange(patterns + 1)), (patterns, looked.shape[0]))

    def together(first: csr_array, second: csr_array, count: Floats | Ints) -> Floats:
        return np.asarray((first.T @ second.multiply(count[:, None])).toarray())

    def under_coverage(votes: csr_array) -> Floats:
        return np.asarray(((blocks.T @ votes).T @ looked).toarray())

    mixed = under_coverage(apart)
    common = together(looked, looked, evidence.blocks.sizes) + together(apart, apart, evidence.count)
    common += mixed + mixed.T
    yeses = under_coverage(said) + together(said, apart, evidence.count)
    spread = yeses * (common - yeses)
    covariance = common * together(said, said, evidence.count) - yeses * yeses.T
    support = np.minimum(yeses, common - yeses)
    correlation = covariance / np.sqrt(np.maximum(spread * spread.T, 1))
    return _voices(len(yes), chosen, correlation, np.minimum(support, support.T), yeses)


def one_of(choices: Choices) -> Floats:
    actors, resources, concepts = choices.tensor.shape
    votes = choices.votes
    chosen = _busiest(np.bincount(votes.actor, votes.yes, actors) * choices.panel.weighed)

    def products(place: Ints, places: int) -> Floats:
        picks = csr_array((votes.yes.astype(float), (place, votes.actor)), (places, actors))[:, chosen]
        return np.asarray((picks.T @ picks).toarray())

    same, common = products(choices.cell, len(choices.resource)), products(votes.resource, resources)
    picks = np.diag(same)
    chance = products(votes.concept, concepts) / np.outer(picks, picks)
    width = np.sqrt(np.diag(common) / picks)
    # Cohen's kappa, in which two actors that pick the same three concepts agree fully.
    agreement = same * np.outer(width, width) / np.maximum(common, 1)
    correlation = (agreement - chance) / np.maximum(1 - chance, 1e-9)
    return _voices(actors, chosen, correlation, common * (1 - chance), common / width**2)


def _busiest(yeses: Floats | Ints) -> Ints:
    order = np.argsort(-yeses, kind="stable")[:MOST_ACTORS]
    return np.sort(order[yeses[order] >= _ENOUGH])


def _voices(actors: int, chosen: Ints, correlation: Floats, support: Floats, seen: Floats) -> Floats:
    """`seen[i, j]` is how many of i's yeses j judged too."""
    known = support >= _ENOUGH
    correlation = np.minimum(correlation, 1) * known
    outsider = (known & (correlation < CLOSE)).astype(float)
    far = correlation * outsider
    witnessed = ((outsider @ far**2) * outsider).sum(axis=1)
    merit = np.sqrt(np.clip((((far @ far) * far).sum(axis=1) + _DOUBT) / (witnessed + _DOUBT), 0, 1))
    explained = np.outer(merit, merit)
    shared = np.interp((correlation - explained) / np.maximum(1 - explained, 0.02), _SHARED, (0, 1))
    # Two good actors can agree on a few links by luck.
    shared *= np.interp(correlation - _LUCK / np.maximum(support, 1), (CLOSE, _SURELY_CLOSE), (0, 1))
    # With no outsider at all, a long run without a difference is the only sign.
    shared[(correlation > _IDENTICAL) & (support >= _MANY) & ~outsider.any(axis=1)] = 1
    np.fill_diagonal(shared, 1)
    voice = np.ones(actors)
    voice[chosen] = 1 / np.maximum((shared * seen).sum(axis=1) / np.maximum(np.diag(seen), 1), 1)
    return voice
