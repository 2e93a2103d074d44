"""OpenStax books in CNXML. docs/reference/books.md is the user's reference.

`files` finds the XML, `outline` reads the table of contents, `module` and `exercises` read a page, `render`
and `maths` write its text, `pages` knows the public URLs, and `book` joins it all into a catalog.
"""

from linkify.errors import InputError
from linkify.formats.catalog import Catalog
from linkify.formats.openstax.book import read_book
from linkify.formats.openstax.files import is_book
from linkify.formats.source import Source
from linkify.schemas.uploads import ImportOptions

__all__ = ["is_book", "read", "read_book", "recognise"]


def recognise(source: Source) -> bool:
    """A part of a book counts too, so that `read` can say what is missing."""
    has_modules = any(name.endswith(".cnxml") for name in source.members)
    return has_modules or is_book(source.members) or _is_loose_file(source)


def read(source: Source, options: ImportOptions) -> Catalog:
    if _is_loose_file(source):
        raise InputError("this is one file of a book; give the book's folder, or a zip of it", source.name)
    placement = not options.without_placement
    return read_book(
        source.open(), source.name, prefix=options.vocabulary, placement=placement, book=options.book
    )


def _is_loose_file(source: Source) -> bool:
    return bool(source.xml_root) and b"http://cnx.rice.edu/" in source.head[:2000]
