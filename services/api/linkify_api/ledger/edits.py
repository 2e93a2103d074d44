"""The difference between what actors have recorded and what they now say, and how it is written."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import sqlalchemy as sa

from linkify.arrays import Bools, Ints, distinct, distinct_rows, find_rows, row_keys
from linkify.schemas.uploads import Counts
from linkify_api.db.bulk import chunks
from linkify_api.db.dialects import int_rows, upsert
from linkify_api.db.tables import CONSENSUS_ID, links
from linkify_api.ledger.batches import Batches
from linkify_api.ledger.books import VOTES, Book, Entries, is_derived


@dataclass(frozen=True)
class Edit:
    """What changes in one book of one scope. Entries that stay as they are do not appear."""

    book: Book
    scope_id: int
    fresh: Entries
    """On something of which the actor had said nothing."""
    changed: Entries
    superseded: Entries
    """What `changed` takes the place of."""
    dropped: Entries
    unchanged: int = 0

    @classmethod
    def between(
        cls, book: Book, scope_id: int, old: Entries, new: Entries, swept: Bools | bool = False
    ) -> Self:
        """`swept` marks the old entries that go unless `new` repeats them."""
        at = find_rows(new.key, old.key)
        known = at >= 0
        differs = known.copy()
        differs[known] = old.value[at[known]] != new.value[known]
        left_out = np.ones(len(old), np.bool_)
        left_out[at[known]] = False
        same = int(known.sum() - differs.sum())
        return cls(book, scope_id, new[~known], new[differs], old[at[differs]], old[left_out & swept], same)

    def counts(self) -> Counts:
        return Counts(
            added=len(self.fresh),
            changed=len(self.changed),
            removed=len(self.dropped),
            unchanged=self.unchanged,
        )

    def actors(self) -> Ints:
        """Those who change anything."""
        return distinct(np.concatenate([self.fresh.actor, self.changed.actor, self.dropped.actor]))

    def changes_tensor(self) -> bool:
        """Neither the consensus nor what is derived from it is an input, so their writes call for no job."""
        return any(
            ((entries.actor != CONSENSUS_ID) & ~(is_derived(entries.value) & (self.book is VOTES))).any()
            for entries in (self.fresh, self.changed, self.superseded, self.dropped)
        )

    def pieces(self, batches: Batches) -> Iterator["Piece"]:
        """The rows to write, in the order of the table's key, which is several times faster."""
        new, old = self.fresh + self.changed, self.superseded + self.dropped
        rows = replace(new, added=batches.ids(self.scope_id, new.actor)) + old
        removed = np.concatenate([np.zeros(len(new), np.int64), batches.ids(self.scope_id, old.actor)])
        order = np.argsort(row_keys(*rows.key), kind="stable")
        for part in chunks(len(rows)):
            chosen = order[part]
            yield Piece(self.book, self.scope_id, rows[chosen], removed[chosen], chosen < len(self.fresh))


@dataclass(frozen=True)
class Piece:
    """As much of an edit as one short transaction writes."""

    book: Book
    scope_id: int
    entries: Entries
    removed: Ints
    fresh: Bools

    def write(self, conn: sa.Connection) -> None:
        if self.book is VOTES and self.fresh.any():
            self._add_links(conn, self.entries[self.fresh])
        self.book.write(conn, self.scope_id, self.entries, self.removed)

    def _add_links(self, conn: sa.Connection, entries: Entries) -> None:
        first = entries[distinct_rows(entries.source, entries.target)]
        given = int_rows(conn, source_id=first.source, target_id=first.target, creator_id=first.actor)
        rows = sa.select(sa.literal(self.scope_id), *given.c).where(sa.true())
        conn.execute(
            upsert(conn, links).from_select(["scope_id", *given.c.keys()], rows).on_conflict_do_nothing()
        )


def apply_now(conn: sa.Connection, edits: list[Edit]) -> list[int]:
    """Write edits within the caller's transaction, which holds the locks of their scopes. Returns the batches."""
    writers = {(edit.scope_id, int(actor)) for edit in edits for actor in edit.actors()}
    batches = Batches.open(conn, writers)
    for edit in edits:
        for piece in edit.pieces(batches):
            piece.write(conn)
    batches.close(conn, writers, {edit.scope_id for edit in edits if edit.changes_tensor()})
    return list(batches.by_writer.values())
