"""Packages and loose QTI files as a course, in the order of their tables of contents."""

import posixpath
from collections import Counter
from itertools import count
from xml.etree.ElementTree import Element

from linkify.errors import InputError
from linkify.formats.courses import content
from linkify.formats.courses.course import Course, Part
from linkify.formats.courses.ims import metadata
from linkify.formats.courses.ims.metadata import words
from linkify.formats.courses.ims.package import Package, manifests, members, root_name
from linkify.formats.courses.ims.resources import QTI_ROOTS, XML_ENDINGS, Resources
from linkify.formats.files import Files, ending


def read(files: Files, names: list[str]) -> Course:
    whole = Course()
    # Loose items name passages and images that were not recognised as QTI, so they may look at every file.
    found = members(names, manifests(files, names))
    for manifest, own in found.items():
        course = Course(left_out=whole.left_out, notes=whole.notes, unread=whole.unread)
        _Contents(Package(files, own if manifest else list(files.names), manifest, course)).read(own)
        if len(found) == 1:
            whole = course
        elif manifest and [part.kind for part in course.parts] != ["quiz"]:
            title = course.title or posixpath.basename(posixpath.dirname(manifest)) or files.source
            whole.parts.append(Part("module", title, manifest, parts=course.parts))
        else:
            whole.parts += course.parts
    uses = Counter(part.id for part in whole.walk())
    for part in whole.walk():
        if uses[part.id] > 1:
            part.id = None
    whole.left_out = +whole.left_out
    return whole


class _Contents:
    def __init__(self, package: Package) -> None:
        self.package, self.course = package, package.course
        self.resources = Resources(package)
        self.canvas = self.resources.canvas
        self._numbers = count()

    def read(self, names: list[str]) -> None:
        package, course = self.package, self.course
        organization = self._organization()
        course.title = metadata.title(package.root) or words(organization.find("title")) or None
        course.id, course.base_url = self.canvas.course_id(), self.canvas.base_url()
        course.parts = self._entries(organization)
        # Tests and quizzes come first, so that they hold the questions that a bank or the manifest lists too.
        for resource in sorted(package.resources, key=lambda one: _rank(one.type)):
            course.parts += self.resources.parts(resource)
        self._read_unlisted(names)
        self._describe()
        package.report_missing()

    def _organization(self) -> Element:
        for group in self.package.root.findall("organizations"):
            for one in sorted(group, key=lambda one: one.get("identifier") != group.get("default")):
                return one
        return Element("organization")

    def _entries(self, parent: Element) -> list[Part]:
        parts = []
        for item in parent.findall("item"):
            title, place = words(item.find("title")), f"{self.package.manifest}#{next(self._numbers)}"
            own, inner = self._target(item, title, f"{place}-target"), self._entries(item)
            if inner and title:
                description = content.from_html(item.get("description", ""))  # D2L's
                own = [Part("module", title, place, description, parts=own + inner)]
                own[0].id = item.get("identifier") if self.canvas.is_source else None
            else:
                own = own + inner
            for part in own:
                metadata.describe(part, item)
            parts += own
        return parts

    def _target(self, item: Element, title: str, place: str) -> list[Part]:
        reference = item.get("identifierref", "")
        if reference and (resource := self.package.by_id.get(reference)):
            return self.resources.parts(resource, title, place)
        entries = self.canvas.module_items
        entry = entries.get(reference, entries.get(item.get("identifier", ""), Element("item")))
        kind = words(entry.find("content_type"))
        if kind == "ExternalUrl":
            return self.resources.link(words(entry.find("url")), title, place)
        if kind == "ContextExternalTool":
            self.course.left_out["module items that open an LTI tool"] += 1
        elif reference:
            self.course.left_out["entries that point to nothing"] += 1
        return []

    def _read_unlisted(self, names: list[str]) -> None:
        """Questions are read even if the manifest forgets them, or there is none."""
        package = self.package
        listed = {package.manifest}
        for resource in package.resources:
            hrefs = (file.get("href", "") for file in resource.element.findall("file"))
            listed.update(
                package.require(href, resource.base) or "" for href in hrefs if href and "://" not in href
            )
            listed.add(package.find(resource.href, resource.base) or "")
        others = [name for name in names if name not in listed and name not in package.opened]
        roots = {
            name: root_name(package.files, name)
            for name in others
            if not package.manifest or ending(name) in XML_ENDINGS
        }
        questions = [name for name in roots if roots[name] in QTI_ROOTS]
        if not questions and not package.manifest:
            raise InputError(
                "this is neither QTI nor a package with an imsmanifest.xml", package.files.source
            )
        for name in sorted(questions, key=lambda name: _rank(roots[name].lower().removeprefix("assessment"))):
            if name not in package.opened:
                self.course.parts += self.resources.questions(name)
        self.course.left_out["files that the manifest does not list"] += sum(
            name not in package.opened and "course_settings/" not in name for name in others
        )

    def _describe(self) -> None:
        """Adds what the manifest and Canvas say of parts that were reached in some other way."""
        package, read = self.package, self.resources.qti2.parts
        for resource in package.resources:
            if part := read.get(package.find(resource.href, resource.base) or ""):
                part.id = resource.id or None  # Items' own identifiers often collide.
                metadata.describe(part, resource.element)
        by_id = {part.id: part for part in self.course.walk()}
        for identifier, standard in self.canvas.alignments():
            if part := by_id.get(identifier):
                metadata.add_standards(part, [standard])
        for block in package.root.iterfind(f"metadata//{metadata.STANDARDS}"):
            standards = metadata.standards(block)
            for part in self.course.parts:
                metadata.add_standards(part, standards)


def _rank(kind: str) -> int:
    """The order in which to read resources by their type, or files by their root."""
    if "test" in kind.split("_") or kind.endswith("/assessment"):
        return 0
    return 1 if "section" in kind else 2 if kind.startswith("imsqti_item") else 3
