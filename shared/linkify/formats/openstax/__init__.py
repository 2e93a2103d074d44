"""OpenStax books in CNXML. docs/reference/books.md is the user's reference.

`files` finds the XML, `outline` reads the table of contents, `module` and `exercises` read a page, `render`
and `maths` write its text, `pages` knows the public URLs, and `book` joins it all into a catalog.
"""

from linkify.formats.openstax.book import read_book
from linkify.formats.openstax.files import is_book, pack_folder

__all__ = ["is_book", "pack_folder", "read_book"]
