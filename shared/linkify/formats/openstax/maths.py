"""MathML as a line of text, such as `(x+1)/2`, and as the MathML Core that browsers draw."""

import re
from html import escape
from xml.etree.ElementTree import Element

_TOKENS = frozenset(("mi", "mn", "mo", "mtext", "ms", "ci", "cn"))
_KEPT = frozenset(
    ("mfrac", "msqrt", "mroot", "msub", "msup", "msubsup", "munder", "mover", "munderover", "mmultiscripts")
) | {"mprescripts", "none", "mtable", "mtr", "mtd", "mphantom", "menclose", "mspace"}
_ATTRIBUTES = frozenset(
    ("accent", "accentunder", "columnalign", "linethickness", "mathvariant", "notation", "stretchy", "width")
)
_VALUE = re.compile(r"[\w .%-]{1,60}", re.ASCII)
_ATOM = re.compile(r"[\w.,′°∘]+|.|\([^()]*\)|\[[^\[\]]*\]|\|[^|]*\|")
_TERM = re.compile(r"-?(?:[\d.,]+|[^\W\d]+|.)|\([^()]*\)")
_SIGNS = str.maketrans({"−": "-", "\u200b": None, "\u2061": None, "\u2062": None, "\u2063": None})
_SCRIPTS = {"msub": "_", "msup": "^", "msubsup": "_^", "munder": "_", "munderover": "_^", "mover": "^"}


def render_maths(math: Element) -> tuple[str, str]:
    """The text and the markup."""
    text, markup = _row(math)
    opening = '<math display="block">' if math.get("display") == "block" else "<math>"
    return " ".join(text.translate(_SIGNS).split()), f"{opening}{markup}</math>"


def script(sign: str, text: str) -> str:
    """A subscript or superscript, bracketed if its end would be unclear."""
    text = text.strip().translate(_SIGNS)
    return text if text in ("", "′", "″", "'", "°") else sign + _bracketed(text, _TERM)


def _bracketed(text: str, whole: re.Pattern[str] = _ATOM) -> str:
    text = text.strip()
    return text if not text or whole.fullmatch(text) else f"({text})"


def _row(element: Element) -> tuple[str, str]:
    if len(element) == 1:
        return _node(element[0])
    text: list[str] = []
    markup: list[str] = []
    last = ""
    for child in element:
        words, tags = _node(child)
        # Without a gap, 7½ would read 71/2, and x²y would read x^2y.
        if last and words and _run_together(last, words, text[-1], child):
            text.append(" ")
        markup.append(tags)
        if words:
            text.append(words)
            last = _edge(child, -1)
    return "".join(text), "".join(markup)


def _run_together(last: str, words: str, before: str, element: Element) -> bool:
    if last == "mfrac":
        return words[0].isalnum() or words[0] == "("
    if last in _SCRIPTS:
        return words[0].isalnum()
    return before[-1].isalnum() and _edge(element, 0) in ("mfrac", "msqrt", "mroot") and words[0].isalnum()


def _edge(element: Element, end: int) -> str:
    """The tag of the first or last thing drawn."""
    while element.tag in ("mrow", "mstyle") and len(element):
        element = element[end]
    return element.tag


def _attributes(element: Element) -> str:
    return "".join(
        f' {name}="{value}"'
        for name, value in element.items()
        if name in _ATTRIBUTES and _VALUE.fullmatch(value)
    )


def _node(element: Element) -> tuple[str, str]:
    """The markup is always one element, since its parent may count its children."""
    tag = element.tag
    if tag in _TOKENS:
        text = "".join(element.itertext()) if len(element) else element.text or ""
        if tag != "mtext":
            text, tag = text.strip(), {"ci": "mi", "cn": "mn"}.get(tag, tag)
        attributes = _attributes(element) if element.keys() else ""
        return text, f"<{tag}{attributes}>{escape(text, False)}</{tag}>"
    if tag in _KEPT:
        parts = [_node(child) for child in element]
        inner = "".join(markup for _, markup in parts)
        return _spoken(
            tag, [text for text, _ in parts], element
        ), f"<{tag}{_attributes(element)}>{inner}</{tag}>"
    if tag == "mfenced":
        return _fenced(element)
    if tag == "semantics" and len(element):
        return _node(element[0])
    if tag in ("annotation", "annotation-xml"):
        return "", "<mrow></mrow>"
    text, markup = _row(element)
    return text, markup if len(element) == 1 else f"<mrow>{markup}</mrow>"


def _spoken(tag: str, parts: list[str], element: Element) -> str:
    if tag == "mspace":
        return " "
    if tag == "mfrac":
        return "/".join(_bracketed(part, _TERM if at else _ATOM) for at, part in enumerate(parts))
    if tag in _SCRIPTS and parts:
        if tag in ("mover", "munder") and not any(map(str.isalnum, "".join(parts[1:]))):
            return "".join(parts)
        # Books often hang a power on the last of several words or on a closing bracket alone.
        base = _bracketed(parts[0]) if _edge(element[0], -1) == "mfrac" else parts[0].rstrip()
        return base + "".join(map(script, _SCRIPTS[tag], parts[1:]))
    if tag == "msqrt":
        return f"sqrt({''.join(parts).strip()})"
    if tag == "mroot" and len(parts) == 2:
        index = parts[1].strip()
        return f"root({index}, {parts[0].strip()})" if index else f"sqrt({parts[0].strip()})"
    if tag == "mmultiscripts" and parts:
        tags = [child.tag for child in element]
        split = tags.index("mprescripts") if "mprescripts" in tags else len(tags)
        before, after = ("".join(map(script, "_^", side)) for side in (parts[split + 1 :], parts[1:split]))
        return f"{before} {parts[0]}{after}"
    if tag == "mtable":
        return "; ".join(filter(None, parts))
    if tag == "mtr":
        return " ".join(parts).strip()
    return "" if tag == "mphantom" else "".join(parts)


def _fenced(element: Element) -> tuple[str, str]:
    """Browsers no longer draw `mfenced`, so its brackets are written out."""

    def sign(text: str) -> tuple[str, str]:
        return text, f"<mo>{escape(text, False)}</mo>" if text else ""

    separators = "".join(element.get("separators", ",").split())
    parts = [sign(element.get("open", "("))]
    for at, child in enumerate(element):
        if at and separators:
            parts.append(sign(separators[min(at, len(separators)) - 1]))
        parts.append(_node(child))
    parts.append(sign(element.get("close", ")")))
    return "".join(text for text, _ in parts), f"<mrow>{''.join(markup for _, markup in parts)}</mrow>"
