"""A PDF's lines as paragraphs, with the words that typesetting broke made whole."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from html import escape
from itertools import pairwise

from linkify.formats.courses.course import Content
from linkify.formats.courses.pdf.extraction import Line, Page

_LIGATURES = {chr(code): unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
# TeX's fonts have their ligatures at these codes, and older PDFs do not say what they stand for.
_LIGATURES |= dict(zip("\x1b\x1c\x1d\x1e\x1f", ("ff", "fi", "fl", "ffi", "ffl"), strict=True))
_LIGATURES |= {"\x0b": "ff", "\x0c": "fi", "\x0e": "ffi"}
_ACCENTS = dict(zip("´¨ˆ˜ˇ¸", "\u0301\u0308\u0302\u0303\u030c\u0327", strict=True))
_ODD = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\ue000-\uf8ff\ufb00-\ufb06\ufffd]|[´¨ˆ˜ˇ¸][aeiouncszAEIOUC]"
)
_LETTERS = re.compile(r"[a-z]{2}")
_BULLET = re.compile(r"[•◦▪‣●■] ?|(?:\d{1,3}|[a-h])[.)] ")
_PUNCTUATION = "\"'“”‘’()[].,;:!?"


def clean(page: Page) -> None:
    """Spells out ligatures, and puts accents on their letters."""
    lines = (
        line if line.text.isascii() and line.text.isprintable() else line._replace(text=_mended(line.text))
        for line in page.lines
    )
    page.lines = [line for line in lines if line.text]


def _mended(text: str) -> str:
    def mend(odd: re.Match[str]) -> str:
        sign, at = odd[0], odd.start()
        if len(sign) == 2:
            return unicodedata.normalize("NFC", sign[1] + _ACCENTS[sign[0]])
        if sign == "\xad":
            return "-" if odd.end() == len(text) else ""
        is_in_word = sign > "\x1f" or _LETTERS.search(text, max(at - 2, 0), at + 3)
        return _LIGATURES.get(sign, "") if is_in_word else ""

    return " ".join(_ODD.sub(mend, text).split())


class Prose:
    """Joins lines by the habits of their document: its spacing, its line length and its words."""

    def __init__(self, pages: list[Page]) -> None:
        steps = Counter(
            round((after.y - line.y) / line.size, 1)
            for page in pages
            for line, after in pairwise(page.lines)
            if 0 < line.size <= after.y - line.y
        )
        self.spacing = max(steps, key=steps.__getitem__, default=1.2)
        lengths = sorted(len(line.text) for page in pages for line in page.lines)
        self.full_length = lengths[len(lengths) * 4 // 5] if lengths else 0
        words: set[str] = set()
        for page in pages:
            words.update(" ".join(line.text for line in page.lines).replace("- ", "\0").lower().split())
        self.words = {word.strip(_PUNCTUATION) for word in words}

    def content(self, lines: Iterable[Line]) -> Content:
        pieces: list[str] = []
        before = None
        for line in lines:
            if before is None:
                pass
            elif before.text[-1] == "-" and before.text[-2:-1].isalpha() and line.text[0].isalpha():
                if self._is_one_word(before.text[:-1].rpartition(" ")[2], line.text.partition(" ")[0]):
                    pieces[-1] = pieces[-1][:-1]
            else:
                pieces.append(self._separator(before, line))
            pieces.append(line.text)
            before = line
        if not (text := "".join(pieces)):
            return Content()
        markup = escape(text, quote=False).replace("\n\n", "</p><p>").replace("\n", "<br>")
        return Content(text.replace("\n\n", "\n"), f"<p>{markup}</p>")

    def _is_one_word(self, start: str, end: str) -> bool:
        """Whether a hyphen between these is only there to end a line, unlike that of "well-known"."""
        if end[0].isupper() and not start.isupper():
            return False
        start, end = start.strip(_PUNCTUATION).lower(), end.strip(_PUNCTUATION).lower()
        if start + end in self.words:
            return True
        are_words = min(len(start), len(end)) > 2 and start in self.words and end in self.words
        return not (are_words or f"{start}-{end}" in self.words)

    def _separator(self, before: Line, line: Line) -> str:
        step = line.y - before.y
        if abs(step) < line.size / 2:
            return " "
        if step > (self.spacing + 0.25) * max(line.size, before.size):
            return "\n\n"
        if len(before.text) < 0.6 * self.full_length or _BULLET.match(line.text):
            return "\n"
        is_indented = line.size / 2 < line.x - before.x < 4 * line.size
        return "\n\n" if is_indented and before.text[-1] in ".?!:" else " "
