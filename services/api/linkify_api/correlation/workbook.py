"""The report as a workbook, laid out for reading, filtering and printing."""

import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from linkify.errors import LimitError
from linkify.schemas.correlation import Correlation, Location
from linkify.tables.writer import XLSX_CELL_LENGTH, XLSX_ROWS, write_text
from linkify_api.correlation import wording

_MOST_LINKS, _LINK_LENGTH = 65_530, 2_079
"""Excel's limits on the hyperlinks of a sheet. Past them, an address is plain text."""
_LINE_HEIGHT, _ROW_HEIGHT = 15, 409
"""In points. The second is the most that Excel allows."""
_COLOURS = {"confirmed": "#d9efdf", "proposed": "#fdf1cf", "gap": "#f9dcd9"}


class _Link(NamedTuple):
    url: str


def workbook(report: Correlation) -> bytes:
    from xlsxwriter import Workbook

    out = io.BytesIO()
    with Workbook(out, {"constant_memory": True}) as book:
        book.set_properties({"title": wording.title(report)[:255]})
        sheets = _Sheets(book)
        counts = dict.fromkeys(("Standards", "Taught", "Assessed", "Confirmed", "Proposed", "Gaps"), 12)
        sheets.add(
            "Coverage",
            {"Grade": 12, "Strand": 48} | counts | {"Share confirmed": 17, "With proposed": 17},
            (
                (
                    *(one.grade, one.strand, one.standards, one.taught, one.assessed),
                    *(one.confirmed, one.proposed, one.gaps),
                    *one.shares,
                )
                for one in (*report.strands, report.total)
            ),
            preface=[wording.title(report), wording.subtitle(report), *report.notes, *wording.LEGEND, ""],
        )
        standard = {"Grade": 12, "Strand": 24, "Code": 14, "Standard": 64}
        sheets.add(
            "Correlation",
            standard | {"Status": 11, "Taught in": 52, "Assessed in": 64},
            (
                (
                    row.grade,
                    row.strand,
                    row.code,
                    row.wording,
                    row.status,
                    _cell(row.taught),
                    _cell(row.assessed),
                )
                for row in report.standards
            ),
        )
        found = [(row.code, use, one) for row in report.standards for use, one in wording.uses(row)]
        where = {"Code": 14, "Use": 10, "Section": 9, "Title": 80, "Status": 11}
        sheets.add(
            "Locations",
            where | {"Resources": 12, "Confirmed": 12, "Link": 90},
            (
                (
                    *(code, use, one.number, one.title, one.status),
                    *(len(one.resources), wording.confirmed(one), _Link(one.url)),
                )
                for code, use, one in found
            ),
        )
        sheets.add(
            "Resources",
            where | {"Probability": 13, "Kind": 11, "Link": 110},
            (
                (code, use, at.number, one.title, one.status, one.probability, one.kind, _Link(one.url))
                for code, use, at in found
                for one in at.resources
            ),
        )
        sheets.add(
            "Gaps",
            standard | {"Gap": 22},
            ((row.grade, row.strand, row.code, row.wording, lack) for lack, row in wording.gaps(report)),
        )
    return out.getvalue()


def _cell(locations: Sequence[Location]) -> str:
    lines = []
    for one in (shown := wording.listed(locations)):
        remarks = ", ".join(filter(None, (wording.contents(one), "proposed" * (one.status == "proposed"))))
        lines.append(f"{one.title} ({remarks})" if remarks else one.title)
    if more := len(locations) - len(shown):
        lines.append(f"and {more:,} more on the sheet Locations")
    return "\n".join(lines)


def _lines(value: object, width: int) -> int:
    """About how many lines a cell takes when it is wrapped."""
    return sum(1 + len(line) // width for line in value.split("\n")) if isinstance(value, str) else 1


class _Sheets:
    def __init__(self, book: Any) -> None:
        self._book, top = book, {"valign": "top"}
        self._title = book.add_format({"bold": True, "font_size": 14})
        self._header = book.add_format({"bold": True, "font_color": "#ffffff", "bg_color": "#23395b"})
        self._plain = book.add_format(top | {"text_wrap": True})
        self._share = book.add_format(top | {"num_format": "0%"})
        self._link = book.add_format(top | {"font_color": "#0b57d0", "underline": 1})
        self._statuses = {name: book.add_format(top | {"bg_color": fill}) for name, fill in _COLOURS.items()}

    def add(
        self, name: str, widths: Mapping[str, int], rows: Iterable[Sequence[Any]], preface: Sequence[str] = ()
    ) -> None:
        sheet = self._book.add_worksheet(name)
        for at, line in enumerate(preface):
            write_text(sheet, at, 0, line, None if at else self._title)
        at = first = len(preface)
        for column, (heading, width) in enumerate(widths.items()):
            sheet.set_column(column, column, width)
            sheet.write_string(first, column, heading, self._header)
        for at, values in enumerate(rows, first + 1):
            if at > XLSX_ROWS:
                raise LimitError(
                    f"a sheet holds {XLSX_ROWS:,} rows, and there are more tags; write CSV instead"
                )
            # Excel fits a row to its wrapped text, but several other readers do not.
            if (lines := max(map(_lines, values, widths.values()))) > 1:
                sheet.set_row(at, min(_LINE_HEIGHT * lines, _ROW_HEIGHT))
            for column, (heading, value) in enumerate(zip(widths, values, strict=True)):
                self._write(sheet, at, column, value, is_status=heading == "Status")
        if not preface:
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, at, len(widths) - 1)
        # Grades and section numbers are text, or 1.10 would read as 1.1.
        sheet.ignore_errors({"number_stored_as_text": f"A1:C{at + 1}"})
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        sheet.repeat_rows(first)

    def _write(self, sheet: Any, row: int, column: int, value: Any, *, is_status: bool) -> None:
        if isinstance(value, _Link):
            if row <= _MOST_LINKS and len(value.url) <= _LINK_LENGTH and wording.is_web_address(value.url):
                sheet.write_url(row, column, value.url, self._link)
            else:
                write_text(sheet, row, column, value.url, self._plain)
        elif isinstance(value, float):
            sheet.write_number(row, column, value, self._share)
        elif isinstance(value, int):
            sheet.write_number(row, column, value, self._plain)
        elif value:
            text = value if len(value) < XLSX_CELL_LENGTH else f"{value[: XLSX_CELL_LENGTH - 1]}…"
            write_text(sheet, row, column, text, self._statuses[value] if is_status else self._plain)
