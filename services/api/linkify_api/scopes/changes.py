"""The links that small writes have touched since a scope's last result, for a combiner to rescore."""

from collections.abc import Iterator

import numpy as np
import sqlalchemy as sa

from linkify.columnar.arrays import Ints, distinct
from linkify.consensus.changes import EVERY_TARGET, Changes, Touched
from linkify_api.db.bulk import among, read_columns
from linkify_api.db.tables import CONSENSUS_ID, batches, coverage, votes
from linkify_api.scopes import consensus, findings, service, tensors

MOST_ROWS = 500
"""The most rows of votes and coverage that are rescored at a time. A larger write waits for the full run."""
MOST_BATCHES = 200


def read(conn: sa.Connection, name: str, origin: str = "") -> Changes:
    scope = service.find(conn, name)
    touched = _touched(conn, scope["id"], max(scope["combined_version"], scope["rescored_version"]))
    sources = distinct(touched.resource)
    return Changes(
        tensors.build(conn, name, sources=sources, origin=origin),
        touched,
        consensus.read(conn, name, among(conn, votes.c.source_id, sources)),
        findings.weights(conn, scope["id"]) if _same_method(scope) else None,
        findings.all_skills(conn, scope["id"]),
    )


def _same_method(scope: service.Row) -> bool:
    status = service.render(scope)
    return status.last_run is not None and status.last_run.method == status.settings.method


def _touched(conn: sa.Connection, scope_id: int, since: int) -> Touched:
    """The newest batches first, each whole or not at all, so that a vote does not wait behind an upload."""
    recent = sa.select(batches.c.id).where(
        batches.c.scope_id == scope_id, batches.c.version > since, batches.c.actor_id != CONSENSUS_ID
    )
    found = Touched(*np.empty((2, 0), np.int64))
    for batch in conn.execute(recent.order_by(batches.c.version.desc()).limit(MOST_BATCHES)).scalars().all():
        rows = sa.union_all(*_rows_of(batch)).limit(MOST_ROWS + 1)
        columns: list[Ints] = read_columns(conn, sa.select(rows.subquery()))
        if len(found) + len(columns[0]) <= MOST_ROWS:
            found += Touched(*columns)
    return found


def _rows_of(batch: int) -> Iterator[sa.Select[int, int]]:
    for table, target in ((votes, votes.c.target_id), (coverage, sa.literal(EVERY_TARGET, sa.BigInteger))):
        for column in (table.c.added, table.c.removed):
            yield sa.select(table.c.source_id, target.label("target")).where(column == batch)
