"""The report in each of its formats."""

import io
from collections.abc import Callable
from functools import cache
from itertools import groupby

from jinja2 import PackageLoader, Template

from linkify.report import environment
from linkify.schemas.correlation import Correlation, CorrelationFormat
from linkify.schemas.scopes import TABLE_MEDIA_TYPES
from linkify.tables import write_table
from linkify_api.correlation import wording
from linkify_api.correlation.workbook import workbook

_COLUMNS = (
    *("grade", "strand", "code", "wording", "use", "section", "title", "url", "status"),
    *("resources", "confirmed_resources", "leaf", "strand_standards", "strand_confirmed", "strand_proposed"),
)


def table(report: Correlation) -> bytes:
    """A row for each location of each standard, and one for a standard that has none."""
    strands = {
        (one.grade, one.strand): (one.standards, one.confirmed, one.proposed) for one in report.strands
    }
    rows = []
    for row in report.standards:
        found: list[tuple[object, ...]] = [
            (use, one.number, one.title, one.url, one.status, len(one.resources), wording.confirmed(one))
            for use, one in wording.uses(row)
        ]
        rows += [
            (
                row.grade,
                row.strand,
                row.code,
                row.wording,
                *where,
                int(row.leaf),
                *strands[row.grade, row.strand],
            )
            for where in found or [("", "", "", "", row.status, 0, 0)]
        ]
    out = io.BytesIO()
    write_table(out, {name: [row[at] for row in rows] for at, name in enumerate(_COLUMNS)})
    return out.getvalue()


def page(report: Correlation) -> bytes:
    """One file with no scripts and no outside assets."""
    groups = groupby(report.standards, lambda row: (row.grade, row.strand))
    strands = list(zip(report.strands, (list(rows) for _, rows in groups), strict=True))
    return _template().render(report=report, strands=strands, wording=wording).encode()


@cache
def _template() -> Template:
    return environment(PackageLoader("linkify_api.correlation")).get_template("correlation.html")


WRITERS: dict[CorrelationFormat, tuple[str, Callable[[Correlation], bytes]]] = {
    "json": ("application/json", lambda report: report.model_dump_json().encode()),
    "csv": (TABLE_MEDIA_TYPES["csv"], table),
    "xlsx": (TABLE_MEDIA_TYPES["xlsx"], workbook),
    "html": ("text/html", page),
}
