"""The model as a textbook writes it: every cell in memory, no priors, one start from the majority vote."""

import numpy as np


def dense_em(yes, looked=None, known=None, tolerance=1e-9, iterations=1000):
    """The J×K posterior and the miss and false rates, from boolean I×J×K votes.

    `looked` marks the cells that each actor judged, if not all. `known` is J×K: the truth, or NaN.
    """
    actors, resources, concepts = yes.shape
    seen = np.ones_like(yes) if looked is None else looked
    yeses, noes = ((answer & seen).reshape(actors, -1).astype(float) for answer in (yes, ~yes))
    yes_count, no_count = yeses.sum(axis=1), noes.sum(axis=1)
    posterior = yeses.sum(axis=0) / np.maximum((yeses + noes).sum(axis=0), 1)
    before = -np.inf
    for _ in range(iterations):
        found, missed = yeses @ posterior, noes @ posterior
        rate = posterior.reshape(resources, concepts).mean(axis=0)
        miss, false = missed / (found + missed), (yes_count - found) / (yes_count + no_count - found - missed)
        rate, miss, false = (np.clip(part, 1e-12, 1 - 1e-12) for part in (rate, miss, false))

        if_true = np.tile(np.log(rate), resources) + np.log1p(-miss) @ yeses + np.log(miss) @ noes
        if_false = np.tile(np.log1p(-rate), resources) + np.log(false) @ yeses + np.log1p(-false) @ noes
        if known is not None:
            if_true[known.ravel() == 0], if_false[known.ravel() == 1] = -np.inf, -np.inf
        either = np.logaddexp(if_true, if_false)
        posterior, likelihood = np.exp(if_true - either), either.sum()
        if likelihood - before < tolerance * abs(likelihood):
            break
        before = likelihood
    return posterior.reshape(resources, concepts), miss, false
