"""The two tables of the ledger, votes and coverage, read and written as arrays of entries."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import sqlalchemy as sa

from linkify.columnar.arrays import Bools, Columns, Floats, Ints
from linkify_api.db.bulk import among, read_columns
from linkify_api.db.dialects import int_rows, upsert
from linkify_api.db.tables import CONSENSUS_ID, SCORE_UNIT, batches, coverage, links, votes

OPEN_BATCHES = sa.select(batches.c.id).where(batches.c.number.is_(None)).correlate(None)
CONSENSUS: sa.ColumnElement[int] = sa.literal_column(str(CONSENSUS_ID))
ONE: sa.ColumnElement[int] = sa.literal_column("1")
_REASON_UNIT = 2**32
"""A vote's value without its reason is less than this."""


def counts_now(table: sa.FromClause) -> sa.ColumnElement[bool]:
    """Whether a row of a ledger counts: a numbered batch added it, and none removed it."""
    added, removed = table.c.added, table.c.removed
    return added.not_in(OPEN_BATCHES) & (removed.is_(None) | removed.in_(OPEN_BATCHES))


def on_link(vote: sa.FromClause, link: sa.FromClause = links) -> sa.ColumnElement[bool]:
    return sa.and_(*(vote.c[name] == link.c[name] for name in ("scope_id", "source_id", "target_id")))


@dataclass(frozen=True)
class Entries(Columns):
    """Rows of one scope in either ledger. Coverage has target 0."""

    source: Ints
    target: Ints
    actor: Ints
    value: Ints
    """What a vote says, in one number (see `of_votes`), or a coverage's span."""
    added: Ints

    @classmethod
    def of(cls, source: Any, target: Any, actor: Any, value: Any) -> Self:
        """Entries that no batch has added yet, from arrays or single numbers."""
        columns = (np.atleast_1d(np.asarray(part, np.int64)) for part in (source, target, actor, value, 0))
        return cls(*np.broadcast_arrays(*columns))

    @classmethod
    def of_votes(
        cls, source: Any, target: Any, actor: Any, yes: Any, score: Any, derived: bool = False
    ) -> Self:
        """A vote's value is four times (the score in billionths plus one, or zero for none), plus two if it is
        derived, plus one for a yes. `with_reasons` adds the id of a reason above those bits. Only the ledger knows
        this."""
        units = np.nan_to_num(np.rint(np.asarray(score, np.float64) * SCORE_UNIT), nan=-1).astype(np.int64)
        return cls.of(source, target, actor, (units + 1) * 4 + 2 * derived + np.asarray(yes))

    @classmethod
    def none(cls) -> Self:
        return cls.of([], [], [], [])

    @property
    def key(self) -> tuple[Ints, Ints, Ints]:
        return self.source, self.target, self.actor

    def with_values(self, value: Ints) -> Self:
        return replace(self, value=value)

    def with_reasons(self, reason_ids: Ints) -> Self:
        """These votes with these reasons (see `reasons.save`) in place of their own."""
        return self.with_values(self.value % _REASON_UNIT + reason_ids * _REASON_UNIT)

    @property
    def reason_id(self) -> Ints:
        """0 for a vote without a reason."""
        return self.value // _REASON_UNIT

    @property
    def yes(self) -> Bools:
        return (self.value & 1) > 0

    @property
    def score(self) -> Floats:
        """NaN for a vote without a score."""
        units = self.value % _REASON_UNIT // 4 - 1
        return np.where(units < 0, np.nan, units / SCORE_UNIT)


def is_derived(value: Ints) -> Bools:
    return (value & 2) > 0


