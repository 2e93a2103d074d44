"""CSV and TSV."""

import csv
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import TextIO

import numpy as np

from linkify import limits
from linkify.errors import InputError, LimitError
from linkify.tables.cells import shown
from linkify.tables.header import HEADER_ROWS, Layout, find_header
from linkify.tables.table import Chunk, Table
from linkify.text import without_marks

SEPARATORS = ",;\t|"
BLOCK_LENGTH = 2**16
ROW_LENGTH = limits.JSON_BYTES
HEADER_LENGTH = 2**20

FORMULA = re.compile(r"(?![+-]\d+(?:\.\d+)?\Z)['\s]*[=+\-@]")
"""Matches text that a spreadsheet would run as a formula, with or without leading apostrophes.

The writer puts an apostrophe before such text, and the reader takes one off. A signed number is harmless.
"""

_ASCII_SPACES = " \t\v\f\x1c\x1d\x1e\x1f"


def read_block(text: TextIO) -> str:
    """Some whole lines, each with its line break. Empty at the end of the file."""
    block = without_marks(text.read(BLOCK_LENGTH) + read_line(text, ROW_LENGTH))
    return block if not block or block.endswith("\n") else f"{block}\n"


def read_line(text: TextIO, limit: int) -> str:
    line = text.readline(limit + 1)
    if len(line) > limit:
        raise LimitError(f"a line is longer than {limit:,} characters")
    return line


