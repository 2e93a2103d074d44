"""A Word document's text as HTML, as it reads with all tracked changes accepted."""

from collections import Counter
from collections.abc import Iterable, Iterator
from html import escape
from itertools import groupby
from xml.etree.ElementTree import Element

from linkify.formats.courses.content import from_html
from linkify.formats.courses.docx.elements import attribute, is_on, number, setting
from linkify.formats.courses.docx.equations import mathml
from linkify.formats.courses.docx.styles import Lists, Style
from linkify.formats.courses.titles import is_navigation

_PLAIN = Style()
_SKIPPED = frozenset(("del", "moveFrom", "pPr", "sdtPr", "sdtEndPr", "tcPr", "sectPr", "rt"))
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "<br>", "cr": "<br>", "noBreakHyphen": "-"}
_SCRIPTS = {"superscript": "sup", "subscript": "sub"}
_NAVIGATION_FIELDS = ("TOC", "INDEX")
# The Symbol font has Greek letters and signs at the codes of other characters.
_SYMBOLS = dict(
    zip(
        "abcdefghijklmnopqrstuvwxyzDFGLPQSWXY-@^£¥¬®°±³´¸¹º»ÇÈÎÐÖ×Þò",
        "αβχδεφγηιϕκλμνοπθρστυϖωξψζΔΦΓΛΠΘΣΩΞΨ−≅⊥≤∞←→°±≥×÷≠≡≈∩∪∈∠√⋅⇒∫",
        strict=True,
    )
)

_Piece = tuple[tuple[str, ...], str]
"""The tags that format some HTML, and that HTML."""


