"""PDF. Each file is a page, with a section for each bookmark."""

from bisect import bisect_left
from collections import Counter
from itertools import accumulate, groupby, takewhile
from urllib.parse import quote

from linkify.errors import InputError
from linkify.formats.courses.course import Course, Part
from linkify.formats.courses.pdf.extraction import Line, Pdf, extract
from linkify.formats.courses.pdf.margins import remove_contents, remove_margins
from linkify.formats.courses.pdf.outline import Start, outline
from linkify.formats.courses.pdf.prose import Prose, clean
from linkify.formats.courses.titles import is_navigation, stored_title
from linkify.formats.files import Files, ending

_ADVICE = "run text recognition (OCR) on it, and import it again"
_STAMP_LENGTH = 40
"""A picture with fewer characters than this, such as a scanner's stamp, is a scan."""


def recognise(files: Files) -> list[str]:
    if not files.stored:
        return [name for name in files.names if ending(name) == ".pdf" or files.read(name)[:5] == b"%PDF-"]
    return [name for name in files.names if ending(name) == ".pdf"]


def read(files: Files, names: list[str]) -> Course:
    course = Course()
    for name in names:
        _add(course, extract(files.read(name), files.place(name)), name, files.place(name))
    return course


def _add(course: Course, pdf: Pdf, name: str, source: str) -> None:
    sizes: Counter[float] = Counter()
    for page in pdf.pages:
        clean(page)
        for line in page.lines:
            sizes[line.size] += len(line.text)
    body_size = max(sizes, key=sizes.__getitem__, default=0)
    remove_margins(pdf.pages, body_size)
    remove_contents(pdf.pages)
    lengths = [sum(len(line.text) for line in page.lines) for page in pdf.pages]
    scans = [at + 1 for at, page in enumerate(pdf.pages) if page.is_picture and lengths[at] < _STAMP_LENGTH]
    if sum(lengths) == sum(lengths[number - 1] for number in scans):
        raise InputError(f"this PDF has no text. If it is a scan, {_ADVICE}", source)
    if scans:
        course.left_out["scanned pages"] += len(scans)
        which = f"page {scans[0]} is a picture" if len(scans) == 1 else f"pages {_ranges(scans)} are pictures"
        course.notes.append(f"In {name}, {which} with no text. If the file is a scan, {_ADVICE}.")
    title = stored_title(pdf.title if pdf.title.strip() else _printed_title(pdf, body_size), name)
    document = Part("page", title, name, path=quote(name), details={"pages": len(pdf.pages)})
    _fill(document, pdf, outline(pdf, body_size))
    course.parts.append(document)


def _printed_title(pdf: Pdf, body_size: float) -> str:
    """The first page's largest lines, if nothing on the next pages is as large."""
    first = pdf.pages[0].lines
    largest = max((line.size for line in first), default=0)
    others = [line for page in pdf.pages[1:3] for line in page.lines]
    opening = next((at for at, line in enumerate(first) if line.size == largest), 0)
    title = list(takewhile(lambda line: line.size == largest, first[opening:]))
    is_alone = sum(line.size >= largest for line in first + others) == len(title) <= 3
    return " ".join(line.text for line in title) if is_alone and largest > 1.15 * body_size else ""


def _fill(document: Part, pdf: Pdf, starts: list[Start]) -> None:
    """Each section's text runs to the next start on the pages, whatever the order of the bookmarks."""
    prose = Prose(pdf.pages)
    lines: list[Line] = [line for page in pdf.pages for line in page.lines]
    offsets = [0, *accumulate(len(page.lines) for page in pdf.pages)]
    cuts = sorted((offsets[start.page] + start.line, at) for at, start in enumerate(starts))
    cuts.append((len(lines), len(starts)))
    document.content = prose.content(lines[: cuts[0][0]])
    parents = [(-1, document)]
    for at, start in enumerate(starts):
        first = offsets[start.page] + start.line
        end = cuts[bisect_left(cuts, (first, at)) + 1][0]
        own = lines[first + start.heading_lines : end]
        while parents[-1][0] >= start.depth:
            parents.pop()
        if _lists_pages(start.title, own):
            continue
        path = f"{document.path}#page={start.page + 1}"
        section = Part("section", start.title, f"{document.place}#{at}", prose.content(own), path=path)
        section.details["page"] = start.page + 1
        parents[-1][1].parts.append(section)
        parents.append((start.depth, section))


def _lists_pages(title: str, lines: list[Line]) -> bool:
    """Whether a section is a table of contents or an index, unlike one on the price index."""
    is_named = is_navigation(title) or title.casefold().endswith("index")
    with_numbers = sum(line.text[-1].isdecimal() or len(line.text) == 1 for line in lines)
    return (
        is_named
        and with_numbers >= len(lines) // 2
        and (with_numbers > 0 or is_navigation(title) or not lines)
    )


def _ranges(numbers: list[int]) -> str:
    """Such as "2, 5-9"."""
    runs = [
        [number for _, number in run]
        for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
    ]
    shown = ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs[:10])
    return shown + (" and more" if runs[10:] else "")
