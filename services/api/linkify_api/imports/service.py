"""An import: all of it or none, and nothing when it is repeated."""

import io
from collections.abc import Collection
from dataclasses import asdict, replace
from typing import Any, BinaryIO

import numpy as np
import sqlalchemy as sa

from linkify.columnar.arrays import Ints, distinct
from linkify.errors import InputError
from linkify.formats.catalog import Catalog, LinkRow, VocabularyRow
from linkify.formats.registry import read_file
from linkify.schemas.actors import NewActor
from linkify.schemas.consensus import CONSENSUS
from linkify.schemas.uploads import Counts, FileOptions, ImportOptions, Receipt, UploadOptions
from linkify.schemas.vocabularies import NewVocabulary
from linkify.votes.ballots import Ballots
from linkify_api.actors import service as actor_service
from linkify_api.caller import Caller
from linkify_api.collections import service as collection_service
from linkify_api.collections.importing import CollectionImport, refuse_without_resources
from linkify_api.db.bulk import read_columns
from linkify_api.db.named import is_taken
from linkify_api.db.tables import actors, batches, scopes, vocabularies, whole_answers
from linkify_api.db.tables import nodes as node_table
from linkify_api.imports import table_tags
from linkify_api.imports.courses import service as courses
from linkify_api.imports.courses.tags import RETURNED
from linkify_api.imports.links import LinkImport
from linkify_api.imports.nodes import NodeImport
from linkify_api.ledger import heirs
from linkify_api.ledger.batches import lock_and_mark_stale
from linkify_api.ledger.catalog_log import CatalogLog, images
from linkify_api.ledger.staging import Staging
from linkify_api.ledger.statements import Statement
from linkify_api.ledger.tables import VOTES, Entries
from linkify_api.nodes import edits
from linkify_api.problems import ForbiddenError
from linkify_api.scopes.service import EXISTING
from linkify_api.scopes.titles import vocabulary_titles
from linkify_api.uploads import creating
from linkify_api.uploads import service as uploads
from linkify_api.uploads.link_votes import stage_statement
from linkify_api.vocabularies import service as vocabulary_service


def import_file(staging: Staging, caller: Caller, file: BinaryIO, options: ImportOptions) -> Receipt:
    found = read_file(file, options)
    if not isinstance(found, Ballots):
        return import_catalog(staging, caller, found, options)
    refuse_without_resources(options, found.source)
    if not options.vocabulary:
        raise InputError("these are votes; give the --vocabulary that they are in", found.source)
    shared = options.model_dump(include=set(FileOptions.model_fields))
    return uploads.upload_file(
        staging, caller, io.BytesIO(found.to_bytes()), UploadOptions(**shared, create=True)
    )


def import_catalog(staging: Staging, caller: Caller, catalog: Catalog, options: ImportOptions) -> Receipt:
    returned: list[LinkRow] = []
    if catalog.course:
        staging.hold_catalog()
        planned = staging.db.read_now(
            courses.plan, caller, catalog, options, _voter_name(staging, caller, catalog, options)
        )
        catalog, options, returned = planned.catalog, planned.options, planned.returned
    if catalog.tags:
        catalog, options = staging.db.read_now(table_tags.plan, caller, catalog, options)
    listed = _vocabularies(catalog, options)
    counts = _make_vocabularies(staging, caller, listed, options)
    if options.vocabulary and catalog.links and not catalog.work:
        staging.db.read_now(vocabulary_service.row, options.vocabulary)
    nodes = NodeImport(staging, caller, catalog, options)
    nodes.stage()
    collected = staging.db.read_now(CollectionImport.plan, caller, catalog, options)
    links = LinkImport(catalog, options, nodes.named)
    by_actor = {_voter(staging, caller, catalog, options): links}
    # Without returned tags, their actor still withdraws those of an earlier import.
    if catalog.course and caller.admin and (returned or staging.db.read_now(is_taken, actors, RETURNED)):
        second = staging.step(_actor, staging, NewActor(name=RETURNED, kind="algorithm"))
        by_actor.setdefault(second, LinkImport(replace(catalog, links=returned), options, nodes.named))
    scope_ids, voted = _stage_votes(staging, by_actor)
    notes = catalog.notes + nodes.notes + links.notes()

    named = {found.id for found in nodes.named.values()}
    log = CatalogLog(named={"nodes": sorted(named), "vocabularies": [row.name for row in listed]})
    overwritten = set(log.named["vocabularies"]) - set(staging.made().get("vocabularies", []))

    def conclude(conn: sa.Connection) -> dict[str, int]:
        of_work = sa.select(node_table.c.id).where(node_table.c.work == catalog.work)
        touched = named | set(conn.execute(of_work).scalars() if catalog.work else ())
        touched -= set(staging.made_nodes)
        before = images(conn, touched, overwritten)
        stated: dict[tuple[str, Any], Collection[str]] = {
            ("nodes", key): given for key, given in nodes.stated.items()
        }
        nodes.conclude(conn)
        collected.conclude(conn, staging.id, nodes.ids.get("resources", []))
        if catalog.work:
            conn.execute(batches.update().where(batches.c.staging_id == staging.id).values(work=catalog.work))
        for row in listed:
            given = {
                name: value
                for name, value in asdict(row).items()
                if value is not None and name not in ("name", "relation")
            }
            # A second cut of the same standard cannot share the first one's identifier.
            if conn.execute(
                sa.select(vocabularies.c.name).where(vocabularies.c.identifier == (row.identifier or ""))
            ).first():
                del given["identifier"]
            stored = vocabulary_service.row(conn, row.name)
            given = edits.into_vocabulary(stored, given, overwrite=options.overwrite_edits)
            if given and (caller.admin or "vocabularies" in counts):
                conn.execute(vocabularies.update().where(vocabularies.c.name == row.name).values(given))
                stated["vocabularies", row.name] = given
        log.compare(before, images(conn, touched, overwritten), stated)
        if any(one.added or one.changed for one in nodes.counts.values()):  # A group may have new parts.
            lock_and_mark_stale(conn, heirs.of(conn, whole_answers.c.kind == "group"))
        receipt.titles = _titles(conn, receipt)
        return creating.versions(conn, scope_ids)

    receipt = Receipt(
        counts=counts | nodes.counts | voted,
        format=catalog.format,
        vocabularies=[row.name for row in listed],
        collections=list(collected.rows),
        notes=notes,
    )
    return creating.finish(staging, caller, receipt, conclude, options, log)


