"""Arrays of votes with a known truth, for tests of what a model learns."""

from dataclasses import replace

import numpy as np

from linkify_combiner import combine


def tags(random, resources, concepts, one=False):
    """Each concept applies to a tenth of the resources, or exactly one to each."""
    if one:
        return random.integers(concepts, size=(resources, 1)) == np.arange(concepts)
    return random.random((resources, concepts)) < 0.1


def tagger(random, truth, miss, false):
    return random.random(truth.shape) < np.where(truth, 1 - miss, false)


def picker(random, truth, accuracy):
    """Picks the true concept, or else one of the others."""
    (resources, concepts), true = truth.shape, truth.argmax(axis=1)
    right = random.random(resources) < np.broadcast_to(accuracy, concepts)[true]
    picks = np.where(right, true, (true + random.integers(1, concepts, resources)) % concepts)
    return picks[:, None] == np.arange(concepts)


def tempted(random, truth, actors=6):
    """Actors that all find the same false pairs tempting."""
    false = np.where(random.random(truth.shape) < 0.2, 0.35, 0.005)
    return np.array([tagger(random, truth, 0.1, false) for _ in range(actors)])


def scored(votes, score, **options):
    """A tensor of these votes, with scores from an array of the same shape."""
    tensor = combine(np.array(votes), "majority", **options).tensor
    cast = tensor.votes
    return replace(tensor, votes=replace(cast, score=score[cast.actor, cast.resource, cast.concept]))


def errors(result, truth):
    accepted = np.zeros_like(truth)
    accepted[result.pairs.resource, result.pairs.concept] = result.pairs.accepted
    return int((accepted != truth).sum())


def calibration_error(probability, truth):
    counted = probability >= 0.1
    gaps = np.bincount((9.999 * probability[counted]).astype(int), probability[counted] - truth[counted])
    return np.abs(gaps).sum() / counted.sum()
