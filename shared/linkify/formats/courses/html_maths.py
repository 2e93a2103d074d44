"""The ways in which web pages hold a formula, other than LaTeX in their text."""

import re
from collections.abc import Mapping
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from selectolax.lexbor import LexborNode

from linkify import limits
from linkify.errors import LimitError

DRAWN = frozenset(
    "katex mwe-math-element MathJax MathJax_Display MathJax_CHTML MathJax_SVG MathJax_SVG_Display mjx-chtml".split()  # noqa: SIM905
)
"""The classes of elements that hold a formula twice: as MathML, and as drawn by KaTeX, MediaWiki or MathJax."""
_IMAGE_CLASSES = frozenset(("equation_image", "texrender", "latex", "math", "tex"))
_IMAGE_ADDRESS = re.compile(r"latex\.codecogs\.com/[\w.]+\?(.+)")


def image_latex(attributes: Mapping[str, str | None]) -> str | None:
    """The source of a picture of a formula, as Canvas, Moodle, Sphinx, WordPress and CodeCogs write them."""
    if latex := attributes.get("data-equation-content"):
        return latex
    if not _IMAGE_CLASSES.isdisjoint((attributes.get("class") or "").split()):
        return (attributes.get("alt") or attributes.get("title") or "").removeprefix("LaTeX: ") or None
    found = _IMAGE_ADDRESS.search((attributes.get("src") or "")[: limits.FORMULA_LENGTH])
    return unquote(found[1]).replace("&space;", " ") if found else None


def bare_latex(node: LexborNode) -> str | None:
    """What pandoc leaves for KaTeX in an element of the class `math`: LaTeX without delimiters."""
    text = node.text().strip()
    is_bare = not text.startswith(("$", "\\(", "\\[")) and not any(one.is_element_node for one in node.iter())
    return text if is_bare and not set(text).isdisjoint("\\^_") else None


def mathml_element(node: LexborNode, depth: int = limits.NESTING) -> Element:
    """Tags lose a prefix such as `m:`."""
    if not depth:
        raise LimitError(f"a formula is nested over {limits.NESTING} deep")
    attributes = {name: value for name, value in node.attributes.items() if value}
    element = Element((node.tag or "").rpartition(":")[2], attributes)
    element.extend([mathml_element(child, depth - 1) for child in node.iter() if child.is_element_node])
    element.text = node.text(deep=False)
    return element
