"""Writes a table so that no spreadsheet runs its text and `read_table` gives the same text back."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, BinaryIO, Literal

import numpy as np
import orjson
from numpy.typing import NDArray

from linkify.errors import InputError, LimitError
from linkify.tables.cells import shown
from linkify.tables.delimited import FORMULA
from linkify.tables.table import CHUNK_ROWS

TableFormat = Literal["csv", "tsv", "xlsx", "jsonl"]
Values = Sequence[Any] | NDArray[Any]

XLSX_ROWS = 2**20 - 1
XLSX_CELL_LENGTH = 2**15 - 1

# Every separator is quoted, not only the file's own: a spreadsheet splits by the one of its locale.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
_NEEDS_CARE = re.compile(r"""[",;\t\r\n]|\0['\s]*[=+\-@]""")


def write_table(out: BinaryIO, columns: Mapping[str, Values], format: TableFormat = "csv") -> None:
    """Writes equally long columns of text, numbers, booleans and None. `out` is left open."""
    lengths = {len(values) for values in columns.values()}
    if len(lengths) != 1:
        raise InputError(f"expected columns of one length, found lengths {sorted(lengths)}")
    names, count = list(columns), lengths.pop()
    batches = (
        [_plain(values[start : start + CHUNK_ROWS]) for values in columns.values()]
        for start in range(0, count, CHUNK_ROWS)
    )
    if format == "xlsx":
        if count > XLSX_ROWS:
            raise LimitError(f"a sheet holds {XLSX_ROWS:,} rows and there are {count:,}; write CSV instead")
        _write_workbook(out, names, batches)
    elif format == "jsonl":
        for batch in batches:
            records = (dict(zip(names, row, strict=True)) for row in zip(*batch, strict=True))
            out.write(b"\n".join(map(orjson.dumps, records)) + b"\n")
    elif format in ("csv", "tsv"):
        join = ("," if format == "csv" else "\t").join
        for batch in chain([[[name] for name in names]], batches):
            out.write("\n".join(map(join, zip(*map(_cells, batch), strict=True))).encode() + b"\n")
    else:
        raise InputError(f"expected the format csv, tsv, xlsx or jsonl, found {format!r}")


def _plain(values: Values) -> list[Any]:
    return list(values.tolist() if isinstance(values, np.ndarray) else values)


def _cells(values: list[Any]) -> list[str]:
    """One column as CSV cells. Whole columns are checked at once, since few cells need anything."""
    types = set(map(type, values))
    if types <= {int, float}:
        # orjson prints numbers several times faster than `repr`, and NaN as null.
        return orjson.dumps(values).decode()[1:-1].replace("null", "").split(",")
    if types == {str} and not _NEEDS_CARE.search("\0" + "\0".join(values)):
        return values
    return list(map(_cell, values))


def _cell(value: Any) -> str:
    if _is_missing(value):
        return ""
    if isinstance(value, bool | int | float):
        return str(value).lower()
    text = str(value)
    if FORMULA.match(text):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _is_missing(value: Any) -> bool:
    return value is None or value != value


def _write_workbook(out: BinaryIO, names: list[str], batches: Iterator[list[list[Any]]]) -> None:
    from xlsxwriter import Workbook

    rows = chain([names], chain.from_iterable(zip(*batch, strict=True) for batch in batches))
    with Workbook(out, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        for row, values in enumerate(rows):
            for column, value in enumerate(values):
                if isinstance(value, str):
                    write_text(sheet, row, column, value)
                elif not _is_missing(value):
                    sheet.write(row, column, value)


def write_text(sheet: Any, row: int, column: int, value: str, style: Any = None) -> None:
    """Writes a cell of an XlsxWriter sheet that is never read as a formula or as markup."""
    # XlsxWriter takes text between <r> and </r> for XML, and writes it unescaped.
    text = f"{value} " if value.endswith("</r>") else value
    if len(text) > XLSX_CELL_LENGTH:
        raise LimitError(f"{shown(value)} is too long for a sheet's cell; write CSV instead")
    sheet.write_string(row, column, text, style)
