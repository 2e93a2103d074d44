"""A problem as a learner sees it before answering: its prompts and choices."""

import re
from html import escape
from xml.etree.ElementTree import Element

_WITHHELD = {
    *("solution", "solutionset", "answer", "additional_answer", "answer_display", "grader_payload"),
    *("targetedfeedback", "targetedfeedbackset", "responseparam", "script", "style", "meta", "include"),
    *("generator", "grader", "display", "vsepr_input", "crystallography", "schematic"),
}
"""So is every element with `hint` in its name."""
_AS_HTML = {
    **dict.fromkeys(("label", "description", "comment", "comment_prompt", "tag_prompt", "title"), "p"),
    **dict.fromkeys(
        ("choicegroup", "checkboxgroup", "radiogroup", "radiotextgroup", "checkboxtextgroup"), "ul"
    ),
    **dict.fromkeys(("optioninput", "options", "drag_and_drop_input"), "ul"),
    **dict.fromkeys(("choice", "option", "draggable"), "li"),
    **dict.fromkeys(("textbox", "initial_display"), "pre"),
    **dict.fromkeys(("problem", "text", "question", "codeparam", "annotationinput"), "div"),
}
_EMPTY = {"br", "hr", "img"}
_ATTRIBUTES = {"href", "src", "alt", "colspan", "rowspan", "start", "hidden"}
"""Of HTML elements. Those of Open edX's own elements hold answers, and none is kept."""
_OPTION_SEPARATOR = re.compile(r"""(?<!\\)['"]\s*+,\s*+['"]""")


def problem_html(problem: Element) -> str:
    # Older problems have their question in an attribute of the input, and most in a paragraph too.
    written = {(element.text or "").strip() for element in problem.iter()}
    for response in [element for element in problem.iter() if element.tag.endswith("response")]:
        label = next(filter(None, (child.get("label", "").strip() for child in response)), "")
        if label and label not in written:
            response.text = f"{response.text or ''} {label}"
    return _html(problem)


def response_types(problem: Element) -> list[str]:
    """Such as `multiplechoice` and `numerical`."""
    tags = dict.fromkeys(element.tag for element in problem.iter())
    return [tag.removesuffix("response") for tag in tags if tag.endswith("response")]


def inner_html(element: Element) -> str:
    """The content of an inline `html` block. Open edX takes the text before its first child as HTML."""
    children = (_html(child) + escape(child.tail or "", quote=False) for child in element)
    return (element.text or "") + "".join(children)


def _html(element: Element, in_math: bool = False) -> str:
    tag = element.tag
    if tag in _WITHHELD or "hint" in tag or "detailed-solution" in element.get("class", ""):
        return ""
    in_math = in_math or tag == "math"
    pieces = [_html(child, in_math) + escape(child.tail or "", quote=False) for child in element]
    if _order_tells(element):
        pieces = sorted(piece.strip() for piece in pieces)
    inner = escape(element.text or "", quote=False) + "".join(pieces)
    if in_math:
        return f"<{tag}{_attributes(element.attrib)}>{inner}</{tag}>"
    if tag == "draggable":
        inner = escape(element.get("label", ""))
    if tag == "optioninput" and not len(element):
        inner = "".join(f"<li>{escape(option)}</li>" for option in _options(element.get("options", "")))
    if tag == "clarification":
        return f" ({inner.strip()})"
    if name := _AS_HTML.get(tag, "div" if tag.endswith("response") else None):
        return f"<{name}>{inner}</{name}>" if inner.strip() else ""
    if tag == "textline" or tag.endswith("input"):
        if tag == "imageinput":
            return _html(Element("img", element.attrib))
        return f" {escape(element.get('trailing_text', ''))} "
    if tag in ("startouttext", "endouttext", "target"):
        return ""
    opening = f"<{tag}{_attributes({k: v for k, v in element.attrib.items() if k in _ATTRIBUTES})}>"
    return opening if tag in _EMPTY else f"{opening}{inner}</{tag}>"


def _attributes(attributes: dict[str, str]) -> str:
    return "".join(f' {name}="{escape(value)}"' for name, value in attributes.items() if "}" not in name)


def _order_tells(element: Element) -> bool:
    """Where Open edX shuffles the choices, authors tend to write the right one first."""
    shuffled = element.get("shuffle", "").lower() == "true" or "answer-pool" in element.attrib
    return shuffled or element.tag == "drag_and_drop_input"


def _options(options: str) -> list[str]:
    """Reads `('one','two')`."""
    inside = options.strip()[1:-1].strip().removesuffix(",")[1:-1]
    return [option.replace("\\'", "'") for option in _OPTION_SEPARATOR.split(inside) if option]
