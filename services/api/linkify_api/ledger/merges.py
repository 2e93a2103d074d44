"""What becomes of votes and coverage when one node is merged into another.

Where an actor voted on both, a yes beats a no, because a no on one duplicate often only meant "I chose the other";
of two equal votes the surer one stays, with its reason.
"""

from dataclasses import replace

import numpy as np
import sqlalchemy as sa

from linkify.columnar.arrays import distinct_rows
from linkify_api.db.tables import relations, scopes
from linkify_api.ledger import spans
from linkify_api.ledger.tables import COVERAGE, VOTES, Entries, LedgerTable


def moved(
    conn: sa.Connection, ledger: LedgerTable, scope_id: int, entries: Entries, gone: int, kept: int
) -> Entries:
    """Entries on the merged node, as they read on the survivor."""
    source, target = (np.where(end == gone, kept, end) for end in (entries.source, entries.target))
    if ledger is VOTES and _is_unordered(conn, scope_id):
        source, target = np.minimum(source, target), np.maximum(source, target)
    return replace(entries, source=source, target=target)[source != target]


def joined(conn: sa.Connection, ledger: LedgerTable, entries: Entries) -> Entries:
    """Reduce the entries that a merge has put on the same key to one: the strongest vote, or the union of spans."""
    return _joined_spans(conn, entries) if ledger is COVERAGE else _strongest(entries)


def _is_unordered(conn: sa.Connection, scope_id: int) -> bool:
    query = sa.select(relations.c.symmetric).join_from(
        scopes, relations, relations.c.name == scopes.c.relation
    )
    return bool(conn.execute(query.where(scopes.c.id == scope_id, scopes.c.vocabulary.is_(None))).scalar())


def _strongest(entries: Entries) -> Entries:
    # A vote without a score counts as certain, and an actor's own vote beats a derived one.
    sureness = np.nan_to_num(entries.score, nan=2)
    entries = entries[np.lexsort((-entries.reason_id, -sureness, -(entries.value & 1), entries.value & 2))]
    return entries[distinct_rows(*entries.key)]


def _joined_spans(conn: sa.Connection, entries: Entries) -> Entries:
    first = entries[distinct_rows(*entries.key)]
    loaded = spans.load(conn, np.unique(entries.value))
    values = [
        spans.save(
            conn, np.concatenate([loaded[span] for span in entries.value[entries.actor == actor].tolist()])
        )
        for actor in first.actor
    ]
    return first.with_values(np.array(values, np.int64))
