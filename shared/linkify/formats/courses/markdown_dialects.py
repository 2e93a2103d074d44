"""What pandoc, Quarto, R Markdown, MyST, Jekyll and MkDocs add to Markdown, rewritten as CommonMark and HTML."""

import re
from dataclasses import dataclass
from functools import cache
from html import escape

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote import footnote_plugin

from linkify.formats.courses.markdown_html import new_parser

_FENCE = re.compile(r"( *+(?:(?:[-*+]|\d+\.) +)?)(`{3,}+(?!.*`)|~{3,}+|:{3,}+)\s*(.*)")
_DIRECTIVE = re.compile(r"\{([a-z][\w:-]*)\}\s*(.*)")
_OPTION = re.compile(r"\s*:([\w-]+):(?:\s+(.*)|$)")
_CHUNK_OPTION = re.compile(r"\s*#\|")
_HIDDEN_CHUNK = re.compile(r"\b(?:include|echo)\s*(?:=\s*F|:\s*false)|remove-(?:cell|input)")
_LANGUAGES = frozenset(("r", "python", "julia", "bash", "sh", "sql", "ojs", "js", "stata", "sas", "octave"))
_CODE = frozenset(("code", "code-block", "code-cell", "sourcecode", "literalinclude", "csv-table"))
_UNSEEN = frozenset(
    (
        "toctree",
        "contents",
        "tableofcontents",
        "index",
        "raw",
        "eval-rst",
        "include",
        "bibliography",
        "mermaid",
    )
)
_LABELS = {
    "objectives": "Objectives",
    "questions": "Questions",
    "keypoints": "Key points",
    "prereq": "Prerequisites",
}
_BOXES = re.compile(
    r"callout.*|admonition|note|tip|hint|info|important|warning|caution|danger|attention|seealso|dropdown|spoiler"
    r"|discussion|testimonial|checklist|margin|sidebar|prf:.*|tab-item|(?:panel-|group-)?tab(?:set)?"
    r"|challenge|exercise|solution|answer|instructor|objectives|questions|keypoints|prereq"
)
_QUARTO = {"exr": "exercise", "sol": "solution"}
_ATTRIBUTE_LINE = re.compile(r"((?: ?>)*) *\{:([^{}]*)\}\s*")
_QUOTES = re.compile(r"(?: ?>)*")
_TEMPLATE_LINE = re.compile(r"\s*(?:\{%.*%\}|\{\{[<%].*[>%]\}\}|\[TOC\]|\[\[_TOC_\]\]|\+\+\+.*|\\newpage)\s*")
_HIGHLIGHT = re.compile(r"\{%\s*(?:end)?highlight\b[^%]*%\}")
_TARGET = re.compile(r"\(([\w:.-]+)\)=\s*")
_INLINE = re.compile(
    r"\{(?P<role>[a-z][\w:-]*)\}`(?P<text>[^`]+)`|(?P<code>`+[^`]*`+)|(?<=[)\]])\{(?::|[.#][a-z]|[a-z-]{3,}=)[^{}]*\}"
    r"|(?<=\]\()(?:\{\{[^{}]*\}\}|\{%[^{}]*%\})+"
)
_IMAGE_ALT = re.compile(r"!\[\](\([^()]*\))\{[^{}]*?alt=(?:'([^'{}]*)'|\"([^\"{}]*)\")[^{}]*\}")
# Text pasted from a web page, or typed on a Mac, may have a no-break space after a heading's hashes.
_HEADING_SPACE = re.compile(r"^( {0,3}#{1,6})[\xa0\u3000]")
_HEADING_ATTRIBUTES = re.compile(r"\{:?\s*(?:#([\w:.-]++)|\.[a-z]|-(?=\}| \.))[^{}]*\}$")


def lesson_html(text: str) -> str:
    """Boxes become `aside` elements whose class is their kind."""
    rewriter = _Rewriter()
    for line in re.split(r"\r\n?|\n", text):
        rewriter.read(line)
    return str(_parser().render("\n".join(rewriter.lines)))


@cache
def _parser() -> MarkdownIt:
    parser = new_parser().use(admon_plugin).use(deflist_plugin).use(footnote_plugin)
    parser.core.ruler.before("inline", "heading_ids", _heading_ids)
    parser.add_render_rule("footnote_anchor", lambda *_: "")
    return parser


def _heading_ids(state: StateCore) -> None:
    """`## Title {#id .class}`"""
    for opening, inline in zip(state.tokens, state.tokens[1:], strict=False):
        found = opening.type == "heading_open" and _HEADING_ATTRIBUTES.search(inline.content)
        if found and not inline.content[: found.start()].endswith(("^", "_")):
            inline.content = inline.content[: found.start()].rstrip()
            if found[1]:
                opening.attrSet("id", found[1])


@dataclass
class _Block:
    """An open fence."""

    fence: str
    end: list[str]
    """The lines that close it."""
    start: int
    """Where it begins in the lines written."""
    is_code: bool = False
    is_hidden: bool = False
    takes_options: bool = False


