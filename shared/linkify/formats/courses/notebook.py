"""Jupyter notebooks: their Markdown and code, without outputs and solutions."""

import re
from collections import Counter
from collections.abc import Iterator
from html import escape
from typing import Any
from urllib.parse import quote

import orjson

from linkify.errors import InputError
from linkify.formats.courses.course import Course, Part
from linkify.formats.courses.documents import named, read_pages, title_of
from linkify.formats.courses.exercises import mark_exercises
from linkify.formats.courses.front_matter import front_matter
from linkify.formats.courses.headings import fill_page
from linkify.formats.courses.html_tree import parse_html
from linkify.formats.courses.markdown_dialects import lesson_html
from linkify.formats.files import Files

# nbgrader and Otter put what students must not see between such lines.
_REGION = re.compile(r"[\W_]*+(BEGIN|END) (?:SOLUTION|HIDDEN TESTS|TESTS|MARK SCHEME)(?: NO PROMPT)?[\W_]*")
_SOLUTION_LINE = re.compile(r"# ?SOLUTION(?: NO PROMPT)?\s*$")
_SOLUTION_CELL = re.compile(r"\s*(?:# ?Solution[ \t]*\n|# ?to_remove (?:solution|explanation))")
_HIDDEN_TAGS = frozenset(("solution", "answer", "remove-cell", "remove_cell"))


def recognise(files: Files) -> list[str]:
    return named(files, (".ipynb",))


def read(files: Files, names: list[str]) -> Course:
    return read_pages(files, names, _page)


def _page(files: Files, name: str, course: Course) -> Part:
    page = Part("page", "", name, path=quote(name))
    try:
        notebook = orjson.loads(files.text(name))
        sheets = notebook.get("worksheets") or [notebook]
        cells = [cell for sheet in sheets for cell in sheet["cells"]]
        page.title = " ".join((notebook.get("metadata", {}).get("title") or "").split())
        if cells and cells[0]["cell_type"] != "code" and (front := front_matter(_source(cells[0]))).body:
            page.title, page.tags = front.values.get("title", page.title), front.tags
            cells[0]["source"] = _source(cells[0])[front.body :]
        shown = list(_shown(cells, course.left_out))
    except orjson.JSONDecodeError as error:
        raise InputError(
            f"the notebook's JSON is broken or cut off: {error.msg}", line=error.lineno
        ) from None
    except (AttributeError, KeyError, TypeError):
        raise InputError("this is no Jupyter notebook: it needs a list of cells with their sources") from None
    if (body := parse_html("".join(_html(*cell) for cell in shown)).body) is not None:
        mark_exercises(body, course.left_out)
        fill_page(page, body, fallback_title=title_of(name), slug=lambda title: title.replace(" ", "-"))
    return page


def _source(cell: dict[str, Any]) -> str:
    """Version 3 of the format has cells for headings, and calls a code cell's source `input`."""
    source = "".join(cell.get("source") or cell.get("input") or "")
    return f"{'#' * min(cell.get('level', 1), 6)} {source}" if cell["cell_type"] == "heading" else source


def _shown(cells: list[dict[str, Any]], left_out: Counter[str]) -> Iterator[tuple[bool, str]]:
    """Whether each cell is code, and what students see of it."""
    in_region = False
    for cell in cells:
        kind, source, metadata = cell["cell_type"], _source(cell), cell.get("metadata") or {}
        lines, has_region, was_in_region = [], False, in_region
        for line in source.splitlines():
            if mark := _REGION.fullmatch(line):
                in_region, has_region = mark[1] == "BEGIN", True
                left_out["solutions"] += in_region
            elif kind == "code" and _SOLUTION_LINE.search(line):
                left_out["solutions"] += 1
            elif not in_region:
                lines.append(line)
        if kind != "raw":
            in_region = was_in_region  # Only a region that a raw cell opens goes on to the next cells.
        grading = metadata.get("nbgrader") or {}
        is_answer = not has_region if grading.get("solution") else grading.get("grade") and kind == "code"
        is_marked = kind == "code" and _SOLUTION_CELL.match(source)
        if is_answer or is_marked or not _HIDDEN_TAGS.isdisjoint(metadata.get("tags") or ()):
            left_out["solutions"] += 1
        elif kind != "raw":
            yield kind == "code", "\n".join(lines)


def _html(is_code: bool, source: str) -> str:
    if is_code:
        return f"<pre>{escape(source)}</pre>" if source.strip() else ""
    html = lesson_html(source)
    # As in Jupyter, an element that a cell leaves open ends with the cell.
    body = parse_html(html).body if "<" in source else None
    return html if body is None else body.inner_html or ""
