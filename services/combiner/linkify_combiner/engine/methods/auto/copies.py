"""Actors that repeat each other count as one.

Independent actors correlate only through the truth: c[i, j] = l[i] * l[j], where l is an actor's correlation
with the truth. Two outsiders k and m give l[i]² = c[i, k] * c[i, m] / c[k, m]. What two close actors have in
common beyond l[i] * l[j] is their sameness s, and n such actors count as n / (1 + (n - 1) s).
"""

import numpy as np
from scipy.sparse import csr_array

from linkify.columnar.arrays import Floats, Ints
from linkify_combiner.engine.choices import Choices
from linkify_combiner.engine.evidence import Evidence
from linkify_combiner.engine.methods.auto.channels import PRIOR_ANSWERS

MOST_ACTORS = 300
"""The most actors that are compared: those with the most yeses."""
CLOSE = 0.7
"""Two actors that correlate less than this are never taken for copies, and serve as each other's outsiders."""
SHARED = (0.5, 0.8)
"""Sameness rises from 0 to 1 as the share of errors that two actors have in common goes through this range."""
IDENTICAL = 0.995
"""With no outsider to compare with, two actors are copies only above this correlation: both may just be accurate."""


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
    return _weights(len(yes), chosen, correlation, np.minimum(support, support.T), yeses)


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
    return _weights(actors, chosen, correlation, common * (1 - chance), common / width**2)


def _busiest(yeses: Floats | Ints) -> Ints:
    order = np.argsort(-yeses, kind="stable")[:MOST_ACTORS]
    return np.sort(order[yeses[order] > 0])


def _weights(actors: int, chosen: Ints, correlation: Floats, sample: Floats, seen: Floats) -> Floats:
    """Each actor's effective count, which is below 1 for copies.

    The tables are chosen actors × chosen actors. `sample` is the number of answers that a correlation rests on, and
    `seen` how many of the first actor's yeses the second judged too.
    """
    known = sample >= PRIOR_ANSWERS
    correlation = np.minimum(correlation, 1) * known
    outsider = (known & (correlation < CLOSE)).astype(float)
    far = correlation * outsider
    # Where outsiders give almost no evidence, the small constant leaves the correlation with the truth at 1.
    witnessed = ((outsider @ far**2) * outsider).sum(axis=1) + 0.005
    with_truth = np.sqrt(np.clip((((far @ far) * far).sum(axis=1) + 0.005) / witnessed, 0, 1))
    explained = np.minimum(np.outer(with_truth, with_truth), 0.98)
    sameness = np.interp((correlation - explained) / (1 - explained), SHARED, (0, 1))
    # Two good actors can agree on a few links by luck.
    sure = correlation - PRIOR_ANSWERS / np.maximum(sample, 1)
    sameness *= np.interp(sure, (CLOSE, SHARED[1]), (0, 1))
    sameness *= np.where(outsider.any(axis=1, keepdims=True), 1, (correlation > IDENTICAL) & (sure > 0.95))
    np.fill_diagonal(sameness, 1)
    weights = np.ones(actors)
    weights[chosen] = 1 / np.maximum((sameness * seen).sum(axis=1) / np.maximum(np.diag(seen), 1), 1)
    return weights