class _Rewriter:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.open: list[_Block] = []

    def read(self, line: str) -> None:
        block = self.open[-1] if self.open else None
        if block and block.takes_options:
            if _CHUNK_OPTION.match(line) or _OPTION.match(line):
                block.is_hidden |= block.is_code and bool(_HIDDEN_CHUNK.search(line))
                return
            block.takes_options = False
        if not (block and block.is_code) and "highlight" in line:
            line = _HIGHLIGHT.sub("```", line)
        elif "endhighlight" in line and _HIGHLIGHT.fullmatch(line.strip()):
            line = "```"
        fence = _FENCE.match(line)
        if block and fence and not fence[3] and fence[2].startswith(block.fence):
            self.lines += self.open.pop().end
            if block.is_hidden:
                self.lines[block.start :] = [""]
        elif block and block.is_code:
            self.lines.append(line)
        elif fence:
            self.start(*fence.groups())
        else:
            self.prose(_HEADING_SPACE.sub(r"\1 ", line))

    def start(self, indent: str, fence: str, info: str) -> None:
        directive = _DIRECTIVE.match(info)
        name, argument = directive.groups() if directive else ("", "")
        margin = " " * len(indent)
        block = _Block(
            fence[:3] if fence[0] == ":" else fence, [], len(self.lines), takes_options="{" in info
        )
        if name == "math":
            block.is_code, block.end = True, [f"{margin}$$", ""]
            self.lines += ["", f"{indent}$$ {argument}"]
        elif name in _CODE or name in _UNSEEN or name in _LANGUAGES or (fence[0] != ":" and not name):
            ticks = fence.replace(":", "~")
            block.is_code, block.end = True, [margin + ticks]
            block.is_hidden = name in _UNSEEN or bool(_HIDDEN_CHUNK.search(info)) or info == "{=latex}"
            self.lines.append(indent + ticks)
        elif name.endswith("-end"):
            self.lines += ["", f"{margin}</aside>", ""]
        elif info:
            tag, opening = _directive_box(name, argument) if name else _div_box(info.rstrip(": "))
            block.end = [] if name.endswith("-start") else ["", f"{margin}</{tag}>", ""]
            self.lines += ["", indent + opening, ""]
        else:
            return
        self.open.append(block)

    def prose(self, line: str) -> None:
        if attributes := _ATTRIBUTE_LINE.fullmatch(line):
            self.classify_quote(attributes[1], attributes[2])
        elif target := _TARGET.fullmatch(line):
            self.lines += ["", f'<span id="{target[1]}">', "</span>", ""]
        elif _TEMPLATE_LINE.fullmatch(line):
            self.lines.append("")
        elif "{" in line and not line.startswith(("    ", "\t")):
            line = _IMAGE_ALT.sub(lambda image: f"![{image[2] or image[3] or ''}]{image[1]}", line)
            self.lines.append(_INLINE.sub(_inline, line))
        else:
            self.lines.append(line)

    def classify_quote(self, quotes: str, attributes: str) -> None:
        """kramdown gives a block its class on the line after it, as in `{: .challenge}` after a quotation."""
        if attributes.strip() == "toc" and self.lines:
            self.lines.pop()
        kind = next(filter(_BOXES.fullmatch, re.findall(r"\.([\w-]+)", attributes)), None)
        start, depth = len(self.lines), quotes.count(">")
        while kind and start and _quote_depth(self.lines[start - 1]) > depth:
            start -= 1
        if kind and start < len(self.lines):
            opening, closing = f"{quotes} {_box(kind, '')}", f"{quotes} </aside>"
            unquoted = [quotes + line.split(">", depth + 1)[-1][not depth :] for line in self.lines[start:]]
            self.lines[start:] = [quotes, opening, quotes, *unquoted, quotes, closing, quotes]


def _quote_depth(line: str) -> int:
    found = _QUOTES.match(line)
    return found[0].count(">") if found else 0


def _inline(found: re.Match[str]) -> str:
    """Keeps code, drops attributes and the templates in a link's address, and writes a MyST role as its text."""
    role, text = found["role"], found["text"]
    if not role:
        return found["code"] or ""
    if role == "math":
        return f"${text.strip()}$"
    return f"<{role}>{text}</{role}>" if role in ("sub", "sup") else text.partition(" <")[0]


def _box(kind: str, title: str, id: str = "") -> str:
    title = title or _LABELS.get(kind, "")
    heading = f'<p class="admonition-title"><b>{_parser().renderInline(title)}</b></p>' if title else ""
    return f'<aside class="{escape(kind)}" id="{escape(id)}">{heading}'


def _directive_box(name: str, argument: str) -> tuple[str, str]:
    """MyST's `{name} argument`."""
    kind = name.removesuffix("-start")
    return "aside", _box(kind, argument if _BOXES.fullmatch(kind) else "")


def _div_box(info: str) -> tuple[str, str]:
    """pandoc's `name` or `{#id .name title="…"}`, and Docusaurus's `name Title`."""
    id = ""
    if info.startswith("{"):
        id = "".join(re.findall(r"[{\s]#([\w:.-]+)", info)[:1])
        names = [*re.findall(r"[{\s]\.([\w-]+)", info), _QUARTO.get(id.partition("-")[0], "")]
        title = "".join(re.findall(r'\b(?:title|name)="([^"]*)"', info)[:1])
    else:
        name, title, *_ = *re.split(r"[\s\[]", info, maxsplit=1), ""
        names, title = [name.lower()], title.removesuffix("]")
    if kinds := list(filter(_BOXES.fullmatch, names)):
        return "aside", _box(" ".join(kinds), title, id)
    return "div", "<div>"
