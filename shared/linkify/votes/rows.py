"""The rows of a votes table, with a column for each of a vote's parts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, compress

import numpy as np

from linkify.columnar.arrays import Bools, Floats, Ints
from linkify.tables.coded import Coded


@dataclass(frozen=True)
class Rows:
    columns: Mapping[str, Coded]
    score: Floats | None
    lines: Ints

    def __getitem__(self, rows: Ints | Bools) -> "Rows":
        """These rows, without the texts that only other rows have."""
        columns = {name: _used(column.values, column.codes[rows]) for name, column in self.columns.items()}
        return Rows(columns, None if self.score is None else self.score[rows], self.lines[rows])

    def with_column(self, name: str, column: Coded) -> "Rows":
        return replace(self, columns={**self.columns, name: column})

    @staticmethod
    def joined(parts: Sequence["Rows"]) -> "Rows":
        columns = {name: _joined([part.columns[name] for part in parts]) for name in parts[0].columns}
        scores = [part.score for part in parts if part.score is not None]
        lines = np.concatenate([part.lines for part in parts])
        return Rows(columns, np.concatenate(scores) if scores else None, lines)


def holds(column: Coded, texts: set[str]) -> Bools:
    """For each row, whether its cell is one of these texts."""
    return np.array([value in texts for value in column.values], np.bool_)[column.codes]


def _used(values: list[str], codes: Ints) -> Coded:
    used = np.bincount(codes, minlength=len(values)) > 0
    if used.all():
        return Coded(values, codes)
    return Coded(list(compress(values, used.tolist())), (np.cumsum(used, dtype=np.int32) - 1)[codes])


def _joined(columns: list[Coded]) -> Coded:
    starts = accumulate((len(column.values) for column in columns), initial=0)
    codes = np.concatenate([column.codes + start for column, start in zip(columns, starts, strict=False)])
    return Coded.of([value for column in columns for value in column.values], codes)
