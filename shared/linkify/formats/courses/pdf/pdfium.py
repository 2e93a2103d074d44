"""The program that takes lines and bookmarks out of a PDF. `extraction` runs it in a process of its own.

It reads a file from standard input, and answers with lines of JSON: one for each page and then one for the
document, or one with an error. It imports nothing of Linkify, so that it starts quickly.
"""

import ctypes
import faulthandler
import json
import math
import re
import sys
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import pypdfium2
import pypdfium2.raw as raw

MAX_PAGES = 50_000
MAX_BOOKMARKS = 100_000
MAX_DEPTH = 12
MAX_MEMORY = 2**31
MAX_PAGE_SECONDS = 30

# PDFium puts U+FFFE in place of a hyphen and the line break after it.
_LINE = re.compile(r"[^\s\ufffe][^\r\n\ufffe]*\ufffe?")
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_BOLD = re.compile(rb"bold|black|heavy|demi|-medi|bx", re.IGNORECASE)
_LOCKED = (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)


def main() -> None:
    if sys.platform == "linux":
        import resource

        allowed = resource.getrlimit(resource.RLIMIT_AS)[0]
        if not 0 <= allowed <= MAX_MEMORY:
            resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    data = sys.stdin.buffer.read()
    faulthandler.dump_traceback_later(MAX_PAGE_SECONDS, exit=True)
    for answer in _answers(data):
        print(json.dumps(answer), flush=True)
        faulthandler.dump_traceback_later(MAX_PAGE_SECONDS, exit=True)


def _answers(data: bytes) -> Iterator[dict[str, Any]]:
    try:
        with closing(pypdfium2.PdfDocument(data)) as document:
            if len(document) > MAX_PAGES:
                yield {"limit": f"the PDF has more than {MAX_PAGES:,} pages; split it"}
                return
            frames = []
            for number in range(len(document)):
                with closing(document[number]) as page:
                    frames.append(frame := _Frame(page))
                    lines = _lines(page, frame)
                    yield {"page": [lines, frame.height, len(lines) < 5 and _has_picture(page)]}
            bookmarks = list(_bookmarks(document, frames))
            if len(bookmarks) > MAX_BOOKMARKS:
                yield {"limit": f"the PDF has more than {MAX_BOOKMARKS:,} bookmarks"}
            else:
                yield {"title": _string(raw.FPDF_GetMetaText, document, b"Title"), "bookmarks": bookmarks}
    except pypdfium2.PdfiumError as error:
        if error.err_code in _LOCKED:
            yield {"error": "the PDF is locked; save a copy without a password, and import that"}
        else:
            yield {"error": "the PDF is broken or cut off"}


class _Frame:
    """Measures from the top left corner of a page as it is shown, whichever way it is stored."""

    def __init__(self, page: pypdfium2.PdfPage) -> None:
        self.box, self.turns, self.height = page.get_bbox(), page.get_rotation() // 90, page.get_height()

    def point(self, x: float, y: float) -> tuple[float, float]:
        left, bottom, right, top = self.box
        distances = (x - left, top - y, right - x, y - bottom)
        return round(distances[-self.turns], 1), round(distances[1 - self.turns], 1)


def _lines(page: pypdfium2.PdfPage, frame: _Frame) -> list[tuple[str, float, float, float, bool]]:
    x, y, matrix = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX()
    font = ctypes.create_string_buffer(128)
    with closing(page.get_textpage()) as textpage:
        handle = textpage.raw

        def style(offset: int) -> tuple[float, bool]:
            at = raw.FPDFText_GetCharIndexFromTextIndex(handle, offset)
            raw.FPDFText_GetMatrix(handle, at, matrix)
            raw.FPDFText_GetCharOrigin(handle, at, x, y)
            raw.FPDFText_GetFontInfo(handle, at, font, len(font), None)
            size = abs(raw.FPDFText_GetFontSize(handle, at)) * math.hypot(matrix.c, matrix.d)
            return round(size, 1), bool(_BOLD.search(font.value))

        # PDFium counts a character beyond U+FFFF as two.
        lines, extra = [], 0
        for match in _LINE.finditer(textpage.get_text_range(errors="replace")):
            text, start = match[0].rstrip(), match.start() + extra
            extra += 0 if text.isascii() else len(_ASTRAL.findall(text))
            last = style(match.start() + extra + len(text.rstrip("\ufffe")) - 1)
            first = style(start)
            place = frame.point(x.value, y.value)
            # A large initial does not make a line large, and a footnote's mark does not make it small.
            size = (
                first[0]
                if first[0] == last[0]
                else sorted((first, last, style(start + len(text) // 2)))[1][0]
            )
            if math.isfinite(size + sum(place)):
                lines.append((text.replace("\ufffe", "-"), *place, size, first[1] and last[1]))
    return lines


def _has_picture(page: pypdfium2.PdfPage) -> bool:
    """Whether an image covers a good part of the page."""
    for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        left, bottom, right, top = image.get_bounds()
        if image.level or (right - left) * (top - bottom) > page.get_width() * page.get_height() / 4:
            return True
    return False


def _bookmarks(document: pypdfium2.PdfDocument, frames: list[_Frame]) -> Iterator[tuple[Any, ...]]:
    """In reading order. A bookmark that a loop leads back to is given once."""
    seen: set[int] = set()
    waiting = [(raw.FPDFBookmark_GetFirstChild(document, None), 0)]
    while waiting and len(seen) <= MAX_BOOKMARKS:
        bookmark, depth = waiting.pop()
        if not bookmark or (address := ctypes.addressof(bookmark.contents)) in seen:
            continue
        seen.add(address)
        title = _string(raw.FPDFBookmark_GetTitle, bookmark)
        yield title, min(depth, MAX_DEPTH), *_destination(document, bookmark, frames)
        waiting.append((raw.FPDFBookmark_GetNextSibling(document, bookmark), depth))
        waiting.append((raw.FPDFBookmark_GetFirstChild(document, bookmark), depth + 1))


def _destination(document: pypdfium2.PdfDocument, bookmark: Any, frames: list[_Frame]) -> tuple[Any, ...]:
    """The page, and the distances from its left and top, as far as the bookmark gives them."""
    action = raw.FPDFBookmark_GetAction(bookmark)
    if action and raw.FPDFAction_GetType(action) != raw.PDFACTION_GOTO:
        return ()
    target = raw.FPDFBookmark_GetDest(document, bookmark)
    if not target or not 0 <= (page := raw.FPDFDest_GetDestPageIndex(document, target)) < len(frames):
        return ()
    mode, view = pypdfium2.PdfDest(target, document).get_view()
    if mode == raw.PDFDEST_VIEW_XYZ and len(view) > 1 and view[1]:
        return page, *frames[page].point(view[0], view[1])
    if mode in (raw.PDFDEST_VIEW_FITH, raw.PDFDEST_VIEW_FITBH) and view and view[0]:
        return page, *frames[page].point(0, view[0])
    if mode == raw.PDFDEST_VIEW_FITR and len(view) == 4:
        return page, *frames[page].point(view[0], view[3])
    return (page,)


def _string(getter: Any, *arguments: Any) -> str:
    buffer = ctypes.create_string_buffer(getter(*arguments, None, 0))
    getter(*arguments, buffer, len(buffer))
    return " ".join(buffer.raw[:1000].decode("utf-16-le", "ignore").replace("\0", " ").split())


if __name__ == "__main__":
    main()
