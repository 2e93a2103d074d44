"""Sparse tables of true and false."""

import numpy as np
from scipy.sparse import csr_array

from linkify.columnar.arrays import Ints
from linkify.errors import LimitError

_MOST_NEEDS = 100_000_000


def table(rows: Ints, columns: Ints, shape: tuple[int, int]) -> csr_array:
    return csr_array(
        (np.ones(len(rows), np.bool_), (rows.astype(np.int32), columns.astype(np.int32))), shape=shape
    )


def product(left: csr_array, right: csr_array) -> csr_array:
    if np.diff(right.indptr)[left.indices].sum() > _MOST_NEEDS:
        raise LimitError(
            "the prerequisites form cycles so large that no path can be worked out; break them up"
        )
    return csr_array(left @ right)
