"""CNXML as plain text and as HTML. No tag, attribute or address of the book's own is passed on."""

import re
from collections.abc import Container, Iterable, Mapping
from html import escape
from typing import NamedTuple
from xml.etree.ElementTree import Element

from linkify.formats.maths.text import render_maths, script

_BLOCKS = {
    "para": "p",
    "section": "section",
    "note": "aside",
    "example": "aside",
    "quote": "blockquote",
    "figure": "figure",
    "caption": "figcaption",
    "equation": "div",
    "definition": "div",
    "item": "li",
    "tgroup": "table",
    "thead": "thead",
    "tbody": "tbody",
    "tfoot": "tfoot",
    "row": "tr",
    "preformat": "pre",
}
_NOT_IN_A_PARAGRAPH = frozenset((*_BLOCKS, "list", "table"))
_SILENT = frozenset(("label", "colspec", "metadata", "image", "iframe", "exercise"))
_TARGETS = {
    "figure": "the figure",
    "subfigure": "the figure",
    "table": "the table",
    "equation": "the equation",
}
_TARGETS |= {"example": "the example", "exercise": "the exercise", "note": "the note"}
_EFFECTS = {"bold": "b", "strong": "b", "underline": "u", "normal": "span"}
_LIST_TYPES = {"lower-alpha": "a", "upper-alpha": "A", "lower-roman": "i", "upper-roman": "I"}
_SPACES = re.compile(r"\s{2,}|[\n\t\r]")
# XML cannot hold this character, so it can stand for the end of a line until spaces have been collapsed.
_BREAK = "\0"


class Rendered(NamedTuple):
    text: str
    markup: str


def joined(parts: Iterable[Rendered]) -> Rendered:
    kept = [part for part in parts if part.text]
    return Rendered("\n".join(part.text for part in kept), "".join(part.markup for part in kept))


def line_of(element: Element | None) -> str:
    """The text of a title, term or objective, on one line."""
    if element is None:
        return ""
    text = render([element], {}).text if len(element) else element.text or ""
    return " ".join(text.split())


def render(
    elements: Iterable[Element],
    ids: Mapping[str, Element],
    *,
    without: Container[Element] = (),
    unnamed: Container[str] = (),
) -> Rendered:
    """`ids` has the module's elements, to word the links that have no text. Exercises and the elements in
    `without` are left out. Links to the modules in `unnamed` lose their text."""
    writer = _Writer(ids, without, unnamed)
    for element in elements:
        writer.element(element)
    lines = (" ".join(line.split()) for line in "".join(writer.text).split(_BREAK))
    return Rendered("\n".join(filter(None, lines)), "".join(writer.markup).strip())


class _Writer:
    def __init__(
        self, ids: Mapping[str, Element], without: Container[Element], unnamed: Container[str]
    ) -> None:
        self.ids, self.without, self.unnamed = ids, without, unnamed
        self.text: list[str] = []
        self.markup: list[str] = []

    def put(self, text: str, markup: str) -> None:
        self.text.append(text)
        self.markup.append(markup)

    def words(self, text: str) -> None:
        self.put(text, " " if text.isspace() else escape(_SPACES.sub(" ", text), False))

    def inside(self, element: Element) -> None:
        if element.text:
            self.words(element.text)
        for child in element:
            self.element(child)
            if child.tail:
                self.words(child.tail)

    def wrapped(self, element: Element, tag: str, around: str = "") -> None:
        self.put(around, f"<{tag}>")
        self.inside(element)
        self.put(around, f"</{tag}>")

    def element(self, element: Element) -> None:
        tag = element.tag
        if tag in _SILENT or element in self.without:
            return
        if tag == "math":
            self.maths(element)
        elif tag == "para" and any(child.tag in _NOT_IN_A_PARAGRAPH for child in element):
            self.wrapped(element, "div", _BREAK)
        elif tag in _BLOCKS:
            self.wrapped(element, _BLOCKS[tag], _BREAK)
        elif tag == "emphasis":
            self.wrapped(element, _EFFECTS.get(element.get("effect", "bold"), "i"))
        elif tag == "term":
            self.wrapped(element, "b")
        elif tag == "title":
            if element.text or len(element):
                self.wrapped(element, "strong", _BREAK)
                self.put("", "<br>")
        elif tag == "entry":
            self.wrapped(element, "td", " ")
        elif tag in ("meaning", "footnote", "span"):
            self.words(" " if tag != "span" or element.get("class") == "token" else "")
            self.inside(element)
        elif tag in ("sub", "sup"):
            start = len(self.text)
            self.wrapped(element, tag)
            self.text[start:] = [script("_" if tag == "sub" else "^", "".join(self.text[start:]))]
        elif tag == "newline":
            self.put(_BREAK, "<br>")
        elif tag == "space":
            self.words(" ")
        elif tag == "code":
            self.code(element)
        elif tag == "media":
            self.media(element)
        elif tag == "list":
            self.items(element)
        elif tag == "link":
            self.link(element)
        else:
            self.inside(element)

    def maths(self, element: Element) -> None:
        text, markup = render_maths(element)
        # A mixed number's whole part may stand outside the maths, and 7½ must not read 71/2.
        before = next(filter(None, reversed(self.text[-4:])), "")
        gap = before[-1:].isdigit() and text[:1].isdigit() and element.find(".//mfrac") is not None
        self.put(f" {text}" if gap or element.get("display") == "block" else text, markup)

    def code(self, element: Element) -> None:
        code = "".join(element.itertext())
        if "\n" in code:
            self.put(f"\n{code}\n".replace("\n", _BREAK), f"<pre>{escape(code, False)}</pre>")
        else:
            self.put(code, f"<code>{escape(code, False)}</code>")

    def media(self, element: Element) -> None:
        if (alt := element.get("alt", "").strip()).strip("."):
            self.put(" ", " <i>")
            self.words(f"[{alt}]")
            self.put(" ", "</i> ")

    def items(self, element: Element) -> None:
        style = _LIST_TYPES.get(element.get("number-style", ""))
        tag = "ol" if element.get("list-type") == "enumerated" else "ul"
        for title in element.findall("title"):
            self.element(title)
        self.put(_BREAK, f'<ol type="{style}">' if style and tag == "ol" else f"<{tag}>")
        for item in element.findall("item"):
            self.element(item)
        self.put(_BREAK, f"</{tag}>")

    def link(self, element: Element) -> None:
        document = element.get("document")
        if (element.text or len(element)) and (document is None or document not in self.unnamed):
            self.inside(element)
        elif not element.get("url"):
            target = None if document else self.ids.get(element.get("target-id", ""))
            self.words("the text" if target is None else _TARGETS.get(target.tag, "the text"))


def is_bold(element: Element) -> bool:
    return element.tag == "emphasis" and element.get("effect", "bold") == "bold"


def classes(element: Element) -> list[str]:
    return element.get("class", "").split()
