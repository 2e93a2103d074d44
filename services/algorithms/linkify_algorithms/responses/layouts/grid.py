"""What the layouts with a row for each student share."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from sys import intern
from typing import Self

import numpy as np

from linkify.columnar.arrays import Bools, Floats, Ints
from linkify.errors import InputError
from linkify.tables import Layout, Table
from linkify.tables.cells import left_out, shown
from linkify_algorithms.responses import marks
from linkify_algorithms.responses.headings import places


@dataclass(frozen=True)
class Recognised(Layout):
    """A header that is known by the pattern of its headings."""

    test: Callable[[Sequence[str]], bool] = field(kw_only=True)

    def found(self, headings: Iterable[str]) -> set[str]:
        return {"student", "question"} if self.test(list(headings)) else set()


@dataclass(frozen=True)
class Grid:
    """All of a table's cells, by column."""

    table: Table
    headings: list[str]
    """The table's headings, with a blank for each that the user leaves out."""
    cells: list[list[str]]
    lines: Ints

    @classmethod
    def of(cls, table: Table, headings: list[str]) -> Self:
        cells: list[list[str]] = [[] for _ in headings]
        lines: list[Ints] = [np.empty(0, np.int64)]
        used = set(table.used)
        for chunk in table.chunks({str(at): at for at in range(len(headings))}):
            lines.append(chunk.lines)
            for column, more in zip(cells, chunk.columns.values(), strict=True):
                column.extend(map(intern, more))
        table.used = used
        return cls(table, headings, cells, np.concatenate(lines))

    def use(self, at: int) -> list[str]:
        """A column's cells. The column is then not reported as left out."""
        self.table.used.add(at)
        return self.cells[at]

    def without(self, rows: Sequence[bool] | Bools, report: bool = True) -> Self:
        """The grid without these rows, which are reported by their first cell that holds anything."""
        dropped = np.flatnonzero(rows).tolist()
        if not dropped:
            return self
        if report:
            labels = [next(column[row] for column in self.cells if column[row]) for row in dropped]
            self.table.remarks += left_out("row", labels)
        kept = np.logical_not(rows)
        cells = [list(compress(column, kept.tolist())) for column in self.cells]
        return replace(self, cells=cells, lines=self.lines[kept])

    def first_filled(self, names: Iterable[str]) -> list[str] | None:
        """The first of the columns with these headings that has no empty cell."""
        return next((self.use(at) for at in places(self.headings, names) if all(self.cells[at])), None)

    def joined(self, positions: Iterable[int]) -> list[str]:
        """Each row's cells in these columns as one name, such as `Lee, Ann`."""
        return [", ".join(filter(None, parts)) for parts in zip(*map(self.use, positions), strict=True)]

    def anonymous(self) -> list[str]:
        self.table.remarks.append("No column names every student, so each row counts as a student.")
        return [str(row + 1) for row in range(len(self.lines))]

    def credit(self, at: int, maximum: float | None = None, clip: bool = False) -> Floats:
        try:
            return marks.parsed(self.cells[at], self.lines, lambda text: marks.credit(text, maximum, clip))
        except InputError as error:
            raise InputError(f"under {shown(self.headings[at])}, {error.cause}", line=error.line) from None


@dataclass(frozen=True)
class Question:
    name: str
    column: int
    credit: Floats
    """The credit in each row of the grid."""


@dataclass(frozen=True)
class Gradebook:
    """What a layout finds in a grid."""

    grid: Grid
    """The rows that are students' attempts."""
    students: Callable[[], list[str]]
    """Gives each row's student. It is not called if the user names the column."""
    questions: list[Question]


def numbered_apart(questions: Iterable[Question]) -> list[Question]:
    """The questions with their names on one line, and with `(2)` after the second of the same name."""
    seen, result = Counter[str](), []
    for question in questions:
        name = " ".join(question.name.split())
        seen[name] += 1
        result.append(replace(question, name=name if seen[name] == 1 else f"{name} ({seen[name]})"))
    return result
