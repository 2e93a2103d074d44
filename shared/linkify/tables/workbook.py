"""Excel workbooks (xlsx)."""

import re
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import IO, Any, BinaryIO
from zipfile import BadZipFile, ZipFile

import numpy as np
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from linkify.errors import InputError, LimitError
from linkify.tables.header import HEADER_ROWS, Layout, find_header
from linkify.tables.table import CHUNK_ROWS, Chunk, Table, typed_chunk

# A sheet is held in memory whole, as a rectangle from A1 to its farthest cell.
UNPACKED_BYTES = 2**29
SHEET_CELLS = 20_000_000
MAX_COMPRESSION_RATIO = 200

_FILLED_CELL = re.compile(rb"""r\s*=\s*["']([A-Za-z]++)(\d++)["'](?![^<>]*/>)""")
_SHARED_TEXT = re.compile(rb"""t=["']s["'][^<>]*>\s*<(?:\w+:)?v>\s*(\d{1,9})""")
_ERROR_CELL = re.compile(rb"""t=["']e["']""")


class Workbook(Table):
    """The one visible sheet that has the header, or the sheet of the given name."""

    def __init__(self, file: BinaryIO, layouts: Sequence[Layout], name: str | None = None) -> None:
        try:
            _inspect(file)
            file.seek(0)
            with CalamineWorkbook.from_filelike(file) as book:
                sheet, row, filled = _choose_sheet(book, layouts, name)
                self._rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
                merged = sheet.merged_cell_ranges or []
        except InputError:
            raise
        except (BadZipFile, CalamineError, zlib.error, EOFError, RuntimeError, OSError, ValueError) as error:
            raise InputError(f"this is not a readable xlsx workbook ({error})") from None
        super().__init__([str(cell).strip() for cell in self._rows[row]], row + 1)
        self.sheet, self.other_sheets = sheet.name, [other for other in filled if other != sheet.name]
        self._first_row = row + 1
        if sum(max(0, min(end[0], len(self._rows)) - start[0]) for start, end in merged) > SHEET_CELLS:
            raise LimitError(f"the sheet's merged ranges span more than {SHEET_CELLS:,} cells")
        for (top, left), (bottom, _) in merged:
            if row < top and left < len(self.headings):
                for cells in self._rows[top + 1 : bottom + 1]:
                    cells[left] = self._rows[top][left]

    def _chunks(self, positions: Mapping[str, int], lists: Collection[str]) -> Iterator[Chunk]:
        for start in range(self._first_row, len(self._rows), CHUNK_ROWS):
            rows = self._rows[start : start + CHUNK_ROWS]
            lines = np.arange(len(rows)) + start + 1
            yield typed_chunk(lines, self._by_column(rows, lines, positions))


def _choose_sheet(
    book: CalamineWorkbook, layouts: Sequence[Layout], name: str | None
) -> tuple[CalamineSheet, int, list[str]]:
    """The sheet, the row of its header, and the names of all sheets that hold anything."""
    found: list[tuple[CalamineSheet, int]] = []
    errors, filled = [], []
    for about in book.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet:
            continue
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=True)
        if sheet.start:
            filled.append(about.name)
        if about.name != name if name else about.visible != SheetVisibleEnum.Visible:
            continue
        top = sheet.to_python(skip_empty_area=False, nrows=HEADER_ROWS) if sheet.start else []
        try:
            row, _ = find_header([[[str(cell).strip() for cell in cells]] for cells in top], layouts)
        except InputError as error:
            errors.append((sheet.height, InputError(f"sheet {about.name!r}: {error.cause}", line=error.line)))
            continue
        if found:
            raise InputError(
                f"the sheets {found[0][0].name!r} and {about.name!r} both hold a table; keep one"
            )
        found.append((sheet, row))
    if not found:
        absent = InputError(f"no sheet is named {name!r}" if name else "no sheet is visible")
        raise max(errors, key=lambda failed: failed[0])[1] if errors else absent
    return *found[0], filled


def _inspect(file: BinaryIO) -> None:
    """Refuses what would exhaust memory in calamine, and formula errors, which it reads as empty cells."""
    with ZipFile(file) as archive:
        members = archive.infolist()
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError("this zip is not an xlsx workbook; save the table as xlsx or CSV")
        limit = min(
            UNPACKED_BYTES, 2**24 + MAX_COMPRESSION_RATIO * sum(member.compress_size for member in members)
        )
        if sum(member.file_size for member in members) > limit:
            raise LimitError(f"the workbook unpacks to more than {limit:,} bytes; save the table as CSV")
        shared = [
            len(text)
            for member in members
            if member.filename.lower().endswith("sharedstrings.xml")
            for text in re.split(rb"<(?:\w+:)?si\b", archive.read(member))[1:]
        ]
        for member in members:
            # zipfile stops at the declared size, and then fails the checksum of a member that lied.
            with archive.open(member) as part:
                _inspect_part(part, shared)


def _inspect_part(part: IO[bytes], shared: list[int]) -> None:
    """Check one file of the zip. `shared` has the length of each shared string, which is copied for every use."""
    height = width = copied = 0
    is_sheet, tail = False, b""
    while more := part.read(2**20):
        xml = tail + more
        tail = xml[max(xml.rfind(b"<"), len(xml) - 2**12, 0) :]
        is_sheet = is_sheet or b"sheetData" in xml
        if not is_sheet:
            continue
        for error in _ERROR_CELL.finditer(xml):
            tag = xml[xml.rfind(b"<", 0, error.start()) : xml.find(b">", error.end()) + 1]
            if cell := _FILLED_CELL.search(tag):
                cause = f"the cell {(cell[1] + cell[2]).decode()} holds a formula's error, such as #N/A"
                raise InputError(cause, line=int(cell[2][:9]))
        copied += sum(shared[at] for at in map(int, _SHARED_TEXT.findall(xml)) if at < len(shared))
        if copied > UNPACKED_BYTES:
            raise LimitError(f"a sheet's text unpacks to more than {UNPACKED_BYTES:,} bytes; save it as CSV")
        if cells := _FILLED_CELL.findall(xml):
            width = max(width, *map(_column_number, {cell[0] for cell in cells}))
            height = max(height, *(int(digits[:12]) for digits in {cell[1] for cell in cells}))
        if height * width > SHEET_CELLS:
            cause = f"a sheet spans {height:,} rows by {width:,} columns, more than {SHEET_CELLS:,} cells"
            raise LimitError(f"{cause}; clear stray cells or save the table as CSV")


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**at for at, letter in enumerate(letters[:8].upper()[::-1]))
