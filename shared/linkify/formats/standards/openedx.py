"""Open edX's taxonomy table, which Studio imports and exports."""

import re
import unicodedata
from dataclasses import replace
from typing import BinaryIO

from linkify.errors import InputError
from linkify.formats.catalog import Catalog, ConceptRow
from linkify.formats.source import Source
from linkify.formats.standards.draft import Draft
from linkify.formats.standards.outline import Outline, label
from linkify.formats.standards.rows import read_rows
from linkify.formats.standards.text import as_uuid, shorten
from linkify.schemas.uploads import ImportOptions
from linkify.tables import Layout, write_table
from linkify.tables.delimited import FORMULA

LEVELS = 3
VALUE_LENGTH = 500
ID_LENGTH = 255
_COLUMNS = ["id", "value", "parent_id"]
LAYOUT = Layout({name: [] for name in (*_COLUMNS, "comments")}, needs=_COLUMNS)
"""Studio's template has a column of comments."""


def recognise(source: Source) -> bool:
    """A table with further columns is a plain table of concepts."""
    if not source.has_header(LAYOUT):
        return False
    with source.table(LAYOUT) as table:
        return len(table.positions(LAYOUT)) == sum(map(bool, table.headings))


def read(source: Source, options: ImportOptions) -> Catalog:
    draft = Draft(source.name, "Open edX")
    with source.table(LAYOUT) as table:
        for line, row in read_rows(table, LAYOUT):
            if not row["id"] or not row["value"]:
                raise InputError("a tag needs an id and a value", source.name, line)
            draft.add(row["id"], ConceptRow(line, row["id"], label=row["value"]))
            if row["comments"]:
                draft.note("cells left out of the column 'comments'", row["comments"])
            if row["parent_id"]:
                draft.links.append((row["id"], "part_of", row["parent_id"]))
    return replace(draft.catalog(options.vocabulary), relations=("part_of",))


def write(out: BinaryIO, catalog: Catalog, origin: str) -> None:
    """Parents come first. A concept below the last level moves up to that level."""
    outline = Outline(catalog, origin)
    named, ids = values(catalog), _ids(outline.concepts)
    above: dict[int, list[int]] = {}
    for at, parent in outline.tree.items():
        above[at] = [] if parent is None else [*above[parent], parent][: LEVELS - 1]
    columns = {
        "id": [ids[at] for at in above],
        "value": [named[outline.concepts[at].key] for at in above],
        "parent_id": [ids[ancestors[-1]] if ancestors else "" for ancestors in above.values()],
    }
    write_table(out, columns)


def values(catalog: Catalog) -> dict[str, str]:
    """What Studio calls each concept, by key: its label, with its key if another has that label."""
    found: dict[str, str] = {}
    taken: set[str] = set()
    for concept in catalog.concepts:
        name = label(concept)
        if concept.codes and not name.startswith((concept.key, *concept.codes)):
            name = f"{concept.key} {name}"
        name = _allowed(name)
        for suffix in ("", f" ({_allowed(concept.key)[:100]})", f" ({as_uuid(concept.key)})"):
            value = shorten(name, VALUE_LENGTH - len(suffix)) + suffix
            if folded(value) not in taken:
                break
        taken.add(folded(value))
        found[concept.key] = value
    return found


def folded(value: str) -> str:
    """Open edX's database compares values without their case and accents."""
    letters = unicodedata.normalize("NFKD", value.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _allowed(text: str) -> str:
    """Open edX reserves tabs, `;` and ` > ` as separators."""
    text = re.sub("(?<= )>|^>|>$", "\N{FULLWIDTH GREATER-THAN SIGN}", " ".join(text.split()))
    text = text.replace(";", ",")
    # Studio would keep the apostrophe that a table's writer puts before a formula.
    return f"“{text}”" if FORMULA.match(text) else text


def _ids(concepts: list[ConceptRow]) -> list[str]:
    ids: dict[str, str] = {}
    for concept in concepts:
        key = concept.key
        fits = len(key) <= ID_LENGTH and not FORMULA.match(key) and folded(key) not in ids
        chosen = key if fits else as_uuid(f"linkify::{key}")
        ids[folded(chosen)] = chosen
    return list(ids.values())
