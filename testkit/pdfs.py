"""PDFs of any size, written without a library."""

import random
import zlib
from typing import NamedTuple

PROSE = (
    "a the of and in is that each every fraction number line graph slope angle triangle area equal sum product "
    "measure compare solve explain energy force cell wave pattern model table value ratio circle"
)
WORDS = PROSE.split()
IMAGE = "image"
"""In place of a page's lines, for a page that is one picture, as in a scan."""


class Line(NamedTuple):
    text: str
    y: float
    """Points above the foot of a page that is 792 high."""
    size: float = 10
    x: float = 72
    bold: bool = False


class Bookmark(NamedTuple):
    title: str
    page: int | None
    """From 0."""
    y: float | None = None
    parts: tuple = ()


def pdf(pages, bookmarks=(), title=None):
    """Each page is a list of `Line`s, or `IMAGE`."""
    font = b"<</Type/Font/Subtype/Type1/BaseFont/%s/Encoding/WinAnsiEncoding>>"
    objects = [
        b"<</Type/Catalog/Pages 2 0 R/Outlines 3 0 R>>",
        b"",
        b"",
        font % b"Helvetica",
        font % b"Helvetica-Bold",
        _stream(b"\x80", b"/Subtype/Image/Width 1/Height 1/ColorSpace/DeviceGray/BitsPerComponent 8"),
        b"<</Title %s>>" % _unicode(title) if title else b"<<>>",
    ]
    numbers = []
    for lines in pages:
        drawn = b"612 0 0 792 0 0 cm /I Do" if lines == IMAGE else b"\n".join(map(_drawn, lines))
        objects.append(_stream(drawn))
        objects.append(
            b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents %d 0 R"
            b"/Resources<</Font<</F0 4 0 R/F1 5 0 R>>/XObject<</I 6 0 R>>>>>>" % len(objects)
        )
        numbers.append(len(objects))
    kids = b" ".join(b"%d 0 R" % number for number in numbers)
    objects[1] = b"<</Type/Pages/Count %d/Kids[%s]>>" % (len(numbers), kids)
    objects[2] = b"<<%s>>" % _outline(bookmarks, 3, objects, numbers)

    out, offsets = bytearray(b"%PDF-1.4\n"), []
    for number, body in enumerate(objects, 1):
        offsets.append(b"%010d 00000 n \n" % len(out))
        out += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    size = len(objects) + 1
    table = b"xref\n0 %d\n0000000000 65535 f \n%s" % (size, b"".join(offsets))
    trailer = b"trailer\n<</Size %d/Root 1 0 R/Info 7 0 R>>\nstartxref\n%d\n%%%%EOF\n" % (size, len(out))
    return bytes(out) + table + trailer


def textbook(pages, bookmarks=True, seed=0):
    """Pages of 40 lines with a header and a number. A chapter has 20 pages, and a section has two."""
    dice, drawn, chapters = random.Random(seed), [], []
    for page in range(pages):
        chapter, section = page // 20 + 1, page % 20 // 2 + 1
        lines = [Line("A Generated Textbook", 755, 8)]
        if page % 20 == 0:
            lines.append(Line(f"Chapter {chapter}", 715, 20, bold=True))
            chapters.append(Bookmark(lines[-1].text, page, 740, []))
        if page % 2 == 0:
            lines.append(
                Line(f"{chapter}.{section} The {' '.join(dice.sample(WORDS, 3))}", 680, 14, bold=True)
            )
            chapters[-1].parts.append(Bookmark(lines[-1].text, page, 698))
        for row in range(40):
            words = " ".join(dice.choices(WORDS, k=14))
            lines.append(Line(words + "." * (row % 8 == 7), 650 - 13 * row - 8 * (row // 8)))
        drawn.append([*lines, Line(str(page + 1), 40, x=300)])
    return pdf(drawn, chapters if bookmarks else (), "A Generated Textbook")


def _outline(bookmarks, parent, objects, pages):
    """Adds the bookmarks to the objects, and gives the keys by which their parent names them."""
    if not bookmarks:
        return b""
    first, last = len(objects) + 1, len(objects) + len(bookmarks)
    objects += [b""] * len(bookmarks)
    for number, mark in enumerate(bookmarks, first):
        keys = b"/Title %s/Parent %d 0 R" % (_unicode(mark.title), parent)
        if mark.page is not None:
            view = b"/Fit" if mark.y is None else b"/XYZ null %g null" % mark.y
            keys += b"/Dest[%d 0 R%s]" % (pages[mark.page], view)
        if number < last:
            keys += b"/Next %d 0 R" % (number + 1)
        objects[number - 1] = b"<<%s%s>>" % (keys, _outline(mark.parts, number, objects, pages))
    return b"/First %d 0 R/Last %d 0 R" % (first, last)


def _drawn(line):
    text = line.text.encode("cp1252").hex().encode()
    return b"BT /F%d %g Tf %g %g Td <%s> Tj ET" % (line.bold, line.size, line.x, line.y, text)


def _stream(data, keys=b""):
    packed = zlib.compress(data, 1)
    return b"<<%s/Filter/FlateDecode/Length %d>>\nstream\n%s\nendstream" % (keys, len(packed), packed)


def _unicode(text):
    return b"<feff%s>" % text.encode("utf-16-be").hex().encode()
