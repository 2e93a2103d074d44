"""Tables of concepts, resources or links, told apart by their headers. docs/reference/files.md is the reference."""

import re
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import fields, replace
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import orjson
from pydantic import TypeAdapter, ValidationError

from linkify.errors import InputError
from linkify.formats.catalog import Catalog, ConceptRow, LinkRow, ResourceRow
from linkify.formats.catalog_links import (
    PARENT,
    PREREQUISITE,
    TAG,
    LinkCell,
    concept_links,
    is_plural,
    link_columns,
    resource_tags,
)
from linkify.formats.source import Source
from linkify.formats.standards.text import escape_entities, without_entities
from linkify.names.slugs import as_slug
from linkify.names.urls import is_url, normalise_url
from linkify.schemas.base import Address, Key, Slug, Text, Title
from linkify.schemas.nodes import Aliases, Minutes
from linkify.schemas.uploads import ImportOptions
from linkify.tables import Chunk, Layout, Progress, Table, TableFormat, read_table, write_table
from linkify.tables.cells import as_number, as_score, as_vote, located, refusal, shown
from linkify.tables.header import fold
from linkify.votes_file import VOTES

CONCEPTS = Layout(
    {
        "key": ["id", "code", "concept", "concept key", "concept id"],
        "label": ["name", "title", "preferred label"],
        "description": ["definition"],
        "aliases": ["alias", "synonyms"],
        "uri": [],
        "vocabulary": [],
    },
    needs=[],
)
_WITH_VALUE = replace(CONCEPTS, columns={**CONCEPTS.columns, "label": ["value"]})
"""Open edX calls a label `value`, which beside a label is something else."""
RESOURCES = Layout(
    {
        "url": ["link", "address", "resource", "resource url"],
        "key": ["id", "resource key", "resource id"],
        "title": ["name"],
        "kind": ["type"],
        "text": ["content", "body", "description"],
        "minutes": ["mins", "duration minutes", "duration min"],
        "collection": [],
    },
    needs=[],
)
LINKS = Layout(
    {
        "source": ["from", "source url", "source key", "source id"],
        "target": ["to", "target url", "target key", "target id"],
        "relation": ["relationship", "type"],
        "score": ["confidence"],
        "vote": VOTES.columns["vote"],
    },
    needs=["source", "target"],
    decisive=["relation", "vote"],
)
_HEADERS = [
    replace(CONCEPTS, needs=["key"]),
    replace(CONCEPTS, needs=["label"]),
    replace(RESOURCES, needs=["url"]),
    replace(RESOURCES, needs=["key"]),
    LINKS,
]
_ENDINGS = ("", ".csv", ".tsv", ".txt", ".jsonl", ".ndjson")

_TYPES: dict[str, Any] = {
    **dict.fromkeys(["url", "uri", "source", "target"], Address),
    **dict.fromkeys(["vocabulary", "kind", "relation", "collection"], Slug),
    **dict.fromkeys(["label", "title"], Title),
    **dict.fromkeys(["description", "text"], Text),
    "key": Key,
    "aliases": Aliases,
    "minutes": Minutes,
}

Row = TypeVar("Row", ConceptRow, ResourceRow, LinkRow)


def recognise(source: Source, _: TableFormat) -> bool:
    """A file that is named like a table counts as one, so that a wrong header is reported as such."""
    if source.container:
        return False
    return source.is_workbook or source.ending in _ENDINGS or any(map(source.has_header, _HEADERS))


def read(source: Source, options: ImportOptions, _: TableFormat) -> Catalog:
    with source.table(*_HEADERS) as table:
        return replace(_catalog(table, options.vocabulary), format="table")


def write(out: BinaryIO, catalog: Catalog, _origin: str, format: TableFormat) -> None:
    """The concepts, as the table that `read` takes back."""
    concepts = catalog.concepts
    columns = {
        "key": [concept.key for concept in concepts],
        "label": [escape_entities(concept.label or "") for concept in concepts],
        "description": [escape_entities(concept.description or "") for concept in concepts],
        "aliases": [_aliases_cell(concept.aliases or []) for concept in concepts],
        "uri": [concept.uri or "" for concept in concepts],
    }
    write_table(out, columns, format)


