"""What an import's job keeps in the database until it runs.

A course's export may hold secrets, such as the LTI passports of Open edX, and hundreds of megabytes of media.
So an archive is read before anything is stored, and the job keeps only the course that came out.
"""

import io
from dataclasses import dataclass
from functools import cache
from typing import BinaryIO

from pydantic import TypeAdapter

from linkify.formats import registry
from linkify.formats.catalog import Catalog
from linkify.formats.courses.course import Course
from linkify.schemas.uploads import ImportOptions


class ImportParameters(ImportOptions):
    is_read: bool = False
    """Whether the job's file is a course that has been read, in place of the file that was sent."""


@dataclass
class _ReadCourse:
    course: Course
    source: str
    format_title: str


def to_store(file: BinaryIO, options: ImportOptions) -> tuple[BinaryIO, ImportParameters]:
    """Raises for an archive that cannot be imported, so that it is not stored either."""
    from linkify.formats.courses.reading import read_course
    from linkify.formats.openstax import is_book
    from linkify.formats.source import Source

    source, parameters = Source(file, options.filename or "import"), ImportParameters(**dict(options))
    may_hold_secrets = source.is_archive or source.advice or b"lti_passports" in source.head
    if may_hold_secrets and not is_book(source.members):
        if registry.reader(source, options).course:
            found = read_course(source, options)
            data = _adapter().dump_json(_ReadCourse(found.course, source.name, found.title))
            return io.BytesIO(data), parameters.model_copy(update={"is_read": True})
        registry.read_file(file, options)
    return source.open(), parameters


def stored_catalog(file: BinaryIO, options: ImportOptions) -> Catalog:
    from linkify.formats.courses.catalog import course_catalog

    found = _adapter().validate_json(file.read())
    return course_catalog(found.course, options, found.source, found.format_title)


@cache
def _adapter() -> TypeAdapter[_ReadCourse]:
    return TypeAdapter(_ReadCourse)
