"""What a student sees of each type of question in Moodle XML."""

import re
from collections import defaultdict
from collections.abc import Callable
from html import escape
from xml.etree.ElementTree import Element

from linkify.formats.courses.moodle import cloze, stack
from linkify.formats.courses.moodle.text import BLANK, Text, in_order, inline_html, listed, matching

_NUMBERED_GAP = re.compile(r"\[\[[0-9]+(?::[^\[\]]*)?\]\]")
_WILDCARD = re.compile(r"\{=((?:[^{}]|\{[^{}]*+\})++)\}|\{([A-Za-z][^{}]*+)\}")
_ASSIGNED = re.compile(r"\b(\w++)\s*=")
_FORMULAS_BOX = re.compile(r"(?:\{_(?:[0-9]+|u)(?::[^{}]*)?\})+")
_FORMULAS_PART = re.compile(r"\{(#\w+)\}")


def question_html(question: Element, type: str) -> tuple[str, str]:
    """The question's own text, and what follows it, such as its choices."""
    stem = formatted(question.find("questiontext"), "html")
    rest = _TYPES.get(type, _other)(stem, question)
    return stem.html(), rest


def formatted(element: Element | None, default_format: str) -> Text:
    """The `<text>` in an element, in the element's format."""
    if element is None:
        return Text("", default_format)
    return Text(text_of(element), element.get("format", default_format))


def text_of(element: Element | None) -> str:
    text = None if element is None else element.find("text")
    if text is None:
        return "" if element is None else (element.text or "").strip()
    # Files that are written by hand may have HTML as elements, outside CDATA.
    return " ".join(text.itertext()).strip()


def _choices(stem: Text, question: Element, path: str) -> list[str]:
    return [inline_html(formatted(choice, stem.format)) for choice in question.findall(path)]


def _as_shown(question: Element, choices: list[str]) -> str:
    is_shuffled = question.findtext("shuffleanswers", "").strip() not in ("0", "false")
    return listed(in_order(choices) if is_shuffled else choices)


def _multiple_choice(stem: Text, question: Element) -> str:
    return _as_shown(question, _choices(stem, question, "answer"))


def _true_false(stem: Text, question: Element) -> str:
    return listed(("True", "False"))


def _statements(stem: Text, question: Element) -> str:
    return _as_shown(question, _choices(stem, question, "row/optiontext"))


def _ordering(stem: Text, question: Element) -> str:
    return listed(in_order(_choices(stem, question, "answer")))


def _matching(stem: Text, question: Element) -> str:
    # The core type's answers are plain text, and those of the drag-and-drop plugin are HTML.
    answer_format = "html" if question.get("type") == "ddmatch" else "plain_text"
    return matching(
        [
            (
                inline_html(formatted(pair, stem.format)),
                inline_html(formatted(pair.find("answer"), answer_format)),
            )
            for pair in question.findall("subquestion")
        ]
    )


def _gaps_and_labels(stem: Text, question: Element) -> str:
    """The number in a gap is that of its right choice."""
    stem.replace(_NUMBERED_GAP, lambda _: BLANK)
    groups = defaultdict(list)
    for choice in question:
        if choice.tag in ("selectoption", "dragbox", "drag"):
            groups[choice.findtext("group", "")].append(inline_html(formatted(choice, "html")))
    return "".join(listed(in_order(choices)) for choices in groups.values())


def _delimited(question: Element) -> re.Pattern[str]:
    """The gapfill and wordselect plugins have their answers in the text, between two chosen characters."""
    delimiters = question.findtext("delimitchars", "").strip() or "[]"
    left, right = re.escape(delimiters[0]), re.escape(delimiters[-1])
    return re.compile(f"{left}([^{left}{right}]*){right}")


def _gapfill(stem: Text, question: Element) -> str:
    stem.replace(_delimited(question), lambda _: BLANK)
    if question.findtext("answerdisplay", "").strip() not in ("dragdrop", "dropdown"):
        return ""
    words = (word for answer in question.findall("answer") for word in text_of(answer).split("|"))
    return listed(in_order(map(escape, words)))


def _wordselect(stem: Text, question: Element) -> str:
    pattern = _delimited(question)
    # The delimiters are doubled around a phrase.
    stem.text = pattern.sub(r"\1", pattern.sub(r"\1", stem.text))
    stem.text = f"{text_of(question.find('introduction'))}\n{stem.text}"
    return ""


def _show_wildcards(text: Text, names: set[str]) -> None:
    """Other braces than those of a formula or a known name are LaTeX's."""
    text.replace_variables(_WILDCARD, lambda match: bool(match[1]) or match[2].partition("[")[0] in names)


def _calculated(stem: Text, question: Element) -> str:
    names = {text_of(name) for name in question.findall("dataset_definitions/dataset_definition/name")}
    has_choices = question.get("type") == "calculatedmulti"
    choices = [formatted(answer, "plain_text") for answer in question.findall("answer") if has_choices]
    for text in (stem, *choices):
        _show_wildcards(text, names)
    return listed(in_order(map(inline_html, choices)))


def _formulas(stem: Text, question: Element) -> str:
    code = (text_of(one) for tag in ("varsrandom", "varsglobal", "vars1") for one in question.iter(tag))
    names = set(_ASSIGNED.findall(";".join(code)))
    placed, following = {}, []
    wanted = set(_FORMULAS_PART.findall(stem.text))
    for part in question.findall("answers"):
        text = formatted(part.find("subqtext"), "html")
        text.replace(_FORMULAS_BOX, lambda _: BLANK)
        _show_wildcards(text, names)
        html = f"<div>{text.html()}</div>"
        if (placeholder := text_of(part.find("placeholder"))) in wanted:
            placed[placeholder] = html
        else:
            following.append(html)
    stem.replace(_FORMULAS_PART, lambda match: placed.pop(match[1], ""))
    _show_wildcards(stem, names)
    return "".join(following)


def _stack(stem: Text, question: Element) -> str:
    stack.hide_workings(stem, question)
    return ""


def _other(stem: Text, question: Element) -> str:
    """Cloze questions, the plugins built on them, and every type that shows only its text."""
    cloze.hide_answers(stem)
    return ""


_TYPES: dict[str, Callable[[Text, Element], str]] = {
    **dict.fromkeys(("multichoice", "multichoiceset", "oumultiresponse"), _multiple_choice),
    **dict.fromkeys(("matching", "ddmatch"), _matching),
    **dict.fromkeys(("gapselect", "ddwtos", "ddimageortext", "ddmarker", "combined"), _gaps_and_labels),
    **dict.fromkeys(("calculated", "calculatedsimple", "calculatedmulti"), _calculated),
    **dict.fromkeys(("kprime", "mtf"), _statements),
    "truefalse": _true_false,
    "ordering": _ordering,
    "gapfill": _gapfill,
    "wordselect": _wordselect,
    "formulas": _formulas,
    "stack": _stack,
}
