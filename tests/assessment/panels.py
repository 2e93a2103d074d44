"""Simulated taggers with a known truth."""

import numpy as np

from linkify_combiner import combine


def world(seed=0, resources=600, concepts=8, errors=(0.1, 0.2, 0.3)):
    """The truth, and for each actor what it says: it misses this share, and adds a fifth of it."""
    dice = np.random.default_rng(seed)
    truth = dice.random((resources, concepts)) < 0.15
    said = [
        np.where(truth, dice.random(truth.shape) > error, dice.random(truth.shape) < error / 5)
        for error in errors
    ]
    return truth, np.array(said)


def with_reviews(said, truth, resources, **options):
    reviewed = np.full(truth.shape, np.nan)
    reviewed[resources] = truth[resources]
    return combine(said, reviewed=reviewed, **options)


def accepted(result):
    dense, pairs = np.zeros(result.tensor.shape[1:], bool), result.pairs
    dense[pairs.resource, pairs.concept] = pairs.accepted
    return dense


def precision_recall(said, truth):
    return (said & truth).sum() / said.sum(), (said & truth).sum() / truth.sum()
