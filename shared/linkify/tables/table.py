"""A table whose header is known, whatever it is stored in."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import orjson

from linkify import limits
from linkify.columnar.arrays import Bools, Ints
from linkify.errors import InputError, LimitError
from linkify.tables.cells import as_text, left_out, located, shown
from linkify.tables.header import Layout

CHUNK_ROWS = 4096
"""Rows in a chunk: few enough for its strings to stay in the processor's cache."""


@dataclass(frozen=True)
class Chunk:
    """Consecutive rows by column, as text without padding, and the line on which each row starts."""

    lines: Ints
    columns: dict[str, list[str]]

    def rows(self) -> Iterator[tuple[int, dict[str, str]]]:
        for line, *cells in zip(self.lines.tolist(), *self.columns.values(), strict=True):
            yield line, dict(zip(self.columns, cells, strict=True))

    def only(self, rows: Bools) -> "Chunk":
        if rows.all():
            return self
        kept = rows.tolist()
        return Chunk(
            self.lines[rows], {name: list(compress(cells, kept)) for name, cells in self.columns.items()}
        )


class Table(ABC):
    """The headings, and one pass over the rows below them."""

    def __init__(self, headings: list[str], line: int | None) -> None:
        self.headings, self.line = headings, line
        self.source: str | None = None
        self.after_chunk: Callable[[], None] = lambda: None
        self.missing = ""
        """The text of a cell that R wrote as a bare NA among quoted names."""
        self.sheet: str | None = None
        self.other_sheets: list[str] = []
        """The other sheets of a workbook that hold anything."""
        self.remarks: list[str] = []
        """Sentences for `notes`. A reader adds what else it left out, such as rows."""
        self.used: set[int] = set()
        """The positions of the columns that `chunks` has read. A reader adds those that need no mention."""

    def notes(self, sheets_read: Collection[str | None] = ()) -> list[str]:
        """What to tell the user once the rows are read: the remarks, and the columns and sheets left out."""
        columns = [heading for at, heading in enumerate(self.headings) if heading and at not in self.used]
        sheets = [name for name in self.other_sheets if name not in sheets_read]
        return [*self.remarks, *left_out("column", columns), *left_out("sheet", sheets)]

    def positions(self, layout: Layout) -> dict[str, int]:
        with located(self.source, self.line):
            return layout.positions(self.headings)

    def chunks(self, positions: Mapping[str, int], lists: Collection[str] = ()) -> Iterator[Chunk]:
        """The given columns, without empty rows and the repeated headers of files that were joined.

        Where the format has lists, a column named in `lists` may hold them; they come as JSON text.
        """
        header = [self.headings[at] for at in positions.values()]
        self.used.update(positions.values())
        count = 0
        with located(self.source):
            for chunk in self._chunks(positions, lists):
                count += len(chunk.lines)
                if count > limits.FILE_ROWS:
                    raise LimitError(f"the table has more than {limits.FILE_ROWS:,} rows; split it")
                yield _only_data(chunk, header)
                self.after_chunk()

    @abstractmethod
    def _chunks(self, positions: Mapping[str, int], lists: Collection[str]) -> Iterator[Chunk]: ...

    def _by_column(
        self, rows: list[list[Any]], lines: Ints, positions: Mapping[str, int]
    ) -> dict[str, list[Any]]:
        """Rows of any length as columns. A value under no heading means that the row's cells have slipped.

        Nameless columns on the left are a margin, or the row numbers that R and pandas write.
        """
        width, widths = len(self.headings), set(map(len, rows))
        margin = next(at for at, heading in enumerate(self.headings) if heading)
        if max(widths, default=0) > width or not all(self.headings[margin:]):
            for row, line in zip(rows, lines.tolist(), strict=True):
                for at in range(margin, len(row)):
                    if (at >= width or not self.headings[at]) and str(row[at]).strip():
                        cause = f"{shown(row[at])} stands in column {at + 1}, which has no heading"
                        raise InputError(f"{cause}; a cell that holds the separator needs quotes", line=line)
        if min(widths, default=0) >= width:
            return {name: [row[at] for row in rows] for name, at in positions.items()}
        return {name: [row[at] if at < len(row) else "" for row in rows] for name, at in positions.items()}


def typed_chunk(lines: Ints, columns: Mapping[str, list[object]], lists: Collection[str] = ()) -> Chunk:
    """A chunk from values that have types, as a workbook's, JSON's and Python's do."""
    return Chunk(lines, {name: texts(values, lines, name in lists) for name, values in columns.items()})


def texts(values: Iterable[object], lines: Ints, lists: bool = False) -> list[str]:
    if lists:
        values = [orjson.dumps(value).decode() if isinstance(value, list) else value for value in values]
    cells: list[str] = []
    try:
        # After an error, the number of cells converted so far gives the failing line.
        cells.extend(value.strip() if type(value) is str else as_text(value) for value in values)
    except InputError as error:
        raise InputError(error.cause, line=int(lines[len(cells)])) from None
    return cells


def _only_data(chunk: Chunk, header: Sequence[str]) -> Chunk:
    columns = list(chunk.columns.values())
    # In a table of one column, a cell that repeats the heading is more likely a value.
    repeats = len(header) > 1 and header[0] in columns[0]
    if not repeats and any(map(all, columns)):
        return chunk
    kept = [any(row) and not (repeats and list(row) == header) for row in zip(*columns, strict=True)]
    return chunk.only(np.array(kept, np.bool_))
