"""What Canvas adds to a cartridge. Without those files, nothing here has any effect."""

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import quote
from xml.etree.ElementTree import Element

from linkify.formats.courses.course import Standard
from linkify.formats.courses.ims.metadata import words
from linkify.formats.courses.ims.package import Package, Resource

QUIZZES = "non_cc_assessments"
_PLACEHOLDER = re.compile(r"\$(?:CANVAS_[A-Z]+_REFERENCE|WIKI_REFERENCE|IMS[-_]CC[-_]FILEBASE)\$/?")


def without_placeholders(html: str) -> str:
    """An export puts these in place of the course's URL. Their dollar signs would be read as maths."""
    return _PLACEHOLDER.sub("", html)


class Canvas:
    def __init__(self, package: Package) -> None:
        self.package = package
        self.is_source = package.find("course_settings/canvas_export.txt", package.folder) is not None
        self.module_items = {
            item.get("identifier", ""): item for item in self._settings("module_meta").iter("item")
        }
        """They hold the links and tools that the manifest has no resource for."""

    def _settings(self, name: str) -> Element:
        member = self.package.find(f"course_settings/{name}.xml", self.package.folder)
        return self.package.xml(member) if member else Element(name)

    def course_id(self) -> str | None:
        return self._settings("course_settings").get("identifier")

    def base_url(self) -> str | None:
        context = self._settings("context")
        domain, number = words(context.find("canvas_domain")), words(context.find("course_id"))
        if re.fullmatch(r"[A-Za-z0-9.-]+(:\d+)?", domain) and number.isdecimal():
            return f"https://{domain}/courses/{number}/"
        return None

    def page_path(self, name: str) -> str | None:
        """A wiki page's file is named after the end of its URL."""
        folder, file = posixpath.split(name)
        if folder == posixpath.join(self.package.folder, "wiki_content"):
            return f"pages/{quote(posixpath.splitext(file)[0], safe='%')}"
        return None

    def assignment_settings(self, name: str) -> str | None:
        """The file that marks an HTML file as an assignment's instructions."""
        if not name.endswith(".html"):
            return None
        return self.package.find("assignment_settings.xml", posixpath.dirname(name))

    def whole_quiz(self, resource: Resource) -> str | None:
        """The copy that the manifest names lacks every type of question that Common Cartridge does."""
        return self.package.find(f"{QUIZZES}/{resource.id}.xml.qti", self.package.folder)

    def settings_of(self, resource: Resource | None, tag: str) -> Element:
        """The `quiz` or `topicMeta` that a resource depends on. Empty if there is none."""
        for dependency in resource.element.findall("dependency") if resource else ():
            other = self.package.by_id.get(dependency.get("identifierref", ""))
            if other and other.type.startswith("associatedcontent") and other.href.endswith(".xml"):
                name = self.package.find(other.href, other.base)
                if name and (root := self.package.xml(name)).tag == tag:
                    return root
        return Element(tag)

    def alignments(self) -> Iterator[tuple[str, Standard]]:
        """Each outcome, with the identifier of a bank or an assignment that it is aligned to."""
        for outcome in self._settings("learning_outcomes").iter("learningOutcome"):
            title = words(outcome.find("title"))
            if identifier := words(outcome.find("vendor_guid")) or title:
                for target in outcome.iterfind("alignments/alignment/content_id"):
                    yield words(target), Standard(identifier, title or None)
