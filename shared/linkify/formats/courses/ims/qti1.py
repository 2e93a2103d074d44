"""Quizzes, question banks and items of QTI 1.2, in the dialects of Canvas, D2L and Blackboard too."""

import re
from hashlib import md5
from html import escape
from xml.etree.ElementTree import Element, tostring

from linkify.formats.courses import content
from linkify.formats.courses.course import Content, Part
from linkify.formats.courses.ims import metadata
from linkify.formats.courses.ims.package import Package
from linkify.formats.courses.ims.questions import (
    BLANK,
    DEFAULT_SECTION,
    bullets,
    in_sorted_order,
    question_title,
)

ROOT = "questestinterop"
_RESPONSES = frozenset({"response_lid", "response_str", "response_num", "response_xy", "response_grp"})
_TYPE_FIELDS = ("question_type", "qmd_questiontype", "cc_profile", "bbmd_questiontype", "qmd_itemtype")
_TEXT_ONLY = frozenset({"text_only_question", "Text Information"})
_ORDER_TELLS = re.compile("match|order|dropdown|jumbled|categori", re.IGNORECASE)
_LOOKS_LIKE_HTML = re.compile(r"</(?:p|div|span|b|i|em|strong|su[bp]|math|table)>|<br ?/?>|<img ")
_NO_BANK_QUESTION = md5(b"assessment_question_", usedforsecurity=False).hexdigest()
"""Canvas refers to this, after one letter, from every question that no bank holds."""


class Reader:
    """A question that several quizzes or banks hold is a part of the first that is read."""

    def __init__(self, package: Package) -> None:
        self.package = package
        self.by_ident: dict[str, Part] = {}
        """The questions and sections of the file that was read last."""
        self._first: dict[str, tuple[str, Part]] = {}
        self._originals: set[str] = set()
        self._seen: dict[tuple[str, Content], Part] = {}

    def read(self, name: str, root: Element, is_shuffled: bool = False) -> list[Part]:
        self.package.opened.add(name)
        self.by_ident = {}
        return self._parts(name, root, name, is_shuffled)

    def _parts(self, name: str, parent: Element, place: str, is_shuffled: bool) -> list[Part]:
        parts = []
        is_only_section = parent.tag != "section" and len(parent.findall("section")) == 1
        for number, element in enumerate(parent):
            here = f"{place}#{number}"
            if element.tag == "item":
                parts += self._item(name, element, here, is_shuffled)
            elif element.tag in ("assessment", "objectbank", "section"):
                inner = self._parts(name, element, here, is_shuffled)
                title = element.get("title", "").strip() or _fields(element).get("bank_title", "")
                blocks = (*element.findall("rubric"), *element.findall("presentation_material"))
                html = "".join(_flow(block) for block in blocks if _is_for_candidates(block))
                is_wrapper = DEFAULT_SECTION.fullmatch(title) or (
                    is_only_section and element.find("selection_ordering") is None
                )
                if element.tag == "section" and is_wrapper and not html and parent.tag != ROOT:
                    parts += inner
                elif inner or element.tag == "assessment":
                    part = Part(
                        "quiz" if element.tag == "assessment" else "category",
                        title or ("Question bank" if element.tag == "objectbank" else "Questions"),
                        here,
                        content.from_html(html),
                        id=element.get("ident"),
                        parts=inner,
                    )
                    self.by_ident[element.get("ident", "")] = part
                    parts.append(part)
        return parts

    def _item(self, name: str, item: Element, place: str, is_shuffled: bool) -> list[Part]:
        fields = _fields(item)
        kind = next((fields[label] for label in _TYPE_FIELDS if fields.get(label)), "")
        text = content.from_html(_Question(item, kind, is_shuffled).html)
        ident = item.get("ident", "")
        original = fields.get("assessment_question_identifierref", "")
        key = original if original and original[1:] != _NO_BANK_QUESTION else ident
        part = self._seen.get((key, text)) if key else None
        if part is None and "question_type" in fields and key in self._first:
            # Canvas's copies of a question may differ, as a bank's copy is often stale.
            first_name, first = self._first[key]
            if first_name != name and (original or key in self._originals):
                part = first
        is_new = part is None
        if part is None:
            is_answered = bool(kind) or any(element.tag in _RESPONSES for element in item.iter())
            title = question_title(item, text)
            part = Part("exercise" if is_answered and kind not in _TEXT_ONLY else "page", title, place, text)
            part.id = fields.get("qmd_globalid") or key or None
            if kind and part.kind == "exercise":
                part.details["type"] = kind.removesuffix("_question")
            if key == original:
                self._originals.add(key)
            self._seen[key, text] = part
            self._first.setdefault(key, (name, part))
        for block in item.iterfind(f"itemmetadata//{metadata.STANDARDS}"):
            metadata.add_standards(part, metadata.standards(block))
        self.by_ident[ident] = part
        return [part] if is_new else []


