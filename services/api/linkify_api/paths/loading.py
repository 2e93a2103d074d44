"""Reads a vocabulary's graph from the database, and keeps it for as long as its links stay the same."""

import threading
from typing import Any

import numpy as np
import orjson
import sqlalchemy as sa
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from linkify.columnar.arrays import Ints, distinct, find_rows
from linkify.formats.standards.codes import GRADES, grades_in, is_sub_standard
from linkify.schemas.related import unquoted
from linkify.schemas.scopes import scope_name
from linkify_api.actors import service as actors
from linkify_api.db import tables
from linkify_api.db.bulk import among, chunks, read_columns
from linkify_api.db.tables import CONSENSUS_ID, SCORE_UNIT, nodes, scopes, votes
from linkify_api.ledger.tables import CONSENSUS, ONE, counts_now, on_link
from linkify_api.memo import Memo
from linkify_api.paths.advice import Advice
from linkify_api.paths.graph import Graph
from linkify_api.paths.matrices import product, table
from linkify_api.related.queries import accepted
from linkify_api.vocabularies import service as vocabularies

# A subject holds the vocabulary's identifier and creation time, so two databases never share a graph.
_graphs = Memo[Graph](8)
_loading: dict[str, threading.Lock] = {}


def believed(
    conn: sa.Connection,
    scope: str,
    trusted: list[int],
    *conditions: sa.ColumnElement[bool],
    by_confidence: bool = False,
) -> list[Ints]:
    """The sources, targets and scores of a scope's links that the consensus accepts, or a trusted actor voted for."""
    scope_id = conn.execute(sa.select(scopes.c.id).where(scopes.c.name == scope)).scalar() or 0
    said = (votes.c.actor_id + 0).in_(trusted or [CONSENSUS_ID]) & (votes.c.yes == ONE) & counts_now(votes)
    # A whole scope is read in the order of the table; a few nodes through the indexes on the consensus.
    found = (
        accepted() & (votes.c.scope_id + 0 == scope_id)
        if conditions and not trusted
        else said & (votes.c.scope_id == scope_id)
    )
    score = confidence(votes) if by_confidence else sa.func.coalesce(votes.c.score, 0)
    return read_columns(
        conn, sa.select(votes.c.source_id, votes.c.target_id, score).where(found, *conditions)
    )


def confidence(link: sa.FromClause, unbacked: int = SCORE_UNIT) -> sa.ColumnElement[int]:
    """The highest score of unmuted actors' yeses on a link; one without a score is sure. With none, `unbacked`.

    The consensus gives all of one actor's lone yeses the same probability, so this is what ranks them.
    """
    vote, sure = votes.alias(), sa.literal_column(str(SCORE_UNIT), sa.Integer)
    is_muted = sa.select(tables.actors.c.muted).where(tables.actors.c.id == vote.c.actor_id).scalar_subquery()
    best = sa.select(sa.func.max(sa.func.coalesce(vote.c.score, sure))).where(
        on_link(vote, link), vote.c.actor_id != CONSENSUS, vote.c.yes == ONE, counts_now(vote), ~is_muted
    )
    return sa.func.coalesce(best.scalar_subquery(), sa.literal_column(str(unbacked), sa.Integer))


def actor_ids(conn: sa.Connection, names: list[str]) -> list[int]:
    return sorted({actors.row(conn, name)["id"] for name in unquoted(names)})


def graph_of(conn: sa.Connection, vocabulary: str, trusted: list[int]) -> Graph:
    stored = vocabularies.row(conn, vocabulary)
    names = ["prerequisite_of", scope_name("teaches", vocabulary), scope_name("requires", vocabulary)]
    states = conn.execute(
        sa.select(scopes.c.id, scopes.c.version, scopes.c.revision)
        .where(scopes.c.name.in_([*names, "part_of"]))
        .order_by(scopes.c.id)
    ).all()
    live = (nodes.c.vocabulary == vocabulary) & (nodes.c.status == "live")
    size = conn.execute(sa.select(sa.func.count(), sa.func.sum(nodes.c.id)).where(live)).one()
    key, state = (stored["identifier"], stored["created_at"], *trusted), (*map(tuple, states), tuple(size))

    def read() -> Graph:
        return _read(
            conn, live, [believed(conn, name, trusted, by_confidence=name == names[0]) for name in names]
        )

    with _loading.setdefault(vocabulary, threading.Lock()):  # Concurrent calls load the graph only once.
        return _graphs.get(key, state, read)


