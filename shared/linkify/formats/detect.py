"""Tells what a file is from its content, and reads it."""

import re
import zipfile
from pathlib import PurePath
from typing import BinaryIO

import orjson

from linkify import limits
from linkify.errors import InputError, LimitError
from linkify.formats import label_studio, openstax, standards
from linkify.formats.catalog import Catalog
from linkify.formats.catalog_file import read_catalog
from linkify.schemas.uploads import ImportOptions
from linkify.votes.ballots import Ballots

_START = rb"(?:\xef\xbb\xbf)?\s*"
_TURTLE = re.compile(
    _START + rb"(?:#[^\n]*\n\s*)*(?:@prefix\s|@base\s|PREFIX\s+\S*:|BASE\s+<|<[a-z]+:[^\s>]*[/:#][^\s>]*>\s)",
    re.I,
)
_XML = re.compile(_START + rb"<")
_JSON = re.compile(_START + rb"(?:\{|\[\s*[\[{\]])")
_RELATIONS: dict[str, tuple[str, ...]] = {"Moodle": ("part_of", "related_to"), "Canvas": ("part_of",)}


def read_any(file: BinaryIO, options: ImportOptions) -> Catalog | Ballots:
    found = _read(file, options.filename or "import", options)
    is_book = isinstance(found, Catalog) and (found.work or "").startswith("book:")
    if not is_book and (options.without_placement or options.book):
        raise InputError("--without-placement and --book are for books, and this is none", found.source)
    if options.subtree or options.grade or options.leaves:
        if isinstance(found, Ballots) or is_book or not found.work:
            raise InputError(
                "only a standard can be cut as it is imported; see `linkify vocabulary cut`", found.source
            )
        return standards.cut(found, subtree=options.subtree, grade=options.grade, leaves=options.leaves)
    return found


def _read(file: BinaryIO, name: str, options: ImportOptions) -> Catalog | Ballots:
    file.seek(0)
    head, ending = file.read(2**16), PurePath(name).suffix.lower()
    file.seek(0)
    if head.startswith(b"PK") and head[2:3] < b" ":
        if "[Content_Types].xml" not in _members(file, name):
            return openstax.read_book(
                file,
                name,
                prefix=options.vocabulary,
                placement=not options.without_placement,
                book=options.book,
            )
    elif _TURTLE.match(head) or ending in (".ttl", ".nt"):
        return standards.read_skos(_whole(file, name), name, options.vocabulary, "turtle")
    elif _XML.match(head):
        if b"http://cnx.rice.edu/" in head[:2000]:
            raise InputError("this is one file of a book; give the book's folder, or a zip of it", name)
        return standards.read_skos(_whole(file, name), name, options.vocabulary, "xml")
    elif _JSON.match(head) and (found := _read_json(file, name, options)):
        return found
    file.seek(0)
    framework = standards.read_framework(file, name, options.vocabulary)
    file.seek(0)
    if framework:
        framework.relations = _RELATIONS.get(framework.format)
    return framework or read_catalog(file, name)


def _members(file: BinaryIO, name: str) -> list[str]:
    try:
        with zipfile.ZipFile(file) as archive:
            return archive.namelist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        raise InputError(f"the zip is broken or cut off ({error})", name) from None
    finally:
        file.seek(0)


def _whole(file: BinaryIO, name: str) -> bytes:
    if file.seek(0, 2) > limits.DOCUMENT_BYTES:
        raise LimitError(f"a file of this format may have {limits.DOCUMENT_BYTES >> 20} MiB", name)
    file.seek(0)
    return file.read().removeprefix(b"\xef\xbb\xbf")


def _read_json(file: BinaryIO, name: str, options: ImportOptions) -> Catalog | Ballots | None:
    """None for JSON Lines, which is a table."""
    first = file.readline(2**24).removeprefix(b"\xef\xbb\xbf").strip()
    if first.startswith(b"{") and first.endswith(b"}") and file.read(2**16).lstrip().startswith(b"{"):
        return None
    try:
        parsed = orjson.loads(_whole(file, name))
    except orjson.JSONDecodeError as error:
        raise InputError(
            f"the JSON is broken, cut off or nested too deep: {error.msg}", name, error.lineno
        ) from None
    if standards.is_case(parsed):
        return standards.read_case(parsed, name, options.vocabulary)
    return (
        label_studio.read_export(parsed, name, control=options.control)
        if label_studio.is_export(parsed)
        else None
    )
