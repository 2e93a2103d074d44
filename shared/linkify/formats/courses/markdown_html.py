"""Markdown as HTML."""

import re
from functools import cache
from html import escape

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from linkify import limits
from linkify.formats.maths.latex import ENVIRONMENTS, formula_at, reads_as_maths

_OPENER = re.compile(rf"\$\$|\\\[|\\begin\{{{ENVIRONMENTS}\}}")
_DOUBLED = re.compile(r"\\\\(\((?:[^\\]|\\(?!\\[()]))++)\\\\\)|\\\\(\[(?:[^\\]|\\(?!\\[][]))++)\\\\\]")
_WORDS = re.compile(r"[^\W\d_]{4}|[^\W\d_]{2} [^\W\d_]{2}")
_LITERAL_DOLLAR = '<span class="tex2jax_ignore">$</span>'


def markdown_html(text: str) -> str:
    """Its maths is left for `content.from_html`."""
    return str(_parser().render(text))


def new_parser() -> MarkdownIt:
    """CommonMark with tables, in which a formula's backslashes, stars and underscores are not markup."""
    parser = MarkdownIt("commonmark", {"maxNesting": limits.NESTING}).enable(["table", "strikethrough"])
    parser.inline.ruler.before("escape", "formula", _inline_formula)
    parser.block.ruler.before("table", "formula", _block_formula, {"alt": ["paragraph"]})
    return parser


_parser = cache(new_parser)


def _inline_formula(state: StateInline, silent: bool) -> bool:
    source, start = state.src, state.pos
    if source[start] not in "$\\":
        return False
    if source.startswith("\\$", start):
        html, end = _LITERAL_DOLLAR, start + 2
    elif doubled := _DOUBLED.match(source, start, state.posMax):
        html, end = escape(f"\\{doubled[1] or doubled[2]}\\{doubled[0][-1]}"), doubled.end()
    elif (formula := formula_at(source, start, state.posMax)) and _is_meant(formula):
        html, end = escape(formula[0].replace("$`", "$").replace("`$", "$")), formula.end()
    else:
        return False
    if not silent:
        state.push("html_inline", "", 0).content = html
    state.pos = end
    return True


def _is_meant(formula: re.Match[str]) -> bool:
    """Markdown also writes `\\[1\\]` for plain brackets, and a dollar sign may stand in code."""
    if latex := formula["display"]:
        return reads_as_maths(latex)
    if latex := formula["inline"]:
        return reads_as_maths(latex) or not _WORDS.search(latex)
    return "`" not in formula[0].strip("$").removeprefix("`").removesuffix("`") and formula[0].count("`") != 1


def _block_formula(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """The lines of a displayed formula may start like a list or a heading."""
    start = state.bMarks[first] + state.tShift[first]
    if state.is_code_block(first) or not _OPENER.match(state.src, start):
        return False
    formula = formula_at(state.src, start, min(state.eMarks[end - 1], start + limits.FORMULA_LENGTH))
    if not formula or not _is_meant(formula) or not (lines := formula[0].count("\n")):
        return False
    # While a paragraph has an open formula, these dollar signs close it.
    if silent and state.src.count("$$", state.bMarks[state.line], start) % 2:
        return False
    if not silent:
        state.line = first + lines + 1
        token = state.push("inline", "", 0)
        token.content, token.children = state.getLines(first, state.line, state.blkIndent, False).strip(), []
    return True
