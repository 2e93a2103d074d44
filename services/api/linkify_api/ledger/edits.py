"""The difference between what actors have recorded and what they now say, and how it is written."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import sqlalchemy as sa

from linkify.columnar.arrays import Bools, Ints, distinct, distinct_rows, find_rows, row_keys
from linkify.schemas.uploads import Counts
from linkify_api.db.bulk import chunks
from linkify_api.db.dialects import int_rows, upsert
from linkify_api.db.tables import CONSENSUS_ID, links
from linkify_api.ledger.batches import Batches, Writer
from linkify_api.ledger.tables import VOTES, Entries, LedgerTable, is_derived

_RUN, _FEW_TARGETS = 400_000, 5_000


@dataclass(frozen=True)
class Edit:
    """What changes in one ledger of one scope. Entries that stay as they are do not appear."""

    ledger: LedgerTable
    scope_id: int
    fresh: Entries
    """New entries, where the actor had none before."""
    changed: Entries
    superseded: Entries
    """The old entries that `changed` replaces."""
    dropped: Entries
    unchanged: int = 0
    linked: Bools | bool = False
    """Marks the `fresh` votes whose link is known to exist already."""

    @classmethod
    def between(
        cls, ledger: LedgerTable, scope_id: int, old: Entries, new: Entries, swept: Bools | bool = False
    ) -> Self:
        """The edit from `old` to `new`. `swept` marks the old entries that are dropped unless `new` repeats them."""
        at = find_rows(new.key, old.key)
        known = at >= 0
        differs = known.copy()
        differs[known] = old.value[at[known]] != new.value[known]
        left_out = np.ones(len(old), np.bool_)
        left_out[at[known]] = False
        same = int(known.sum() - differs.sum())
        return cls(ledger, scope_id, new[~known], new[differs], old[at[differs]], old[left_out & swept], same)

    def counts(self) -> Counts:
        return Counts(
            added=len(self.fresh),
            changed=len(self.changed),
            removed=len(self.dropped),
            unchanged=self.unchanged,
        )

    def actors(self) -> Ints:
        """The ids of the actors whose entries change."""
        return distinct(np.concatenate([self.fresh.actor, self.changed.actor, self.dropped.actor]))

    def covering(self) -> set[Writer]:
        """The writers that add or drop coverage."""
        if self.ledger is VOTES:
            return set()
        return {(self.scope_id, int(actor)) for actor in distinct((self.fresh + self.dropped).actor)}

    def changes_tensor(self) -> bool:
        """Whether the scope must be recombined. Consensus votes and derived votes are no input to it."""
        return any(
            ((entries.actor != CONSENSUS_ID) & ~(is_derived(entries.value) & (self.ledger is VOTES))).any()
            for entries in (self.fresh, self.changed, self.superseded, self.dropped)
        )

    def pieces(self, batches: Batches) -> Iterator[Callable[[sa.Connection], None]]:
        """The writes that apply this edit, each short enough for a transaction of its own: links, then entries."""
        if self.ledger is VOTES:
            first = self.fresh[np.ones(len(self.fresh), np.bool_) ^ self.linked]
            first = first[distinct_rows(first.source, first.target)]
            for chosen in _tiles(first, by_target=True):
                yield partial(_add_links, scope_id=self.scope_id, entries=first[chosen])
        new, old = self.fresh + self.changed, self.superseded + self.dropped
        rows = replace(new, added=batches.ids(self.scope_id, new.actor)) + old
        removed = np.concatenate([np.zeros(len(new), np.int64), batches.ids(self.scope_id, old.actor)])
        for chosen in _tiles(rows, by_target=bool((rows.actor == CONSENSUS_ID).any())):
            yield partial(
                self.ledger.write, scope_id=self.scope_id, entries=rows[chosen], removed=removed[chosen]
            )


def _tiles(entries: Entries, *, by_target: bool) -> Iterator[Ints]:
    """Chunks of rows, each in the order of the table's key, which is several times faster than any other.

    Where an index goes by target too, a chunk of consecutive sources would change a page of it for nearly every row.
    So a chunk then takes a longer run of sources, and only some of their targets.
    """
    order = np.argsort(row_keys(*entries.key), kind="stable")
    for run in chunks(len(order), _RUN):
        rows, targets = order[run], entries.target[order[run]]
        scattered = by_target and len(distinct(targets)) > _FEW_TARGETS
        places = np.argsort(targets, kind="stable") if scattered else np.arange(len(rows))
        for part in chunks(len(rows)):
            yield rows[np.sort(places[part])]


def _add_links(conn: sa.Connection, scope_id: int, entries: Entries) -> None:
    given = int_rows(conn, source_id=entries.source, target_id=entries.target, creator_id=entries.actor)
    rows = sa.select(sa.literal(scope_id), *given.c).where(sa.true())
    conn.execute(
        upsert(conn, links).from_select(["scope_id", *given.c.keys()], rows).on_conflict_do_nothing()
    )


def apply_now(conn: sa.Connection, edits: list[Edit]) -> list[int]:
    """Write edits within the caller's transaction, which holds the locks of their scopes. Returns the batches."""
    batches = Batches.open(conn, _writers(edits))
    apply_in(conn, batches, edits)
    return list(batches.by_writer.values())


def apply_in(conn: sa.Connection, batches: Batches, edits: Sequence[Edit]) -> None:
    """Write edits in batches that are open, and close those."""
    for edit in edits:
        for piece in edit.pieces(batches):
            piece(conn)
    stale = {edit.scope_id for edit in edits if edit.changes_tensor()}
    batches.close(conn, _writers(edits), stale, {writer for edit in edits for writer in edit.covering()})


def _writers(edits: Sequence[Edit]) -> set[Writer]:
    return {(edit.scope_id, int(actor)) for edit in edits for actor in edit.actors()}
