"""Running headers, footers, page numbers and tables of contents."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from linkify.formats.courses.pdf.extraction import Line, Page
from linkify.formats.courses.titles import is_navigation

_MARGIN = 0.2
"""The share of a page's height, at its top and at its foot, in which they are looked for."""
_NUMBER = re.compile(r"\d{1,6}|^[ivxl]{1,7}\b|\b[ivxl]{1,7}$")
_PAGE_NUMBER = re.compile(r"(?:page |[-–] ?)?(\d{1,5})(?: ?(?:of|/) ?\d+| ?[-–])?", re.IGNORECASE)
_LEADERS = re.compile(r"(?:\. ?){5}\s?(?:\d{1,4}|[ivxl]{1,7})(?:, \d{1,4}){0,9}$")
_FEWEST_PAGES_WITH_CONTENTS = 6


def remove_contents(pages: list[Page]) -> None:
    """Removes runs of lines that lead by dots to a number. On a worksheet, such a number is a question's marks."""
    for page in pages:
        lines = page.lines
        entries = [at for at, line in enumerate(lines) if _LEADERS.search(line.text[-40:])]
        if len(entries) < 3 or len(entries) <= (entries[-1] - entries[0]) / 2:
            continue
        first = entries[0]
        heading = next((at for at in range(max(first - 5, 0), first) if is_navigation(lines[at].text)), None)
        if heading is not None or len(pages) >= _FEWEST_PAGES_WITH_CONTENTS:
            del lines[first if heading is None else heading : entries[-1] + 1]


def remove_margins(pages: list[Page], body_size: float) -> None:
    """Removes the lines at each height where most repeat on a page nearby, or count the pages.

    Deciding by height also removes the header of a section so short that its header appears once.
    """
    by_height: dict[int, list[tuple[int, Line]]] = defaultdict(list)
    for number, page in enumerate(pages):
        for line in _outer_lines(page):
            by_height[round(line.y if line.y < page.height / 2 else line.y - page.height)].append(
                (number, line)
            )
    running: dict[int, set[Line]] = defaultdict(set)
    for lines in by_height.values():
        for number, line in _running(lines, len(pages), body_size):
            running[number].add(line)
    for number, removed in running.items():
        pages[number].lines = [line for line in pages[number].lines if line not in removed]


def _outer_lines(page: Page) -> Iterator[Line]:
    """Up to three rows at the top and at the foot, if a gap sets them apart from the rest."""
    downwards = sorted(page.lines, key=lambda line: line.y)
    for lines, edge in ((downwards, 0.0), (downwards[::-1], page.height)):
        rows = given = 0
        for at, line in enumerate(lines):
            if rows == 3 or abs(line.y - edge) > _MARGIN * page.height:
                break
            gap = abs(lines[at + 1].y - line.y) if at + 1 < len(lines) else page.height
            rows += gap > 2
            if gap > 1.6 * line.size:
                yield from lines[given : at + 1]
                given = at + 1


def _running(lines: list[tuple[int, Line]], pages: int, body_size: float) -> list[tuple[int, Line]]:
    """Those among the lines at one height that are no part of the text."""
    copies = Counter(line.text for _, line in lines)
    # "Chapter 2" and the titles of slides also stand at one height.
    lines = [
        (page, line)
        for page, line in lines
        if line.size < 1.15 * body_size or copies[line.text] > max(pages / 2, 2) or line.text.isdecimal()
    ]
    marks = [_marks(page, line) for page, line in lines]
    seen = {(page, mark) for (page, _), own in zip(lines, marks, strict=True) for mark in own}
    repeating = sum(
        any((page + step, mark) in seen for mark in own for step in (-2, -1, 1, 2))
        for (page, _), own in zip(lines, marks, strict=True)
    )
    if repeating >= max(len(lines) / 2, 2 if pages < 5 else 3, min(pages / 10, 10)):
        return lines
    return [
        (page, line)
        for page, line in lines
        if (number := _PAGE_NUMBER.fullmatch(line.text)) and int(number[1]) == page + 1
    ]


def _marks(page: int, line: Line) -> list[object]:
    """What a running line shares with its neighbours: its text, or how far its number is from the page's."""
    numbers = _NUMBER.findall(line.text)
    marks: list[object] = [line.text]
    if not line.bold or len(line.text.split()) != 2 or _PAGE_NUMBER.fullmatch(line.text):  # Not "Question 2".
        marks += [int(number) - page for number in numbers[:1] + numbers[-2:] if number.isdecimal()]
    if numbers == [line.text]:
        marks.append("a number alone")
    return marks
