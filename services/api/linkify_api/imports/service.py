"""An import: all of it or none, and nothing when it is repeated."""

from typing import BinaryIO

import numpy as np
import sqlalchemy as sa

from linkify.arrays import distinct
from linkify.catalog import Catalog
from linkify.catalog_file import read_catalog
from linkify.errors import InputError
from linkify.schemas.uploads import Counts, ImportOptions, Receipt
from linkify.schemas.vocabularies import NewVocabulary
from linkify_api.auth.caller import Caller
from linkify_api.imports import links
from linkify_api.imports.nodes import NodeImport
from linkify_api.ledger.books import VOTES
from linkify_api.ledger.edits import Edit
from linkify_api.ledger.staging import Staging
from linkify_api.nodes import store
from linkify_api.uploads import making
from linkify_api.vocabularies import service as vocabularies


def import_file(staging: Staging, caller: Caller, file: BinaryIO, options: ImportOptions) -> Receipt:
    file.seek(0)
    return import_catalog(staging, caller, read_catalog(file, options.filename or "import"), options)


def import_catalog(staging: Staging, caller: Caller, catalog: Catalog, options: ImportOptions) -> Receipt:
    db = staging.db
    counts = _make_vocabularies(staging, caller, catalog, options)
    node_import = NodeImport(staging, caller, catalog, options)
    node_import.run()
    counts |= node_import.counts

    cast = db.read_now(links.resolve, catalog, options, caller.id, staging.holds_catalog)
    by_scope = {making.scope(staging, *scope): entries for scope, entries in cast.items()}
    staging.claim({(scope_id, caller.id) for scope_id in by_scope})
    for scope_id, entries in by_scope.items():
        old = db.read_now(VOTES.read_of, scope_id, np.array([caller.id]), distinct(entries.source))
        edit = Edit.between(VOTES, scope_id, old, entries)
        staging.stage(edit)
        counts["votes"] = counts.get("votes", Counts()) + edit.counts()

    def conclude(conn: sa.Connection) -> dict[str, int]:
        store.change(conn, caller, node_import.edits)
        return making.versions(conn, list(by_scope))

    return Receipt(counts=counts, versions=staging.finish(conclude))


def _make_vocabularies(
    staging: Staging, caller: Caller, catalog: Catalog, options: ImportOptions
) -> dict[str, Counts]:
    names: dict[str, None] = {}
    for row in catalog.concepts:
        if not (name := options.vocabulary or row.vocabulary):
            raise InputError("concepts belong to a vocabulary; give --vocabulary", catalog.source, row.line)
        names[name] = None
    if options.vocabulary and len({row.vocabulary for row in catalog.concepts} - {None}) > 1:
        raise InputError("the file holds several vocabularies; leave --vocabulary out", catalog.source)
    made = 0
    for name in names:
        new = NewVocabulary(name=name, one_of=options.one_of, relation=options.relation or "about")
        made += making.vocabulary(staging, caller, new)
        making.check_one_of(staging.db.read_now(vocabularies.row, name), options.one_of)
    if options.vocabulary and catalog.links:
        staging.db.read_now(vocabularies.row, options.vocabulary)
    return {"vocabularies": Counts(added=made)} if made else {}
