"""Parsing HTML as a browser does, within limits."""

import re

from selectolax.lexbor import LexborHTMLParser

from linkify import limits
from linkify.errors import LimitError

_UNCLOSED = 5_000
_TOO_DEEP = "body" + " > *" * (limits.HTML_NESTING + 1)
_TAG = re.compile(r"<(/?)([a-zA-Z][\w:-]*+)")
_NEEDS_NO_END = frozenset(
    "a area br col dd dt hr img input li link meta option p param path source td th tr track wbr".split()  # noqa: SIM905
)
# Only XML closes an element with "/>". In HTML all that follows would be inside it.
_EMPTY_ELEMENT = re.compile(r"<(\w+:[\w-]+|script|iframe|textarea|title|select|video|audio)(\s[^<>]*)?/>")
_MATHML_PREFIX = re.compile(r"<(\w+):math[\s>]")


def _too_deep() -> LimitError:
    return LimitError(f"the HTML's elements are nested over {limits.HTML_NESTING} deep")


def parse_html(html: str) -> LexborHTMLParser:
    if (tags := html.count("<")) > _UNCLOSED:
        _check_depth(html)
    if ":math" in html and (prefix := _MATHML_PREFIX.search(html)):
        html = html.replace(f"<{prefix[1]}:", "<").replace(f"</{prefix[1]}:", "</")
    if "/>" in html:
        html = _EMPTY_ELEMENT.sub(r"<\1\2></\1>", html)
    tree = LexborHTMLParser(html)
    # One tag opens at most three elements: a cell, with its row and the table's body.
    if tags * 3 > limits.HTML_NESTING and tree.css_first(_TOO_DEEP):
        raise _too_deep()
    return tree


def _check_depth(html: str) -> None:
    """The parser's time grows with the square of the depth, so a great depth is refused before parsing."""
    unclosed: dict[str, int] = {}
    depth = 0
    for tag in _TAG.finditer(html):
        if (name := tag[2].lower()) in _NEEDS_NO_END:
            continue
        count = unclosed.get(name, 0)
        step = -min(count, 1) if tag[1] else 1
        unclosed[name] = count + step
        if (depth := depth + step) > _UNCLOSED:
            raise _too_deep()
