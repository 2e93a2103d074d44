"""Moodle's competency framework table: 14 columns, or an older 12 without cross-references and ids."""

import html
import re
from collections import Counter, defaultdict
from dataclasses import replace
from typing import BinaryIO

from linkify.errors import InputError
from linkify.formats.catalog import Catalog, ConceptRow, Details
from linkify.formats.source import Source
from linkify.formats.standards.case_shapes import number
from linkify.formats.standards.codes import guid, key_in
from linkify.formats.standards.draft import Draft, compact
from linkify.formats.standards.outline import Outline, label, title
from linkify.formats.standards.rows import described, read_rows
from linkify.formats.standards.text import as_html, clean, label_of, plain, shorten, whole_label
from linkify.schemas.uploads import ImportOptions
from linkify.tables import Layout, Table, write_table
from linkify.tables.cells import shown

NAME_LENGTH = 100

_HEADINGS = {
    "parent": "Parent ID number",
    "id": "ID number",
    "name": "Short name",
    "description": "Description",
    "format": "Description format",
    "scale": "Scale values",
    "configuration": "Scale configuration",
    "rule": "Rule type (optional)",
    "outcome": "Rule outcome (optional)",
    "rule config": "Rule config (optional)",
    "related": "Cross-referenced competency ID numbers",
    "exported": "Exported ID (optional)",
    "framework": "Is framework",
    "taxonomy": "Taxonomy",
}
"""In the order in which Moodle takes them."""
LAYOUT = Layout(
    {heading: [heading.removesuffix(" (optional)")] for heading in _HEADINGS.values()}
    | {_HEADINGS["related"]: ["Related ID numbers"], _HEADINGS["exported"]: ["Exported ID", "Export ID"]},
    needs=[_HEADINGS[name] for name in ("parent", "id", "name")],
)
_KEPT = ("scale", "configuration", "rule", "outcome", "rule config", "exported", "taxonomy")
_TEXT_FORMATS = ("2", "4")
"""Plain text and Markdown. The others are HTML."""

# Moodle refuses a framework without a scale that has a default and a proficient value.
_FRAMEWORK = {
    "scale": "Not yet competent,Competent",
    "configuration": '[{"scaleid":"2"},{"id":2,"scaledefault":1,"proficient":1}]',
    "taxonomy": "competency,competency,competency,competency",
}


def recognise(source: Source) -> bool:
    return source.has_header(LAYOUT)


def read(source: Source, options: ImportOptions) -> Catalog:
    with source.table(LAYOUT) as table:
        return _catalog(table, source.name, options.vocabulary)


def write(out: BinaryIO, catalog: Catalog, origin: str) -> None:
    write_table(out, _columns(Outline(catalog, origin)))


def _catalog(table: Table, name: str, vocabulary: str | None) -> Catalog:
    draft, framework = Draft(name, "Moodle"), None
    rows = []
    for line, cells in read_rows(table, LAYOUT):
        row = {field: cells[heading] for field, heading in _HEADINGS.items()}
        row |= {field: _whole_number(row[field]) for field in ("format", "outcome", "exported")}
        text = row["description"] if row["format"] in _TEXT_FORMATS else plain(row["description"])
        kept = compact({field: row[field] for field in _KEPT})
        if row["description"] != as_html(text):
            kept |= {"description": row["description"], "format": row["format"]}
        short = whole_label(plain(row["name"]), text)
        if _is_framework(row["framework"], line):
            if framework not in (None, row):
                raise InputError("this is a second framework; give each a file of its own", line=line)
            framework, draft.title, draft.description = row, short, text
            draft.details = {"moodle": kept | compact({"id": row["id"]})}
        elif not row["id"]:
            raise InputError("the ID number is empty", line=line)
        elif not short and not text:
            raise InputError("the short name is empty", line=line)
        else:
            entry = ConceptRow(
                line,
                key_in(row["id"]),
                label=short or label_of(text),
                description=text,
                details={"moodle": kept},
            )
            draft.add(row["id"], entry)
            rows.append(row)
    for row in rows:
        if row["parent"] and (row["parent"] in draft.entries or row["parent"] != (framework or {}).get("id")):
            draft.links.append((row["id"], "part_of", row["parent"]))
        others = (other.strip().replace("%2C", ",") for other in row["related"].split(","))
        for other, raw in zip(others, row["related"].split(","), strict=True):
            if other:
                draft.links.append(
                    (row["id"], "related_to", other if other in draft.entries else raw.strip())
                )
    return replace(draft.catalog(vocabulary), relations=("part_of", "related_to"))


def _whole_number(cell: str) -> str:
    """Spreadsheets and pandas write 1 as `1.0` or `1E+00`."""
    is_rewritten = re.fullmatch(r"[0-9]{1,15}(?:\.0+|(?:\.[0-9]{1,15})?E\+0?[0-9])", cell, re.IGNORECASE)
    return str(round(float(cell))) if is_rewritten else cell


def _is_framework(cell: str, line: int) -> bool:
    if cell.lower() in ("1", "1.0", "true", "yes", "y"):
        return True
    if cell.lower() in ("", "0", "0.0", "false", "no", "n"):
        return False
    raise InputError(f"'Is framework' is {shown(cell)}; write 1 or leave it empty", line=line)


def _columns(outline: Outline) -> dict[str, list[str]]:
    vocabulary, ids = outline.vocabulary, _ids(outline)
    related = defaultdict(list)
    for a, b in outline.inner("related_to"):
        related[a].append(b)
        related[b].append(a)
    kept = (vocabulary.details or {}).get("moodle", {})
    own = _texts(title(vocabulary), clean(vocabulary.description), kept)
    rows = [_FRAMEWORK | {"id": vocabulary.name} | kept | own | {"framework": "1"}]
    places = {at: place for place, at in enumerate(outline.tree)}
    for at, parent in outline.tree.items():
        concept = outline.concepts[at]
        kept = (concept.details or {}).get("moodle", {})
        name = label(concept)
        links = {
            "id": ids[at],
            "parent": "" if parent is None else ids[parent],
            "related": ",".join(ids[other] for other in sorted(related[at], key=places.__getitem__)),
        }
        text = described(concept, shorten(name, NAME_LENGTH))
        rows.append({"outcome": "0"} | kept | _texts(name, text, kept) | links)
    return {heading: [row.get(field, "") for row in rows] for field, heading in _HEADINGS.items()}


def _ids(outline: Outline) -> list[str]:
    """The keys, but for those that Moodle would split, strip or take for empty, or compare as numbers."""
    keys = [concept.key for concept in outline.concepts]
    numbers = Counter(map(number, keys))
    return [
        guid(outline.vocabulary.name, key, NAME_LENGTH)
        if len(key) > NAME_LENGTH
        or re.search(r"[,<>]|^(?:0$|['=+@-]|linkify:)", key)
        or (number(key) is not None and numbers[number(key)] > 1)
        else key
        for key in keys
    ]


def _texts(name: str, text: str, kept: Details) -> dict[str, str]:
    # Moodle strips from a name whatever looks like a tag.
    room = NAME_LENGTH
    while True:
        short = shorten(name, room)
        short = html.escape(short, quote=False) if re.search(r"<\S|&#?\w+;", short) else short
        if len(short) <= NAME_LENGTH:
            break
        room -= 1
    source, format = kept.get("description"), kept.get("format") or "1"
    if format in _TEXT_FORMATS:
        if source == text:
            return {"name": short, "description": text, "format": format}
        source = None
    description = as_html(text, source)
    return {"name": short, "description": description, "format": format if description == source else "1"}
