"""A stored vocabulary as a catalog, which the writers of standards take."""

import io
from dataclasses import replace
from datetime import UTC, datetime

import sqlalchemy as sa

from linkify.errors import InputError
from linkify.formats.catalog import (
    OUTSIDE,
    Catalog,
    ConceptRow,
    Details,
    LinkRow,
    VocabularyRow,
    concept_path,
)
from linkify.formats.registry import write_file
from linkify.formats.standards import selection
from linkify.schemas.uploads import ImportOptions, Receipt
from linkify.schemas.vocabularies import Cut
from linkify_api.caller import Caller
from linkify_api.db.bulk import among
from linkify_api.db.tables import nodes
from linkify_api.imports.service import import_catalog
from linkify_api.ledger.staging import Staging
from linkify_api.links import structure
from linkify_api.nodes.draft import Draft
from linkify_api.vocabularies import service as vocabularies

_STRUCTURE = ("part_of", "prerequisite_of", "same_as", "related_to")


def _stamped(details: Details | None, seconds: float) -> Details:
    return (details or {}) | {"changed": datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")}


def vocabulary_row(row: sa.RowMapping) -> VocabularyRow:
    details = _stamped(row["details"], row["created_at"])
    return VocabularyRow(
        row["name"], row["title"], row["description"], row["relation"], row["identifier"], details
    )


def concept_row(row: sa.RowMapping) -> ConceptRow:
    draft = Draft.stored(row)
    stored = draft.aliases, draft.uri, draft.codes, draft.grades, draft.identifier
    return ConceptRow(
        0,
        row["key"],
        draft.vocabulary,
        draft.title,
        draft.text,
        *stored,
        _stamped(draft.details, row["created_at"]),
    )


def catalog_of(conn: sa.Connection, caller: Caller, name: str) -> Catalog:
    """A caller without a key gets only accepted links, and none into a vocabulary that is not published."""
    its = (nodes.c.vocabulary == name) & (nodes.c.status == "live")
    vocabulary = vocabulary_row(vocabularies.row(conn, name))
    rows = conn.execute(sa.select(nodes).where(its).order_by(nodes.c.position, nodes.c.id)).mappings().all()
    ends = {row["id"]: row["url"] for row in rows}
    ids = sa.select(nodes.c.id).where(its).correlate(None)
    edges = sorted(
        {
            *structure.standing(conn, _STRUCTURE, "source", ids, judged=not caller.id),
            *structure.standing(conn, _STRUCTURE, "target", ids, judged=not caller.id),
        }
    )
    others = sorted({end for edge in edges for end in (edge.source, edge.target)} - set(ends))
    outside = sa.select(nodes.c.id, nodes.c.uri, nodes.c.url).where(
        among(conn, nodes.c.id, others), nodes.c.vocabulary.is_not(None)
    )
    if not caller.id:
        outside = outside.where(nodes.c.vocabulary.in_(vocabularies.PUBLISHED))
    ends |= {node_id: OUTSIDE + (uri or caller.origin + url) for node_id, uri, url in conn.execute(outside)}
    links = [
        LinkRow(0, ends[edge.source], ends[edge.target], edge.relation)
        for edge in edges
        if edge.source in ends and edge.target in ends
    ]
    return Catalog(
        name, [concept_row(row) for row in rows], [], links, [vocabulary], f"vocabulary:{name}", "vocabulary"
    )


def written(conn: sa.Connection, caller: Caller, name: str, form: str) -> bytes:
    catalog, out = catalog_of(conn, caller, name), io.BytesIO()
    write_file(out, catalog, form, caller.origin)
    return out.getvalue()


def cut(staging: Staging, caller: Caller, name: str, wanted: Cut) -> Receipt:
    """Make, or bring up to date, a smaller vocabulary whose concepts are `same_as` their originals."""
    foreign = sa.select(nodes.c.id).where(
        nodes.c.vocabulary == wanted.name,
        nodes.c.status == "live",
        nodes.c.work.is_distinct_from(work := f"cut:{wanted.name}"),
    )
    if wanted.name == name or staging.db.read_now(lambda conn: conn.execute(foreign.limit(1)).first()):
        raise InputError(f"{wanted.name!r} is another vocabulary; give the smaller one a name of its own")
    whole = staging.db.read_now(catalog_of, caller, name)
    part = selection.cut(whole, subtree=wanted.subtree, grade=wanted.grade, leaves=wanted.leaves)
    copy_of = {concept_path(name, row.key): concept_path(wanted.name, row.key) for row in part.concepts}
    links = [
        replace(link, source=copy_of[link.source], target=copy_of[link.target])
        for link in part.links
        if link.source in copy_of and link.target in copy_of
    ]
    links += [LinkRow(0, copy, original, "same_as") for original, copy in copy_of.items()]
    concepts = [
        replace(
            row,
            vocabulary=wanted.name,
            uri=row.uri or f"urn:uuid:{row.identifier}",
            identifier=None,
            details={},
        )
        for row in part.concepts
    ]
    vocabulary = VocabularyRow(wanted.name, relation=whole.vocabularies[0].relation)
    catalog = Catalog(name, concepts, [], links, [vocabulary], work, "vocabulary")
    return import_catalog(staging, caller, catalog, ImportOptions(force=wanted.force))
