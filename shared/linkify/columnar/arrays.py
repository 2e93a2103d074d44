"""Array types, and the few set operations on rows of integers that every package needs."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]


@dataclass(frozen=True)
class Columns:
    """Base of the dataclasses whose fields are equally long arrays: a table, stored by column."""

    def columns(self) -> dict[str, NDArray[Any]]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def __getitem__(self, rows: Ints | Bools | slice) -> Self:
        return replace(self, **{name: column[rows] for name, column in self.columns().items()})

    def __add__(self, other: Self) -> Self:
        return self.joined([self, other])

    @classmethod
    def joined(cls, tables: Sequence[Self]) -> Self:
        names = (field.name for field in fields(cls))
        return cls(**{name: np.concatenate([getattr(table, name) for table in tables]) for name in names})


def row_keys(*columns: Ints) -> Ints:
    """One int64 for each row of non-negative integers, which sorts and compares as the row does."""
    keys = columns[0].astype(np.int64)
    for column in columns[1:]:
        width = int(column.max(initial=0)) + 1
        if (int(keys.max(initial=0)) + 1) * width >= 2**63:
            keys = np.unique(keys, return_inverse=True)[1]
            distinct, column = np.unique(column, return_inverse=True)
            width = len(distinct)
        keys *= width
        keys += column
    return keys


def find_rows(wanted: tuple[Ints, ...], among: tuple[Ints, ...]) -> Ints:
    """For each row of `wanted`, the position of an equal row of `among`, or -1."""
    count = len(wanted[0])
    if not count or not len(among[0]):
        return np.full(count, -1, np.int64)
    keys = row_keys(*(np.concatenate(pair) for pair in zip(wanted, among, strict=True)))
    order = np.argsort(keys[count:], kind="stable")
    known = keys[count:][order]
    at = np.minimum(np.searchsorted(known, keys[:count]), len(known) - 1)
    return np.where(known[at] == keys[:count], order[at], -1)


def run_starts(ordered: Ints) -> Bools:
    """Marks the first of each run of equal values."""
    starts = np.ones(len(ordered), np.bool_)
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return starts


def distinct(values: Ints) -> Ints:
    """The distinct values in order. Sorting is several times faster than the hashing of `np.unique`."""
    ordered = np.sort(values)
    return ordered[run_starts(ordered)]


def distinct_rows(*columns: Ints) -> Ints:
    """The position of the first of each distinct row, in the order of the rows' values."""
    keys = row_keys(*columns)
    order = np.argsort(keys, kind="stable")
    return order[run_starts(keys[order])]


def ranking(names: list[str]) -> tuple[list[int], Ints]:
    """The positions of the names in sorted order, and the rank of each name."""
    order = sorted(range(len(names)), key=names.__getitem__)
    rank = np.empty(len(names), np.int32)
    rank[order] = np.arange(len(names), dtype=np.int32)
    return order, rank
