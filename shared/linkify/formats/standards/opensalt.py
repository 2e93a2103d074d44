"""OpenSALT's table of items. It is a CASE package in rows, and is read as one."""

import re

from linkify.errors import InputError
from linkify.formats.catalog import Catalog, Details
from linkify.formats.source import Source
from linkify.formats.standards.case_reader import PackageReader
from linkify.formats.standards.case_shapes import TIME, TYPES
from linkify.formats.standards.codes import natural
from linkify.formats.standards.draft import Draft
from linkify.formats.standards.rows import read_rows
from linkify.formats.standards.text import as_uri
from linkify.schemas.uploads import ImportOptions
from linkify.tables import Layout, Table
from linkify.tables.cells import shown

_FIELDS = [
    *("identifier", "uri", "fullStatement", "humanCodingScheme", "abbreviatedStatement", "listEnumeration"),
    *("notes", "language", "educationLevel", "CFItemType", TIME),
]
LAYOUT = Layout(
    {name: [] for name in (*_FIELDS, *TYPES, "conceptKeywords", "license", "smartLevel", "sequenceNumber")}
    | {"educationLevel": ["educationalLevel"]},
    needs=["fullStatement"],
)


def recognise(source: Source) -> bool:
    return source.has_header(LAYOUT)


def read(source: Source, options: ImportOptions) -> Catalog:
    with source.table(LAYOUT) as table:
        return _catalog(table, source.name, options.vocabulary)


def _catalog(table: Table, name: str, vocabulary: str | None) -> Catalog:
    draft = Draft(name, "OpenSALT")
    rows = dict(read_rows(table, LAYOUT, draft))
    levels: dict[str, int] = {}
    for line, row in rows.items():
        if not row["fullStatement"]:
            raise InputError("the fullStatement is empty", line=line)
        first = levels.setdefault(row["smartLevel"], line)
        if row["smartLevel"] and rows[first] != row:
            cause = f"the smartLevel {shown(row['smartLevel'])} is also that of line {first}"
            raise InputError(
                f"{cause}; a spreadsheet turns 1.10 into 1.1 unless the column is text", line=line
            )
    levels.pop("", None)
    names = {line: row["identifier"] or f"line {line}" for line, row in rows.items()}
    by_code = {row["humanCodingScheme"]: names[line] for line, row in reversed(rows.items())}
    known = by_code | {identifier.lower(): identifier for identifier in names.values()}
    document = "the document"
    associations = []
    for line, row in rows.items():
        ends = []
        for kind in TYPES:
            for end in [row[kind]] if row[kind] in known else re.split("[,|]", row[kind]):
                if end := end.strip():
                    ends.append((kind, known.get(end) or known.get(end.lower(), end), row["sequenceNumber"]))
        if row["smartLevel"] and not row["isChildOf"]:
            above, _, place = row["smartLevel"].rpartition(".")
            if above and above not in levels:
                draft.note("items put at the top because no row has the smartLevel above", row["smartLevel"])
            ends.append(("isChildOf", names[levels[above]] if above in levels else document, place))
        elif not row["isChildOf"]:
            ends.append(("isChildOf", document, row["sequenceNumber"]))
        associations += [_association(names[line], *end) for end in ends]
    order = sorted(rows, key=lambda line: natural(rows[line]["smartLevel"]))
    package = {
        "CFDocument": {"uri": document},
        "CFItems": [_item(rows[line], names[line]) for line in order],
        "CFAssociations": associations,
    }
    catalog = PackageReader(draft).read(package, vocabulary, order)
    catalog.vocabularies[0].details = {}
    return catalog


def _item(row: dict[str, str], name: str) -> Details:
    item: Details = {field: row[field] for field in _FIELDS}
    if not row["identifier"]:
        # It names the row for the associations. Being no URI, it is not kept.
        item["uri"] = name
    item["conceptKeywords"] = re.split("[,|]", row["conceptKeywords"]) if row["conceptKeywords"] else None
    if row["license"]:
        item["licenseURI"] = {"title": row["license"], "uri": as_uri(row["license"])}
    return item


def _association(source: str, kind: str, target: str, place: str) -> Details:
    return {
        "originNodeURI": {"identifier": source},
        "associationType": kind,
        "destinationNodeURI": {"identifier": target},
        "sequenceNumber": place if kind == "isChildOf" else None,
    }
