"""Standards in and out: CASE, SKOS, and the tables of Moodle, Canvas and OpenSALT. See docs/reference/standards.md."""

from linkify.formats.standards.case_reader import is_case, read_case
from linkify.formats.standards.case_writer import case_document, case_item, case_package
from linkify.formats.standards.files import StandardFormat, read_framework, read_skos, write_standard
from linkify.formats.standards.selection import cut

__all__ = [
    "StandardFormat",
    "case_document",
    "case_item",
    "case_package",
    "cut",
    "is_case",
    "read_case",
    "read_framework",
    "read_skos",
    "write_standard",
]
