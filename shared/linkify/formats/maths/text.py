"""Maths as a line of text, such as `(x+1)/2`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from xml.etree.ElementTree import Element

from linkify.formats.maths.mathml import TOKENS, Node, markup_of, to_core

_GROUP = r"\((?:[^()]|\([^()]*\))*\)"
_ATOM = re.compile(rf"[\w.,′°∘\u0300-\u036f]+|.|(?:sqrt|root|cancel)?{_GROUP}|\[[^\[\]]*\]|\|[^|]*\|")
_TERM = re.compile(rf"-?(?:[\d.,]+|[^\W\d]+|.)|(?:sqrt|root|cancel)?{_GROUP}")
_DIGITS = re.compile(r"[\d.,]+")
_SIGNS = str.maketrans({"−": "-", "\u200b": None, "\u2061": None, "\u2062": None, "\u2063": None})
_SCRIPTS = {"msub": "_", "msup": "^", "msubsup": "_^", "munder": "_", "munderover": "_^", "mover": "^"}
_HAS_LIMITS = re.compile(r"[∑∏∫∬∭∮⋃⋂]|lim|max|min|sup|inf")
_ACCENTS = {
    "^": "\u0302",
    "ˆ": "\u0302",
    "~": "\u0303",
    "˜": "\u0303",
    "˙": "\u0307",
    "·": "\u0307",
    ".": "\u0307",
    "¨": "\u0308",
}
_POINTERS = frozenset("⎴⎵⏞⏟︷︸↙↘↖↗↑↓")
_ENDS_A_DIVISOR = frozenset((",", ";", ":", "=", "≠", "≈", "<", ">", "≤", "≥", "→", "⇒"))
_WORD = re.compile(r"[^\W\d]{2}|[,;:]\s*$")


def render_maths(math: Element) -> tuple[str, str]:
    """The text and the markup."""
    node = to_core(math)
    inner = node.children if node.tag == "mrow" and not node.attributes else [node]
    opening = '<math display="block">' if math.get("display") == "block" else "<math>"
    text = " ".join(_row([node]).translate(_SIGNS).split())
    return text, f"{opening}{''.join(map(markup_of, inner))}</math>"


def script(sign: str, text: str) -> str:
    """A subscript or superscript, bracketed if its end would be unclear."""
    text = text.strip().translate(_SIGNS)
    if sign == "^" and text in ("∘", "◦", "º"):
        return "°"
    return text if text in ("", "′", "″", "'", "°") else sign + _bracketed(text, _TERM)


def _bracketed(text: str, whole: re.Pattern[str] = _ATOM) -> str:
    text = text.strip()
    return text if not text or whole.fullmatch(text) else f"({text})"


def _flattened(nodes: Iterable[Node]) -> Iterator[Node]:
    for node in nodes:
        if node.tag == "mrow":
            yield from _flattened(node.children)
        else:
            yield node


def _notations(node: Node) -> list[str]:
    return node.attributes.get("notation", "").split() if node.tag == "menclose" else []


def _row(nodes: Sequence[Node]) -> str:
    parts: list[tuple[Node, str]] = []
    for node in _flattened(nodes):
        text = _text(node)
        if "longdiv" in _notations(node) and (divisor := _take_divisor(parts)):
            text = f"{_bracketed(text[1:])} ÷ {_bracketed(divisor)}"
        if text:
            parts.append((node, text))
    return _joined(parts)


def _joined(parts: list[tuple[Node, str]]) -> str:
    return "".join(
        f" {text}" if at and _run_together(*parts[at - 1], node, text) else text
        for at, (node, text) in enumerate(parts)
    )


def _take_divisor(parts: list[tuple[Node, str]]) -> str:
    """Takes off the end of a row what stands before a long division's bracket."""
    while parts and parts[-1][1].isspace():
        parts.pop()
    start = len(parts)
    while start:
        node, text = parts[start - 1]
        is_words = node.tag == "mtext" and _WORD.search(text)
        if is_words or text.isspace() or text.strip() in _ENDS_A_DIVISOR or "longdiv" in _notations(node):
            break
        start -= 1
    divisor = _joined(parts[start:])
    del parts[start:]
    return divisor


