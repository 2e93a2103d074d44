"""Items, tests and sections of QTI 2 and 3, which differ only in how they spell names."""

import posixpath
import re
from html import escape
from xml.etree.ElementTree import Element

from selectolax.lexbor import LexborHTMLParser

from linkify import limits
from linkify.errors import LimitError
from linkify.formats.courses import content
from linkify.formats.courses.course import Part
from linkify.formats.courses.ims.package import Package
from linkify.formats.courses.ims.questions import (
    BLANK,
    DEFAULT_SECTION,
    bullets,
    in_sorted_order,
    question_title,
)

ROOTS = frozenset({"assessmentItem", "assessmentTest", "assessmentSection"})
_HIDDEN = frozenset(
    {"endAttemptInteraction", "infoControl", "catalogInfo", "stylesheet", "modalFeedback", "script", "style"}
)
_CHOICES = frozenset({"simpleChoice", "simpleAssociableChoice", "gapText", "gapImg", "inlineChoice"})
_VOID = frozenset({"br", "hr", "img", "col", "source", "track"})
_AS_HTML = {"prompt": "div", "hottext": "u", "contentBody": "div", "stimulusBody": "div", "itemBody": "div"}


def _get(element: Element, name: str) -> str:
    """An attribute by its name in QTI 3, such as `show-hide`, which is `showHide` in QTI 2."""
    return element.get(name) or element.get(re.sub("-(.)", lambda match: match[1].upper(), name), "")


class Reader:
    """Each file is read once: an item that two tests share is a part of the first."""

    def __init__(self, package: Package) -> None:
        self.package = package
        self.parts: dict[str, Part] = {}
        """By file."""
        self._passages: dict[str, str] = {}

    def read(self, name: str, root: Element, depth: int = 0) -> Part:
        self.package.opened.add(name)
        is_item = root.tag == "assessmentItem"
        part = self._item(name, root) if is_item else self._group(name, root, name, depth)
        part.id = root.get("identifier")
        self.parts[name] = part
        return part

    def _item(self, name: str, root: Element) -> Part:
        body = _Body(self, name, root)
        html = "".join(body.include(ref.get("href", "")) for ref in root.findall("assessmentStimulusRef"))
        html += "".join(map(body.html, root.findall("itemBody")))
        text = content.from_html(html)
        types = dict.fromkeys(
            element.tag.removesuffix("Interaction")
            for element in root.iter()
            if element.tag.endswith("Interaction") and element.tag not in _HIDDEN
        )
        part = Part("exercise" if types else "page", question_title(root, text), name, text)
        if types:
            part.details["type"] = ", ".join(types)
        if body.passage:
            part.details["group"] = body.passage
        return part

    def _group(self, name: str, element: Element, place: str, depth: int) -> Part:
        if depth > limits.NESTING:
            raise LimitError(
                f"sections are nested over {limits.NESTING} deep", self.package.files.place(name)
            )
        is_test = element.tag == "assessmentTest"
        title = element.get("title", "").strip() or element.get("identifier") or name
        part = Part("quiz" if is_test else "category", title, place)
        children = [inner for child in element for inner in (child if child.tag == "testPart" else [child])]
        body = _Body(self, name, Element("assessmentItem"))
        if rubrics := "".join(body.html(child) for child in children if child.tag == "rubricBlock"):
            part.content = content.from_html(rubrics)
        sections = sum(child.tag == "assessmentSection" for child in children)
        for number, child in enumerate(children):
            if child.tag == "assessmentSection":
                section = self._group(name, child, f"{place}#{number}", depth + 1)
                # A test must have a section, so an only section says nothing about its questions.
                is_unnamed = DEFAULT_SECTION.fullmatch(child.get("title", "").strip())
                if not section.content.text and (
                    is_unnamed or child.get("visible") == "false" or (is_test and sections == 1)
                ):
                    part.parts += section.parts
                elif section.parts or section.content.text:
                    part.parts.append(section)
            elif child.tag in ("assessmentItemRef", "assessmentSectionRef", "include"):
                target = self.package.require(child.get("href", ""), posixpath.dirname(name))
                if target and target not in self.package.opened:
                    root = self.package.xml(target)
                    if root.tag in ROOTS:
                        part.parts.append(self.read(target, root, depth + 1))
        return part

    def passage(self, name: str) -> str:
        """The HTML of a stimulus or another file that items include."""
        if name not in self._passages:
            self.package.opened.add(name)
            if name.lower().endswith((".html", ".htm", ".xhtml")):
                page = LexborHTMLParser(self.package.files.text(name)).body
                self._passages[name] = (page.inner_html if page else "") or ""
            else:
                root = self.package.xml(name)
                body = _Body(self, name, Element("assessmentItem"), is_included=True)
                self._passages[name] = "".join(map(body.html, root.findall("stimulusBody") or [root]))
        self.package.count_included(len(self._passages[name]))
        return self._passages[name]