class Body:
    def __init__(self, styles: dict[str | None, Style], lists: Lists, notes: dict[str, Element]) -> None:
        """`notes` are the footnotes and endnotes, by a key such as "footnote 2"."""
        self.styles, self.lists, self.notes = styles, lists, dict(notes)
        self.title, self.has_headings = "", False
        self.left_out: Counter[str] = Counter()
        self._fields: list[bool] = []
        """For each field that is open, whether it is or lies in a table of contents or an index."""
        self._asides: list[Element] = []
        """The text boxes and notes of the current paragraph."""

    def html(self, container: Element, with_headings: bool = True) -> str:
        out: list[str] = []
        lists: list[tuple[int, str, str]] = []  # The level, id and tag of each open list.

        def close_lists(level: int = -1, id: str = "") -> None:
            while lists and (lists[-1][0] > level or (lists[-1][0] == level and lists[-1][1] != id)):
                out.append(f"</li></{lists.pop()[2]}>")

        for block in _within(container, ("p", "tbl", "oMathPara", "altChunk")):
            if block.tag == "altChunk":
                self.left_out["documents embedded in Word documents"] += 1
                continue
            if block.tag == "tbl":
                close_lists()
                out.append(self._table(block, with_headings))
                continue
            properties = block.find("pPr")
            style = self.styles.get(setting(properties, "pStyle"), _PLAIN).with_properties(properties)
            pieces = list(self._pieces(block if block.tag == "p" else [block]))
            asides, self._asides = self._asides, []
            inner = "" if style.is_navigation or style.is_hidden else _joined(pieces)
            if not inner.replace("<br>", "").strip():
                pass
            elif style.name == "title" and not self.title:
                self.title = _unformatted(pieces)
            elif style.level and with_headings:
                close_lists()
                self.has_headings = True
                if not is_navigation(_unformatted(pieces)):
                    out.append(f"<h{min(style.level, 6)}>{inner}</h{min(style.level, 6)}>")
            elif item := self.lists.next_item(style):
                close_lists(style.list_level, style.list_id)
                if lists and lists[-1][0] == style.list_level:
                    out.append(f"</li><li>{inner}")
                else:
                    lists.append((style.list_level, style.list_id, item[0]))
                    out.append(f"<{item[0]}{item[1]}><li>{inner}")
            elif style.is_code:
                close_lists()
                opening = "\n" if out[-1:] == ["</pre>"] and out.pop() else "<pre>"
                out += [opening, "".join(html for _, html in pieces).replace("<br>", "\n"), "</pre>"]
            else:
                close_lists()
                out.append(f"<p>{inner}</p>")
            out += [f"<blockquote>{self.html(aside, False)}</blockquote>" for aside in asides]
        close_lists()
        return "".join(out)

    def _table(self, table: Element, with_headings: bool) -> str:
        rows = [row for row in _within(table, ("tr",)) if row.find("trPr/del") is None]
        cells = [list(_within(row, ("tc",))) for row in rows]
        if all(len(row) == 1 for row in cells):  # One column is a frame around text, and may hold headings.
            return "".join(self.html(row[0], with_headings) for row in cells)
        out = ["<table>"]
        for row, own in zip(rows, cells, strict=True):
            tag = "th" if is_on(row.find("trPr"), "tblHeader") else "td"
            out.append("<tr>")
            for cell in own:
                columns = number(setting(cell.find("tcPr"), "gridSpan"), 1)
                span = f' colspan="{columns}"' if columns > 1 else ""
                inner = self.html(cell, False)
                if inner.startswith("<p>") and inner.find("</p>") == len(inner) - 4:
                    inner = inner[3:-4]
                out.append(f"<{tag}{span}>{inner}</{tag}>")
            out.append("</tr>")
        return "".join(out) + "</table>"

    def _pieces(self, elements: Iterable[Element]) -> Iterator[_Piece]:
        for element in elements:
            if element.tag == "r":
                yield from self._run(element)
            elif element.tag == "oMath":
                yield (), mathml(element)
            elif element.tag == "oMathPara":
                yield (), "".join(mathml(equation, True) for equation in element.iter("oMath"))
            elif not _is_skipped(element):
                yield from self._pieces(_children(element))

    def _run(self, run: Element) -> Iterator[_Piece]:
        tags: tuple[str, ...] = ()
        is_hidden = False
        if (properties := run.find("rPr")) is not None:
            style = self.styles.get(setting(properties, "rStyle"), _PLAIN)
            is_hidden = style.is_hidden or is_on(properties, "vanish")
            formats = (
                "code" if style.is_code else None,
                "strong" if is_on(properties, "b") else None,
                "em" if is_on(properties, "i") else None,
                _SCRIPTS.get(setting(properties, "vertAlign") or ""),
            )
            tags = tuple(filter(None, formats))
        for child in run:
            if child.tag in ("fldChar", "instrText"):
                self._follow_field(child)
            elif not (is_hidden or child is properties or (self._fields and self._fields[-1])):
                html = escape(child.text or "", quote=False) if child.tag == "t" else self._special(child)
                if html:
                    yield tags, html

    def _follow_field(self, element: Element) -> None:
        step = attribute(element, "fldCharType")
        if step == "begin":
            self._fields.append(bool(self._fields) and self._fields[-1])
        elif step == "end":
            del self._fields[-1:]
        elif self._fields and (element.text or "").lstrip().partition(" ")[0] in _NAVIGATION_FIELDS:
            self._fields[-1] = True

    def _special(self, element: Element) -> str:
        match element.tag:
            case "sym" if attribute(element, "font") == "Symbol":
                code = (attribute(element, "char") or "")[-2:]
                try:
                    sign = bytes.fromhex(code).decode("latin-1")
                except ValueError:
                    return ""
                return escape(_SYMBOLS.get(sign, sign if sign.isascii() and sign.isprintable() else ""))
            case "footnoteReference" | "endnoteReference":
                key = f"{element.tag.removesuffix('Reference')} {attribute(element, 'id')}"
                if (note := self.notes.pop(key, None)) is not None:
                    self._asides.append(note)
            case "AlternateContent":
                return "".join(map(self._special, _children(element)))
            case "ruby":
                return _joined(self._pieces(element))
            case "drawing" | "pict" | "object":
                return self._picture(element)
        return _CHARACTERS.get(element.tag, "")

    def _picture(self, element: Element) -> str:
        self._asides += _within(element, ("txbxContent",))
        shape = next(_within(element, ("docPr", "shape")), element)
        if text := shape.get("descr") or shape.get("alt") or shape.get("title"):
            return f'<img alt="{escape(text)}">'
        if (attribute(element.find("OLEObject"), "ProgID") or "").startswith("Equation"):
            self.left_out["equations stored as pictures (MathType or Equation Editor 3)"] += 1
        return ""


def _within(element: Element, tags: tuple[str, ...]) -> Iterator[Element]:
    """The outermost descendants with these tags."""
    for child in _children(element):
        if child.tag in tags:
            yield child
        elif not _is_skipped(child):
            yield from _within(child, tags)


def _children(element: Element) -> Iterable[Element]:
    """Of content that is stored twice, for newer and older programs, only the first copy."""
    return element[0] if element.tag == "AlternateContent" and len(element) else element


def _is_skipped(element: Element) -> bool:
    if element.tag != "sdt":
        return element.tag in _SKIPPED
    is_contents = attribute(element.find("sdtPr/docPartObj/docPartGallery")) == "Table of Contents"
    return is_contents or is_on(element.find("sdtPr"), "showingPlcHdr")


def _joined(pieces: Iterable[_Piece]) -> str:
    out = []
    for tags, alike in groupby(pieces, lambda piece: piece[0]):
        html = "".join(html for _, html in alike)
        for tag in tags:
            html = f"<{tag}>{html}</{tag}>"
        out.append(html)
    return "".join(out)


def _unformatted(pieces: list[_Piece]) -> str:
    return " ".join(from_html("".join(html for _, html in pieces)).text.split())
