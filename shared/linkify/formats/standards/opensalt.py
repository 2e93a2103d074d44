"""OpenSALT's table of items, and its workbook. Both are a CASE package in rows, and are read as one."""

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
from linkify.tables import Layout
from linkify.tables.cells import located, shown
from linkify.tables.header import fold

_FIELDS = [
    *("identifier", "uri", "fullStatement", "humanCodingScheme", "abbreviatedStatement", "listEnumeration"),
    *("notes", "language", "educationLevel", "CFItemType", TIME),
]
LAYOUT = Layout(
    {name: [] for name in (*_FIELDS, *TYPES, "conceptKeywords", "license", "smartLevel", "sequenceNumber")}
    | {
        "educationLevel": ["educationalLevel"],
        "exactMatchOf": ["isExactMatchOf"],
        "listEnumeration": ["listEnumInSource"],
        "license": ["licence"],
        "group": ["CFAssociationGroupIdentifier", "associationGroupIdentifier"],
    },
    needs=["fullStatement"],
)

_SIDES = ("origin", "destination")
_NODE_NAMES = ("Identifier", "URI", "HumanCodingScheme")
_ASSOCIATIONS = Layout(
    {f"{side}Node{name}": [] for side in _SIDES for name in _NODE_NAMES}
    | {name: [] for name in ("identifier", "uri", "associationType", "sequenceNumber", TIME)}
    | {"group": LAYOUT.columns["group"], "associationGroupName": []},
    needs=["associationType"],
)
_DOCUMENT_FIELDS = [
    *("identifier", "creator", "title", TIME, "officialSourceURL", "publisher", "description", "language"),
    *("version", "adoptionStatus", "statusStartDate", "statusEndDate", "notes"),
]
_DOCUMENT = Layout(
    {name: [] for name in (*_DOCUMENT_FIELDS, "subject", "licenseTitle", "licenseText")},
    needs=["creator", "title"],
)
Rows = dict[int, dict[str, str]]
"""Cells by line."""


def recognise(source: Source) -> bool:
    return source.has_header(LAYOUT)


def read(source: Source, options: ImportOptions) -> Catalog:
    draft = Draft(source.name, "OpenSALT")

    def sheet(layout: Layout) -> Rows:
        if layout is not LAYOUT and not (source.is_workbook and source.has_header(layout)):
            return {}
        with source.table(layout) as table:
            return dict(read_rows(table, layout))

    items, links, documents = sheet(LAYOUT), sheet(_ASSOCIATIONS), sheet(_DOCUMENT)
    for row in (*items.values(), *links.values()):
        if group := row.get("associationGroupName") or row["group"]:
            draft.note("associations read without their group", group)
    with located(source.name):
        return _catalog(draft, items, links, _document(draft, documents), options.vocabulary)


def _catalog(draft: Draft, rows: Rows, links: Rows, about: Details, vocabulary: str | None) -> Catalog:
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
    document = about.get("identifier") or "the document"
    associations = [_listed_association(row, known) for row in links.values()]
    placed = {
        one["originNodeURI"]["identifier"]
        for one in associations
        if fold(one["associationType"]) == "ischildof"
    }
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
        elif not row["isChildOf"] and names[line] not in placed:
            ends.append(("isChildOf", document, row["sequenceNumber"]))
        associations += [_association(names[line], *end) for end in ends]
    associations = _without_repeats(associations)
    order = sorted(rows, key=lambda line: natural(rows[line]["smartLevel"]))
    package = {
        "CFDocument": about or {"uri": document},
        "CFItems": [_item(rows[line], names[line]) for line in order],
        "CFAssociations": associations,
    }
    catalog = PackageReader(draft).read(package, vocabulary, order)
    if not about:
        catalog.vocabularies[0].details = {}
    return catalog


def _document(draft: Draft, rows: Rows) -> Details:
    if not rows:
        return {}
    row, *others = rows.values()
    for other in others:
        draft.note("documents left out because a workbook holds one", other["title"])
    if row["licenseTitle"] or row["licenseText"]:
        draft.note("licences left out because they have no URI", row["licenseTitle"] or row["licenseText"])
    about: Details = {field: row[field] for field in _DOCUMENT_FIELDS}
    about["subject"] = row["subject"].split("|") if row["subject"] else None
    return about if row["identifier"] else about | {"uri": "the document"}


def _listed_association(row: dict[str, str], known: dict[str, str]) -> Details:
    """A row of the sheet of associations. A code names an end only if nothing else does."""
    association: Details = {
        field: row[field] for field in ("identifier", "uri", "associationType", "sequenceNumber", TIME)
    }
    for side in _SIDES:
        identifier, uri, code = (row[f"{side}Node{name}"] for name in _NODE_NAMES)
        name = identifier or ("" if uri else code)
        own = known.get(name.lower()) or known.get(name) if name else None
        association[f"{side}NodeURI"] = {"identifier": own or name, "uri": uri}
    return association


def _without_repeats(associations: list[Details]) -> list[Details]:
    """The sheet of associations repeats the hierarchy of the smartLevels, and has its identifiers."""
    found: dict[tuple[str, ...], Details] = {}
    for one in associations:
        ends = (
            node["identifier"] or node.get("uri", "") for node in (one[f"{side}NodeURI"] for side in _SIDES)
        )
        first = found.setdefault((fold(one["associationType"]), *ends), one)
        first["sequenceNumber"] = one["sequenceNumber"] or first["sequenceNumber"]
    return list(found.values())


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