def read_catalog(file: Path | BinaryIO, name: str | None = None, progress: Progress | None = None) -> Catalog:
    """A table of concepts, of resources or of links, in any format of `read_table`."""
    with read_table(file, _HEADERS, name, progress) as table:
        return replace(_catalog(table, None), notes=table.notes())


def _catalog(table: Table, vocabulary: str | None) -> Catalog:
    if LINKS.fits(table.headings):
        return Catalog(table.source, links=_rows(table, LINKS, _link)[0])
    if _lists_concepts(table, vocabulary):
        layout = CONCEPTS if "label" in CONCEPTS.found(table.headings) else _WITH_VALUE
        concepts, cells = _rows(table, layout, _concept, PARENT, PREREQUISITE)
        return Catalog(table.source, concepts, links=concept_links(concepts, cells, vocabulary))
    resources, cells = _rows(table, RESOURCES, _resource, TAG)
    return Catalog(table.source, resources=resources, tags=resource_tags(cells))


def _lists_concepts(table: Table, vocabulary: str | None) -> bool:
    """Concepts or resources. Headings that both may have, such as `name`, decide only if no other does."""
    headings = set(map(fold, table.headings)) - {""}
    if headings != {"key", "collection"}:
        headings.discard("collection")  # A table of concepts may have such a column too, which is ignored.
    if _holds_votes(headings):
        raise InputError("this is a votes file; send it with `linkify upload`", line=table.line)
    of_concepts = CONCEPTS.found(name for name in headings if not RESOURCES.found([name]))
    of_resources = RESOURCES.found(name for name in headings if not CONCEPTS.found([name]))
    if of_concepts and of_resources:
        if "label" not in headings and "url" in of_resources:
            return False
        if "key" in CONCEPTS.found(headings) and "title" not in headings:
            return True
    elif of_concepts or of_resources:
        return bool(of_concepts)
    elif link_columns(table.headings, PARENT) and (vocabulary or headings >= {"title", "description"}):
        return True
    elif not headings >= {"title", "description"}:
        return not (headings & {"key", "id"} and "title" in headings) and headings != {"id"}
    cause = "these could be concepts or resources; concepts have `key,label`, resources `url,title`"
    raise InputError(cause, line=table.line)


def _holds_votes(headings: set[str]) -> bool:
    """Exported concepts have a `url` and a `label`, and resources may have `tags`: neither is a vote."""
    if not VOTES.fits(headings):
        return False
    is_cast = bool(VOTES.found(headings) & {"actor", "vote", "score"})
    has_lists = any(TAG.fullmatch(name) and is_plural(name) for name in headings)
    if not is_cast and (has_lists or RESOURCES.found(headings) & {"kind", "minutes"}):
        return not RESOURCES.found(headings) & {"url", "key"}
    return bool(headings & {"resource", "task"}) or not headings & {"key", "id", "title"}


def _rows(
    table: Table,
    layout: Layout,
    make: Callable[[int, dict[str, Any]], tuple[Hashable, Row]],
    *link_kinds: re.Pattern[str],
) -> tuple[list[Row], list[LinkCell]]:
    """Each thing once, and the cells of its links. Rows may repeat it, and add to it, but not disagree about it."""
    rows: dict[Hashable, Row] = {}
    link_cells = []
    links: dict[str, int] = link_columns(table.headings, *link_kinds)
    with located(table.source, table.line):
        positions = layout.positions(
            ["" if at in links.values() else name for at, name in enumerate(table.headings)]
        )
    unknown = [name for at, name in enumerate(table.headings) if name and at not in positions.values()]
    if len(positions) == 1 and unknown and not links:
        # One familiar heading, such as `id`, is too little to tell what the table is about.
        cause = f"the column {shown(unknown[0])} is unknown; expected some of {', '.join(layout.columns)}"
        raise InputError(cause, line=table.line)
    for chunk in table.chunks(positions | links, lists=["aliases", *links]):
        _check_minutes(chunk)
        for line, cells in chunk.rows():
            linked = [(table.headings[at], cells.pop(name)) for name, at in links.items()]
            try:
                given = {name: _value(name, cell) for name, cell in cells.items() if cell or name == "vote"}
                identity, row = make(line, given)
                if (first := rows.setdefault(identity, row)) is not row:
                    _merge(first, row)
            except InputError as error:
                raise type(error)(error.cause, line=line) from None
            link_cells += [LinkCell(line, first, heading, text) for heading, text in linked if text]
    return list(rows.values()), link_cells


