"""The lines and bookmarks of a PDF.

PDFium runs in a process of its own. It is not safe in threads, and a small file can make it use gigabytes.
"""

import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

import orjson

from linkify import limits
from linkify.errors import InputError, LimitError

MAX_SECONDS = 600


class Line(NamedTuple):
    text: str
    x: float
    y: float
    """Of its baseline, in points from the top of the page."""
    size: float
    bold: bool


@dataclass(slots=True)
class Page:
    lines: list[Line]
    """In reading order."""
    height: float
    is_picture: bool
    """Whether it has a large image and next to no text."""


class Bookmark(NamedTuple):
    title: str
    depth: int
    page: int | None = None
    """From 0."""
    x: float = 0
    y: float = 0


@dataclass
class Pdf:
    title: str
    pages: list[Page]
    bookmarks: list[Bookmark]


def extract(data: bytes, source: str) -> Pdf:
    command = [sys.executable, "-P", str(Path(__file__).with_name("pdfium.py"))]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin
        assert process.stdout
        try:
            with suppress(BrokenPipeError), process.stdin:
                process.stdin.write(data)
            return _received(process.stdout, source)
        finally:
            process.kill()


def _received(answers: IO[bytes], source: str) -> Pdf:
    pages, room, deadline = [], limits.DOCUMENT_BYTES, time.monotonic() + MAX_SECONDS
    while (line := answers.readline(room)).endswith(b"\n") and time.monotonic() < deadline:
        room -= len(line)
        match orjson.loads(line):
            case {"page": [lines, height, is_picture]}:
                pages.append(Page(list(map(Line._make, lines)), height, is_picture))
            case {"title": title, "bookmarks": bookmarks}:
                return Pdf(title, pages, [Bookmark(*bookmark) for bookmark in bookmarks])
            case {"error": cause}:
                raise InputError(cause, source)
            case {"limit": cause}:
                raise LimitError(cause, source)
    cause = f"the PDF takes too much memory or time to read, at page {len(pages) + 1:,}; split it or print it anew"
    raise LimitError(cause, source)
