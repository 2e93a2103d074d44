"""Actors' records: each scope publishes its part, and reads the sum of the other scopes' parts in its tensor.

A scope's part never depends on the records that it read. So a scope that is combined again because a record
moved publishes the same part, and makes no further scope stale.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np
import sqlalchemy as sa

from linkify.columnar.arrays import Columns, Floats, Ints, distinct
from linkify.consensus.publication import Delta
from linkify.consensus.records import lone_probability
from linkify.schemas.consensus import Settings, Voter
from linkify_api.db.bulk import among, read_columns
from linkify_api.db.database import Query
from linkify_api.db.dialects import given_rows, int_rows, lock_records, upsert
from linkify_api.db.tables import RECORD_UNIT, SCORE_UNIT, actors, record_totals, records, scopes

DRIFT = 0.05
"""A scope is combined again when a lone yes's probability is this far from the one that its result used."""
STEP = 0.005
"""An actor's scopes are checked only when the probability of its lone yes has moved this far. A record that hovers at
the threshold would otherwise make them all stale at every vote.
"""


@dataclass(frozen=True)
class Parts(Columns):
    """Rows of the table `records`."""

    scope_id: Ints
    actor_id: Ints
    tested: Ints
    upheld: Ints
    untested: Ints
    seen_tested: Ints
    seen_upheld: Ints

    @classmethod
    def read(cls, conn: sa.Connection, *conditions: sa.ColumnElement[bool]) -> Self:
        return cls(*read_columns(conn, sa.select(records).where(*conditions)))


def voters(conn: sa.Connection, scope_id: int, actor_ids: Ints, *, as_seen: bool = False) -> list[Voter]:
    """These actors in the order of their ids, each with its record in all scopes but this one.

    With `as_seen`, the record is the one that the scope's last result used, where the actor was part of it.
    """
    query = _with_records_elsewhere(scope_id, as_seen=as_seen).where(among(conn, actors.c.id, actor_ids))
    return Voter.from_rows(
        {**row, "tested": row["tested"] / RECORD_UNIT, "upheld": row["upheld"] / RECORD_UNIT}
        for row in conn.execute(query.order_by(actors.c.id)).mappings()
    )


def publish(conn: sa.Connection, scope_id: int, delta: Delta) -> set[int]:
    """Store a scope's part. Returns the scopes to make stale, this one too if a record moved during its run.

    The caller must hold no scope's lock yet.
    """
    lock_records(conn)
    new = _parts_of(conn, scope_id, delta)
    moved = _replace(conn, records.c.scope_id == scope_id, new)
    return _outdated(conn, records.c.scope_id == scope_id) | _others_outdated(conn, moved, [scope_id])


def forget(conn: sa.Connection, scope_ids: Collection[int]) -> set[int]:
    """In a write that runs alone, drop the parts of deleted scopes. Returns the scopes to make stale."""
    theirs = among(conn, records.c.scope_id, list(scope_ids))
    return _others_outdated(conn, _replace(conn, theirs, Parts.read(conn, sa.false())), scope_ids)


def _with_records_elsewhere(scope_id: int, *, as_seen: bool = False) -> Query:
    elsewhere = []
    for name in ("tested", "upheld"):
        now = sa.func.coalesce(record_totals.c[name], 0) - sa.func.coalesce(records.c[name], 0)
        elsewhere.append((sa.func.coalesce(records.c[f"seen_{name}"], now) if as_seen else now).label(name))
    return (
        sa.select(actors, *elsewhere)
        .outerjoin_from(actors, record_totals)
        .outerjoin(records, (records.c.scope_id == scope_id) & (records.c.actor_id == actors.c.id))
    )


def _parts_of(conn: sa.Connection, scope_id: int, delta: Delta) -> Parts:
    """A scope's part of the records, from a delta. Unknown actors are left out: one may have been deleted during the
    run.
    """
    skills = {skill.actor: skill for skill in delta.skills if "\0" not in skill.actor}
    names = given_rows(conn, [(name,) for name in skills], name=sa.Text)
    named = _with_records_elsewhere(scope_id).where(actors.c.name.in_(sa.select(names.c.name)))
    rows = []
    for actor in conn.execute(named).mappings():
        skill, seen = skills[actor["name"]], (actor["tested"], actor["upheld"])
        if delta.elsewhere is not None:
            seen_tested, seen_upheld = delta.elsewhere.get(skill.actor, (0, 0))
            seen = _units(seen_tested), _units(seen_upheld)
        own = _units(skill.tested), _units(min(skill.upheld, skill.tested))
        rows.append((scope_id, actor["id"], *own, skill.votes > skill.tested, *seen))
    return Parts(*np.array(rows, np.int64).reshape(-1, len(records.c)).T)