def _sub_standards(conn: sa.Connection, live: sa.ColumnElement[bool]) -> tuple[Ints, Ints]:
    """Standards such as 8.EE.C.7, and their parts such as 8.EE.C.7b."""
    parts, wholes, _ = believed(conn, "part_of", [], votes.c.source_id.in_(sa.select(nodes.c.id).where(live)))
    named = among(conn, nodes.c.id, distinct(np.concatenate([parts, wholes])))
    keys = dict(conn.execute(sa.select(nodes.c.id, nodes.c.key).where(named, live)).all())
    pairs = zip(parts.tolist(), wholes.tolist(), strict=True)
    kept = np.array(
        [whole in keys and is_sub_standard(keys[part], keys[whole]) for part, whole in pairs], bool
    )
    return wholes[kept], parts[kept]


def _with_those_of_parts(before: csr_array, parts: csr_array) -> csr_array:
    """A standard also needs what its sub-standards need from outside it, unless that would close a cycle."""
    added = csr_array(product(parts, before) > parts).tocoo()
    _, group = connected_components(before + added, connection="strong")
    apart = group[added.row] != group[added.col]
    return csr_array(before + table(added.row[apart], added.col[apart], before.shape))


def _first_grades(conn: sa.Connection, live: sa.ColumnElement[bool], ids: Ints) -> Ints:
    """Each concept's lowest grade, as its place in `GRADES`. Concepts with no grade come last."""
    may_have_one = nodes.c.grades.is_not(None) | nodes.c.key.contains(".") | nodes.c.key.like("_S-%")
    first = {}
    for one, key, given in conn.execute(
        sa.select(nodes.c.id, nodes.c.key, nodes.c.grades).where(live, may_have_one)
    ):
        grades = orjson.loads(given or "[]") or grades_in(key)
        first[one] = min((GRADES.index(grade) for grade in grades if grade in GRADES), default=len(GRADES))
    return np.array([first.get(one, len(GRADES)) for one in ids.tolist()], np.int64)


def _read(conn: sa.Connection, live: sa.ColumnElement[bool], links: list[list[Ints]]) -> Graph:
    prerequisites, teaches, requires = links
    ids, position = read_columns(conn, sa.select(nodes.c.id, nodes.c.position).where(live))
    concept_ids = ids[np.lexsort((ids, position, _first_grades(conn, live, ids)))]
    teachers, parts = distinct(teaches[0]), [np.empty((4, 0), np.int64)]
    kinds: dict[str, int] = {}
    for part in chunks(len(teachers), 100_000):
        these = among(conn, nodes.c.id, teachers[part]) & (nodes.c.status == "live")
        for name in conn.execute(sa.select(nodes.c.kind).where(these).distinct()).scalars():
            kinds.setdefault(name, len(kinds))
        thousandths = sa.cast(sa.func.round(sa.func.coalesce(nodes.c.minutes, -1) * 1000), sa.BigInteger)
        kind = sa.case(kinds or {"": 0}, value=nodes.c.kind, else_=0)
        parts.append(
            np.array(
                read_columns(conn, sa.select(nodes.c.id, nodes.c.position, thousandths, kind).where(these))
            )
        )
    found = np.concatenate(parts, axis=1)
    resource_ids, _, minutes, kind_of = found[:, np.lexsort(found[:2])]

    def matrix(rows: Ints, row_ids: Ints, columns: Ints) -> Any:
        at = find_rows((rows,), (row_ids,)), find_rows((columns,), (concept_ids,))
        inside = (at[0] >= 0) & (at[1] >= 0)
        return table(at[0][inside], at[1][inside], (len(row_ids), len(concept_ids)))

    standards, sub_standards = _sub_standards(conn, live)
    before = _with_those_of_parts(
        matrix(prerequisites[1], concept_ids, prerequisites[0]), matrix(standards, concept_ids, sub_standards)
    )
    taught = matrix(teaches[0], resource_ids, teaches[1])
    earlier, later = (find_rows((ends,), (resource_ids,)) for ends in prerequisites[:2])
    joined = (earlier >= 0) & (later >= 0)
    return Graph.of(
        before,
        taught,
        matrix(requires[0], resource_ids, requires[1]),
        np.where(minutes < 0, np.nan, minutes / 1000),
        Advice.of(later[joined], earlier[joined], prerequisites[2][joined] / SCORE_UNIT, taught, before),
        concept_ids=concept_ids,
        resource_ids=resource_ids,
        kinds=list(kinds),
        kind=kind_of,
    )
