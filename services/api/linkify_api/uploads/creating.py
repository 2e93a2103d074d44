"""What an upload or an import may make besides votes: nodes, actors, a vocabulary and scopes."""

import time
from collections.abc import Callable, Collection
from typing import Any

import sqlalchemy as sa

from linkify.errors import InputError
from linkify.schemas.actors import NewActor
from linkify.schemas.scopes import scope_name
from linkify.schemas.uploads import FileOptions, Receipt
from linkify.schemas.vocabularies import NewVocabulary
from linkify_api.actors.service import values_of
from linkify_api.caller import Caller
from linkify_api.db.bulk import among, chunks
from linkify_api.db.named import is_taken
from linkify_api.db.tables import actors, scopes, uploads, vocabularies
from linkify_api.ledger.catalog_log import CatalogLog, rows_of
from linkify_api.ledger.staging import Staging
from linkify_api.nodes import store
from linkify_api.nodes.draft import Draft
from linkify_api.scopes import service as scope_service
from linkify_api.vocabularies import service as vocabulary_service


def vocabulary(
    staging: Staging, caller: Caller, new: NewVocabulary, *, create: bool = True
) -> tuple[sa.RowMapping, bool]:
    """The vocabulary, and whether this call made it. One that exists must be one-of if `new` is."""

    def make(conn: sa.Connection) -> bool:
        if is_taken(conn, vocabularies, new.name):
            return False
        vocabulary_service.create(conn, caller, new)
        staging.note_made(conn, vocabularies, [new.name])
        return True

    is_new = create and not staging.db.read_now(is_taken, vocabularies, new.name)
    if is_new:
        staging.hold_catalog()
        is_new = staging.step(make)
    stored = staging.db.read_now(vocabulary_service.row, new.name)
    if new.one_of and not stored["one_of"]:
        raise InputError(
            f"the vocabulary {stored['name']!r} is not one-of, as --one-of or the headings worker, task and label"
            " say; leave those out, or have an admin change the vocabulary"
        )
    return stored, is_new


def new_actors(conn: sa.Connection, staging: Staging, new: list[NewActor]) -> list[int]:
    """Make actors that are known to be missing, and return their ids."""
    rows = dict(sorted({one.name: values_of(one) for one in new}.items()))
    staging.note_made(conn, actors, list(rows))
    insert = actors.insert().returning(actors.c.name, actors.c.id)
    made: dict[str, int] = dict(conn.execute(insert, list(rows.values())).all())
    return [made[one.name] for one in new]


def scope(staging: Staging, relation: str, vocabulary: str | None) -> int:
    def make(conn: sa.Connection) -> int:
        if not is_taken(conn, scopes, name):
            staging.note_made(conn, scopes, [name])
        return int(scope_service.ensure(conn, relation, vocabulary)["id"])

    name = scope_name(relation, vocabulary)
    return int(staging.db.read_now(scope_service.find, name)["id"]) or staging.step(make)


def nodes(staging: Staging, caller: Caller, drafts: list[Draft], later: Collection[str] = ()) -> list[int]:
    """Stage new nodes. Call `hold_catalog` before finding them missing, so that no other upload adds them too."""
    staging.written += len(drafts)
    pieces = (drafts[part] for part in chunks(len(drafts), 2_000))
    made = [
        node_id
        for piece in pieces
        for node_id in staging.step(store.add, piece, caller, staged=True, later=later)
    ]
    staging.made_nodes += made
    return made


def versions(conn: sa.Connection, scope_ids: list[int]) -> dict[str, int]:
    query = sa.select(scopes.c.name, scopes.c.version).where(among(conn, scopes.c.id, scope_ids))
    return dict(conn.execute(query).all())


def finish(
    staging: Staging,
    caller: Caller,
    receipt: Receipt,
    conclude: Callable[[sa.Connection], dict[str, int]],
    options: FileOptions,
    log: CatalogLog,
) -> Receipt:
    """Commit what was staged, or in a dry run roll it back. Returns the receipt with the scopes' versions.

    `conclude` may add to the log.
    """
    if options.dry_run:
        staging.dry_run(conclude)
        return receipt.model_copy(update={"dry_run": True})

    made = staging.made()

    def record(conn: sa.Connection) -> dict[str, Any]:
        log.cells = []  # The transaction may be run again.
        concluded = {"versions": conclude(conn)}
        new_actors = sa.select(actors.c.id).where(actors.c.name.in_(made.get("actors", [])))
        keys = {
            "vocabularies": made.get("vocabularies", []),
            "actors": conn.execute(new_actors).scalars().all(),
        }
        log.made = {table: list(rows_of(conn, table, some).values()) for table, some in keys.items() if some}
        log.made_nodes = staging.made_nodes
        if not (log or staging.has_statements):
            return concluded
        log.save(conn, staging.id)
        add_to_history(conn, staging.id, caller, options.filename, receipt)
        return concluded | {"upload": staging.id}

    def show(conn: sa.Connection) -> Receipt:
        final = receipt.model_copy(update=record(conn))
        staging.on_receipt(conn, final)
        return final

    return staging.finish(show)


def add_to_history(
    conn: sa.Connection,
    upload_id: int,
    caller: Caller,
    filename: str | None,
    receipt: Receipt,
    undoes: int | None = None,
) -> None:
    entry = {
        "vocabularies": receipt.vocabularies,
        "filename": filename and filename[:200].replace("\0", ""),
        "summary": "; ".join(receipt.lines()),
        "at": time.time(),
    }
    conn.execute(uploads.insert().values(id=upload_id, creator_id=caller.id, undoes=undoes, **entry))
