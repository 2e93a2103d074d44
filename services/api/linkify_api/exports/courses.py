"""A copy of a course's own file, with the accepted tags in it. Neither the file nor the copy is stored."""

from collections import defaultdict
from typing import BinaryIO

import sqlalchemy as sa

from linkify.errors import InputError
from linkify.formats.catalog import concept_path
from linkify.formats.courses import copying, writing
from linkify.formats.courses.course import Tag, Tags
from linkify.formats.courses.tag_codes import tag_codes
from linkify.formats.source import Source
from linkify.formats.standards.outline import title
from linkify.schemas.exports import CourseExport, CourseExportOptions
from linkify.schemas.uploads import ImportOptions
from linkify_api.alignments import service as alignments
from linkify_api.caller import Caller
from linkify_api.collections import service as collections
from linkify_api.db.database import Database
from linkify_api.db.tables import nodes, scopes
from linkify_api.exports.vocabularies import catalog_of
from linkify_api.imports.courses.recognising import resources_by_place
from linkify_api.links import structure
from linkify_api.relations import service as relations
from linkify_api.scopes.service import EXISTING, STALE
from linkify_api.vocabularies import service as vocabularies

_HEADINGS = ("module", "category")
"""Counted only if tagged, so that a bank of two questions does not seem to have three."""


def write_course(
    db: Database, caller: Caller, file: BinaryIO, options: CourseExportOptions, out: BinaryIO
) -> CourseExport:
    db.read_now(_check_names, options)
    source = Source(file, options.filename or "import")
    reading = writing.read_writable(source, ImportOptions(format=options.format, encoding=options.encoding))
    ids = db.read_now(resources_by_place, reading.course, source.name, options.collection)
    if not ids:
        where = f"in the collection {options.collection!r}" if options.collection else "on this server"
        raise InputError(f"this course is not {where}. Import it first, and tag it", source.name)
    tags = db.read_now(_tags, caller, ids, options)
    parts = list(reading.course.walk())
    if missing := [part.title for part in parts if part.place not in ids]:
        tags.notes.append(
            f"Not found on this server, and so not tagged ({len(missing):,}): {writing.some_of(missing)}. "
            "If the file has changed since its import, import it again."
        )
    written = writing.write_tags(reading, tags)
    if options.changes_only:
        copying.write_changes(written.changes, out)
    else:
        copying.write_copy(source, written.changes, out)
    return CourseExport(
        format=reading.title,
        resources=sum(part.kind not in _HEADINGS or part.place in tags.by_place for part in parts),
        tagged=len(written.tagged),
        tags=sum(map(len, written.tagged)),
        not_found=len(missing),
        changed_files=len(written.changes),
        notes=tags.notes + written.notes,
    )


def _check_names(conn: sa.Connection, options: CourseExportOptions) -> None:
    vocabularies.row(conn, options.vocabulary)
    if options.relation:
        relations.for_tags(conn, options.relation)
    if options.collection:
        collections.row(conn, options.collection)


def _tags(conn: sa.Connection, caller: Caller, ids: dict[str, int], options: CourseExportOptions) -> Tags:
    """`ids` has each place's resource. A resource's tags are in the order of the vocabulary."""
    name = options.vocabulary
    # A tag in a course file says what its resource is about, and `requires` says something else.
    wanted = scopes.c.relation == options.relation if options.relation else scopes.c.relation != "requires"
    its_scopes = sa.select(scopes.c.relation, STALE).where(EXISTING, scopes.c.vocabulary == name, wanted)
    is_stale = dict(conn.execute(its_scopes).all())
    live = sa.select(nodes.c.id, nodes.c.key).where(nodes.c.vocabulary == name, nodes.c.status == "live")
    keys = dict(conn.execute(live).all())
    accepted = defaultdict(set)
    for edge in structure.standing(conn, list(is_stale), "source", set(ids.values()), judged=True):
        if edge.target in keys:
            accepted[edge.source].add(keys[edge.target])

    vocabulary = catalog_of(conn, caller, name)
    codes, known = tag_codes(vocabulary.concepts), dict[str, tuple[int, Tag]]()
    for position, one in enumerate(vocabulary.concepts):
        assert one.identifier
        uri = one.uri or caller.origin + concept_path(name, one.key)
        known[one.key] = position, Tag(one.key, codes[one.key], one.label or one.key, one.identifier, uri)
    by_place = {
        place: [tag for _, tag in sorted(known[key] for key in accepted[node_id])]
        for place, node_id in ids.items()
        if node_id in accepted
    }
    notes = (
        [] if by_place else [f"Nothing in it has an accepted tag from {title(vocabulary.vocabularies[0])}."]
    )
    # Without a collection nothing lies outside, so the outline is not read.
    items = alignments.outline(conn, options.collection, name)[0].items if options.collection else []
    used = set[str]().union(*accepted.values())
    if outside := [codes[one.key] for one in items if not one.inside and one.key in used]:
        notes.append(
            "It has tags from outside the collection's grades and strands, which the report leaves out: "
            f"{writing.some_of(outside)}."
        )
    if any(is_stale.values()):
        notes.append("The consensus does not include the latest votes yet. Export again once it does.")
    return Tags(by_place, vocabulary, notes)
