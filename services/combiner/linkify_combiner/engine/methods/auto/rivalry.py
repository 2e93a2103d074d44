"""How many tags a resource usually has.

If that number varies less than it would were concepts independent, tags compete: a strong one counts against
the others, and a weak one gains where it has no rival. The prior is then tilted by a factor for each number of
tags, fitted by EM. A resource's distribution of that number is a product of polynomials, taken as a Fourier
transform so that one tag can be divided out again.
"""

import numpy as np

from linkify.arrays import Floats, Ints, run_starts
from linkify_combiner.engine.grouping import sums_by

COUNTS = 15
"""Numbers of tags from 0 to 14. It is odd, so that no factor of the transform is zero."""
MOST_TAGS = 7.0
"""A resource that is expected to have more takes no part."""
FURTHEST = 2.0
"""Rivals move log odds no further, so that votes can always give a resource one tag more."""
STEPS = 2
"""Taggers give a fixed number of guesses, so EM run to its end would take the number of tags for certain."""
_PRIOR_RESOURCES = 10.0
_DOUBTFUL, _SURE = 3.0, 6.0
"""In standard errors, how much too steady the number must be to count at all, and to count fully."""
_ROOTS = np.exp(-2j * np.pi * np.arange(COUNTS // 2 + 1) / COUNTS)


def shifts(probability: Floats, resource: Ints, concept: Ints, resources: int) -> Floats | None:
    """What its rivals add to each cell's log odds. The cells are sorted, and are those of `resources`
    resources that were judged on every concept."""
    if not len(resource) or not (strength := _strength(probability, resource, concept, resources)):
        return None
    kept = np.bincount(resource, probability)[resource] <= MOST_TAGS
    if not kept.any():
        return None
    resources -= int(run_starts(resource[~kept]).sum())
    probability, first = probability[kept], run_starts(resource[kept])
    starts, row = np.flatnonzero(first), np.cumsum(first) - 1
    spectra = np.stack(
        [np.multiply.reduceat(1 + probability * (root - 1), starts) for root in _ROOTS], axis=1
    )
    rates = np.bincount(concept[kept], probability) / resources
    independent = np.fft.irfft((1 + np.outer(_ROOTS - 1, rates)).prod(axis=1), COUNTS)
    tilt = _tilt(np.maximum(np.fft.irfft(spectra, COUNTS), 0), np.maximum(independent, 1e-9), resources)

    # The mean tilt over the rivals' number of tags, if the cell is false and if it is true.
    duals = np.fft.rfft([tilt, np.roll(tilt, -1)]).conj() * np.where(np.arange(len(_ROOTS)), 2, 1) / COUNTS
    false, true = np.zeros((2, len(row)))
    for root, spectrum, dual in zip(_ROOTS, spectra.T, duals.T, strict=True):
        rivals = spectrum.take(row) / (1 + probability * (root - 1))
        false += (rivals * dual[0]).real
        true += (rivals * dual[1]).real
    shift = np.zeros(len(kept))
    shift[kept] = strength * np.log(np.maximum(true, 1e-9) / np.maximum(false, 1e-9)).clip(
        -FURTHEST, FURTHEST
    )
    return shift


def _strength(probability: Floats, resource: Ints, concept: Ints, resources: int) -> float:
    """From 0 to 1: how surely the probabilities of a resource's concepts are negatively correlated."""
    rates = np.bincount(concept, probability) / resources
    totals = np.bincount(resource, probability)
    variances = sums_by(concept, probability**2, len(rates)) / resources - rates**2
    covariance = totals @ totals / resources - rates.sum() ** 2 - variances.sum()
    error = np.sqrt(max(2 * (variances.sum() ** 2 - variances @ variances), 0) / resources) + 1e-9
    return float(np.clip((-covariance / error - _DOUBTFUL) / (_SURE - _DOUBTFUL), 0, 1))


def _tilt(counts: Floats, independent: Floats, resources: int) -> Floats:
    """How much commoner each number of tags is than independence has it."""
    tilt, bare = np.ones(COUNTS), (resources - len(counts)) * (np.arange(COUNTS) == 0)
    for _ in range(STEPS):
        seen = tilt * ((1 / (counts @ tilt)) @ counts) + bare
        tilt = (seen / independent + _PRIOR_RESOURCES) / (resources + _PRIOR_RESOURCES)
        # A number too rare to have been seen is no likelier than the one before it.
        peak = int(seen.argmax()) + 1
        tilt[peak:] = np.minimum.accumulate(tilt[peak:])
    return tilt
