"""A course's catalog, named so that it updates what this server has of it and disturbs nothing else."""

from dataclasses import dataclass, replace

import sqlalchemy as sa

from linkify.formats.catalog import COURSE, Catalog, LinkRow
from linkify.formats.courses.addresses import give_urls, keep_apart
from linkify.formats.courses.catalog import CourseCatalog
from linkify.formats.courses.outline import (
    NAME_LENGTH,
    ROOT,
    Entry,
    default_name,
    file_stem,
    give_keys,
    outline,
)
from linkify.schemas.uploads import ImportOptions
from linkify_api.caller import Caller
from linkify_api.collections.importing import collections_with
from linkify_api.db.bulk import among
from linkify_api.db.named import is_taken
from linkify_api.db.tables import collections, nodes, vocabularies
from linkify_api.imports.courses.recognising import Candidate, recognise
from linkify_api.imports.courses.stored import StoredPart
from linkify_api.imports.courses.tags import add_tags
from linkify_api.nodes.addresses import key_address, look_up
from linkify_api.problems import ConflictError


@dataclass(frozen=True)
class CoursePlan:
    catalog: Catalog
    options: ImportOptions
    """With the course's collection."""
    returned: list[LinkRow]
    """The tags that came back from an export, and that a second actor votes for."""


def plan(
    conn: sa.Connection, caller: Caller, read: Catalog, options: ImportOptions, voter: str
) -> CoursePlan:
    """`read` is the catalog that the file gave, and `voter` the name of the actor whose votes its links are."""
    caller.must_add("resources")
    course, source = read.course, read.source or ""
    assert course
    catalog = Catalog(source, format=read.format, notes=[*read.notes], course=course)
    entries = outline(course, file_stem(source))
    same = recognise(conn, caller, course, entries, source, options.collection)
    stored, pairs = (same.pairing.stored, same.pairing.pairs) if same else ({}, {})
    details = dict(stored[ROOT].details) if same else {}
    chosen = options.vocabulary if is_taken(conn, vocabularies, options.vocabulary or "") else None
    if same:
        name = same.name
        held_by = collections_with(conn, caller, COURSE + name)
        collection = options.collection or (held_by[0] if held_by else _free_collection(conn, name))
        entries[0].title = entries[0].title if course.title else stored[ROOT].title
        if same.is_guess and not options.force and (doubt := _doubt(same, collection)):
            if not options.dry_run:
                raise ConflictError(doubt, "needs-force")
            catalog.notes.append(doubt)
        elif not (same.same_file or options.collection or options.force):
            catalog.notes.append(
                f"This is the course that the collection {collection!r} has, so it is updated. To keep the two "
                "apart, undo this import and give another --collection."
            )
        # A copy with the same content, such as a tagged one, does not take the place of the teacher's file.
        if same.of_file < 1 or any(same.losses()):
            details["latest_file"] = file_stem(source)
            if details["latest_file"] == details.get("file"):
                del details["latest_file"]
    else:
        wanted = (options.collection or default_name(course, source))[:NAME_LENGTH]
        name = _free_name(conn, wanted, is_default=not options.collection)
        collection = options.collection or name
        details["vocabularies"] = ((not chosen and options.vocabulary) or collection)[: NAME_LENGTH + 4]
        if name != wanted and not options.collection:
            catalog.notes.append(
                f"The name {wanted!r} belongs to something else, so this course is {name!r}."
            )

    # An import that repeats an earlier one's file need not repeat its options.
    stated = {"id": course.id, "base_url": options.base_url, "tags_in": chosen}
    details |= {field: value for field, value in stated.items() if value}
    details.setdefault("file", file_stem(source))
    for entry, part in pairs.items():
        entry.key = part.key
    give_keys(entries, stored)
    give_urls(entries, name, details.get("base_url"), course.base_url, (file_stem(source), details["file"]))
    _avoid_others(conn, entries, pairs, name)

    builder = CourseCatalog(catalog, name, details.get("vocabularies", name))
    builder.add_resources(entries, details)
    returned = []
    if caller.may_add("vocabularies"):
        builder.add_sections(entries)
        returned = add_tags(
            conn, builder, entries, pairs, details.get("tags_in"), voter, all_are_own=bool(options.actor)
        )
    else:
        structure = len(catalog.links)
        add_tags(conn, builder, entries, pairs, details.get("tags_in"), voter, all_are_own=False)
        new = f"/concepts/{builder.prefix}-tags/"
        catalog.links[structure:] = [
            row for row in catalog.links[structure:] if not row.target.startswith(new)
        ]
        catalog.concepts, catalog.vocabularies = [], []
        catalog.notes.append("Only an admin's import makes vocabularies of its headings and its own tags.")
    options = options.model_copy(update={"collection": collection, "relation": None, "one_of": False})
    return CoursePlan(replace(catalog, collection=collection), options, returned)


def _doubt(same: Candidate, collection: str) -> str | None:
    """Why likeness alone is too little for this update: the file may be a piece or a variant of the course."""
    retired, reworded = same.losses()
    if not retired and reworded <= max(1, same.pairing.shared // 4):
        return None
    return (
        f"This file is much like a course in the collection {collection!r}, which came from another file. Updating "
        f"that course would retire {retired:,} of its resources and reword {reworded:,}. If this is a new edition of "
        "it, add --force; if it is a part of it or another course, give it a --collection of its own."
    )


def _numbered(name: str, number: int) -> str:
    return name if number == 1 else f"{name}-{number}"


def _free_collection(conn: sa.Connection, name: str) -> str:
    number = 1
    while is_taken(conn, collections, _numbered(name, number)):
        number += 1
    return _numbered(name, number)


def _free_name(conn: sa.Connection, wanted: str, *, is_default: bool) -> str:
    """A name that no course has. A default name must be free for a collection and for vocabularies too."""

    def is_used(name: str) -> bool:
        named = [(collections, name), (vocabularies, f"{name}-sections"), (vocabularies, f"{name}-tags")]
        if is_default and any(is_taken(conn, table, one) for table, one in named):
            return True
        return bool(look_up(conn, [key_address(f"{name}:{ROOT}")]))

    number = 1
    while is_used(_numbered(wanted, number)):
        number += 1
    return _numbered(wanted, number)


def _avoid_others(
    conn: sa.Connection, entries: list[Entry], pairs: dict[Entry, StoredPart], name: str
) -> None:
    """A new web link is the resource that has its URL. Any other part leaves another work's resource its URL."""
    at = look_up(conn, {entry.url for entry in entries if not entry.url.startswith("/")})
    query = sa.select(nodes.c.id, nodes.c.work).where(
        among(conn, nodes.c.id, sorted(f.id for f in at.values()))
    )
    works = dict(conn.execute(query).all())

    def is_taken_by_other(entry: Entry) -> bool:
        holder = at.get(entry.url)
        if holder is None or works[holder.id] == COURSE + name:
            return False
        if entry in pairs:
            return pairs[entry].node != holder.id
        is_link = entry.kind == "link" or (entry.kind == "video" and not entry.text)
        return not (is_link and entry.own_url) and (works[holder.id] is not None or entry.kind == ROOT)

    keep_apart(entries, name, is_taken_by_other)
