"""What actors say in one write, and the edits that follow from it, whatever they had said before.

An edit holds only what changes. A statement holds the restated votes too, so it can be replayed on a different
history.
"""

import io
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import orjson
import sqlalchemy as sa

from linkify.columnar.arrays import Bools, Ints, distinct, find_rows
from linkify_api.ledger import spans
from linkify_api.ledger.edits import Edit
from linkify_api.ledger.tables import COVERAGE, VOTES, Entries

Run = Callable[..., Any]
"""Calls a service in a transaction that may write: `Staging.step`, or `within(conn)`."""

_TABLES = ("votes", "covered", "retracted")
_NO_IDS: Ints = np.empty(0, np.int64)


def within(conn: sa.Connection) -> Run:
    return lambda service, *args: service(conn, *args)


@dataclass(frozen=True)
class Statement:
    actors: Ints
    votes: Entries = field(default_factory=Entries.none)
    covered: Entries = field(default_factory=Entries.none)
    """The resources that are answered in full, each with its span. Earlier votes on them are retracted."""
    retracted: Entries = field(default_factory=Entries.none)
    known: Ints | None = None
    """If given, the answers speak only of these concepts, and add them to the earlier span."""
    replaces: range = range(0)
    """The range of source ids on which all earlier votes and coverage are retracted."""
    derived: bool = False
    work: str | None = None
    work_nodes: Ints = field(default_factory=_NO_IDS.copy)
    """The nodes of `work`. Links between them that only earlier editions of the work made are retracted."""

    def edits(
        self, run: Run, scope_id: int, votes: Entries, coverage: Entries, editions: Ints = _NO_IDS
    ) -> tuple[Edit, Edit]:
        """The edits that this statement makes to its actors' votes and coverage. `editions` are its work's earlier
        batches.
        """
        answered = self._answered(votes)
        if self.known is not None:
            answered &= np.isin(votes.target, self.known)
        swept = self._replaced(votes) | answered | (find_rows(votes.key, self.retracted.key) >= 0)
        if self.work:
            own = np.isin(votes.source, self.work_nodes) & np.isin(votes.target, self.work_nodes)
            swept |= own & np.isin(votes.added, editions)
        covered, uncovered = self.covered, self._replaced(coverage)
        if self.derived:  # A derived upload records no coverage.
            covered, uncovered = Entries.none(), uncovered | self._answered(coverage)
        elif self.known is not None and len(covered):
            covered = run(_widened, covered, self.known, coverage[~uncovered])
        return (
            Edit.between(VOTES, scope_id, votes, self.votes, swept),
            Edit.between(COVERAGE, scope_id, coverage, covered, uncovered),
        )

    def _answered(self, old: Entries) -> Bools:
        return find_rows((old.source, old.actor), (self.covered.source, self.covered.actor)) >= 0

    def _replaced(self, old: Entries) -> Bools:
        return (old.source >= self.replaces.start) & (old.source < self.replaces.stop)

    def nodes(self) -> Ints:
        """The nodes that it votes on or covers."""
        return distinct(np.concatenate([self.votes.source, self.votes.target, self.covered.source]))

    def to_bytes(self) -> bytes:
        """A line of JSON, and then the columns as NumPy files, all deflated."""
        head = {
            "known": None if self.known is None else self.known.tolist(),
            "replaces": [self.replaces.start, self.replaces.stop],
            "derived": self.derived,
            "work": self.work,
            "tables": (filled := [name for name in _TABLES if len(getattr(self, name))]),
        }
        out, columns = io.BytesIO(), [self.actors, self.work_nodes]
        out.write(orjson.dumps(head) + b"\n")
        for name in filled:
            entries: Entries = getattr(self, name)
            columns += [*entries.key, entries.value]
        for column in columns:
            np.save(out, column.astype(np.min_scalar_type(column.max(initial=0))))
        return zlib.compress(out.getbuffer(), 1)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        file = io.BytesIO(zlib.decompress(data))
        head = orjson.loads(file.readline())
        actors, work_nodes = (np.load(file).astype(np.int64) for _ in range(2))
        tables: dict[str, Any] = {
            name: Entries.of(*(np.load(file) for _ in range(4))) for name in head["tables"]
        }
        return cls(
            actors,
            **tables,
            known=None if head["known"] is None else np.array(head["known"], np.int64),
            replaces=range(*head["replaces"]),
            derived=head["derived"],
            work=head["work"],
            work_nodes=work_nodes,
        )


def _widened(conn: sa.Connection, covered: Entries, known: Ints, old: Entries) -> Entries:
    """Each coverage with the span of the known concepts and those that it spanned before."""
    values = np.full(len(covered), spans.save(conn, known))
    at = find_rows(covered.key, old.key)
    before = np.append(old.value, 0)[at]
    for span_id, concepts in spans.load(conn, distinct(before[at >= 0])).items():
        values[before == span_id] = spans.save(conn, np.concatenate([concepts, known]))
    return covered.with_values(values)
