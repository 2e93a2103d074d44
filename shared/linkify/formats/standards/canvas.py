"""Canvas's outcomes table. A concept with parts is a group, and any other an outcome."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import BinaryIO

from linkify.errors import InputError
from linkify.formats.catalog import Catalog, ConceptRow, Details
from linkify.formats.source import Source
from linkify.formats.standards.codes import guid, key_in, short_codes
from linkify.formats.standards.draft import Draft, compact
from linkify.formats.standards.outline import Outline, label, title
from linkify.formats.standards.rows import described, read_rows
from linkify.formats.standards.text import as_html, clean, plain, shorten, whole_label
from linkify.schemas.uploads import ImportOptions
from linkify.tables import Layout, Table, write_table
from linkify.tables.cells import shown

NAME_LENGTH = 255
_RATING_CELLS = 100

_OF_OUTCOMES = ("friendly_description", "calculation_method", "calculation_int", "mastery_points")
_COLUMNS = (
    *("vendor_guid", "object_type", "title", "description", "display_name", "calculation_method"),
    *("calculation_int", "workflow_state", "parent_guids"),
)
_OPTIONAL = ("course_id", "friendly_description", "mastery_points")
"""Written only if they were read."""
LAYOUT = Layout(
    {name: [] for name in (*_COLUMNS, *_OPTIONAL, "ratings")}, needs=["vendor_guid", "object_type", "title"]
)
_ROOT = re.compile(r"linkify:[\w.-]+")
"""The group that an export puts around a vocabulary."""


class _Unnamed(str):
    """The empty heading of a rating's cell. Each is a key of its own among the columns."""

    __hash__ = object.__hash__
    __eq__ = object.__eq__


def recognise(source: Source) -> bool:
    return source.has_header(LAYOUT)


def read(source: Source, options: ImportOptions) -> Catalog:
    with source.table(LAYOUT) as table:
        return _catalog(table, source.name, options.vocabulary)


def write(out: BinaryIO, catalog: Catalog, origin: str) -> None:
    write_table(out, _columns(Outline(catalog, origin)))


def _catalog(table: Table, name: str, vocabulary: str | None) -> Catalog:
    draft = Draft(name, "Canvas", details={"canvas": {"root": False}})
    ratings = _rating_columns(table)
    parents = []
    roots: set[str] = set()
    deleted = set()
    for line, row in read_rows(table, LAYOUT, ratings):
        identifier, kind = row["vendor_guid"], row["object_type"].lower()
        if kind == "object_type":
            continue
        if kind not in ("outcome", "group"):
            raise InputError(f"the object_type is {shown(kind)}; write outcome or group", line=line)
        for needed in ("vendor_guid", "title"):
            if not row[needed]:
                raise InputError(f"the {needed} is empty", line=line)
        text = plain(row["description"])
        short = whole_label(row["title"], text)
        if row["workflow_state"].lower() == "deleted":
            draft.note("rows left out because they are marked deleted", identifier)
            deleted.add(identifier)
        elif _ROOT.fullmatch(identifier) and not roots:
            draft.title, draft.description, draft.details = short, text, {}
            roots.add(identifier)
        else:
            kept: Details = {field: row[field] for field in ("display_name", "course_id", *_OF_OUTCOMES)}
            cells = [row[column] for column in ratings]
            kept |= {
                "vendor_guid": identifier,
                "object_type": kind,
                "description": None if row["description"] == as_html(text) else row["description"],
                "ratings": cells[: max((at + 1 for at, cell in enumerate(cells) if cell), default=0)],
            }
            entry = ConceptRow(
                line, key_in(identifier), label=short, description=text, details={"canvas": compact(kept)}
            )
            if re.fullmatch(r"(?=.*\d)\w+(?:[.-]\w+)+", short):
                entry.codes = [short, *short_codes(short)]
            draft.add(identifier, entry)
            parents += [(identifier, parent) for parent in row["parent_guids"].split()]
    gone = roots | deleted
    draft.links = [(child, "part_of", parent) for child, parent in parents if parent not in gone]
    return replace(draft.catalog(vocabulary), relations=("part_of",))


def _rating_columns(table: Table) -> dict[str, int]:
    """Points and descriptions alternate from the column `ratings` on, under no headings. They get some."""
    start = table.positions(LAYOUT).get("ratings")
    if start is None:
        return {}
    end = next((at for at in range(start + 1, len(table.headings)) if table.headings[at]), None)
    if end is None:
        end = start + _RATING_CELLS
        table.headings += [""] * (end - len(table.headings))
    table.headings[start + 1 : end] = [f"rating {at}" for at in range(start + 1, end)]
    return {"ratings" if at == start else table.headings[at]: at for at in range(start, end)}


def _columns(outline: Outline) -> dict[str, list[str]]:
    vocabulary = outline.vocabulary
    kept = [(concept.details or {}).get("canvas", {}) for concept in outline.concepts]
    # A guid is one name across a Canvas account: a bare key would overwrite another vocabulary's outcome.
    guids = [
        own
        if key_in(own := one.get("vendor_guid", "")) == concept.key and not re.search(r"\s", own)
        else guid(vocabulary.name, concept.key, NAME_LENGTH)
        for concept, one in zip(outline.concepts, kept, strict=True)
    ]
    rows: list[Details] = []
    root = "" if "canvas" in (vocabulary.details or {}) else f"linkify:{vocabulary.name}"
    if root:
        name, text = shorten(title(vocabulary), NAME_LENGTH), as_html(clean(vocabulary.description))
        rows.append({"vendor_guid": root, "object_type": "group", "title": name, "description": text})
    places = {at: place for place, at in enumerate(outline.tree)}
    # Canvas wants a row's parents above it, so an outcome in several groups waits for the last of them.
    after: dict[int, list[Details]] = defaultdict(list)
    for at, parent in outline.tree.items():
        concept, row = outline.concepts[at], dict(kept[at])
        group = at in outline.children or row.get("object_type") == "group"
        parents = (
            []
            if parent is None
            else [parent]
            if group
            else sorted(outline.parents[at], key=places.__getitem__)
        )
        if group:
            row = {field: row[field] for field in row.keys() - {"ratings", *_OF_OUTCOMES}}
        name = shorten(label(concept), NAME_LENGTH)
        row |= {
            "vendor_guid": guids[at],
            "object_type": "group" if group else "outcome",
            "title": name,
            "description": as_html(described(concept, name), row.get("description")),
            "parent_guids": " ".join(guids[one] for one in parents) or root,
        }
        after[max(places[one] for one in (at, *parents))].append(row)
    for place in sorted(after):
        rows += [after[place][-1], *after[place][:-1]]
    names = [*_COLUMNS, *(name for name in _OPTIONAL if any(name in row for row in rows))]
    table = {name: [row.get(name, "") for row in rows] for name in names}
    table["workflow_state"] = ["active"] * len(rows)
    ratings = [row.get("ratings", []) for row in rows]
    for at in range(max(map(len, ratings), default=0)):
        table[_Unnamed() if at else "ratings"] = [cells[at] if at < len(cells) else "" for cells in ratings]
    return table
