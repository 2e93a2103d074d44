"""Annif's vocabularies: rows of `<URI>`, label and notation with no header, or a table with `uri,label_en`."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import unquote

from linkify.errors import InputError
from linkify.formats.catalog import Catalog, ConceptRow
from linkify.formats.source import Source
from linkify.formats.standards.draft import Draft
from linkify.formats.standards.rows import read_rows
from linkify.formats.standards.text import as_uri, clean
from linkify.schemas.uploads import ImportOptions
from linkify.tables import Layout
from linkify.tables.cells import located, shown

_URIS = Layout({"uri": [], "notation": []}, needs=["uri"])
_LABEL = re.compile(r"label_([a-z]{2,3}(?:-\w+)*)", re.IGNORECASE)
_PREDICATE = r"""[\t ]*+(?:<\w+:|a\s+(?:<|[\w-]*:)|[\w-]*:\w+\s+(?:["<]|[\w-]*:))"""
_ROW = re.compile(rf'\s*+(?:"?#[^\n]*\n\s*+)*+"?<[a-zA-Z][\w+.-]*:[^\s<>]+>"? *([\t,;])(?!{_PREDICATE})')
"""A URI and a separator. In Turtle a predicate follows, and not a label."""

Subject = tuple[int, str, str, list[str]]
"""Its line, URI, notation and labels."""


def recognise(source: Source) -> bool:
    if source.has_header(_URIS):
        with source.table(_URIS) as table:
            others = [name for name in table.headings if name and not _URIS.found([name])]
        return bool(others) and all(map(_LABEL.fullmatch, others))
    return source.ending not in (".ttl", ".nt") and bool(_ROW.match(source.start.decode()))


def read(source: Source, options: ImportOptions) -> Catalog:
    draft = Draft(source.name, "Annif")
    subjects = _with_header(source) if source.has_header(_URIS) else _without_header(source, draft)
    with located(source.name):
        for line, cell, notation, labels in subjects:
            uri = cell.removeprefix("<").removesuffix(">")
            if not as_uri(uri):
                raise InputError(f"expected a URI and a label, found {shown(cell)}", line=line)
            if not (labels := list(filter(None, labels))):
                draft.note("subjects left out because they have no label", uri)
                continue
            key = notation or unquote(re.split("[/#:]", uri.rstrip("/#"))[-1])
            draft.add(uri, ConceptRow(line, key, label=labels[0], aliases=labels[1:] or None, uri=uri))
    return replace(draft.catalog(options.vocabulary), relations=())


def _with_header(source: Source) -> Iterator[Subject]:
    """The English label comes first, and those in other languages become aliases."""
    with source.table(_URIS) as table:
        labels = {name: at for at, name in enumerate(table.headings) if _LABEL.fullmatch(name)}
        names = sorted(labels, key=lambda name: name.lower() != "label_en")
        for line, row in read_rows(table, _URIS, labels):
            yield line, row["uri"], row["notation"], [row[name] for name in names]


def _without_header(source: Source, draft: Draft) -> Iterator[Subject]:
    text = source.read().decode()
    first = _ROW.match(text)
    for line, cells in _rows(text, first[1] if first else "\t"):
        uri, label, notation, *more = *map(clean, cells), "", "", ""
        if (uri or label) and not uri.startswith("#"):
            if any(more):
                draft.note("rows whose cells after the third are left out", uri)
            yield line, uri, notation, [label]


def _rows(text: str, separator: str) -> list[tuple[int, list[str]]]:
    """A spreadsheet quotes some cells. Annif quotes none, so its labels may start with a quote."""
    lines = io.StringIO(text, newline=None).readlines()
    reader = csv.reader(lines, delimiter=separator, strict=True)
    try:
        rows = [(reader.line_num, cells) for cells in reader]
        if not any("\n<" in cell for _, cells in rows for cell in cells):
            return rows
    except csv.Error as error:
        if separator != "\t":
            raise InputError(f"this row is not CSV: {error}", line=reader.line_num) from None
    return [(line, content.strip().split(separator)) for line, content in enumerate(lines, 1)]
