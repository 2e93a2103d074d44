"""Searching sparse vectors for the most similar ones, in time that is linear in their number."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from linkify.columnar.arrays import Floats, Ints

_MOST_POSTINGS = 1000
"""A term finds only this many vectors: those in which it weighs most."""
_ROWS_AT_ONCE = 256


def largest(values: Floats, most: int) -> Ints:
    """The positions of the largest values, in no order."""
    return np.argpartition(-values, most - 1)[:most] if len(values) > most else np.arange(len(values))


def pruned(matrix: csr_array, most: int) -> csr_array:
    """The matrix with only the largest entries of each row."""
    kept = csr_array(matrix, copy=True)
    for row in np.flatnonzero(np.diff(kept.indptr) > most):
        values = kept.data[kept.indptr[row] : kept.indptr[row + 1]]
        values[np.argpartition(values, -most)[:-most]] = 0
    kept.eliminate_zeros()
    return kept


def used_columns(matrix: csr_array) -> csr_array:
    """The matrix without its empty columns, so that work on a few rows does not grow with the number of all terms."""
    used, columns = np.unique(matrix.indices, return_inverse=True)
    return csr_array((matrix.data, columns, matrix.indptr), shape=(matrix.shape[0], len(used)))


def matches(vectors: csr_array, offered: Ints) -> Iterator[tuple[Ints, Floats]]:
    """For each vector in turn: the offered rows that share a term with it, and their dot products with it."""
    postings = pruned(csr_array(vectors[offered].T), _MOST_POSTINGS)
    for start in range(0, vectors.shape[0], _ROWS_AT_ONCE):
        found = vectors[start : start + _ROWS_AT_ONCE] @ postings
        for first, last in zip(found.indptr[:-1], found.indptr[1:], strict=True):
            yield offered[found.indices[first:last]], found.data[first:last]
