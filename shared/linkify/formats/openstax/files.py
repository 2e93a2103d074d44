"""Where a book's XML is, in a zip or a folder. Nothing else is opened, and nothing outside."""

import posixpath
import re
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO
from xml.etree.ElementTree import Element
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from linkify import limits
from linkify.errors import InputError, LimitError
from linkify.formats import registry
from linkify.formats.markup import parse_xml
from linkify.tables.cells import shown
from linkify.tables.workbook import MAX_COMPRESSION_RATIO

# The last two are the layout of the older downloads from cnx.org.
_LAYOUT = (
    "META-INF/books.xml",
    "collections/*collection.xml",
    "modules/*/index.cnxml",
    "collection.xml",
    "*/index.cnxml",
)
_COLLECTION = re.compile(r"(|.*/)collections/[^/]*collection\.xml|(|.*/)collection\.xml")
_OUTSIDE = re.compile(r"^/|^[A-Za-z][A-Za-z0-9+.-]*:/|(?:^|/)\.\.(?:/|$)")
_NO_BOOK = "this is not an OpenStax book: it has no collections/NAME.collection.xml"


@dataclass(frozen=True)
class Files:
    source: str
    names: Collection[str]
    read: Callable[[str], bytes]

    def place(self, name: str) -> str:
        return f"{self.source}: {name}"

    def xml(self, name: str) -> Element:
        """Tags lose their namespaces, which books spell in several ways."""
        root = parse_xml(self.read(name), self.place(name))
        local: dict[str, str] = {}
        for element in root.iter():
            tag = element.tag
            element.tag = local.get(tag) or local.setdefault(tag, tag.rpartition("}")[2])
        return root

    def module(self, collection: str, id: str) -> str:
        """The name of a module's file."""
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}", id):
            raise InputError(f"{shown(id)} is not a module's id", self.place(collection))
        root = _root(collection)
        for name in (f"{root}modules/{id}/index.cnxml", f"{root}{id}/index.cnxml"):
            if name in self.names:
                return name
        raise InputError(f"it lists modules/{id}/index.cnxml, which is missing", self.place(collection))

    def collections(self) -> dict[str, str | None]:
        """The collection files, each with the slug that books.xml gives it.

        Beside those that books.xml lists, others are left over from earlier editions.
        """
        present = sorted(filter(_is_collection, self.names))
        if not present:
            raise InputError(_NO_BOOK, self.source)
        listed: dict[str, str | None] = {}
        for root in dict.fromkeys(map(_root, present)):
            if (index := f"{root}META-INF/books.xml") not in self.names:
                continue
            for book in self.xml(index).iter("book"):
                href = book.get("href", "").replace("\\", "/")
                path = posixpath.normpath(f"META-INF/{href}")
                if href.startswith("/") or ":" in href or _OUTSIDE.search(path):
                    raise InputError(f"the href {shown(href)} leads outside the book", self.place(index))
                listed[root + path] = book.get("slug")
        return {name: listed[name] for name in present if name in listed} or dict.fromkeys(present)


def is_book(names: list[str]) -> bool:
    """Whether a zip with these members is meant as a book. It may still lack some of its modules."""
    return any(_is_collection(_posix(name)) for name in names)


@contextmanager
def unzipped(file: BinaryIO, source: str) -> Iterator[Files]:
    with _reading_zip(source):
        archive = ZipFile(file)
    with archive:
        members: dict[str, ZipInfo] = {}
        for member in archive.infolist():
            if _OUTSIDE.search(name := _posix(member.filename)):
                raise InputError(f"the member {shown(name)} leads outside the zip", source)
            if name.endswith((".xml", ".cnxml")) and not _is_litter(name):
                members[name] = member
        packed = sum(member.compress_size for member in members.values())
        unpacked = sum(member.file_size for member in members.values())
        _check_size(unpacked, 2**24 + MAX_COMPRESSION_RATIO * packed, source)

        def read(name: str) -> bytes:
            member = members[name]
            # Only with these, and only when asked for a size, does zipfile stop at a size that is a lie.
            if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                raise InputError(f"{name} is compressed in an unusual way; zip it with deflate", source)
            with _reading_zip(source), archive.open(member) as part:
                return part.read(member.file_size)

        yield Files(source, members, read)


def pack_folder(folder: Path, out: BinaryIO) -> None:
    """Zips the XML of the book that is in the folder, or in a folder just below it."""
    source, inside = str(folder), folder.resolve()
    for above in ("", "*/"):
        paths = {
            name: path
            for pattern in _LAYOUT
            for path in folder.glob(above + pattern)
            if path.is_file() and not _is_litter(name := path.relative_to(folder).as_posix())
        }
        if is_book(list(paths)):
            break
    else:
        formats = registry.summary(registry.readable())
        cause = (
            f"{_NO_BOOK}. Only a book is imported as a folder, so name one file. Linkify imports {formats}"
        )
        raise InputError(cause, source)
    for name, path in paths.items():
        if not path.resolve().is_relative_to(inside):
            raise InputError(f"{name} is a link that leads outside the folder", source)
    _check_size(sum(path.stat().st_size for path in paths.values()), limits.DOCUMENT_BYTES, source)

    def read(name: str) -> bytes:
        try:
            return paths[name].read_bytes()
        except OSError as error:
            raise InputError(f"{name} cannot be read: {error.strerror}", source) from None

    Files(source, paths, read).collections()
    with ZipFile(out, "w") as archive:
        for name in sorted(paths):
            archive.writestr(ZipInfo(name), read(name), ZIP_DEFLATED, 1)


@contextmanager
def _reading_zip(source: str) -> Iterator[None]:
    try:
        yield
    except (BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError) as error:
        raise InputError(f"the zip is broken, cut off or locked ({error})", source) from None


def _check_size(size: int, allowed: int, source: str) -> None:
    if size > (limit := min(allowed, limits.DOCUMENT_BYTES)):
        raise LimitError(f"the book's XML unpacks to more than {limit:,} bytes", source)


def _posix(name: str) -> str:
    return name.replace("\\", "/").removeprefix("./")


def _is_litter(name: str) -> bool:
    return any(part == "__MACOSX" or part.startswith(".") for part in name.split("/"))


def _is_collection(name: str) -> bool:
    return name.endswith("collection.xml") and bool(_COLLECTION.fullmatch(name)) and not _is_litter(name)


def _root(collection: str) -> str:
    """The book's folder, ending in a slash, or nothing."""
    return _COLLECTION.sub(r"\1\2", collection)
