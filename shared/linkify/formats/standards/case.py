"""The format of 1EdTech CASE packages."""

from typing import BinaryIO

import orjson

from linkify.errors import InputError
from linkify.formats.catalog import Catalog
from linkify.formats.source import Source
from linkify.formats.standards.case_reader import is_case, read_case
from linkify.formats.standards.case_shapes import Version
from linkify.formats.standards.case_writer import case_package
from linkify.schemas.uploads import ImportOptions


def recognise(source: Source, _: Version) -> bool:
    return is_case(source.json)


def read(source: Source, options: ImportOptions, _: Version) -> Catalog:
    if not is_case(source.json):
        raise InputError("a CASE package is a JSON object with CFDocument or CFItems", source.name)
    return read_case(source.json, source.name, options.vocabulary)


def write(out: BinaryIO, catalog: Catalog, origin: str, version: Version) -> None:
    package = case_package(catalog, origin, version)
    out.write(orjson.dumps(package, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))