def _fields(element: Element) -> dict[str, str]:
    fields = {}
    for block in (*element.findall("itemmetadata"), *element.findall("qtimetadata")):
        for field in block.iter():
            if field.tag in ("qtimetadatafield", "qti_metadatafield"):
                fields[field.findtext("fieldlabel", "").strip()] = field.findtext("fieldentry", "").strip()
            elif field.tag in _TYPE_FIELDS:
                fields[field.tag] = metadata.words(field)
    return fields


def _is_for_candidates(block: Element) -> bool:
    return block.get("view", "All").lower() in ("all", "candidate")


def text_html(element: Element) -> str:
    """An element whose `texttype` says whether its text is plain or HTML."""
    text = element.text or ""
    if len(element):
        return escape(text) + "".join(tostring(child, "unicode", method="html") for child in element)
    media = element.get("texttype") or element.get("type", "")
    is_html = (
        "html" in media.lower() or media == "SMART_TEXT" or (not media and _LOOKS_LIKE_HTML.search(text))
    )
    return text if is_html else escape(text).replace("\n", "<br>")


def _material(element: Element) -> str | None:
    """The HTML of a piece of text or an image. None for any other element."""
    if element.tag in ("mattext", "matemtext", "mat_formattedtext"):
        return text_html(element)
    if element.tag == "matimage":
        return f'<img src="{escape(element.get("uri", ""))}" alt="{escape(element.get("label", ""))}">'
    if element.tag == "matbreak":
        return "<br>"
    return "" if element.tag in ("altmaterial", "matapplication") else None


def _flow(element: Element) -> str:
    html = _material(element)
    return " ".join(filter(None, map(_flow, element))) if html is None else html


class _Question:
    """An item's presentation as HTML. Its scoring and feedback are elsewhere in the item."""

    def __init__(self, item: Element, kind: str, is_shuffled: bool) -> None:
        self.kind = kind
        self.is_sorted = is_shuffled or bool(_ORDER_TELLS.search(kind))
        self.is_matching = "match" in kind.lower() and not kind.startswith("cc.")
        self._matches: dict[str, None] = {}
        presentation = item.find("presentation")
        rubrics = "".join(f"<div>{_flow(r)}</div>" for r in item.findall("rubric") if _is_for_candidates(r))
        html = "" if presentation is None else self._html(presentation)
        html = html.strip().removesuffix(BLANK)
        self.html = rubrics + html + bullets(in_sorted_order(self._matches))

    def _html(self, element: Element) -> str:
        if (html := _material(element)) is not None:
            return html
        if element.get("class") == "RIGHT_MATCH_BLOCK":
            self._matches.update(dict.fromkeys(map(_flow, element)))
            return ""
        if element.tag in _RESPONSES:
            return self._response(element)
        return " ".join(filter(None, map(self._html, element)))

    def _response(self, response: Element) -> str:
        if self.kind == "fill_in_multiple_blanks_question":
            return ""  # Canvas writes the accepted answers of each blank as its choices.
        prompt = " ".join(_flow(child) for child in response if child.tag in ("material", "flow_mat"))
        if (blank := response.find("render_fib")) is not None:
            around = "".join(BLANK if c.tag.endswith("_label") else _flow(c) for c in blank)
            return f"{prompt} {around if BLANK in around else around + BLANK}".strip()
        prompt += " ".join(map(_flow, response.findall("render_choice/material")))
        choices = [
            _flow(label) or escape((label.text or "").strip()) for label in response.iter("response_label")
        ]
        if self.is_matching:
            self._matches.update(dict.fromkeys(choices))
            return f"<div>{prompt}</div>"
        is_shuffled = any(inner.get("shuffle", "").lower() == "yes" for inner in response)
        if self.is_sorted or is_shuffled or response.get("rcardinality") == "Ordered":
            choices = in_sorted_order(choices)
        return f"<div>{prompt}</div>{bullets(choices)}" if prompt else bullets(choices)
