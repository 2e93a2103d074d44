"""Grouping equal rows and summing runs of rows, without a Python loop."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from linkify.columnar.arrays import Bools, Floats, Ints, run_starts
from linkify.consensus.tensor import Votes

Hashes = NDArray[np.uint64]


def cell_starts(votes: Votes) -> Ints:
    """Where each pair's run of votes starts, and last the number of votes."""
    edges = np.ones(len(votes) + 1, np.bool_)
    np.not_equal(votes.concept[1:], votes.concept[:-1], out=edges[1:-1])
    edges[1:-1] |= votes.resource[1:] != votes.resource[:-1]
    return np.flatnonzero(edges)


def run_numbers(starts: Ints) -> Ints:
    """For each row, the number of its run."""
    return np.repeat(np.arange(len(starts) - 1, dtype=np.int32), np.diff(starts))


def run_sums(values: NDArray[Any], starts: Ints) -> NDArray[Any]:
    """The sum of each run of unsigned integers, wrapping around. Runs may be empty."""
    running = np.zeros(len(values) + 1, values.dtype)
    np.cumsum(values, out=running[1:], dtype=values.dtype)
    return np.diff(running.take(starts))


def sums_by(groups: Ints, values: Floats | Ints | Bools, count: int) -> Floats:
    """The sum of the values in each of `count` groups."""
    return np.bincount(groups, values, count).astype(float, copy=False)


def gather_runs(starts: Ints, runs: Ints) -> tuple[Ints, Ints]:
    """The rows of the chosen runs, one run after another, and where each run now starts."""
    sizes = starts[runs + 1] - starts[runs]
    new_starts = np.concatenate([[0], np.cumsum(sizes)])
    return np.repeat(starts[runs] - new_starts[:-1], sizes) + np.arange(new_starts[-1]), new_starts


def scramble(tokens: Ints) -> Hashes:
    """A 64-bit hash of each token (SplitMix64), so that a sum of hashes identifies a set of tokens.

    Among ten million different sets, the chance that any two share a sum is 3 in a million.
    """
    bits: Hashes = (tokens.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    bits ^= bits >> np.uint64(31)
    return bits


def group(keys: NDArray[Any]) -> tuple[Ints, Ints, Ints]:
    """Group equal keys. Returns each row's group, one example row of each group, and each group's size."""
    if (top := int(keys.max(initial=0))) < max(4 * len(keys), 2**16):
        keys = keys.astype(np.intp, copy=False)
        sizes = np.bincount(keys, minlength=top + 1)
        numbers = (np.cumsum(sizes > 0) - 1).take(keys)
        sizes = sizes[sizes > 0]
        examples = np.empty(len(sizes), np.intp)
        examples[numbers] = np.arange(len(keys))
        return numbers, examples, sizes
    order = np.argsort(keys)
    starts = np.append(np.flatnonzero(run_starts(keys[order])), len(keys))
    examples = np.minimum.reduceat(order, starts[:-1])
    # Groups in order of appearance keep later look-ups close together in memory.
    appearance = np.argsort(examples)
    rank = np.empty(len(examples), np.intp)
    rank[appearance] = np.arange(len(examples))
    numbers = np.empty(len(keys), np.intp)
    numbers[order] = np.repeat(rank, np.diff(starts))
    return numbers, examples[appearance], np.diff(starts)[appearance]
