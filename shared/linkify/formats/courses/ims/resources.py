"""Each resource of a package as parts: a quiz, a page, a link, a discussion or an assignment."""

import posixpath
import re
from dataclasses import replace
from xml.etree.ElementTree import Element

from linkify.errors import InputError, LimitError
from linkify.formats import registry
from linkify.formats.courses import content
from linkify.formats.courses.claims import Claim
from linkify.formats.courses.course import Content, Course, Kind, Part
from linkify.formats.courses.headings import fill_page
from linkify.formats.courses.html_tree import parse_html
from linkify.formats.courses.ims import metadata, qti1, qti2
from linkify.formats.courses.ims.canvas import Canvas, without_placeholders
from linkify.formats.courses.ims.metadata import words
from linkify.formats.courses.ims.package import Package, Resource, attribute, root_name
from linkify.formats.courses.outline import web_url
from linkify.formats.files import ending

QTI_ROOTS = frozenset({qti1.ROOT, *qti2.ROOTS})
XML_ENDINGS = (".xml", ".qti", ".dat")
_XML_TYPES = (
    "imsqti_xml",
    "imsqti_item",
    "imsqti_test",
    "imsqti_section",
    "imswl",
    "imsdt",
    "assignment_xml",
)
_INLINE = frozenset({"webLink", "topic", "assignment", qti1.ROOT})
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:")


def _content(html: str) -> Content:
    return content.from_html(without_placeholders(html))


class Resources:
    """Reads each resource once, except that a link may stand in several modules."""

    def __init__(self, package: Package) -> None:
        self.package, self.left_out = package, package.course.left_out
        self.canvas = Canvas(package)
        self.qti1, self.qti2 = qti1.Reader(package), qti2.Reader(package)
        self._read: dict[Resource, list[Part]] = {}

    def parts(self, resource: Resource, title: str = "", place: str = "") -> list[Part]:
        """`title` and `place` are those of its entry in the table of contents, if it has one."""
        if (variant := resource.element.find("variant")) is not None:
            preferred = self.package.by_id.get(variant.get("identifierref", ""))
            if preferred and preferred.type.startswith(_XML_TYPES):
                self.package.opened.add(self.package.find(resource.href, resource.base) or "")
                resource = preferred
        if resource in self._read:
            links = [part for part in self._read[resource] if part.kind == "link" and place]
            return [replace(link, place=place) for link in links]
        title = title or metadata.title(resource.element) or attribute(resource.element, "title")
        self.qti1.by_ident = {}
        place = place or f"{self.package.manifest}#resource-{len(self._read)}"
        parts = self._read[resource] = self._parts(resource, title, place)
        for part in parts:
            metadata.describe(part, resource.element, self.qti1.by_ident)
            if self.canvas.is_source and part.kind != "link" and len(parts) == 1:
                part.id = resource.id
        return parts

    def link(self, url: str, title: str, place: str) -> list[Part]:
        if not url.strip().lower().startswith(("http://", "https://")) or not web_url(url.strip()):
            self.left_out["links that are not to the web"] += 1
            return []
        return [Part("link", title or url, place, content.from_text(title), url=url.strip())]

    def questions(self, name: str) -> list[Part]:
        """A QTI file that no resource names."""
        return self._from_xml(self.package.xml(name), name, None, "")

    def _parts(self, resource: Resource, title: str, place: str) -> list[Part]:
        package = self.package
        if "lti" in resource.type.removeprefix("ims")[:8]:
            # Its file may hold a key or a secret, and is never opened.
            self.left_out["LTI links"] += 1
            return []
        if metadata.for_teachers(resource.element) and not resource.type.startswith("imsqti"):
            self.left_out["files for teachers only"] += 1
            return []
        if (inline := next((child for child in resource.element if child.tag in _INLINE), None)) is not None:
            return self._from_xml(inline, place, resource, title)
        if _URL.match(resource.href) or attribute(resource.element, "material_type") == "contentlink":
            return self.link(resource.href, title, place)
        name = package.require(resource.href, resource.base) if resource.href else None
        if resource.type.startswith("imsqti") and (whole := self.canvas.whole_quiz(resource)):
            package.opened.add(name or "")
            name = whole
        if name is None or name in package.opened:
            return []
        is_xml = ending(name) in XML_ENDINGS
        if resource.type.startswith(_XML_TYPES) or (is_xml and root_name(package.files, name) in QTI_ROOTS):
            return self._from_xml(package.xml(name), name, resource, title, place)
        package.opened.add(name)
        if resource.type.startswith("associatedcontent") and (is_xml or "course_settings/" in name):
            self.left_out["syllabuses"] += name.endswith("syllabus.html")
            return []
        if path := self.canvas.page_path(name):
            return [self._canvas_page(Part("page", title, name, path=path))]
        if settings := self.canvas.assignment_settings(name):
            title = title or words(package.xml(settings).find("title"))
            return [Part("assignment", title, name, _content(package.files.text(name)))]
        return self._document(name, title)

    def _from_xml(
        self, root: Element, name: str, resource: Resource | None, title: str, place: str = ""
    ) -> list[Part]:
        if root.tag in qti2.ROOTS:
            return [self.qti2.read(name, root)]
        if root.tag == qti1.ROOT:
            settings = self.canvas.settings_of(resource, "quiz")
            parts = self.qti1.read(name, root, words(settings.find("shuffle_answers")) == "true")
            if len(parts) == 1 and (description := settings.findtext("description")):
                parts[0].content = _content(description)
            return parts
        title = title or words(root.find("title"))
        if root.tag == "webLink":
            url = root.find("url")
            return self.link("" if url is None else url.get("href") or words(url), title, place or name)
        self.package.opened.add(name)
        if words(self.canvas.settings_of(resource, "topicMeta").find("type")) == "announcement":
            self.left_out["announcements"] += 1
        elif root.tag in ("topic", "assignment"):
            kind: Kind = "discussion" if root.tag == "topic" else "assignment"
            text = root.find("text")
            return [Part(kind, title, name, Content() if text is None else _content(qti1.text_html(text)))]
        else:
            self.left_out["other files"] += 1
        return []

    def _canvas_page(self, page: Part) -> Part:
        """The file holds only what the author wrote, so there is no navigation to take out."""
        tree = parse_html(without_placeholders(self.package.files.text(page.place)))
        if heading := tree.css_first("title"):
            page.title = heading.text().strip() or page.title
        return fill_page(page, tree.body or "", fallback_title=posixpath.basename(page.place))

    def _document(self, name: str, title: str) -> list[Part]:
        course, files = self.package.course, replace(self.package.files, names=[name])
        for format in registry.courses():
            if not (format.course and format.course.is_document and ending(name) in format.course.endings):
                continue
            reader = Claim(format, [name]).reader
            try:
                if not reader.recognise(files):
                    continue
                document: Course = reader.read(files, [name])
            except LimitError:
                raise
            except InputError as error:
                # One scan or damaged handout should not keep a whole course out.
                self.left_out["documents that cannot be read"] += 1
                course.unread.append(f"{name}: {error.cause}")
                return []
            self.left_out.update(document.left_out)
            course.notes += document.notes
            if len(document.parts) == 1 and title and ending(title) != ending(name):
                document.parts[0].title = title
            if self.canvas.is_source:
                for part in document.walk():
                    part.path = None  # Canvas serves a file by a number that the export lacks.
            return document.parts
        self.left_out["images, media and other files"] += 1
        return []
