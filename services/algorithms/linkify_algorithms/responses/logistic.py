"""What the models share of the logistic link."""

import numpy as np

from linkify.columnar.arrays import Bools, Floats


def sigmoid(logits: Floats) -> Floats:
    """Several times faster than SciPy's `expit`, and never exactly 0 or 1 in double precision."""
    chances: Floats = 1 / (1 + np.exp(-logits.clip(-30, 30)))
    return chances


def logit(chances: Floats) -> Floats:
    chances = np.clip(chances, 1e-9, 1 - 1e-9)
    logits: Floats = np.log(chances / (1 - chances))
    return logits


def flattening(variance: Floats) -> Floats:
    """The factor by which doubt about a logit draws its mean probability toward a half (MacKay, 1992)."""
    factor: Floats = 1 / np.sqrt(1 + np.pi / 8 * variance)
    return factor


def log_loss(logits: Floats, correct: Floats | Bools) -> float:
    return float((np.logaddexp(0, logits) - correct * logits).mean())


def regress(features: Floats, truth: Floats | Bools, offset: Floats, ridge: float) -> Floats:
    """The weights of a logistic regression on a few columns, by Newton's method with halved steps.

    scikit-learn's takes no offset, and importing scipy.optimize takes longer than most commands' fits.
    """
    weights, penalty = np.zeros(features.shape[1]), ridge * np.eye(features.shape[1])

    def cost(tried: Floats) -> float:
        return log_loss(offset + features @ tried, truth) * len(truth) + ridge / 2 * float(tried @ tried)

    for _ in range(25):
        chance, before = sigmoid(offset + features @ weights), cost(weights)
        curvature = (features.T * (chance * (1 - chance))) @ features + penalty
        step = np.linalg.solve(curvature, features.T @ (truth - chance) - ridge * weights)
        while (after := cost(weights + step)) > before + 1e-6:
            step /= 2
        weights += step
        if before - after < 1e-3:
            break
    return weights
