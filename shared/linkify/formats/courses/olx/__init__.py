"""Open edX's export of a course or library (OLX). Tags go back as `tags.csv`, beside their taxonomy."""

import posixpath

from linkify.errors import InputError
from linkify.formats.courses.course import Course, Tags
from linkify.formats.courses.olx.blocks import Export
from linkify.formats.courses.olx.parts import OutlineReader
from linkify.formats.courses.olx.tags import tagged_members
from linkify.formats.files import Files

_ROOTS = {"course.xml": "course", "library.xml": "library"}


def recognise(files: Files) -> list[str]:
    """Everything in the folder of a course or library."""
    folders = tuple(export.folder for export in _exports(files, list(files.names)))
    return [name for name in files.names if name.startswith(folders)]


def read(files: Files, names: list[str]) -> Course:
    exports = _exports(files, names)
    if not exports:
        raise InputError(
            "an Open edX export has a course.xml or library.xml, and this has none", files.source
        )
    courses = [OutlineReader(export).read() for export in exports]
    if len(courses) == 1:
        return courses[0]
    joined = Course()
    for course in courses:
        for part in course.walk():
            part.id = part.id and f"{course.id}/{part.id}"
        joined.parts += course.parts
        joined.left_out += course.left_out
    return joined


def write(files: Files, names: list[str], tags: Tags) -> dict[str, bytes]:
    courses = [export for export in _exports(files, names) if export.root.tag == "course"]
    if not courses:
        raise InputError("Open edX imports tags with a course, and not with a library", files.source)
    members: dict[str, bytes] = {}
    for export in courses:
        reader = OutlineReader(export)
        reader.read()
        members |= tagged_members(export, reader.blocks, tags)
    return members


def _exports(files: Files, names: list[str]) -> list[Export]:
    found: dict[str, Export] = {}
    # The run's own file may be course/course.xml, so outer folders come first.
    for name in sorted((name for name in names if posixpath.basename(name) in _ROOTS), key=len):
        folder, base = name.removesuffix(posixpath.basename(name)), posixpath.basename(name)
        if folder.startswith(tuple(found)):
            continue
        root = files.xml(name)
        # Moodle's backups have a course.xml too.
        if root.tag == _ROOTS[base] and {"url_name", "org"} & root.attrib.keys():
            found[folder] = Export(files, folder, root)
    return list(found.values())
