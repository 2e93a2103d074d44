"""Where a PDF's sections start: at its bookmarks, or else at its headings, or else at each page."""

import re
import unicodedata
from bisect import bisect_left
from collections import Counter, defaultdict
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from linkify.formats.courses.pdf.extraction import Bookmark, Line, Page, Pdf

_LARGER = 1.15
"""How many times the size of the text a heading is, at least."""
_LONGEST_SECTION = 30
"""In pages. Headings that leave most pages in longer sections are not to be trusted."""
_NEAREST = 20
"""How many lines a bookmark is compared with."""
_LABEL = re.compile(r"(?:[^\W\d]{3,12} (?:\d+|[A-Z]|[IVX]+)|\d+)[.:]?")
_NUMBERING = re.compile(r"^(?:(?:Chapter|Appendix|Part|Section) )?(?:\d+|[A-Z]|[IVX]+)(?:\.\d+)*[.:]? ")
_NUMBERED = re.compile(r"\d{1,2}((?:\.\d{1,2})*)\.? +[^\W\d]")
_WORD = re.compile(r"[^\W\d]{2}")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


class Start(NamedTuple):
    title: str
    depth: int
    page: int
    line: int
    heading_lines: int = 0
    """How many lines there only spell the title."""


def outline(pdf: Pdf, body_size: float) -> list[Start]:
    """In the order of a table of contents."""
    marked = _at_bookmarks(pdf, body_size)
    if len({(start.page, start.line) for start in marked}) > 1:
        return marked
    if headings := _at_headings(pdf.pages, body_size):
        return headings
    pages = [Start(f"Page {at + 1}", 0, at, 0) for at, page in enumerate(pdf.pages) if page.lines]
    return pages if len(pages) > 1 else []


def _at_bookmarks(pdf: Pdf, body_size: float) -> list[Start]:
    finder = cache(lambda page: _Finder(pdf.pages[page].lines, body_size))
    starts: list[Start] = []
    for mark in reversed(pdf.bookmarks):
        if mark.page is not None:
            title = mark.title or f"Page {mark.page + 1}"
            starts.append(Start(title, mark.depth, mark.page, *finder(mark.page).find(mark)))
        elif mark.title and starts and starts[-1].depth > mark.depth:
            starts.append(starts[-1]._replace(title=mark.title, depth=mark.depth, heading_lines=0))
    return starts[::-1]


class _Finder:
    """Finds bookmarks among the lines of one page."""

    def __init__(self, lines: list[Line], body_size: float) -> None:
        self.lines = lines
        self.downwards = sorted((line.y, at) for at, line in enumerate(lines))
        self.spelling: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for at, line in enumerate(lines):
            may_wrap = line.bold or line.size > body_size
            for count in range(1, min(4 if may_wrap else 1, len(lines) - at) + 1):
                text = " ".join(line.text for line in lines[at : at + count])
                self.spelling[_key(text)].append((at, count))

    def find(self, mark: Bookmark) -> tuple[int, int]:
        """The first line of its section, and the number of lines in its heading.

        A line that spells the title is surer than the bookmark's point, which is often just the page's top.
        """
        lines, key = self.lines, _key(mark.title)
        if key and (spans := self.spelling.get(key, [])[:_NEAREST]):
            top = mark.y - 2 * lines[spans[0][0]].size
            at, count = min(spans, key=lambda span: (lines[span[0]].y < top, -lines[span[0]].size, span[0]))
            if at == 1 and _LABEL.fullmatch(lines[0].text):
                return 0, count + 1
            return at, count
        first = bisect_left(self.downwards, (mark.y - 1, 0))
        if first == 0 and mark.x < min((line.x for line in lines[:_NEAREST]), default=0) + 100:
            return 0, 0
        below = [at for _, at in self.downwards[first : first + _NEAREST]]
        in_column = [at for at in below if lines[at].x > mark.x - 50]
        return min((in_column or below)[:2], default=len(lines)), 0


def _key(title: str) -> str:
    plain = _NUMBERING.sub("", unicodedata.normalize("NFKC", title), count=1)
    return _NOT_ALPHANUMERIC.sub("", plain).casefold()


def _at_headings(pages: list[Page], body_size: float) -> list[Start]:
    """Nothing, unless the headings are several, are not most of the text, and are spread through it."""
    found = [heading for at, page in enumerate(pages) for heading in _headings(at, page.lines, body_size)]
    # Where most headings are numbered, the others on the first page are the authors and the date.
    if sum(bool(_NUMBERED.match(start.title)) for _, start in found) > len(found) / 2:
        found = [(rank, start) for rank, start in found if start.page or _NUMBERING.match(f"{start.title} ")]
    # A size that only the first page has is that of the title or the authors.
    later = {rank for rank, start in found if start.page}
    uses = Counter(rank for rank, _ in found)
    ranks = sorted(rank for rank in uses if rank in later or (uses[rank] > 1 and len(pages) < 3))
    depths = {rank: min(depth, 5) for depth, rank in enumerate(ranks)}
    starts = [start._replace(depth=depths[rank]) for rank, start in found if rank in depths]
    edges = [0, *(start.page for start in starts), len(pages)]
    lengths = (after - before for before, after in pairwise(edges))
    is_spread = sum(length for length in lengths if length > _LONGEST_SECTION) < len(pages) / 2
    return starts if is_spread and 2 <= len(starts) <= sum(len(page.lines) for page in pages) / 2 else []


def _headings(page: int, lines: list[Line], body_size: float) -> list[tuple[tuple[int, int], Start]]:
    """Short runs of large lines, and numbered bold lines. Each has a rank, which is lowest for the largest."""
    found, end = [], 0
    for at, line in enumerate(lines):
        is_large = line.size >= _LARGER * body_size
        if at < end or not (is_large or (line.bold and line.size >= body_size)):
            continue
        end = at + 1
        if is_large and _LABEL.fullmatch(line.text) and end < len(lines) and lines[end].size >= line.size:
            end += 1
        while end < len(lines) and _continues(lines[end - 1], lines[end]):
            end += 1
        title = " ".join(" ".join(line.text for line in lines[at:end]).split())
        numbered = _NUMBERED.match(title)
        is_title = len(title) <= 150 and _WORD.search(title) and not title.endswith((",", ";"))
        if is_title and (is_large or (numbered and numbered[1])):
            rank = -round(lines[end - 1].size), numbered[1].count(".") if numbered and not is_large else 0
            found.append((rank, Start(title, 0, page, at, end - at)))
    return found


def _continues(line: Line, following: Line) -> bool:
    is_alike = (line.size, line.bold) == (following.size, following.bold)
    return is_alike and 0 <= following.y - line.y < 1.5 * line.size and not _NUMBERED.match(following.text)