class Delimited(Table):
    def __init__(self, text: TextIO, layouts: Sequence[Layout]) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), 2 * ROW_LENGTH))
        top = [without_marks(read_line(text, ROW_LENGTH)) for _ in range(HEADER_ROWS)]
        declared = re.match(r'"?sep=(.)', top[0], re.IGNORECASE)
        separators = SEPARATORS
        if declared and declared[1] not in '" ':
            separators, top[0] = declared[1], ""
        _read_to_closing_quote(text, top)
        readings = [[_headings(top, row, one)[0] for one in separators] for row in range(HEADER_ROWS)]
        row, way = find_header(readings, layouts)
        headings = readings[row][way]
        if _has_row_names(top[row:], [ways[way] for ways in readings[row:]]):
            headings = ["", *headings]
        super().__init__(headings, row + 1)
        self._text, self._separator = text, separators[way]
        self._quotes_text = top[row].count('"') >= 2 * len(readings[row][way])
        height = _headings(top, row, self._separator)[1]
        self._first_line = row + height + 1
        text.seek(0)
        for _ in range(row + height):
            text.readline()

    def _chunks(self, positions: Mapping[str, int], lists: Collection[str]) -> Iterator[Chunk]:
        line, unfinished = self._first_line, ""
        while more := read_block(self._text):
            block, unfinished = unfinished + more, ""
            chunk = self._split(block, line, positions)
            if chunk:
                line += len(chunk.lines)
            else:
                chunk, line, unfinished = self._parse(block, line, positions)
            yield self._tidied(chunk, block)
            if len(unfinished) > ROW_LENGTH:
                break
        if unfinished:
            raise InputError("a quote opens in this row and is never closed", line=line)

    def _split(self, block: str, line: int, positions: Mapping[str, int]) -> Chunk | None:
        """The fast path: split a block with no list for each row. None if it has quotes or a row of another length."""
        if '"' in block or not all(self.headings[1:]):
            return None
        separator, step = self._separator, len(self.headings) + 1
        # Each line break becomes a cell of its own, which must then come after every whole row.
        spread = block.replace("\n", f"{separator}\n{separator}")
        count = (len(spread) - len(block)) // 2
        cells = spread.split(separator)
        cells.pop()
        if len(cells) != count * step or cells[step - 1 :: step].count("\n") != count:
            return None
        return Chunk(np.arange(line, line + count), {name: cells[at::step] for name, at in positions.items()})

    def _parse(self, block: str, line: int, positions: Mapping[str, int]) -> tuple[Chunk, int, str]:
        """Parse a block as CSV. Returns the whole rows, the next line's number, and a last row whose quote is open."""
        texts = [f"{text}\n" for text in self._without_bare_na(self._without_padding(block)).split("\n")[:-1]]
        reader = csv.reader(texts, delimiter=self._separator, skipinitialspace=True, strict=True)
        rows, starts = [], [0]
        try:
            for row in reader:
                rows.append(row)
                starts.append(reader.line_num)
        except csv.Error as error:
            if "end of data" not in str(error):
                cause = "a quote is left open or has text after it; inside quotes, write a quote twice"
                raise InputError(cause, line=line + starts[-1]) from None
        done = starts.pop()
        lines = np.array(starts, np.int64) + line
        if len(self.headings) > 1 and 1 in map(len, rows):
            # A footer or a row with another separator would otherwise be read as a name.
            for at, row in enumerate(rows):
                if len(row) == 1 and row[0].strip():
                    cause = f"the row {shown(row[0])} has one cell, and the header has {len(self.headings)}"
                    raise InputError(f"{cause}, parted by {self._separator!r}", line=int(lines[at]))
        columns = self._by_column(rows, lines, positions)
        return Chunk(lines, columns), line + done, "".join(islice(texts, done, None))

    def _without_padding(self, block: str) -> str:
        """Drops spaces after closing quotes, which a strict parser takes for text."""
        if '" ' not in block:
            return block
        quoted = rf'(?<![^\n{re.escape(self._separator)}]) *+("(?:[^"]++|"")*+(?:"|\Z)) *'
        return re.sub(quoted, r"\1", block)

    def _without_bare_na(self, block: str) -> str:
        """R quotes every heading and every text, so that NA without quotes is a missing value."""
        if not self._quotes_text or "NA" not in block or '"' not in block:
            return block
        inside = rf"[^\n{re.escape(self._separator)}]"
        cells = rf'(?<!{inside})(?:("(?:[^"]++|"")*+(?:"|\Z))|NA(?!{inside}))'
        return re.sub(cells, lambda found: found[1] or self.missing, block)

    def _tidied(self, chunk: Chunk, block: str) -> Chunk:
        columns = chunk.columns
        spaces = _ASCII_SPACES.replace(self._separator, "")
        if '"' in block or not block.isascii() or any(space in block for space in spaces):
            columns = {name: list(map(str.strip, cells)) for name, cells in columns.items()}
        if "'" in block:
            columns = {name: list(map(_unguarded, cells)) for name, cells in columns.items()}
        return Chunk(chunk.lines, columns)


def _has_row_names(lines: list[str], rows: list[list[str]]) -> bool:
    """Whether R's `write.table` wrote this: it starts each row with a quoted name, and gives that no heading."""
    header, *data = filter(None, rows)
    return (
        all(line.startswith('"') for line in lines if line.strip())
        and {len(row) for row in data} == {len(header) + 1}
        and len({row[0] for row in data}) == len(data) > 1
        and any(row[-1] for row in data)
    )


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell, 1) else cell


def _read_to_closing_quote(text: TextIO, top: list[str]) -> None:
    """Adds lines to `top` while a quote is open, since headings that are questions may have many lines."""
    quotes, length = sum(line.count('"') for line in top), sum(map(len, top))
    while quotes % 2 and length < HEADER_LENGTH and (line := read_line(text, ROW_LENGTH)):
        top.append(line)
        quotes, length = quotes + line.count('"'), length + len(line)


def _headings(top: list[str], row: int, separator: str) -> tuple[list[str], int]:
    """The cells of the row that starts on this line, and its number of lines. With faulty quotes, it has one line."""
    for end, strict in ((None, True), (row + 1, False)):
        lines = (line[:HEADER_LENGTH] for line in islice(top, row, end))
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
        with suppress(csv.Error):
            return [_unguarded(cell.strip()) for cell in next(reader)], reader.line_num
    return [], 1
