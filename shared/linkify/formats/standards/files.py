"""Hands a file to its format's reader or writer. Each loads its libraries only when it is used."""

from contextlib import ExitStack
from typing import BinaryIO, Literal, get_args

import orjson

from linkify.errors import InputError
from linkify.formats.catalog import Catalog
from linkify.formats.standards import canvas, moodle, opensalt
from linkify.formats.standards.case_writer import case_package
from linkify.formats.standards.outline import Outline
from linkify.tables import read_table, write_table

StandardFormat = Literal["case", "case-1.0", "skos", "skos-xml", "moodle", "canvas"]

_TABLES = [(moodle.LAYOUT, moodle.read), (canvas.LAYOUT, canvas.read), (opensalt.LAYOUT, opensalt.read)]


def read_framework(file: BinaryIO, name: str, vocabulary: str | None = None) -> Catalog | None:
    """A table of Moodle, Canvas or OpenSALT. None if the file has none of their headers."""
    with ExitStack() as stack:
        try:
            table = stack.enter_context(read_table(file, [layout for layout, _ in _TABLES], name))
        except InputError:
            return None
        for layout, read in _TABLES:
            if layout.fits(table.headings):
                return read(table, name, vocabulary)
    return None


def read_skos(data: bytes, name: str, vocabulary: str | None, syntax: Literal["turtle", "xml"]) -> Catalog:
    from linkify.formats.standards import skos_reader

    return skos_reader.read(data, name, vocabulary, syntax)


def write_standard(out: BinaryIO, catalog: Catalog, format: StandardFormat, origin: str) -> None:
    """Writes a catalog of one vocabulary. `origin` is the server's address. `out` is left open."""
    if format in ("case", "case-1.0"):
        package = case_package(catalog, origin, "1.1" if format == "case" else "1.0")
        out.write(orjson.dumps(package, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))
    elif format in ("skos", "skos-xml"):
        from linkify.formats.standards import skos_writer

        out.write(skos_writer.write(Outline(catalog, origin), "turtle" if format == "skos" else "xml"))
    elif format in ("moodle", "canvas"):
        columns = moodle.columns if format == "moodle" else canvas.columns
        write_table(out, columns(Outline(catalog, origin)))
    else:
        raise InputError(f"expected the format {', '.join(get_args(StandardFormat))}; found {format!r}")
