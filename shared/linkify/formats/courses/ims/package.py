"""The files of a content package, and the resources that its manifest lists."""

import posixpath
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from linkify import limits
from linkify.errors import LimitError
from linkify.formats.courses.course import Course
from linkify.formats.files import Files

MANIFEST = "imsmanifest.xml"
_NAMED_MISSING = 10
_ROOT = re.compile(r"<!--.*?(?:-->|\Z)|<(?:[\w.-]+:)?([A-Za-z][\w.-]*)", re.DOTALL)


def manifests(files: Files, names: Iterable[str]) -> list[str]:
    named = (name for name in names if posixpath.basename(name).lower() == MANIFEST)
    return [name for name in named if root_name(files, name) == "manifest"]


def members(names: Iterable[str], packages: Iterable[str]) -> dict[str, list[str]]:
    """The names under each of these manifests. A name belongs to the nearest one, or else to ""."""
    by_folder = {posixpath.dirname(manifest): manifest for manifest in packages}
    found: dict[str, list[str]] = {}
    for name in names:
        folder = posixpath.dirname(name)
        while folder.strip("/") and folder not in by_folder:
            folder = posixpath.dirname(folder)
        found.setdefault(by_folder.get(folder, ""), []).append(name)
    return found


def root_name(files: Files, name: str) -> str:
    """The name of an XML file's first element, as QTI 2 spells it."""
    return next((local_name(match[1]) for match in _ROOT.finditer(files.head(name)) if match[1]), "")


@lru_cache(maxsize=4096)
def local_name(tag: str) -> str:
    """Without its prefix, and QTI 3's `qti-item-body` as QTI 2's `itemBody`."""
    name = tag.rpartition(":")[2]
    if not name.startswith("qti-"):
        return name
    first, *others = name[4:].split("-")
    return first + "".join(word.capitalize() for word in others)


def attribute(element: Element, name: str) -> str:
    """An attribute's value, whatever its prefix."""
    return next((value for key, value in element.items() if key.rpartition(":")[2] == name), "")


@dataclass(slots=True, eq=False)
class Resource:
    id: str
    type: str
    href: str
    """Its main file as the manifest writes it, or a URL, or nothing."""
    base: str
    """The folder that its paths start from."""
    element: Element


class Package:
    """A folder with a manifest, or loose files if `manifest` is empty. What is left out goes to `course`."""

    def __init__(self, files: Files, names: list[str], manifest: str, course: Course) -> None:
        self.files, self.names, self.manifest, self.course = files, names, manifest, course
        self.folder = posixpath.dirname(manifest)
        self.root = self.xml(manifest) if manifest else Element("manifest")
        self.resources = list(_resources(self.root, self.folder))
        self.by_id = {resource.id: resource for resource in reversed(self.resources)}
        self.opened: set[str] = set()
        """The members that were read as a part, or as a piece of one."""
        self._exact = set(names)
        self._missing: dict[str, None] = {}
        self._included = 0

    def xml(self, name: str) -> Element:
        """Namespaces are not resolved, since real packages use prefixes that they never declare."""
        root = self.files.xml(name, lenient=True)
        for element in root.iter():
            element.tag = local_name(element.tag)
        return root

    @cached_property
    def _folded(self) -> dict[str, str]:
        return {_fold(name): name for name in self.names}

    def find(self, href: str, base: str) -> str | None:
        """The member that a path means, even if it is percent-encoded or in the wrong case."""
        if (exact := posixpath.join(base, href)) in self._exact:
            return exact
        plain = unquote(re.split("[?#]", href, maxsplit=1)[0])
        paths = [
            posixpath.normpath(posixpath.join(folder, path.replace("\\", "/").strip().lstrip("/")))
            for folder in (base, self.folder)
            for path in (href, plain, plain.replace("+", " "))
        ]
        for path in paths:
            if path in self._exact:
                return path
        return next((self._folded[key] for path in paths if (key := _fold(path)) in self._folded), None)

    def require(self, href: str, base: str) -> str | None:
        """As `find`, but the import reports a file that is not there."""
        if (name := self.find(href, base)) is None:
            self._missing[href] = None
        return name

    def count_included(self, size: int) -> None:
        """A passage is copied into each of its questions, so a small package could swell without limit."""
        self._included += size
        if self._included > limits.DOCUMENT_BYTES:
            raise LimitError(
                f"the passages that its questions share come to over {limits.DOCUMENT_BYTES >> 20} MiB",
                self.files.source,
            )

    def report_missing(self) -> None:
        if missing := list(self._missing):
            self.course.left_out["missing files"] += len(missing)
            more = f" and {len(missing) - _NAMED_MISSING} more" if len(missing) > _NAMED_MISSING else ""
            named = ", ".join(href[:200] for href in missing[:_NAMED_MISSING])
            self.course.notes.append(f"The package names files that it does not hold: {named}{more}.")


def _fold(path: str) -> str:
    return unicodedata.normalize("NFC", unquote(path)).casefold()


def _resources(parent: Element, base: str) -> Iterator[Resource]:
    base = posixpath.join(base, parent.get("xml:base", ""))
    for child in parent:
        if child.tag in ("manifest", "resources"):
            yield from _resources(child, base)
        elif child.tag == "resource":
            hrefs = (
                child.get("href"),
                attribute(child, "file"),
                *(f.get("href") for f in child.iter("file")),
            )
            yield Resource(
                child.get("identifier", ""),
                child.get("type", "").lower(),
                next(filter(None, hrefs), ""),
                posixpath.join(base, child.get("xml:base", "")),
                child,
            )