def _merge(first: Row, again: Row) -> None:
    for name in (field.name for field in fields(first) if field.name not in ("line", "url")):
        old, new = getattr(first, name), getattr(again, name)
        if old is None:
            setattr(first, name, new)
        elif name == "collections":
            setattr(first, name, (new or {}) | old)
        elif new is not None and new != old:
            cause = (
                f"this row repeats line {first.line} with the {name} {shown(new)} in place of {shown(old)}"
            )
            raise InputError(f"{cause}; keep one")


def _concept(line: int, given: dict[str, Any]) -> tuple[Hashable, ConceptRow]:
    if "key" not in given:
        given["key"] = _value("key", given.get("label", ""))
    # Standards that were copied from the web keep its entities. A key stays as it is, since votes name it.
    for name in given.keys() & {"label", "description"}:
        given[name] = _value(name, without_entities(given[name]).strip() or given[name])
    row = ConceptRow(line, **given)
    return (row.vocabulary, row.key), row


def _resource(line: int, given: dict[str, Any]) -> tuple[Hashable, ResourceRow]:
    if "url" not in given:
        given["url"] = _value("url", given.get("key", ""))
    if "collection" in given:
        given["collections"] = {given.pop("collection"): line}
    row = ResourceRow(line, **given)
    if row.kind == "concept":
        raise InputError("a resource cannot have the kind 'concept'; list concepts in a file of their own")
    if row.url.lower() in ("total", "sum") and row.minutes is not None and row.title is None:
        raise InputError("this row is a total, not a resource; remove it")
    return normalise_url(row.url) if is_url(row.url) else row.url, row


def _link(line: int, given: dict[str, Any]) -> tuple[Hashable, LinkRow]:
    for end in LINKS.needs:
        if end not in given:
            raise InputError(f"the {end} is empty")
    row = LinkRow(line, **given)
    return (row.source, row.relation, row.target), row


def _value(name: str, cell: str) -> Any:
    value = _MEANINGS[name](cell) if name in _MEANINGS else cell
    if value is None or name not in _TYPES:
        return value
    try:
        return _validator(name)(value)
    except ValidationError as error:
        raise refusal(error, name) from None


@cache
def _validator(name: str) -> Callable[[Any], Any]:
    return TypeAdapter(_TYPES[name]).validator.validate_python


def _word(cell: str) -> str:
    return "_".join(cell.lower().split())


def _aliases(cell: str) -> list[Any]:
    if cell.startswith("["):
        with suppress(orjson.JSONDecodeError):
            return list(orjson.loads(cell))
    parts = re.split(r"[|\n]" if "|" in cell else r"[;\n]", cell)
    return list(dict.fromkeys(filter(None, map(str.strip, parts))))


def _aliases_cell(aliases: list[str]) -> str:
    plain = not any(sign in alias for alias in aliases for sign in "|;[\n")
    return "|".join(aliases) if plain else orjson.dumps(aliases).decode()


def _minutes(cell: str) -> float | None:
    return as_number(re.sub(r"(?<=\d)\s*min(?:ute)?s?\.?$", "", cell, flags=re.IGNORECASE), "minutes")


def _check_minutes(chunk: Chunk) -> None:
    """1,200 may be a decimal or thousands, and so may 1.200 among numbers that have decimal commas."""
    cells = chunk.columns.get("minutes", [])
    marks = ",." if any("," in cell for cell in cells) else ","
    for at, cell in enumerate(cells):
        if re.match(rf"[1-9]\d{{0,2}}[{marks}]\d{{3}}(?!\d)|.*%", cell):
            cause = f"the minutes {shown(cell)} can be read in two ways; write a number like 1200 or 1.2"
            raise InputError(cause, line=int(chunk.lines[at]))


_MEANINGS: Mapping[str, Callable[[str], Any]] = {
    "kind": _word,
    "relation": _word,
    "collection": lambda cell: as_slug(cell) or cell,
    "aliases": _aliases,
    "minutes": _minutes,
    "score": as_score,
    "vote": as_vote,
}
