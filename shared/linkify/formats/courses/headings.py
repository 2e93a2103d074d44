"""A document as a page with a section for each heading."""

import re
from collections import Counter
from collections.abc import Callable
from urllib.parse import quote

from selectolax.lexbor import LexborNode

from linkify.formats.courses.course import Content, Part
from linkify.formats.courses.html_tree import parse_html
from linkify.formats.courses.html_writer import Attributes, Writer

EXERCISE = "data-exercise"
"""An element with this attribute is a lesson's exercise: a section of its own, after which the one around it goes on.
The value, or else the first heading in it, is the title."""
LEVELS = {f"h{level}": level for level in range(1, 7)}
# A heading in one of these labels a box or an item, and the section around it goes on afterwards.
_BOXES = frozenset(("aside", "blockquote", "figure", "li", "th"))
_EXERCISE_TITLE = ", ".join((*LEVELS, ".admonition-title"))
_NOT_IN_A_SLUG = re.compile(r"[^\w\- ]")
_TITLE_LENGTH = 300


def github_slug(title: str) -> str:
    return _NOT_IN_A_SLUG.sub("", title.lower()).replace(" ", "-")


def fill_page(
    page: Part, html: str | LexborNode, *, fallback_title: str = "", slug: Callable[[str], str] = github_slug
) -> Part:
    """Gives `page` the text before the first heading as its content, and the sections as its parts.

    An opening heading is the page's own if it repeats the page's title, or if the page has none and no other
    heading ranks as high. A section's `place`, `path` and `url` are the page's with an anchor.
    """
    splitter = _Splitter(page, slug)
    if (root := parse_html(html).body if isinstance(html, str) else html) is not None:
        splitter.inside(root)
    splitter.current.content = splitter.take()
    found = splitter.sections
    if found and not page.parts:
        level, first = found[0]
        is_top = all(level < other for other, _ in found[1:]) and (level == 1 or not page.content.text)
        if first.title.casefold() == page.title.casefold() or (is_top and not page.title):
            page.title, page.parts = first.title, first.parts
            before, own = page.content, first.content
            page.content = Content(f"{before.text}\n{own.text}".strip("\n"), before.markup + own.markup)
            del found[0]
    page.title = page.title or fallback_title
    parents = [(0, page)]
    for level, section in found:
        while parents[-1][0] >= level:
            parents.pop()
        parents[-1][1].parts.append(section)
        parents.append((level, section))
    return page


class _Splitter(Writer):
    def __init__(self, page: Part, slug: Callable[[str], str]) -> None:
        super().__init__()
        self.page, self.current, self.slug = page, page, slug
        self.sections: list[tuple[int, Part]] = []
        self.anchors: Counter[str] = Counter()

    def element(self, node: LexborNode, tag: str, attributes: Attributes) -> None:
        if tag in LEVELS and _BOXES.isdisjoint(self.open) and 0 < len(title := line_of(node)) < _TITLE_LENGTH:
            self.current.content = self.take()
            self.current = self.part(Part("section", title, ""), _anchor(node))
            self.sections.append((LEVELS[tag], self.current))
        elif EXERCISE in attributes:
            self.exercise(node, attributes[EXERCISE] or "")
        else:
            Writer.element(self, node, tag, attributes)

    def part(self, part: Part, anchor: str | None) -> Part:
        anchor = first = anchor or self.slug(part.title) or part.kind
        while anchor in self.anchors:
            self.anchors[first] += 1
            anchor = f"{first}-{self.anchors[first]}"
        self.anchors[anchor] = 0
        part.place = f"{self.page.place}#{anchor}"
        fragment = quote(anchor, safe="/:@!$&'()*+,;=")
        part.path, part.url = (
            None if whole is None else f"{whole.partition('#')[0]}#{fragment}"
            for whole in (self.page.path, self.page.url)
        )
        return part

    def exercise(self, node: LexborNode, title: str) -> None:
        anchor = node.id
        if not title and (heading := node.css_first(_EXERCISE_TITLE)) is not None:
            title, anchor = line_of(heading), anchor or heading.id
            heading.decompose(recursive=False)
        writer = Writer()
        writer.inside(node)
        if (content := writer.take()).text or title:
            title = title or f"Exercise: {self.current.title}".removesuffix(": ")
            self.current.parts.append(self.part(Part("section", title, "", content), anchor))


def line_of(heading: LexborNode) -> str:
    writer = Writer()
    writer.inside(heading)
    return " ".join(writer.take().text.split())


def _anchor(heading: LexborNode) -> str | None:
    """The id of the heading, of the section that it opens, or of a target in it or just before it."""
    if heading.id:
        return heading.id
    before = heading.prev
    while before is not None and not before.is_element_node and not (before.text_content or "").strip():
        before = before.prev
    is_target = before is not None and before.tag in ("a", "span") and not before.text().strip()
    parent = heading.parent
    if parent is not None and parent.id and (before is None or is_target):
        classes = parent.attributes.get("class") or ""
        if parent.tag == "section" or "section" in classes:
            return parent.id
    target = heading.css_first("a[name], a[id], span[id]") or (before if is_target else None)
    return None if target is None else target.id or target.attributes.get("name")
