"""The audit's random sample, which follows from the resources' names and so needs no storing."""

import zlib

import numpy as np

from linkify.columnar.arrays import Bools, Ints
from linkify_combiner.engine.grouping import scramble

_REVIEWS_PER_SKIP = 9


def random_order(names: list[str]) -> Ints:
    """An order that never changes: any two names keep theirs, whatever others there are."""
    checksums = np.fromiter(map(zlib.crc32, map(str.encode, names)), np.int64)
    return np.argsort(scramble(checksums), kind="stable")


def sample_length(done: Bools) -> int:
    """The length of the longest prefix of a random order that is nearly all reviewed.

    It may include a skipped resource only if enough reviews follow it. Otherwise the sample would run on past its
    end, and take in the resources that were reviewed for being doubtful.
    """
    balance = np.concatenate([[0], np.cumsum(np.where(done, 1, -_REVIEWS_PER_SKIP))])
    return int(np.flatnonzero(balance == balance.max())[-1])
