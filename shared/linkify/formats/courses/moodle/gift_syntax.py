"""One question in GIFT, read as `question/format/gift/format.php` in Moodle does."""

import re
from html import escape

from linkify.errors import InputError
from linkify.formats.courses.moodle import cloze
from linkify.formats.courses.moodle.bank import Question
from linkify.formats.courses.moodle.text import AUTO, BLANK, Text, in_order, inline_html, listed, matching

ANSWERS = re.compile(r"\{\s*+(?:[=~]|#\s*+[-+=~.\d]|####|>[^{}]*+\}|(?:T|F|TRUE|FALSE)\s*[#}])")
"""The start of braces that can only hold answers."""

# While a question is parsed, private-use characters stand for the escaped ones.
_ESCAPED = {character: chr(0xF8E0 + number) for number, character in enumerate(":#={}~n\\")}
_UNESCAPE = {ord(mark): "\n" if character == "n" else character for character, mark in _ESCAPED.items()}
_ESCAPE = re.compile(r"\\([:#={}~n\\])")
_BRACE = re.compile(r"[{}]")
_FORMATS = {"[html]": "html", "[markdown]": "markdown", "[plain]": "plain_text", "[moodle]": AUTO}
_WEIGHT = re.compile(r"^\s*%-*[0-9.,]+%")
_ORDERING_SETTINGS = re.compile(r">[^\n]*")


def parse_question(source: str) -> Question:
    """Takes a question's lines without its comments. An error has no place yet."""
    text, name = _ESCAPE.sub(lambda match: _ESCAPED[match[1]], source.strip()), ""
    if text.startswith("::"):
        name, closed, rest = text[2:].partition("::")
        name, text = (name, rest.strip()) if closed else ("", name)
    name = name.translate(_UNESCAPE)
    format, text = _format(text, AUTO)
    if cloze.GAP.search(text):
        stem = Text(text.translate(_UNESCAPE), format)
        cloze.hide_answers(stem)
        return Question("cloze", name, stem.html())
    stem, type, choices = Text("", format), "description", ""
    pieces: list[str] = []
    position = 0
    for start, end in _answer_spans(text):
        found, shown = _answers(text[start + 1 : end - 1], format)
        type, choices = type if pieces else found, choices + shown
        is_last = end == len(text) and not pieces
        pieces += [text[position:start], "" if is_last else stem.slot(BLANK)]
        position = end
    stem.set("".join([*pieces, text[position:]]).translate(_UNESCAPE))
    if type == "essay" and not (name or stem.text):
        raise InputError("this question has no text")
    return Question(type, name, stem.html(), choices)


def _answer_spans(text: str) -> list[tuple[int, int]]:
    """Moodle takes the first braces. Authors also leave LaTeX's unescaped, or give a question two gaps."""
    spans, depth, start = [], 0, 0
    for brace in _BRACE.finditer(text):
        if brace[0] == "{":
            start, depth = start if depth else brace.start(), depth + 1
        elif depth and not (depth := depth - 1):
            spans.append((start, brace.end()))
    if depth:
        raise InputError(
            r"this question has a { with no }. A blank line ends a question, and a brace in its text is \{"
        )
    if not spans and "}" in text:
        raise InputError(r"this question has a } with no {. A brace in its text is \}")
    if certain := [(start, end) for start, end in spans if ANSWERS.match(text, start, end)]:
        return certain
    return spans[-1:] if text.endswith("}") else spans[:1]


def _answers(text: str, format: str) -> tuple[str, str]:
    """The question's type, and its choices as HTML."""
    text = text.partition("####")[0].strip()
    if not text:
        return "essay", ""
    if text.startswith("#"):
        return "numerical", ""
    if (settings := _ORDERING_SETTINGS.match(text)) and "\n" in text:
        items = text[settings.end() :].split("\n")
        return "ordering", listed(in_order(_choice(item, format) for item in items))
    if "~" in text:
        choices = [_choice(choice, format) for choice in _choice_texts(text)]
        if len(choices) < 2:
            raise InputError("this multiple-choice question has one choice, and needs two or more")
        return "multichoice", listed(in_order(choices))
    if "=" in text and "->" in text:
        pairs = [pair.partition("->") for pair in text.split("=") if pair.strip()]
        if len(pairs) < 2 or not all(arrow for _, arrow, _ in pairs):
            raise InputError("a matching question needs two or more pairs, each written =prompt -> answer")
        return "matching", matching(
            [(_html(left, format), escape(right.strip().translate(_UNESCAPE))) for left, _, right in pairs]
        )
    if text.partition("#")[0].strip().upper() in ("T", "F", "TRUE", "FALSE"):
        return "truefalse", listed(("True", "False"))
    return "shortanswer", ""


def _choice_texts(text: str) -> list[str]:
    """Where each line starts a choice, an = or ~ further on in a line is text that was left unescaped."""
    lines = re.split(r"\n[ \t]*[=~]", f"\n{text}")
    if len(lines) > 2 and not any("~" in line or _has_next_choice(line) for line in lines):
        return [line for line in lines if line.strip()]
    return [choice for choice in re.split("[=~]", text) if choice.strip()]


def _has_next_choice(line: str) -> bool:
    return bool(re.search(r"\s=[^\s=]", line))


def _choice(text: str, format: str) -> str:
    return _html(_WEIGHT.sub("", text.partition("#")[0]), format)


def _html(text: str, default_format: str) -> str:
    format, text = _format(text.strip(), default_format)
    return inline_html(Text(text.translate(_UNESCAPE), format))


def _format(text: str, default: str) -> tuple[str, str]:
    mark = text[: text.find("]") + 1]
    return (_FORMATS[mark], text[len(mark) :]) if mark in _FORMATS else (default, text)
