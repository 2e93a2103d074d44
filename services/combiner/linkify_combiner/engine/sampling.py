"""The audit's random sample, which follows from the resources' names and so needs no storing."""

import zlib

import numpy as np

from linkify.columnar.arrays import Bools, Ints
from linkify_combiner.engine.grouping import scramble

_LEAST_PER_SKIP, _MOST_PER_SKIP, _BY_CHANCE = 2, 9, 0.01


def random_order(names: list[str]) -> Ints:
    """An order that never changes: any two names keep theirs, whatever others there are."""
    checksums = np.fromiter(map(zlib.crc32, map(str.encode, names)), np.int64)
    return np.argsort(scramble(checksums), kind="stable")


def sample_length(done: Bools) -> int:
    """The length of the longest prefix of a random order that is nearly all reviewed.

    It may include a skipped resource only if enough reviews follow it. Otherwise the sample would run on past its
    end, and take in the resources that were reviewed for being doubtful. Enough is a run that reviews scattered
    over the order would seldom form, so it is short while few resources are reviewed.
    """
    share = done.sum() / max(len(done), 1)
    runs = range(_LEAST_PER_SKIP, _MOST_PER_SKIP)
    per_skip = next((run for run in runs if share**run <= _BY_CHANCE), _MOST_PER_SKIP)
    balance = np.concatenate([[0], np.cumsum(np.where(done, 1, -per_skip))])
    return int(np.flatnonzero(balance == balance.max())[-1])
