"""The tags that a table of resources gives, as links to stored concepts or to new ones."""

from dataclasses import replace
from pathlib import PurePath

import sqlalchemy as sa

from linkify import limits
from linkify.errors import InputError
from linkify.formats.catalog import Catalog, ConceptRow, LinkRow, TagCell, concept_path
from linkify.names.labels import normal_label
from linkify.names.slugs import as_slug
from linkify.schemas.uploads import ImportOptions
from linkify.votes.tag_lists import split_column
from linkify_api.caller import Caller, who_adds
from linkify_api.db.named import is_taken
from linkify_api.db.tables import nodes, vocabularies
from linkify_api.imports.matching import at_line
from linkify_api.uploads.resolving import resolve
from linkify_api.vocabularies import service as vocabulary_service

_SUFFIX = "-tags"


def plan(
    conn: sa.Connection, caller: Caller, catalog: Catalog, options: ImportOptions
) -> tuple[Catalog, ImportOptions]:
    """A stored vocabulary that the user chose gains no concepts. A new one, and the file's own, gain every tag."""
    stem = options.collection or as_slug(PurePath(options.filename or "").stem) or "resources"
    name = options.vocabulary or stem[: limits.NAME_LENGTH - len(_SUFFIX)] + _SUFFIX
    exists = is_taken(conn, vocabularies, name)
    may_add = caller.may_add("concepts") and (exists or caller.may_add("vocabularies"))
    if not (exists or may_add):
        note = f"Its tags are left out: {who_adds('vocabularies')}, so give a --vocabulary that is here."
        return replace(catalog, notes=[*catalog.notes, note]), options
    given = _split(conn, catalog.tags, name)
    concepts: dict[str, ConceptRow] = {}
    paths: dict[str, str] = {}
    if may_add and not (exists and options.vocabulary):
        lines = {tag.target: tag.line for tag in reversed(given)}
        tags = list(dict.fromkeys(tag.target for tag in given))
        stored = resolve(
            conn,
            tags,
            "concept",
            name,
            None,
            error_at=lambda cause, at: InputError(cause, catalog.source, lines[tags[at]]),
        )
        for tag in (tag for tag, node in zip(tags, stored.nodes, strict=True) if not node):
            row = concepts.setdefault(normal_label(tag), ConceptRow(lines[tag], tag, name, tag))
            with at_line(catalog, row.line):
                paths[tag] = concept_path(name, row.key)
    relation = options.relation or (vocabulary_service.row(conn, name)["relation"] if exists else "about")
    links = [replace(tag, target=paths.get(tag.target, tag.target), relation=relation) for tag in given]
    notes = (
        []
        if options.vocabulary
        else [f"Its tags are in the vocabulary {name!r}; --vocabulary names another."]
    )
    planned = replace(catalog, concepts=list(concepts.values()), links=links, notes=catalog.notes + notes)
    return planned, options.model_copy(update={"vocabulary": name})


def _split(conn: sa.Connection, cells: list[TagCell], vocabulary: str) -> list[LinkRow]:
    """A link for each tag, with the tag as its target."""
    query = sa.select(nodes.c.key, nodes.c.title, nodes.c.aliases).where(nodes.c.vocabulary == vocabulary)
    known = [
        name for key, title, aliases in conn.execute(query) for name in (key, title, *(aliases or [])) if name
    ]
    lists = {
        plural: split_column(
            dict.fromkeys(cell.text for cell in cells if cell.plural == plural), known, plural=plural
        )
        for plural in (False, True)
    }
    return [
        LinkRow(cell.line, cell.resource, tag, optional=True)
        for cell in cells
        for tag in lists[cell.plural].get(cell.text, [cell.text])
    ]