def _titles(conn: sa.Connection, receipt: Receipt) -> dict[str, dict[str, str]]:
    of_vocabularies = vocabulary_titles(conn)
    of_collections = collection_service.titles(conn) if receipt.collections else {}
    return {
        "vocabularies": {
            name: of_vocabularies[name] for name in receipt.vocabularies if name in of_vocabularies
        },
        "collections": {name: of_collections.get(name, name) for name in receipt.collections},
    }


def _vocabularies(catalog: Catalog, options: ImportOptions) -> list[VocabularyRow]:
    if catalog.work:
        return catalog.vocabularies
    names: dict[str, None] = {}
    for row in catalog.concepts:
        if not (name := options.vocabulary or row.vocabulary):
            raise InputError("concepts belong to a vocabulary; give --vocabulary", catalog.source, row.line)
        names[name] = None
    if options.vocabulary and len({row.vocabulary for row in catalog.concepts} - {None}) > 1:
        raise InputError("the file holds several vocabularies; leave --vocabulary out", catalog.source)
    return [VocabularyRow(name) for name in names]


def _make_vocabularies(
    staging: Staging, caller: Caller, listed: list[VocabularyRow], options: ImportOptions
) -> dict[str, Counts]:
    made = 0
    for row in listed:
        new = NewVocabulary(
            name=row.name, one_of=options.one_of, relation=options.relation or row.relation or "about"
        )
        made += creating.vocabulary(staging, caller, new)[1]
    return {"vocabularies": Counts(added=made)} if made else {}


def _voter_name(staging: Staging, caller: Caller, catalog: Catalog, options: ImportOptions) -> str:
    """Whose votes the links are. An admin's import of a book, a course or a standard speaks for its authors."""
    name = options.actor or (actor_service.AUTHORS if catalog.work and caller.admin else caller.name)
    return staging.db.read_now(actor_service.as_stored, [name])[0]


def _voter(staging: Staging, caller: Caller, catalog: Catalog, options: ImportOptions) -> int:
    name = _voter_name(staging, caller, catalog, options)
    if name == caller.name:
        return caller.id
    if not caller.admin or name == CONSENSUS:
        raise ForbiddenError("Only an admin imports links for another actor, and never for the consensus.")
    if not catalog.work:
        return int(staging.db.read_now(actor_service.row, name)["id"])
    return staging.step(_actor, staging, NewActor(name=name, kind="person", expert=True))


def _actor(conn: sa.Connection, staging: Staging, actor: NewActor) -> int:
    """The id of the actor with this name, who is made if need be."""
    if not is_taken(conn, actors, actor.name):
        creating.new_actors(conn, staging, [actor])
    return int(actor_service.row(conn, actor.name)["id"])


def _stage_votes(staging: Staging, by_actor: dict[int, LinkImport]) -> tuple[list[int], dict[str, Counts]]:
    db, counts = staging.db, Counts()
    cast: dict[tuple[int, int], Entries] = {}
    earlier = {}
    for actor_id, links in by_actor.items():
        earlier[actor_id], scope_ids = db.read_now(_editions, links.catalog, actor_id)
        cast |= {(scope_id, actor_id): Entries.none() for scope_id in scope_ids.tolist()}
        for scope, entries in db.read_now(links.resolve, actor_id).items():
            cast[creating.scope(staging, *scope), actor_id] = entries
    staging.claim(set(cast))
    # An edition withdraws the links that an earlier one made, and it does not, between the nodes that it still has.
    catalog = links.catalog
    own = np.array(sorted({found.id for found in links.named.values()}), np.int64)
    concerned = []
    for (scope_id, actor_id), entries in cast.items():
        actor = np.array([actor_id])
        old = db.read_now(VOTES.read_of, scope_id, actor, distinct(np.concatenate([entries.source, own])))
        spoken_of = own if catalog.work else own[:0]
        if catalog.course:  # Its tags name concepts that are not its own.
            tags = old[np.isin(old.source, own) & np.isin(old.added, earlier[actor_id])]
            spoken_of = np.union1d(own, tags.target).astype(np.int64)
        statement = Statement(actor, entries, work=catalog.work, work_nodes=spoken_of)
        edit = stage_statement(staging, scope_id, statement, old, earlier[actor_id])
        counts += edit.counts()
        concerned += [scope_id] if len(entries) or len(edit.dropped) else []
    return concerned, {"votes": counts} if concerned else {}


def _editions(conn: sa.Connection, catalog: Catalog, actor_id: int) -> list[Ints]:
    """The batches in which earlier imports of the work cast this actor's votes, and each one's scope."""
    query = (
        sa.select(batches.c.id, batches.c.scope_id)
        .join(scopes)
        .where(
            batches.c.actor_id == actor_id,
            batches.c.work == catalog.work,
            batches.c.work.is_not(None),
            EXISTING,
        )
    )
    if catalog.relations is not None:
        query = query.where(scopes.c.relation.in_(catalog.relations))
    return list(read_columns(conn, query))