def _run_together(last: Node, before: str, node: Node, text: str) -> bool:
    """Without a gap, 7½ would read 71/2, and x²y would read x^2y."""
    if node.tag in _SCRIPTS or node.tag == "mmultiscripts":
        if text[0] in "_^":
            return node.tag == "mmultiscripts"
        node = next(_flattened(node.children), node)
    if last.tag == "mmultiscripts" and not re.search(r"[_^]\S*$", before.rpartition(" ")[2]):
        return False
    if "longdiv" in _notations(last):
        return text[0].isalnum()
    if last.tag == "mfrac":
        return text[0].isalnum() or text[0] == "("
    if last.tag in ("msub", "msup", "msubsup", "mmultiscripts") or (
        last.tag in _SCRIPTS and _HAS_LIMITS.match(before)
    ):
        return text[0].isalnum() and before[-1] != "°"
    if "longdiv" in _notations(node):
        return text[0] != "⟌"
    is_named = text.startswith(("sqrt(", "root(", "cancel(", "overline(", "vec("))
    return before[-1].isalnum() and text[0].isalnum() and (is_named or node.tag == "mfrac")


def _text(node: Node) -> str:
    tag = node.tag
    if tag in TOKENS:
        return node.text
    if tag == "mspace":
        return " "
    if tag == "mphantom":
        return ""
    if tag in ("mrow", "mtd"):
        return _row(node.children)
    if tag == "msqrt":
        return f"sqrt({_row(node.children).strip()})"
    if tag == "menclose":
        return _enclosed(_notations(node), _row(node.children).strip())
    parts = [_text(child) for child in node.children]
    if tag == "mfrac":
        top, bottom = _bracketed(parts[0]), _bracketed(parts[1], _TERM)
        has_no_bar = re.fullmatch(r"[0.]+[a-z]*", node.attributes.get("linethickness", ""))
        return f"{top}; {bottom}" if has_no_bar else f"{top}/{bottom}"
    if tag in ("mover", "munder", "munderover") and not _HAS_LIMITS.fullmatch(parts[0].strip()):
        return _marked(tag, parts[0].strip(), " ".join(parts[1:]).strip())
    if tag in _SCRIPTS:
        # Books often hang a power on the last of several words or on a closing bracket alone.
        last = [node, *_flattened(node.children[:1])][-1]
        unclear = last is not node and (last.tag == "mfrac" or last.tag == tag == "msup")
        base = _bracketed(parts[0]) if unclear else parts[0].rstrip()
        return base + "".join(map(script, _SCRIPTS[tag], parts[1:]))
    if tag == "mroot":
        index = parts[1].strip()
        return f"root({index}, {parts[0].strip()})" if index else f"sqrt({parts[0].strip()})"
    if tag == "mmultiscripts":
        split = [child.tag for child in node.children].index("mprescripts")
        before, after = (
            "".join(map(script, "_^" * len(side), side)) for side in (parts[split + 1 :], parts[1:split])
        )
        return f"{before} {parts[0].strip()}{after}".strip()
    return "; ".join(filter(None, parts)) if tag == "mtable" else " ".join(parts).strip()


def _enclosed(notations: list[str], text: str) -> str:
    if "longdiv" in notations:
        return f"⟌{text}"
    if not text:
        return "___" if "bottom" in notations else "□" if "box" in notations else ""
    if any(notation.endswith("strike") for notation in notations):
        return f"cancel({text})"
    if notations != ["top"]:
        return text
    if _DIGITS.fullmatch(text):
        return re.sub(r"\d", "\\g<0>\u0305", text)
    return f"{text}\u0304" if len(text) == 1 else f"overline({text})"


def _marked(tag: str, base: str, mark: str) -> str:
    """What is written over or under something is an accent or a label, and must not read as a power."""
    if tag == "mover":
        if mark in ("→", "⇀", "\u20d7"):
            return f"vec({base})"
        if mark in _ACCENTS and len(base) == 1:
            return base + _ACCENTS[mark]
        if mark.isdigit() and _DIGITS.fullmatch(base):
            return base  # A carried digit would split the number that it stands over.
    if not mark or mark in _POINTERS:
        return base
    if base in _POINTERS:
        return mark
    return f"{base}[{mark}]" if any(map(str.isalnum, mark)) else base + mark