@dataclass(frozen=True)
class LedgerTable:
    table: sa.Table
    ends: tuple[str, ...]
    """The columns that, with the scope and the actor, say what a row is about."""

    def read(
        self,
        conn: sa.Connection,
        scope_id: int | None,
        *conditions: sa.ColumnElement[bool],
        ever: bool = False,
    ) -> Entries:
        """The entries that count now or, with `ever`, the removed ones too. A batch implies its scope."""
        c = self.table.c
        target: sa.ColumnElement[int]
        if self.table is votes:
            units = sa.cast(sa.func.coalesce(c.score, -1), sa.BigInteger)
            reason = sa.func.coalesce(c.reason_id * sa.literal(_REASON_UNIT, sa.BigInteger), 0)
            target, value = c.target_id, reason + (units + 1) * 4 + c.derived * 2 + c.yes
        else:
            target, value = sa.literal_column("0"), c.span_id
        query = sa.select(c.source_id, target.label("target"), c.actor_id, value.label("value"), c.added)
        query = query if scope_id is None else query.where(c.scope_id == scope_id)
        return Entries(
            *read_columns(conn, query.where(*conditions, sa.true() if ever else counts_now(self.table)))
        )

    def read_of(self, conn: sa.Connection, scope_id: int, actors: Ints, sources: Ints | range) -> Entries:
        """The entries of these actors: at least those on these sources."""
        c = self.table.c
        if not isinstance(sources, range) and len(sources) <= 2_000:
            # `+ 0` keeps the planner from probing every (source, actor) pair.
            return self.read(
                conn, scope_id, among(conn, c.source_id, sources), among(conn, c.actor_id + 0, actors)
            )
        theirs = sa.select(batches.c.id).where(among(conn, batches.c.actor_id, actors))
        earlier = theirs.where(batches.c.scope_id == scope_id, batches.c.number.is_not(None))
        if conn.execute(earlier.limit(1)).first() is None:
            return Entries.none()
        first, last = (
            (sources[0], sources[-1]) if isinstance(sources, range) else (sources.min(), sources.max())
        )
        within = c.source_id.between(
            sa.literal(int(first), sa.BigInteger), sa.literal(int(last), sa.BigInteger)
        )
        return self.read(conn, scope_id, within, among(conn, c.actor_id + 0, actors))

    def write(self, conn: sa.Connection, scope_id: int, entries: Entries, removed: Ints) -> None:
        """Store new entries (`removed` is 0), and note on old ones the batch that removes them."""
        marks = {"removed": removed} if removed.any() else {}
        columns = entries.columns() | marks
        if self.table is votes and (reason_ids := entries.reason_id).any():
            columns |= {"value": entries.value % _REASON_UNIT, "reason": reason_ids}
        given = int_rows(conn, **columns).c
        values: dict[str, sa.ColumnElement[Any]] = {
            "scope_id": sa.literal(scope_id),
            "source_id": given.source,
            "actor_id": given.actor,
            "added": given.added,
        }
        if marks:
            values["removed"] = sa.func.nullif(given.removed, 0)
        if "reason" in columns:
            values["reason_id"] = sa.func.nullif(given.reason, 0)
        if self.table is votes:
            value = sa.type_coerce(given.value, sa.BigInteger)
            values |= {
                "target_id": given.target,
                "yes": value % 2,
                "derived": value // 2 % 2,
                "score": sa.func.nullif(value // 4 - 1, -1),
            }
        else:
            values["span_id"] = given.value
        insert = upsert(conn, self.table).from_select(
            list(values), sa.select(*values.values()).where(sa.true())
        )
        if marks:  # A new entry has a new batch in its key, so only these can meet a stored row.
            key = list(self.table.primary_key)
            insert = insert.on_conflict_do_update(
                index_elements=key, set_={"removed": insert.excluded.removed}
            )
        conn.execute(insert)

    def erase(self, conn: sa.Connection, scope_id: int, entries: Entries) -> None:
        """Take entries out for good, leaving no history."""
        given = int_rows(
            conn,
            source_id=entries.source,
            target_id=entries.target,
            actor_id=entries.actor,
            added=entries.added,
        )
        names = [*self.ends, "actor_id", "added"]
        wanted = sa.select(sa.literal(scope_id, sa.BigInteger), *(given.c[name] for name in names))
        conn.execute(self.table.delete().where(sa.tuple_(*self.table.primary_key).in_(wanted)))

    def some(self, condition: sa.ColumnElement[bool], count: int) -> sa.ColumnElement[bool]:
        """At most `count` of the rows that meet a condition, for work that is done a piece at a time."""
        key = list(self.table.primary_key)
        return sa.tuple_(*key).in_(sa.select(*key).where(condition).limit(count).correlate(None))


VOTES = LedgerTable(votes, ("source_id", "target_id"))
COVERAGE = LedgerTable(coverage, ("source_id",))
TABLES = (VOTES, COVERAGE)
