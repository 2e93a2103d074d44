"""Any MathML, rewritten as the MathML Core that browsers draw.

Core lacks `menclose`, `columnalign` and most of `mathvariant`. They are kept, and the pages' style sheet draws them.
"""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from html import escape
from typing import NamedTuple
from xml.etree.ElementTree import Element

TOKENS = {"mi": "mi", "mn": "mn", "mo": "mo", "mtext": "mtext", "ms": "mtext", "ci": "mi", "cn": "mn"}
# A browser draws these as a plain row unless they have exactly this many children.
_ARITY = dict.fromkeys(("mfrac", "mroot", "msub", "msup", "munder", "mover"), 2) | {
    "msubsup": 3,
    "munderover": 3,
}
_KEPT = frozenset(("msqrt", "mprescripts", "mtr", "mtd", "mphantom", "menclose", "mspace"))
_ATTRIBUTES = frozenset(
    (
        "accent",
        "accentunder",
        "columnspan",
        "displaystyle",
        "linethickness",
        "notation",
        "rowspan",
        "stretchy",
    )
) | {"width"}
_VALUE = re.compile(r"[\w .%-]{1,60}", re.ASCII)
_RULE = re.compile(r"[-−–—―_¯‾\u0304\u0305\u0332]+")
_STRUCK = re.compile(r"(?:\w\u0338)+")
_EDGE_SPACE = re.compile(r"^\s+|(?<=\S)\s+$", re.ASCII)
_NAMED_SPACES = ("veryverythin", "verythin", "thin", "medium", "thick", "verythick", "veryverythick")
_STYLES = ("normal", "bold", "italic", "bold-italic")
_ALPHABETS = ("double-struck", "script", "fraktur")


class Node(NamedTuple):
    tag: str
    children: Sequence["Node"] = ()
    text: str = ""
    attributes: Mapping[str, str] = {}


_EMPTY = Node("mrow")


def markup_of(node: Node) -> str:
    tag, children, text, attributes = node
    inner = "".join(map(markup_of, children)) if children else escape(text, False)
    if not attributes:
        return f"<{tag}>{inner}</{tag}>"
    written = "".join(f' {name}="{value}"' for name, value in attributes.items() if _VALUE.fullmatch(value))
    return f"<{tag}{written}>{inner}</{tag}>"


def to_core(element: Element, variant: str = "") -> Node:
    """`variant` is the font that an enclosing `mstyle` asks for."""
    tag = element.tag
    attributes: dict[str, str] = {}
    if element.keys():
        variant = _variant(element) or variant
        attributes = {name: value for name, value in element.items() if name in _ATTRIBUTES}
    if tag in TOKENS:
        return _token(TOKENS[tag], "".join(element.itertext()), attributes, variant)
    if tag in ("annotation", "annotation-xml"):
        return _EMPTY
    if tag == "mtable":
        return Node(tag, [_table_row(element, row, at, variant) for at, row in enumerate(element)])
    shown = element[:1] if tag in ("semantics", "maction") else element
    children = [to_core(child, variant) for child in shown]
    if tag in _ARITY:
        count = _ARITY[tag]
        own = (children + [_EMPTY] * count)[:count]
        return _row([_simplified(Node(tag, own, "", attributes)), *children[count:]]) if children else _EMPTY
    if tag == "mmultiscripts":
        return _multiscripts(children)
    if tag == "mfenced":
        return _fenced(element, children)
    if tag == "menclose" and attributes.setdefault("notation", "longdiv") == "radical":
        return Node("msqrt", children)
    if tag == "mspace" and (width := attributes.get("width")):
        attributes["width"] = _length(width)
    if tag in _KEPT:
        return Node(tag, children, "", attributes)
    return Node("mrow", children, "", attributes) if "displaystyle" in attributes else _row(children)


def _row(children: Sequence[Node]) -> Node:
    return children[0] if len(children) == 1 else Node("mrow", children)


def _enclosed(notation: str, node: Node) -> Node:
    return Node("menclose", [node], "", {"notation": notation})


