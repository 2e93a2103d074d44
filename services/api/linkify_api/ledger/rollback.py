"""Rolls back what an unfinished staging wrote. Each step may be repeated, by any process."""

import sqlalchemy as sa

from linkify_api.db.bulk import CHUNK, among
from linkify_api.db.database import Database
from linkify_api.db.dialects import given_rows
from linkify_api.db.tables import (
    actors,
    addresses,
    batches,
    journal,
    keys,
    labels,
    links,
    nodes,
    scopes,
    stagings,
    vocabularies,
)
from linkify_api.ledger.tables import TABLES

STAGED = nodes.c.status == sa.literal_column("'staged'")  # A literal, to match the partial index.


def roll_back(db: Database, staging_id: int) -> None:
    abort = stagings.update().where(stagings.c.id == staging_id).values(aborted=True)
    if not db.write_now(lambda conn: conn.execute(abort).rowcount):
        return
    its_batches = sa.select(batches.c.id).where(
        batches.c.number.is_(None), batches.c.staging_id == staging_id
    )
    for ledger in TABLES:
        table = ledger.table
        until_done(db, table.delete().where(ledger.some(table.c.added.in_(its_batches), CHUNK)))
        marked = table.c.removed.is_not(None) & table.c.removed.in_(its_batches)
        until_done(db, table.update().where(ledger.some(marked, CHUNK)).values(removed=None))
    while db.write_now(_drop_some_nodes, staging_id):
        pass
    db.write_alone_now(_drop_rest, staging_id)


def until_done(db: Database, statement: sa.Delete | sa.Update) -> None:
    while db.write_now(lambda conn: conn.execute(statement).rowcount):
        pass


def _drop_some_nodes(conn: sa.Connection, staging_id: int) -> bool:
    holder = sa.select(stagings.c.holds_catalog).where(stagings.c.id == staging_id).with_for_update()
    if not conn.execute(holder).scalar():
        return False
    ids = list(conn.execute(sa.select(nodes.c.id).where(STAGED).limit(2_000)).scalars())
    for column in (links.c.source_id, links.c.target_id, addresses.c.node_id, labels.c.node_id, nodes.c.id):
        conn.execute(column.table.delete().where(among(conn, column, ids)))
    return bool(ids)


def _drop_rest(conn: sa.Connection, staging_id: int) -> None:
    conn.execute(batches.delete().where(batches.c.number.is_(None), batches.c.staging_id == staging_id))
    running = sa.exists().where(stagings.c.id == staging_id)
    conn.execute(journal.delete().where(journal.c.staging_id == staging_id, running))
    made = conn.execute(
        stagings.delete().where(stagings.c.id == staging_id).returning(stagings.c.made)
    ).scalar()
    # Delete the scopes, actors and vocabularies that the staging created, unless another caller now uses them.
    uses = {
        scopes: [batches.c.scope_id == scopes.c.id, (scopes.c.version > 0)],
        actors: [batches.c.actor_id == actors.c.id, keys.c.actor_id == actors.c.id],
        vocabularies: [
            (nodes.c.vocabulary == vocabularies.c.name) & (nodes.c.status != "deleted"),
            scopes.c.vocabulary == vocabularies.c.name,
        ],
    }
    for table, conditions in uses.items():
        if names := (made or {}).get(table.name):
            given = given_rows(conn, [(name,) for name in names], name=sa.Text)
            unused = (~sa.select(1).where(use).correlate(table).exists() for use in conditions)
            conn.execute(table.delete().where(table.c.name.in_(sa.select(given.c.name)), *unused))
