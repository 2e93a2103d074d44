"""Which reader gets which of an import's files, and their courses joined into one."""

import posixpath
import re
from dataclasses import dataclass, replace
from importlib import import_module
from types import ModuleType

from linkify.errors import InputError
from linkify.formats import registry
from linkify.formats.catalog import Catalog
from linkify.formats.courses.course import Course
from linkify.formats.files import Files, ending
from linkify.formats.registry import Format
from linkify.formats.source import Source
from linkify.schemas.uploads import ImportOptions

_MANIFESTS = ("imsmanifest.xml", "course.xml")


@dataclass(frozen=True)
class Claim:
    """The members that are in one format."""

    format: Format
    names: list[str]

    @property
    def reader(self) -> ModuleType:
        return _reader(self.format)


@dataclass
class Reading:
    course: Course
    files: Files
    claims: list[Claim]

    @property
    def title(self) -> str:
        """Of its formats, such as "Markdown, PDF"."""
        return ", ".join(claim.format.title for claim in self.claims)


def read_catalog(source: Source, options: ImportOptions) -> Catalog:
    found = read_course(source, options)
    catalog: Catalog = import_module("linkify.formats.courses.catalog").course_catalog(
        found.course, options, source.name, found.title
    )
    return catalog


def read_course(source: Source, options: ImportOptions) -> Reading:
    """Read every member that is in a course format, or only those in the format that the options name."""
    files = source.files
    claims = find_claims(source, options.format)
    if not claims:
        raise InputError(
            f"it holds no course. These are read: {registry.summary(registry.courses())}", source.name
        )
    courses = [claim.reader.read(files, claim.names) for claim in claims]
    course = courses[0]
    for other in courses[1:]:
        course.parts += other.parts
        course.left_out += other.left_out
        course.notes += other.notes
    return Reading(course, files, claims)


def find_claims(source: Source, format: str | None = None) -> list[Claim]:
    """Each reader is offered what those before it left. A package takes everything in its folder."""
    files, claims = source.files, []
    left = dict.fromkeys(sorted(files.names, key=natural))
    endings = set(map(ending, left))
    for one in registry.courses():
        assert one.course
        if format and one.name != format:
            continue
        if source.is_archive and endings.isdisjoint(one.course.endings):
            continue
        names = _reader(one).recognise(replace(files, names=left))
        if format and not source.is_archive:
            names = list(left)
        if not names:
            continue
        claims.append(Claim(one, names))
        roots = tuple(
            name.removesuffix(base) for name in names if (base := posixpath.basename(name)) in _MANIFESTS
        )
        taken = set(names)
        left = {name: None for name in left if name not in taken and not name.startswith(roots)}
        if not left:
            break
    return claims


def natural(name: str) -> list[list[str | int]]:
    """A key by which "week 2" comes before "Week 10"."""
    steps = (re.split(r"([0-9]{1,18})", step.casefold()) for step in name.split("/"))
    return [[int(run) if index % 2 else run for index, run in enumerate(runs)] for runs in steps]


def _reader(format: Format) -> ModuleType:
    assert format.course
    return import_module(f"linkify.formats.courses.{format.course.module}")
