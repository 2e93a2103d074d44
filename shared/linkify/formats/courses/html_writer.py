"""Parsed HTML, written again as text and as markup. Only the tags and attributes named here are passed on."""

import re
from collections.abc import Mapping
from html import escape

from selectolax.lexbor import LexborNode

from linkify.formats.courses.course import Content
from linkify.formats.courses.html_maths import DRAWN, bare_latex, image_latex, mathml_element
from linkify.formats.maths.latex import find_formula, render_latex, source_of
from linkify.formats.maths.text import render_maths, script

Attributes = Mapping[str, str | None]


def _same(tags: str) -> dict[str, str]:
    return {tag: tag for tag in tags.split()}


_BLOCKS = (
    _same("p div blockquote ul ol li dl dt dd h2 h3 h4 h5 h6 table thead tbody tfoot tr caption")
    | _same("figure figcaption section aside")
    | dict.fromkeys(("article", "main", "header", "footer", "nav", "address", "center", "hr"), "div")
    | dict.fromkeys(("details", "summary", "fieldset", "legend", "form", "hgroup"), "div")
    | {"h1": "h2"}
)
_INLINE = _same("b strong i em u") | {"var": "i", "dfn": "i", "cite": "i", "mark": "b"}
_CODE = frozenset(("code", "kbd", "samp", "tt"))
_SILENT = frozenset(_same("head title style template noscript button iframe audio video canvas rp -comment"))
_SILENT_CLASSES = frozenset(("MathJax_Preview", "hidden-readable", "katex-html"))
_LITERAL_CLASSES = frozenset(("tex2jax_ignore", "mathjax_ignore"))
_KEPT_ATTRIBUTES = {"ol": ("start", "type"), "td": ("colspan", "rowspan"), "th": ("colspan", "rowspan")}
_HIDDEN = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_RAISED = re.compile(r"vertical-align\s*:\s*(super|sub)")
_FILE_NAME = re.compile(r"\S+\.(?:png|jpe?g|gif|svg|webp)|image\d*", re.IGNORECASE)
_NOT_A_POWER = re.compile(r"st|nd|rd|th|[®™©*†‡]+|\[.*\]")
_SPACES = re.compile(r"[ \n\t\r\f]{2,}|[\n\t\r\f]")
_BLANK = "_____"
_SHORT_CELL = 300
# These stand for the end of a line and for a space in code, until the other spaces have been collapsed.
BREAK, _KEPT_SPACE = "\0", "\1"