def _length(width: str) -> str:
    """Core has no named spaces and no lengths without a unit."""
    if (name := width.removesuffix("mathspace")) in _NAMED_SPACES:
        return f"{(_NAMED_SPACES.index(name) + 1) / 18:.3f}em"
    return f"{width}em" if width[-1].isdigit() else width


def _variant(element: Element) -> str:
    """`fontweight` and `fontstyle` are MathML 1's way to say `mathvariant`."""
    older = [style for style in (element.get("fontweight"), element.get("fontstyle")) if style]
    slanted_or_bold = "-".join(style for style in older if style != "normal")
    return element.get("mathvariant") or slanted_or_bold or ("normal" if older else "")


def _token(tag: str, text: str, attributes: dict[str, str], variant: str) -> Node:
    # A browser drops a space at either end, which would join a number to its unit.
    text = _EDGE_SPACE.sub("\xa0", text) if tag == "mtext" else text.strip()
    if tag == "mo" and text == "-":
        text = "−"
    if variant in _ALPHABETS:
        text = "".join(_letter(letter, variant) for letter in text)
    elif variant in _STYLES and not (
        variant == "italic" and (tag in ("mo", "mn") or (tag == "mi" and len(text) == 1))
    ):
        attributes["mathvariant"] = variant
    if "\u0338" in text and _STRUCK.fullmatch(text):
        return _enclosed("updiagonalstrike", Node(tag, (), text.replace("\u0338", ""), attributes))
    return Node(tag, (), text, attributes)


def _letter(letter: str, alphabet: str) -> str:
    """Unicode's own letter, such as ℝ for a double-struck R."""
    name = unicodedata.name(letter, "").removeprefix("LATIN ").replace("LETTER ", "")
    for prefix in (f"MATHEMATICAL {alphabet}", alphabet.replace("fraktur", "black-letter")):
        try:
            return unicodedata.lookup(f"{prefix} {name}")
        except KeyError:
            continue
    return letter


def _simplified(node: Node) -> Node:
    """Books draw a rule with dashes or underscores, which no browser stretches to fit."""
    base, mark = node.children[:2]
    if node.tag in ("mover", "munder") and _RULE.fullmatch(mark.text.strip()):
        return _enclosed("top" if node.tag == "mover" else "bottom", base)
    if node.tag == "mroot" and mark.tag in ("mrow", *TOKENS) and not (mark.children or mark.text.strip()):
        return Node("msqrt", [base])
    return node


def _multiscripts(children: list[Node]) -> Node:
    """A browser wants the scripts in pairs."""
    split = next((at for at, child in enumerate(children) if child.tag == "mprescripts"), len(children))
    if not split:
        return _row(children[1:])
    after, before = (
        [*side, *[_EMPTY] * (len(side) % 2)] for side in (children[1:split], children[split + 1 :])
    )
    return Node("mmultiscripts", [children[0], *after, Node("mprescripts"), *before])


def _table_row(table: Element, row: Element, number: int, variant: str) -> Node:
    """Each cell gets the alignment that it, its row or the table gives it."""
    cells = []
    for column, cell in enumerate(row if row.tag in ("mtr", "mlabeledtr") else [row]):
        node = to_core(cell, variant)
        node = node if node.tag == "mtd" else Node("mtd", [node])
        attributes = dict(node.attributes)
        for name, at in (("columnalign", column), ("rowalign", number)):
            if values := (cell.get(name) or row.get(name) or table.get(name, ""))[:200].split():
                attributes[name] = values[min(at, len(values) - 1)]
        cells.append(node._replace(attributes=attributes))
    return Node("mtr", cells)


def _fenced(element: Element, children: list[Node]) -> Node:
    separators = "".join(element.get("separators", ",").split())
    parts = [Node("mo", (), element.get("open", "("))]
    for at, child in enumerate(children):
        if at and separators:
            parts.append(Node("mo", (), separators[min(at, len(separators)) - 1]))
        parts.append(child)
    parts.append(Node("mo", (), element.get("close", ")")))
    return Node("mrow", [part for part in parts if part.tag != "mo" or part.text])
