"""Where a book's XML is among an archive's files. Nothing else is opened, and nothing outside."""

import posixpath
import re

from linkify.errors import InputError
from linkify.formats.archives import OUTSIDE, posix
from linkify.formats.files import Files, is_litter
from linkify.tables.cells import shown

# The last two of each pattern are the layout of the older downloads from cnx.org.
_LAYOUT = re.compile(
    r"META-INF/books\.xml|collections/[^/]*collection\.xml|modules/[^/]+/index\.cnxml"
    r"|collection\.xml|[^/]+/index\.cnxml"
)
_COLLECTION = re.compile(r"(|.*/)collections/[^/]*collection\.xml|(|.*/)collection\.xml")


def module_file(files: Files, collection: str, id: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}", id):
        raise InputError(f"{shown(id)} is not a module's id", files.place(collection))
    root = _root(collection)
    for name in (f"{root}modules/{id}/index.cnxml", f"{root}{id}/index.cnxml"):
        if name in files.names:
            return name
    raise InputError(f"it lists modules/{id}/index.cnxml, which is missing", files.place(collection))


def collection_files(files: Files) -> dict[str, str | None]:
    """Each with the slug that books.xml gives it.

    Beside those that books.xml lists, others are left over from earlier editions.
    """
    present = sorted(filter(_is_collection, files.names))
    if not present:
        cause = "this is not an OpenStax book: it has no collections/NAME.collection.xml"
        raise InputError(cause, files.source)
    listed: dict[str, str | None] = {}
    for root in dict.fromkeys(map(_root, present)):
        if (index := f"{root}META-INF/books.xml") not in files.names:
            continue
        for book in files.xml(index).iter("book"):
            href = book.get("href", "").replace("\\", "/")
            path = posixpath.normpath(f"META-INF/{href}")
            if href.startswith("/") or ":" in href or OUTSIDE.search(path):
                raise InputError(f"the href {shown(href)} leads outside the book", files.place(index))
            listed[root + path] = book.get("slug")
    return {name: listed[name] for name in present if name in listed} or dict.fromkeys(present)


def is_book(names: list[str]) -> bool:
    """Whether an archive with these members is meant as a book. It may still lack some of its modules."""
    return any(_is_collection(posix(name)) for name in names)


def book_members(names: list[str]) -> list[str]:
    """Of a folder's files, the XML of the book that is in it, or in a folder just below it."""
    for depth in (0, 1):
        found = [name for name in names if _LAYOUT.fullmatch(name.split("/", depth)[-1])]
        if is_book(found):
            return found
    return []


def _is_collection(name: str) -> bool:
    return name.endswith("collection.xml") and bool(_COLLECTION.fullmatch(name)) and not is_litter(name)


def _root(collection: str) -> str:
    """The book's folder, ending in a slash, or nothing."""
    return _COLLECTION.sub(r"\1\2", collection)
