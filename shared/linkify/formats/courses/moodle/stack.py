"""The blocks, inputs and computed values in the text of a STACK question."""

import re
from collections import Counter
from functools import cache
from html import escape
from xml.etree.ElementTree import Element

from linkify.formats.courses.moodle.text import BLANK, Text, gap

_HIDDEN_BLOCK = re.compile(
    r"\[\[\s*(comment|todo|hint|jsxgraph|geogebra|javascript|jsstring|script|style|iframe|parsons)\b"
    r"[^\]]{0,2000}+(?<!/)\]\].*?(?:\[\[\s*/\s*\1\s*\]\]|\Z)",
    re.DOTALL,
)
_BLOCK_MARK = re.compile(
    r"\[\[\s*+/?\s*+(?:(?:validation|feedback|facts)\s*:[^\[\]]*"
    r"|(?:if|elif|else|foreach|define|reveal|escape|debug|include|quid|pfs|template|format|entityescape"
    r"|commonstring|textdownload|adapt\w*|cors|body|todo|script|style)\b"
    r"""(?:[^\[\]"']|"[^"]{0,2000}+"|'[^']{0,2000}+')*+)\]\]"""
)
_INPUT = re.compile(r"\[\[\s*input\s*:\s*(\w+)\s*\]\]")
_PLOT = re.compile(r"\{@\s*plot\((?:(?!\{@|@\}).)*+@\}", re.DOTALL)
_VALUE = re.compile(r"\{@((?:(?!\{@|@\}).)++)@\}|\{#((?:(?!\{#|#\}).)++)#\}", re.DOTALL)
_ASSIGNMENT = re.compile(r"^[ \t]*(\w+)[ \t]*:([^;]*)", re.MULTILINE)
_ASSIGNED = re.compile(r"\b(\w++)\s*+:")
_LITERAL = re.compile(r"-?[0-9.]+|set\([\w\s,]*\)")
_STRING = r'"(?:\\.|[^"\\])*+"'
_OPTION = re.compile(rf'\[\s*+({_STRING}|[^\[\],"]++)\s*,\s*(?:true|false)\s*(?:,\s*({_STRING})\s*)?\]')


def hide_workings(text: Text, question: Element) -> None:
    inputs = {one.findtext("name"): one for one in question.findall("input")}
    code = question.findtext("questionvariables/text", "")
    variables = {name: value.strip() for name, value in _ASSIGNMENT.findall(code)}

    @cache
    def shown(name: str) -> str:
        field = inputs.get(name)
        if field is None or field.findtext("type") not in ("radio", "dropdown", "checkbox"):
            return BLANK
        # The "teacher's answer" of these inputs lists all options, as [value, is right, label].
        options = field.findtext("tans", "").strip()
        return gap(
            _option(label or value) for value, label in _OPTION.findall(variables.get(options, options))
        )

    for pattern in (_HIDDEN_BLOCK, _BLOCK_MARK, _PLOT):
        text.text = pattern.sub("", text.text)
    text.replace(_INPUT, lambda match: shown(match[1]))
    text.replace_variables(_VALUE, fixed=_fixed(code, variables))


def _fixed(code: str, variables: dict[str, str]) -> dict[str, str]:
    """The variables that are set once, to a number or to a set that is written out."""
    times = Counter(_ASSIGNED.findall(code))
    return {
        name: value
        for name, value in variables.items()
        if times[name] == 1
        and _LITERAL.fullmatch(value)
        and times.keys().isdisjoint(re.findall(r"\w+", value))
    }


def _option(maxima: str) -> str:
    if maxima.startswith('"'):
        return re.sub(r"\\(.)", r"\1", maxima[1:-1])
    return escape(maxima.strip())
