"""Collaborative filtering of what the Rasch model leaves unexplained.

Each model yields scorers, from its most regularised setting to its least. A score is added to the Rasch logit.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import svds

from linkify.columnar.arrays import Floats, Ints
from linkify_algorithms.responses.answers import Answers

Scorer = Callable[[Ints, Ints], Floats]

_BLOCK_CELLS = 2_000_000
_OVERLAP = 10.0
"""Shrinkage, as a number of answers: similarities and scalings that rest on few answers are damped."""


def products(left: Floats, right: Floats, rows: Ints, columns: Ints) -> Floats:
    """The entries of left · rightᵀ at these rows and columns."""
    return np.asarray(np.einsum("nk,nk->n", left.take(rows, axis=0), right.take(columns, axis=0)))


def leading_factors(matrix: csr_array, count: int) -> tuple[Floats, Floats, Floats]:
    """Up to `count` left vectors, singular values and right vectors, the largest first."""
    if min(matrix.shape) <= 2 * count:
        left, values, right = np.linalg.svd(matrix.toarray(), full_matrices=False)
    elif not matrix.data.any():
        return np.zeros((matrix.shape[0], count)), np.zeros(count), np.zeros((matrix.shape[1], count))
    else:
        start = np.random.default_rng(0).normal(size=min(matrix.shape))
        left, values, right = svds(matrix, count, tol=1e-3, v0=start)
    order = np.argsort(-values)[:count]
    return left[:, order], values[order], right[order].T


def balanced(answers: Answers, values: Floats) -> tuple[csr_array, Floats, Floats]:
    """The values as a matrix in which busy students and questions do not dominate, and the two scalings."""
    seen = answers.matrix()
    rows, columns = ((seen.sum(axis=axis) + _OVERLAP) ** -0.5 for axis in (1, 0))
    return csr_array(diags_array(rows) @ answers.matrix(values) @ diags_array(columns)), rows, columns


def knn_user(answers: Answers, residual: Floats) -> Iterator[Scorer]:
    """User-based nearest neighbours: how the most similar students did on this question."""
    yield from _neighbours(answers.matrix(residual), answers.matrix())


def knn_item(answers: Answers, residual: Floats) -> Iterator[Scorer]:
    """Item-based nearest neighbours: how this student did on the most similar questions."""
    for scorer in _neighbours(answers.matrix(residual).T.tocsr(), answers.matrix().T.tocsr()):
        yield partial(_swapped, scorer)


def _swapped(scorer: Scorer, student: Ints, resource: Ints) -> Floats:
    return scorer(resource, student)


def _neighbours(residual: csr_array, seen: csr_array) -> Iterator[Scorer]:
    """Scorers with fewer and fewer nearest neighbours. Similarity is the cosine of two rows' residuals."""
    unit = csr_array(
        diags_array((residual.power(2).sum(axis=1) + _OVERLAP / 4) ** -0.5) @ residual, dtype=np.float32
    )
    across, size, most = unit.T.tocsr(), unit.shape[0], min(160, unit.shape[0])
    nearest, likeness = np.zeros((size, most), np.int32), np.zeros((size, most), np.float32)
    for start in range(0, size, step := max(_BLOCK_CELLS // size, 1)):
        block = unit[start : start + step] @ across
        for row, (low, high) in enumerate(pairwise(block.indptr.tolist()), start):
            values, others = block.data[low:high], block.indices[low:high]
            kept = np.flatnonzero((values > 0) & (others != row))
            if len(kept) > most:
                kept = kept[np.argpartition(-values[kept], most)[:most]]
            kept = kept[np.argsort(-values[kept])]
            nearest[row, : len(kept)], likeness[row, : len(kept)] = others[kept], values[kept]
    # As complex numbers, one product gives both the weighted sum and the sum of the weights.
    both = csr_array(residual + 1j * seen, dtype=np.complex64)

    def score(count: int, rows: Ints, columns: Ints) -> Floats:
        scores = np.zeros(len(rows))
        ends = np.arange(size + 1) * count
        weights = csr_array(
            (likeness[:, :count].ravel(), nearest[:, :count].ravel(), ends), shape=(size, size)
        )
        for start in range(0, size, step := max(_BLOCK_CELLS // both.shape[1], 1)):
            wanted = np.flatnonzero((rows >= start) & (rows < start + step))
            if wanted.size:
                sums = (weights[start : start + step] @ both).toarray()[rows[wanted] - start, columns[wanted]]
                scores[wanted] = sums.real / (sums.imag + 0.5)
        return scores

    for count in (160, 40, 10, 4):
        yield partial(score, min(count, most))


def svd(answers: Answers, residual: Floats) -> Iterator[Scorer]:
    """The truncated singular value decomposition, with blanks as zeros."""
    matrix, rows, columns = balanced(answers, residual)
    left, values, right = leading_factors(matrix, 32)
    left, right = left * values / rows[:, None], right / columns[:, None]
    for rank in (1, 2, 4, 8, 16, 32):
        yield partial(products, left[:, :rank], right[:, :rank])


def als(answers: Answers, residual: Floats, rank: int = 8) -> Iterator[Scorer]:
    """Alternating least squares on the answered cells alone, with less and less of a ridge."""
    values, seen = answers.matrix(residual), answers.matrix()
    _, sizes, right = leading_factors(values, rank)

    def solved(values: csr_array, seen: csr_array, other: Floats, ridge: float) -> Floats:
        width = other.shape[1]
        grams = (seen @ (other[:, :, None] * other[:, None]).reshape(len(other), -1)).reshape(
            -1, width, width
        )
        return np.linalg.solve(grams + ridge * np.eye(width), (values @ other)[:, :, None])[:, :, 0]

    start, turned = right * np.sqrt(sizes), (values.T.tocsr(), seen.T.tocsr())
    # The ridge is a share of the first singular value, at which it would shrink every factor to zero.
    for share in (0.7, 0.5, 0.35, 0.25, 0.15, 0.08):
        ridge, right = share * sizes[0] + 1e-3, start
        for _ in range(5):
            left = solved(values, seen, right, ridge)
            right = solved(*turned, left, ridge)
        yield partial(products, left, right)


def autoencoder(answers: Answers, residual: Floats, width: int = 16) -> Iterator[Scorer]:
    """A denoising autoencoder of a student's answers, with one hidden layer, trained by Adam.

    In each epoch it sees a random part of the answers, and is judged on the rest.
    """
    rng = np.random.default_rng(0)
    weights = rng.normal(0, 0.05, (2, answers.shape[1], width))
    first, second = np.zeros((2, *weights.shape))
    scale = 4 / np.sqrt(np.bincount(answers.student, minlength=answers.shape[0]) + _OVERLAP)
    inputs = residual * scale[answers.student]
    for epoch in range(1, 161):
        shown = rng.random(len(answers)) < 0.7
        given, judged = answers[shown].matrix(inputs[shown] / 0.7), answers[~shown]
        hidden = np.tanh(given @ weights[0])
        error = judged.matrix(
            products(hidden, weights[1], judged.student, judged.resource) - residual[~shown]
        )
        gradient = (
            np.stack([given.T @ ((error @ weights[1]) * (1 - hidden**2)), error.T @ hidden]) + 0.5 * weights
        )
        first += 0.1 * (gradient - first)
        second += 0.01 * (gradient**2 - second)
        weights = weights - 0.02 * first / (1 - 0.9**epoch) / (np.sqrt(second / (1 - 0.99**epoch)) + 1e-8)
        if epoch in (10, 20, 40, 80, 160):
            yield partial(products, np.tanh(answers.matrix(inputs) @ weights[0]), weights[1])
