"""What the readers of Markdown, HTML and notebooks share: a page for each file."""

import posixpath
import re
from collections.abc import Callable, Container

from linkify.errors import InputError
from linkify.formats.courses.course import Course, Part
from linkify.formats.files import Files, ending

_NO_LESSON = re.compile(
    r"(?:^|/)(?:(?:licen[cs]e|contributing|code.of.conduct|changelog|citation|404|genindex|py-modindex)\.\w+$"
    r"|(?:_static|_sources|_modules|_includes|_layouts|site_libs)/)",
    re.IGNORECASE,
)


def named(files: Files, endings: Container[str]) -> list[str]:
    return [name for name in files.names if ending(name) in endings]


def title_of(name: str) -> str:
    """For a document that gives itself none. An index is called after its folder."""
    folder, base = posixpath.split(posixpath.splitext(name)[0])
    return posixpath.basename(folder) if folder and base.lower() in ("index", "_index", "readme") else base


def read_pages(files: Files, names: list[str], read_page: Callable[[Files, str, Course], Part]) -> Course:
    course = Course()
    for name in names:
        if len(names) > 1 and _NO_LESSON.search(name):
            course.left_out["licences, indexes and other files that are no lesson"] += 1
            continue
        try:
            page = read_page(files, name, course)
        except InputError as error:
            if error.source:
                raise
            raise type(error)(error.cause, files.place(name), error.line) from None
        if page.content.text or page.parts:
            course.parts.append(page)
        elif len(files.names) == 1:
            raise InputError("this document has no text", files.place(name))
        else:
            course.left_out["documents without text"] += 1
    if len(files.names) == 1 and course.parts:
        course.title = course.parts[0].title
    return course
