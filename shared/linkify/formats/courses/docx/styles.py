"""What a Word document's styles and numbering make of a paragraph."""

import re
from dataclasses import dataclass, replace
from xml.etree.ElementTree import Element

from linkify.formats.courses.docx.elements import attribute, is_on, number, setting

# Word stores the English names of its own styles in every language.
_HEADING = re.compile(r"heading ?([1-9])")
_NAVIGATION = re.compile(r"(?:toc|index|contents) ?(?:\d|heading)|table of (?:figures|authorities)")
_CODE = re.compile(r"\bcode\b|sourcecode|preformatted|verbatim")
_MOST_ANCESTORS = 20
_LIST_TYPES = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}


@dataclass(frozen=True, slots=True)
class Style:
    name: str = ""
    """In lower case."""
    level: int = 0
    """Of a heading, from 1."""
    list_id: str = "0"
    list_level: int = 0
    is_code: bool = False
    is_hidden: bool = False

    @property
    def is_navigation(self) -> bool:
        return bool(_NAVIGATION.fullmatch(self.name))

    def with_properties(self, properties: Element | None) -> "Style":
        style = self
        if (outline := setting(properties, "outlineLvl")) is not None:
            style = replace(style, level=(min(number(outline, 9), 9) + 1) % 10)  # 9 is body text.
        if properties is not None and (numbering := properties.find("numPr")) is not None:
            level = min(number(setting(numbering, "ilvl"), style.list_level), 8)
            style = replace(style, list_id=setting(numbering, "numId") or style.list_id, list_level=level)
        return style


def read_styles(root: Element) -> dict[str | None, Style]:
    """By id, each with what it inherits."""
    elements = {attribute(element, "styleId") or "": element for element in root.findall("style")}
    styles: dict[str | None, Style] = {}
    for id, element in elements.items():
        lineage = [element]
        while len(lineage) < _MOST_ANCESTORS and (base := setting(lineage[-1], "basedOn")) in elements:
            lineage.append(elements[base])
        style = Style()
        for ancestor in reversed(lineage):
            name = (setting(ancestor, "name") or "").lower()
            heading = _HEADING.fullmatch(name)
            style = replace(
                style,
                name=name,
                level=int(heading[1]) if heading else style.level,
                is_code=style.is_code or bool(_CODE.search(name)),
                is_hidden=style.is_hidden or is_on(ancestor.find("rPr"), "vanish"),
            ).with_properties(ancestor.find("pPr"))
        styles[id] = style
    return styles


class Lists:
    """Counts the items of each list, which may go on after other paragraphs."""

    def __init__(self, root: Element) -> None:
        abstract = {
            attribute(element, "abstractNumId"): {
                number(attribute(level, "ilvl"), 0): (
                    setting(level, "numFmt"),
                    number(setting(level, "start"), 1),
                )
                for level in element.findall("lvl")
            }
            for element in root.findall("abstractNum")
        }
        self.levels = {
            attribute(element, "numId"): abstract.get(setting(element, "abstractNumId"), {})
            for element in root.findall("num")
        }
        self.counts: dict[str, dict[int, int]] = {}

    def next_item(self, style: Style) -> tuple[str, str] | None:
        """The tag and attributes of a list that would open with this item, if the paragraph is an item."""
        form, start = self.levels.get(style.list_id, {}).get(style.list_level, ("none", 1))
        if form == "none":
            return None
        counts = self.counts.get(style.list_id, {})
        count = counts.get(style.list_level, start - 1) + 1
        outer = {level: count for level, count in counts.items() if level < style.list_level}
        self.counts[style.list_id] = outer | {style.list_level: count}
        if form == "bullet":
            return "ul", ""
        return "ol", f' start="{count}" type="{_LIST_TYPES.get(form or "", "1")}"'
