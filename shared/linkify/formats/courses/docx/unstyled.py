"""The headings of a document whose author made them bold by hand, and used no heading styles."""

from xml.etree.ElementTree import Element, SubElement

from linkify.formats.courses.docx.elements import is_on, number, setting

_LONGEST = 80


def mark_headings(body: Element) -> bool:
    """Gives outline levels, by size, to the short bold paragraphs. Tells whether there are enough to trust."""
    paragraphs = [paragraph for paragraph in body.findall("p") if paragraph.find(".//t") is not None]
    sizes = {paragraph: size for paragraph in paragraphs if (size := _heading_size(paragraph)) is not None}
    if not 2 <= len(sizes) <= 0.6 * len(paragraphs):
        return False
    levels = {size: min(level, 5) for level, size in enumerate(sorted(set(sizes.values()), reverse=True))}
    for paragraph, size in sizes.items():
        properties = paragraph.find("pPr")
        if properties is None:
            properties = SubElement(paragraph, "pPr")
        properties.insert(0, Element("outlineLvl", val=str(levels[size])))
    return True


def _heading_size(paragraph: Element) -> int | None:
    runs = [run for run in paragraph.iter("r") if (run.findtext("t") or "").strip()]
    text = "".join(piece.text or "" for piece in paragraph.iter("t")).strip()
    is_title = 2 < len(text) <= _LONGEST and not text.endswith((".", ",", ";")) and "__" not in text
    if is_title and paragraph.find("pPr/numPr") is None and all(is_on(run.find("rPr"), "b") for run in runs):
        return max((number(setting(run.find("rPr"), "sz"), 0) for run in runs), default=None)
    return None
