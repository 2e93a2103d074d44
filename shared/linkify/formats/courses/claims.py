"""Which reader gets which of an import's files."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib import import_module
from types import ModuleType

from linkify.formats import registry
from linkify.formats.files import ending
from linkify.formats.registry import Format
from linkify.formats.source import Source

_MANIFESTS = ("imsmanifest.xml", "course.xml", "library.xml")


@dataclass(frozen=True)
class Claim:
    """Members that are read together: a package, one folder's question files, or all the documents of a format."""

    format: Format
    names: list[str]
    package: str | None = None
    """The package's folder, ending in a slash, or nothing for the top. None if this is no package."""

    @property
    def reader(self) -> ModuleType:
        return _reader(self.format)

    @property
    def is_document(self) -> bool:
        return bool(self.format.course and self.format.course.is_document)

    @property
    def path(self) -> str:
        """Where it stands among the folders and files."""
        if self.package is not None:
            return self.package.rstrip("/")
        folder = posixpath.commonpath([posixpath.dirname(name) for name in self.names])
        return posixpath.join(folder, posixpath.basename(self.names[0]))


def find_claims(source: Source, format: str | None = None) -> tuple[list[Claim], list[str]]:
    """The claims, and the members that no reader took. Each reader is offered what those before it left."""
    files, claims = source.files, []
    left = dict.fromkeys(sorted(files.names, key=natural))
    for one in registry.courses():
        if not left or (format and one.name != format):
            continue
        if format and not source.is_archive:
            return [Claim(one, list(left))], []
        if source.is_archive and one.course and set(one.course.endings).isdisjoint(map(ending, left)):
            continue
        names = sorted(_reader(one).recognise(replace(files, names=left)), key=natural)
        found = list(_grouped(one, names))
        claims += found
        taken, packages = set(names), {claim.package for claim in found}
        left = {name: None for name in left if name not in taken and packages.isdisjoint(folders_of(name))}
    return claims, list(left)


def natural(name: str) -> list[list[str | int]]:
    """A key by which "week 2" comes before "Week 10", and a folder's index or README before its other files."""
    plain = re.sub(r"(^|/)(?:_?index|readme)\.\w+$", r"\1", name.casefold())
    steps = (re.split(r"([0-9]{1,18})", step) for step in re.sub(r"\.[a-z]\w*$", "", plain).split("/"))
    return [[int(run) if index % 2 else run for index, run in enumerate(runs)] for runs in steps]


def folders_of(name: str) -> list[str]:
    """The folders that hold a member, from the top ("") down, each ending in a slash."""
    return ["", *(name[: slash.end()] for slash in re.finditer("/", name))]


def _grouped(format: Format, names: list[str]) -> Iterator[Claim]:
    if names and format.course and format.course.is_document:
        yield Claim(format, names)
        return
    roots = {folders_of(name)[-1] for name in names if posixpath.basename(name).lower() in _MANIFESTS}
    # The folders that Moodle's gitsync writes are the categories of one bank.
    is_one_bank = any(name.endswith("gitsync_category.xml") for name in names)
    groups: dict[tuple[str | None, str], list[str]] = {}
    for name in names:
        folders = folders_of(name)
        package = next((folder for folder in folders if folder in roots), None)
        groups.setdefault((package, folders[-1] if package is None and not is_one_bank else ""), []).append(
            name
        )
    yield from (Claim(format, members, package) for (package, _), members in groups.items())


def _reader(format: Format) -> ModuleType:
    assert format.course
    return import_module(f"linkify.formats.courses.{format.course.module}")