class Writer:
    def __init__(self) -> None:
        self.text: list[str] = []
        self.markup: list[str] = []
        self.words: list[str] = []
        """Text that is not yet written, since a formula may go on past a `<br>` or a `<span>`."""
        self.open: list[str] = []

    def take(self) -> Content:
        """What was written since the last call. Elements that are still open are closed."""
        self.flush()
        self.markup += [f"</{tag}>" for tag in reversed(self.open)]
        lines = (" ".join(line.split()) for line in "".join(self.text).split(BREAK))
        text = "\n".join(filter(None, lines)).replace(_KEPT_SPACE, " ")
        markup = "".join(self.markup).strip().removesuffix("<br>")
        self.text, self.markup, self.open = [], [], []
        return Content(text, markup) if text else Content()

    def put(self, text: str, markup: str) -> None:
        if self.words:
            self.flush()
        self.text.append(text)
        self.markup.append(markup)

    def flush(self) -> None:
        words, start = "".join(self.words), 0
        self.words.clear()
        if "$" in words or "\\" in words:
            spaced = words.replace(BREAK, "\n")
            while formula := find_formula(spaced, start):
                self.plain(words[start : formula.start()].replace("\\$", "$"))
                self.latex(*source_of(formula), formula[0])
                start = formula.end()
            words = words[start:].replace("\\$", "$")
        self.plain(words)

    def plain(self, words: str) -> None:
        if words:
            self.put(words, escape(_SPACES.sub(" ", words), False).replace(BREAK, "<br>"))

    def latex(self, latex: str, display: bool, written: str | None = None) -> None:
        if rendered := render_latex(latex.strip(), display):
            self.maths(*rendered)
        else:
            self.flush()
            self.plain(written or latex)

    def maths(self, text: str, markup: str) -> None:
        self.flush()
        if markup.startswith("<math display"):
            text = f" {text} "
        elif text[:1].isdigit() and self.text and self.text[-1][-1:].isdigit() and "<mfrac" in markup:
            text = f" {text}"  # 7½ must not read 71/2.
        self.put(text, markup)

    def inside(self, node: LexborNode) -> None:
        child = node.first_child
        while child is not None:
            tag = child.tag or ""
            if tag == "-text":
                self.words.append(child.text_content or "")
            elif tag not in _SILENT:
                attributes = child.attributes
                if not (attributes and self.by_attributes(child, attributes)):
                    self.element(child, tag, attributes)
            child = child.next

    def by_attributes(self, node: LexborNode, attributes: Attributes) -> bool:
        """Writes or skips an element whose attributes decide what it is. False for any other."""
        if classes := (attributes.get("class") or "").split():
            if not DRAWN.isdisjoint(classes):
                self.drawn_maths(node)
                return True
            if node.tag == "span" and "math" in classes and (latex := bare_latex(node)):
                self.latex(latex, "display" in classes)
                return True
            if not _SILENT_CLASSES.isdisjoint(classes):
                return True
            if node.tag == "span" and not _LITERAL_CLASSES.isdisjoint(classes):
                self.flush()
                self.plain(node.text())
                return True
        if style := attributes.get("style"):
            if _HIDDEN.search(style):
                return True
            if node.tag == "span" and (raised := _RAISED.search(style)):
                self.raised(node, raised[1][:3])
                return True
        return "hidden" in attributes and attributes["hidden"] != "until-found"

    def element(self, node: LexborNode, tag: str, attributes: Attributes) -> None:
        if kept := _BLOCKS.get(tag) or _INLINE.get(tag):
            around = BREAK if tag in _BLOCKS else ""
            opened = self.start(kept, attributes, around)
            self.inside(node)
            self.end(opened, around)
        elif tag == "br":
            self.words.append(BREAK)
        elif tag in ("td", "th"):
            self.cell(node, tag, attributes)
        elif tag in ("sup", "sub"):
            self.raised(node, tag)
        elif tag in _CODE:
            code = node.text()
            self.put(code, f"<code>{escape(code, False)}</code>")
        elif tag == "pre":
            self.preformatted(node)
        elif tag == "math":
            self.maths(*render_maths(mathml_element(node)))
        elif tag == "mjx-container":
            self.drawn_maths(node)
        elif tag == "script":
            if (kind := attributes.get("type") or "").startswith("math/tex"):
                self.latex(node.text().replace("% <![CDATA[", "").replace("%]]>", ""), "display" in kind)
        elif tag == "img":
            self.image(attributes)
        elif tag == "svg":
            title = node.css_first("title")
            self.image({"alt": attributes.get("aria-label") or (title.text() if title else "")})
        elif tag in ("input", "select", "textarea"):
            if attributes.get("type") in (None, "text", "number"):
                self.put(f" {_BLANK} ", _BLANK)
        else:
            self.inside(node)

    def start(self, tag: str, attributes: Attributes, around: str) -> list[str]:
        names = _KEPT_ATTRIBUTES.get(tag, ()) if attributes else ()
        kept = [f' {name}="{value}"' for name in names if (value := attributes.get(name) or "").isalnum()]
        self.put(around, f"<{tag}{''.join(kept)}>")
        self.open.append(tag)
        return self.open

    def end(self, opened: list[str], around: str) -> None:
        """`take` may have closed the element already."""
        if opened is self.open:
            self.put(around, f"</{opened.pop()}>")
        else:
            self.flush()
            needs_break = around and self.markup and self.text[-1].strip() not in ("", BREAK)
            self.put(around, "<br>" if needs_break else "")

    def cell(self, node: LexborNode, tag: str, attributes: Attributes) -> None:
        """A row of short cells is one line."""
        before = node.prev
        while before is not None and not before.is_element_node:
            before = before.prev
        opened = self.start(tag, attributes, "" if before is None else " | ")
        start = len(self.text)
        self.inside(node)
        self.end(opened, "")
        is_short = opened is self.open and len(self.text) - start < _SHORT_CELL
        if is_short and len(text := "".join(self.text[start:])) < _SHORT_CELL:
            self.text[start:] = [text.replace(BREAK, " ")]

    def raised(self, node: LexborNode, tag: str) -> None:
        opened = self.start(tag, {}, "")
        start = len(self.text)
        self.inside(node)
        self.end(opened, "")
        text = "".join(self.text[start:])
        first, after = node.first_child, node.next
        if tag == "sub" and start > 1 and self.text[start - 2] in ("/", "⁄") and text.isdigit():
            self.text[start - 2] = "/"
        elif tag == "sup" and after is not None and after.text_content in ("/", "⁄") and _is_sub(after.next):
            text = f" {text}"  # The top of a fraction.
        elif first is not None and first.tag == "a" and text.strip().isdigit():
            text = f"[{text.strip()}]"  # The mark of a footnote.
        elif text.strip() and not (tag == "sup" and _NOT_A_POWER.fullmatch(text.strip())):
            text = script("^" if tag == "sup" else "_", text) + " " * text[-1].isspace()
        self.text[start:] = [text]

    def preformatted(self, node: LexborNode) -> None:
        pieces = (one.text_content or "\n" * (one.tag == "br") for one in node.traverse(include_text=True))
        code = "".join(pieces).strip("\n").rstrip()
        lines = (line.rstrip().expandtabs(4).replace(" ", _KEPT_SPACE) for line in code.split("\n"))
        self.put(BREAK + BREAK.join(lines) + BREAK, f"<pre>{escape(code, False)}</pre>")

    def drawn_maths(self, node: LexborNode) -> None:
        """MathJax 2 keeps a formula's source in a script after its drawing, unless an editor took it out."""
        after = node.next
        if after is not None and after.tag == "script" and "math/tex" in (after.attributes.get("type") or ""):
            return
        if (math := node.css_first("math")) is not None:
            self.maths(*render_maths(mathml_element(math)))
        else:
            self.words.append(node.text())

    def image(self, attributes: Attributes) -> None:
        if latex := image_latex(attributes):
            self.latex(latex, False)
        elif (alt := (attributes.get("alt") or "").strip()).strip(".") and not _FILE_NAME.fullmatch(alt):
            self.put(" ", " <i>")
            self.words.append(f"[{alt}]")
            self.put(" ", "</i> ")


def _is_sub(node: LexborNode | None) -> bool:
    return node is not None and node.tag == "sub"
