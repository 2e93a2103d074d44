"""LaTeX: finding it in prose, and turning it into text and MathML."""

import re
import unicodedata
from functools import lru_cache
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

from linkify import limits
from linkify.formats.maths.text import render_maths

ENVIRONMENTS = (
    r"(?:equation|displaymath|align|aligned|alignat|flalign|eqnarray|gather|gathered|multline|split|cases|array"
    r"|[pbBvV]?matrix)\*?"
)
# No formula reaches past the next opener of its kind, so a search takes linear time.
_FORMULA = re.compile(
    r"\\(?<!\\\\)\((?P<inline>(?:[^\\]|\\[^()])++)\\\)"
    r"|\\(?<!\\\\)\[(?P<display>(?:[^\\]|\\[^][])++)\\\]"
    r"|\$(?<!\\\$)\$(?P<dollars>(?:[^\\$]|\\.|\$(?!\$))++)\$\$"
    r"|\$(?<![\d\\$]\$)(?P<dollar>(?:[^\\$]|\\[^()])++)\$(?!\d)"
    rf"|(?P<environment>\\begin\{{(?P<name>{ENVIRONMENTS})\}}(?:(?!\\begin\{{(?P=name)\}}).)*?\\end\{{(?P=name)\}})",
    re.DOTALL,
)
_COMMAND = re.compile(r"\\[a-zA-Z]")
_PROSE = re.compile(r"\b[^\W\d_]{2,}[,.]?\s+[^\W\d_]{2,}\b|\s(?:and|or|to|for|is)\s")
_OPERATOR = re.compile(r"[=^_+<>]|^\s*[a-zA-Z]\s*$")
_GOES_ON = re.compile(r"(?!(?:th|st|nd|rd|s)\b)[a-zA-Z_{]")

# What latex2mathml does not know, and the nearest thing that it does.
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (
            r"\\(?:label|require)\{[^{}]*\}|\\(?:nonumber|notag|ensuremath|protect|allowbreak)(?![a-zA-Z])",
            " ",
        ),
        (r"(?<!\\)((?:\\\\)*+)\\(?:[\n\r\t]|\Z)", r"\1\\ "),
        (r"\\(?:begin|end)\{(?:equation|displaymath)\*?\}", " "),
        (r"(\\begin\{align(?:ed)?at\*?\})\{\d+\}", r"\1"),
        (r"\\(begin|end)\{(?:align|aligned|align(?:ed)?at|flalign|split)\*?\}", r"\\\1{align*}"),
        (r"\\begin\{eqnarray\*?\}", r"\\begin{array}{rcl}"),
        (r"\\end\{eqnarray\*?\}", r"\\end{array}"),
        (r"\\(begin|end)\{(?:gather|gathered|multline)\*?\}", r"\\\1{matrix}"),
        (r"\\(?<!\\\\)([NZQRC])(?![a-zA-Z])", r"{\\mathbb{\1}}"),
        (r"\\(sech|csch|sgn)(?![a-zA-Z])", r"\\operatorname{\1}"),
        (r"\\textdegree(?![a-zA-Z])", r"\\degree"),
        (r"\\newline(?![a-zA-Z])", r"\\\\"),
        (r"\\(begin|end)\{dcases\}", r"\\\1{cases}"),
        (r"\\\\\[[-\d. ]+[a-z]{2}\]", r"\\\\"),
        (r"\\(?:text|textrm|textnormal)(?=\s*\{[^{}$]*\$)", r"\\hbox"),
    )
]
# A few nested definitions can expand without bound.
_DEFINITION = re.compile(r"\\(?:(?:re)?newcommand|def|newenvironment|DeclareMathOperator)(?![a-zA-Z])")
_CHARACTER = re.compile(r"&#x([0-9A-Fa-f]{1,5});")
_ESCAPED = re.compile(r"\\([%$&#_{}\xa0])")
_STYLED_LETTER = re.compile("[\U0001d400-\U0001d7ff]")
_BEFORE_A_SIGN = frozenset("([=,<>≤≥×·")
_FUNCTION = re.compile(r"(?:arc)?(?:sin|cos|tan|cot|sec|csc)h?|log|ln|lg|exp|det|dim|ker|deg|arg|gcd")


def find_formula(text: str, start: int = 0) -> re.Match[str] | None:
    """The next formula, with its delimiters."""
    while (found := _FORMULA.search(text, start)) and not _is_maths(found):
        start = found.start() + 1
    return found