class _Body:
    """What a candidate sees before answering, as HTML."""

    def __init__(self, reader: Reader, name: str, item: Element, is_included: bool = False) -> None:
        self.reader, self.item, self.is_included = reader, item, is_included
        self.folder = posixpath.dirname(name)
        self.passage: str | None = None
        self._variants: dict[str, str] = {}
        self._defaults = {
            (outcome.get("identifier", ""), (value.text or "").strip())
            for outcome in item.findall("outcomeDeclaration")
            for value in outcome.iter("value")
        }

    def include(self, href: str) -> str:
        name = None if self.is_included or not href else self.reader.package.require(href, self.folder)
        if name is None:
            return ""
        self.passage = self.passage or name
        return f"<div>{self.reader.passage(name)}</div>"

    def html(self, element: Element) -> str:
        tag = element.tag
        if not self._is_shown(element):
            return ""
        if tag in ("gap", "textEntryInteraction"):
            return BLANK
        if tag == "printedVariable":
            return f"[{escape(element.get('identifier', ''))}]"
        if tag == "include":
            return self.include(element.get("href", "")) if element.get("parse") != "text" else ""
        if tag == "object":
            return self._object(element)
        if tag == "inlineChoiceInteraction":
            return f"[{' | '.join(self._choices(element))}]"
        if tag.lower().endswith("custominteraction"):
            # The rest is a vendor's settings, which often hold the answer.
            return "".join(map(self.html, element.findall("prompt")))
        if tag.endswith("Interaction") or tag == "simpleMatchSet":
            return f"<div>{self._inner(element)}{bullets(self._choices(element))}</div>"
        tag = _AS_HTML.get(tag, "div" if tag.endswith("Block") else tag)
        if not tag.islower():
            return self._inner(element)
        attributes = "".join(f' {key}="{escape(value)}"' for key, value in element.items() if ":" not in key)
        if tag in _VOID:
            return f"<{tag}{attributes}>"
        if tag != element.tag:
            attributes = ""
        return f"<{tag}{attributes}>{self._inner(element)}</{tag}>"

    def _inner(self, element: Element) -> str:
        pieces = [escape(element.text or "", quote=False)]
        for child in element:
            if child.tag not in _CHOICES:
                pieces.append(self.html(child))
            pieces.append(escape(child.tail or "", quote=False))
        return "".join(pieces)

    def _choices(self, interaction: Element) -> list[str]:
        choices = [child for child in interaction if child.tag in _CHOICES]
        if interaction.tag != "choiceInteraction":
            return in_sorted_order(self._inner(choice).strip() for choice in choices)
        # Where the system shuffles, authors tend to write the right choice first.
        is_shuffled = interaction.get("shuffle") == "true"
        moves = [is_shuffled and choice.get("fixed") != "true" for choice in choices]
        pairs = [(self._inner(choice).strip(), free) for choice, free in zip(choices, moves, strict=True)]
        moved = iter(in_sorted_order(html for html, free in pairs if free))
        return [next(moved) if free else html for html, free in pairs]

    def _object(self, element: Element) -> str:
        media, data = element.get("type", ""), element.get("data", "")
        if media in ("text/html", "application/xhtml+xml") and ":" not in data:
            return self.include(data) or self._inner(element)
        if media.startswith("image/") and not len(element):
            return f'<img src="{escape(data)}" alt="{escape((element.text or "").strip())}">'
        return self._inner(element)

    def _is_shown(self, element: Element) -> bool:
        tag = element.tag
        if tag == "rubricBlock":
            return "candidate" in element.get("view", "").split() and element.get("use") != "scoring"
        if tag in ("feedbackBlock", "feedbackInline"):
            # An adaptive item keeps its opening question in feedback that shows from the start.
            if self.item.get("adaptive") != "true":
                return False
            is_default = (_get(element, "outcome-identifier"), element.get("identifier")) in self._defaults
            if _get(element, "show-hide") != "hide":
                return is_default
            return not is_default and any(inner.tag.endswith("Interaction") for inner in element.iter())
        if tag in ("templateBlock", "templateInline"):
            # A template picks one of several wordings at random. The first stands for them all.
            identifier = element.get("identifier", "")
            chosen = self._variants.setdefault(_get(element, "template-identifier"), identifier)
            return (chosen == identifier) == (_get(element, "show-hide") != "hide")
        return tag not in _HIDDEN