def _replace(conn: sa.Connection, which: sa.ColumnElement[bool], new: Parts) -> Ints:
    """Replace the parts that match `which`, and update the totals. Returns the actors whose record moved by `STEP`."""
    old = Parts.read(conn, which)
    conn.execute(records.delete().where(which))
    conn.execute(records.insert().from_select(records.c.keys(), sa.select(int_rows(conn, **new.columns()))))

    actor_ids = distinct(np.concatenate([old.actor_id, new.actor_id]))
    totals = np.zeros((3, len(actor_ids)), np.int64)
    tested, upheld, checked = totals
    checked[:] = np.rint(_probability(tested, upheld) * SCORE_UNIT)
    known, *stored = read_columns(
        conn, sa.select(record_totals).where(among(conn, record_totals.c.actor_id, actor_ids))
    )
    totals[:, np.searchsorted(actor_ids, known)] = stored
    before = totals.copy()
    for parts, sign in ((old, -1), (new, 1)):
        at = np.searchsorted(actor_ids, parts.actor_id)
        np.add.at(tested, at, sign * parts.tested)
        np.add.at(upheld, at, sign * parts.upheld)
    now = np.rint(_probability(tested, upheld) * SCORE_UNIT)
    moved = np.abs(now - checked) >= STEP * SCORE_UNIT
    checked[moved] = now[moved]

    changed = (totals != before).any(axis=0)
    columns = dict(zip(record_totals.c.keys(), (actor_ids[changed], *totals[:, changed]), strict=True))
    insert = upsert(conn, record_totals).from_select(
        list(columns), sa.select(int_rows(conn, **columns)).where(sa.true())
    )
    conn.execute(insert.on_conflict_do_update(index_elements=["actor_id"], set_=dict(insert.excluded)))
    return actor_ids[moved]


def _others_outdated(conn: sa.Connection, actor_ids: Ints, besides: Collection[int]) -> set[int]:
    """The scopes, other than `besides`, whose result used an outdated record of one of these actors.

    A scope that is stale already is left out: it is checked when its next result is published.
    """
    if not len(actor_ids):
        return set()
    return _outdated(
        conn,
        among(conn, records.c.actor_id, actor_ids),
        scopes.c.version == scopes.c.combined_version,
        ~among(conn, scopes.c.id, list(besides)),
    )


def _outdated(conn: sa.Connection, *conditions: sa.ColumnElement[bool]) -> set[int]:
    """Of the parts that meet the conditions, the scopes whose result used a record that is too far from today's."""
    c, total = records.c, record_totals.c
    used = (c.tested + c.seen_tested).label("used_tested"), (c.upheld + c.seen_upheld).label("used_upheld")
    scope_id, untested, used_tested, used_upheld, tested, upheld = read_columns(
        conn,
        sa.select(
            c.scope_id, c.untested, *used, *(sa.func.coalesce(total[n], 0) for n in ("tested", "upheld"))
        )
        .join_from(records, scopes)
        .join(actors, actors.c.id == c.actor_id)
        .outerjoin(record_totals, total.actor_id == c.actor_id)
        .where(*conditions, ~actors.c.expert, ~actors.c.muted),
    )
    then, now = _probability(used_tested, used_upheld), _probability(tested, upheld)
    scope_id, untested, then, now = (column[then != now] for column in (scope_id, untested, then, now))
    threshold = _thresholds(conn, scope_id)
    crossed = (untested == 1) & ((then > threshold) != (now > threshold))
    return set(scope_id[crossed | (np.abs(now - then) >= DRIFT)].tolist())


def _thresholds(conn: sa.Connection, scope_ids: Ints) -> Floats:
    wanted = distinct(scope_ids)
    query = sa.select(scopes.c.settings).where(among(conn, scopes.c.id, wanted)).order_by(scopes.c.id)
    found = np.array([Settings(**settings).threshold for settings in conn.execute(query).scalars()])
    return found[np.searchsorted(wanted, scope_ids)]


def _probability(tested: Ints, upheld: Ints) -> Floats:
    return lone_probability(tested / RECORD_UNIT, upheld / RECORD_UNIT)


def _units(yeses: float) -> int:
    return round(yeses * RECORD_UNIT)