def formula_at(text: str, start: int, end: int) -> re.Match[str] | None:
    found = _FORMULA.match(text, start, end)
    return found if found and _is_maths(found) else None


def source_of(formula: re.Match[str]) -> tuple[str, bool]:
    """A formula's LaTeX, and whether it has a line to itself."""
    kind = formula.lastgroup or ""
    return formula[kind], kind not in ("inline", "dollar")


def reads_as_maths(latex: str) -> bool:
    """For delimiters that prose uses too."""
    return bool(_COMMAND.search(latex) or (_OPERATOR.search(latex) and not _PROSE.search(latex)))


def _is_maths(found: re.Match[str]) -> bool:
    """Dollar signs also stand in prices and before the names of variables."""
    if found.lastgroup == "dollars":
        return not found["dollars"].startswith("$") and (
            reads_as_maths(found["dollars"]) or not _PROSE.search(found["dollars"])
        )
    if found.lastgroup != "dollar":
        return True
    latex = found["dollar"]
    opens_wide, closes_wide = latex[0].isspace(), latex[-1].isspace()
    if _COMMAND.search(latex):
        return not (closes_wide and latex[0].isdigit() and _PROSE.search(latex))
    if _GOES_ON.match(found.string, found.end()) and not latex.isalpha() and latex[0] not in "^_":
        return False
    if opens_wide or closes_wide:
        return opens_wide and closes_wide and reads_as_maths(latex)
    return not _PROSE.search(latex) or "^" in latex or "=" in latex


@lru_cache(maxsize=2**14)
def render_latex(latex: str, display: bool = False) -> tuple[str, str] | None:
    """The text and the markup, or None if the LaTeX cannot be converted."""
    if len(latex) > limits.FORMULA_LENGTH:
        return None
    latex = latex.replace("\xa0", " ")
    if "\\" in latex:
        if _DEFINITION.search(latex):
            return None
        for pattern, replacement in _REWRITES:
            latex = pattern.sub(replacement, latex)
        if "\\\\" in latex and "\\begin" not in latex and "\\substack" not in latex:
            latex = f"\\begin{{matrix}}{latex}\\end{{matrix}}"
    try:
        math = convert_to_element(latex, display="block" if display else "inline")
        if not _tidy(math, limits.NESTING):
            return None
        text, markup = render_maths(math)
    except Exception:  # latex2mathml's errors have no common base, and bad input also gets built-in ones.
        return None
    return _STYLED_LETTER.sub(lambda letter: unicodedata.normalize("NFKC", letter[0]), text), markup


def _tidy(element: Element, depth: int) -> bool:
    """Repairs latex2mathml's output. False if a command was unknown, or the nesting is too deep."""
    after_function, is_row = False, element.tag in ("mrow", "mtd", "mstyle")
    children: list[Element] = []
    for child in element:
        if text := child.text:
            if "&" in text:
                text = _CHARACTER.sub(lambda code: chr(int(code[1], 16)), text)
            if child.tag == "mtext":
                text = _ESCAPED.sub(r"\1", text)
            elif text[0] == "\\" and child.text == text and text[1:].isalpha():
                return False
            elif text in ("±", "∓"):
                child.tag = "mo"
            child.text = text
        if len(child) and not (depth and _tidy(child, depth - 1)):
            return False
        # Browsers leave no gap around the name of a function: "2 sin x" would be drawn as "2sinx".
        name = child[0].text if child.tag in ("msub", "msup") and len(child) else text
        is_function = bool(name and len(name) > 1 and _FUNCTION.fullmatch(name))
        needs_gap = (after_function and child.tag != "mo") or (
            is_function and bool(children) and children[-1].tag != "mo"
        )
        if needs_gap and is_row:
            children.append(Element("mspace", width="0.167em"))
        if (
            len(children) > 1
            and children[-1].text == "−"
            and children[-2].text in _BEFORE_A_SIGN
            and is_row
            and child.tag != "mo"
        ):
            children[-1] = _signed(children[-1], child)
        else:
            children.append(child)
        after_function = is_function
    element[:] = children
    return True


def _signed(minus: Element, operand: Element) -> Element:
    """Browsers space a minus as a subtraction unless it begins a row."""
    row = Element("mrow")
    row.extend([minus, operand])
    return row
