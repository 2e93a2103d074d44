"""Resources that share accepted concepts.

A concept that n resources have weighs 1 / log2(1 + n), as in Adamic and Adar's index: it needs no count of
all resources, so adding an unrelated book moves no score. Each side counts by its probability. A tag on a concept that
is `same_as` one of the asked resource's counts as a tag on that one, times the probability of their sameness.
"""

import numpy as np
import sqlalchemy as sa

from linkify.columnar.arrays import Bools, Floats, Ints, distinct_rows
from linkify.errors import InputError
from linkify.schemas.base import Page
from linkify.schemas.related import SharedConcept, Similar, SimilarFilter
from linkify_api.caller import Caller
from linkify_api.collections import service as collections
from linkify_api.db.bulk import among, chunks, read_columns
from linkify_api.db.tables import SCORE_UNIT, nodes, scopes, votes
from linkify_api.links.structure import equivalents
from linkify_api.nodes.addresses import find
from linkify_api.nodes.reading import briefs, of_kind
from linkify_api.paging import decode_cursor, encode_cursor
from linkify_api.related.queries import accepted


def similar(
    conn: sa.Connection, caller: Caller, node_id: int, wanted: SimilarFilter, after: str | None
) -> Page[Similar]:
    if find(conn, node_id).vocabulary:
        raise InputError("`similar` compares resources; for a concept's resources, use `related`")
    # The consensus holds a retired concept's tags until its next run.
    live = sa.exists().where(nodes.c.id == votes.c.target_id, nodes.c.status == "live")
    _, own_concepts, own_scores = _tags(conn, wanted, (votes.c.source_id == node_id) & live)
    resource, which, scores, sizes = _sharing(conn, wanted, own_concepts)
    concept = own_concepts[which]
    weights = own_scores / np.log2(1 + sizes)
    parts = weights[which] * scores / SCORE_UNIT / max(weights.sum(), 1)
    others, owner = np.unique(resource, return_inverse=True)
    totals = np.rint(np.bincount(owner, parts, len(others)) * SCORE_UNIT).astype(np.int64)

    ranked = np.lexsort((others, -totals))
    keep = (others[ranked] != node_id) & (totals[ranked] >= wanted.min_score * SCORE_UNIT)
    if after:
        total, other = decode_cursor(after, int, int)
        keep &= (totals[ranked] < total) | ((totals[ranked] == total) & (others[ranked] > other))
    # A section's list would otherwise be its own exercises, and then those of one other section.
    wholes_only = not wanted.kind and _has_parts(conn, node_id)
    chosen = _first_passing(conn, wanted, others, ranked[keep], node_id if wholes_only else None)
    page = chosen[: wanted.limit]

    shown = briefs(conn, caller, [*others[page].tolist(), *own_concepts.tolist()])
    items = []
    for at in page:
        rows = sorted(range(*np.searchsorted(owner, [at, at + 1])), key=lambda row: -parts[row])
        shared = [
            SharedConcept(
                concept=shown[concept[row]], resources=sizes[which[row]], score=round(parts[row], 9)
            )
            for row in rows
        ]
        items.append(Similar(node=shown[others[at]], score=totals[at] / SCORE_UNIT, shared=shared))
    more = len(chosen) > wanted.limit
    return Page(
        items=items, next=encode_cursor([int(totals[page[-1]]), int(others[page[-1]])]) if more else None
    )


def _sharing(conn: sa.Connection, wanted: SimilarFilter, concepts: Ints) -> tuple[Ints, Ints, Floats, Ints]:
    """The tags on these sorted concepts and on their equivalents: the resource, the concept's position and the
    best score, in order of resource. Also how many resources have each concept itself."""
    steps = [(one, one, 1.0) for one in concepts.tolist()] + equivalents(conn, concepts.tolist())
    resource, concept, score = _tags(
        conn, wanted, among(conn, votes.c.target_id, sorted({to for _, to, _ in steps}))
    )
    by_concept = np.argsort(concept, kind="stable")
    here, there = np.array([step[:2] for step in steps], np.int64).reshape(-1, 2).T
    chance = np.array([step[2] for step in steps])
    first, last = (np.searchsorted(concept[by_concept], there, side) for side in ("left", "right"))
    # One row for each step and each tag on the concept that it leads to.
    counts = last - first
    step = np.repeat(np.arange(len(steps)), counts)
    tag = by_concept[np.arange(len(step)) + (last - counts.cumsum())[step]]
    resource, which, scores = resource[tag], np.searchsorted(concepts, here)[step], score[tag] * chance[step]
    best = _best_of_pairs(resource, which, scores)
    return resource[best], which[best], scores[best], counts[: len(concepts)]


def _best_of_pairs(resource: Ints, concept: Ints, score: Ints | Floats) -> Ints:
    """The position of each pair's highest score, in order of resource and concept."""
    best_first = np.argsort(-score, kind="stable")
    return best_first[distinct_rows(resource[best_first], concept[best_first])]


def _tags(
    conn: sa.Connection, wanted: SimilarFilter, which: sa.ColumnElement[bool]
) -> tuple[Ints, Ints, Ints]:
    """Accepted tags by resource and concept. A pair that several relations join counts once, at its best."""
    tags = sa.select(scopes.c.id).where(scopes.c.vocabulary.is_not(None))
    if wanted.relation:
        tags = tags.where(scopes.c.relation.in_(wanted.relation))
    if wanted.vocabulary:
        tags = tags.where(scopes.c.vocabulary == wanted.vocabulary)
    # Two resources that need the same first step are less alike than two that teach or assess the same.
    needs = sa.false() if wanted.relation else votes.c.scope_id.in_(_scopes_of("requires"))
    strength = sa.case((needs, votes.c.score // 2), else_=votes.c.score)
    query = sa.select(votes.c.source_id, votes.c.target_id, strength.label("strength"))
    resource, concept, score = read_columns(
        conn, query.where(which, accepted(), (votes.c.scope_id + 0).in_(tags))
    )
    rows = _best_of_pairs(resource, concept, score)
    return resource[rows], concept[rows], score[rows]


def _scopes_of(relation: str) -> sa.Select[int]:
    return sa.select(scopes.c.id).where(scopes.c.relation == relation)


_PART_OF = accepted() & (votes.c.scope_id + 0).in_(_scopes_of("part_of"))


def _has_parts(conn: sa.Connection, node_id: int) -> bool:
    part = sa.select(votes.c.source_id).where(votes.c.target_id == node_id, _PART_OF)
    return conn.execute(part.limit(1)).first() is not None


def _first_passing(
    conn: sa.Connection, wanted: SimilarFilter, ids: Ints, ranked: Ints, whole: int | None
) -> list[int]:
    """The first of the ranked positions whose nodes pass the filter: one more than a page, if there are.

    With `whole`, its parts are left out, and so are the parts of any other of `ids` that passes.
    """
    passes = (nodes.c.status == "live") & (sa.or_(*map(of_kind, wanted.kind)) if wanted.kind else sa.true())
    passes &= collections.holds(conn, wanted.collection)

    def passing(some: Ints) -> Bools:
        (found,) = read_columns(conn, sa.select(nodes.c.id).where(among(conn, nodes.c.id, some), passes))
        return np.isin(some, found)

    def is_part(some: Ints) -> Bools:
        edges = sa.select(votes.c.source_id, votes.c.target_id)
        part, parent = read_columns(conn, edges.where(among(conn, votes.c.source_id, some), _PART_OF))
        parents = np.intersect1d(parent, ids)
        return np.isin(some, part[np.isin(parent, parents[(parents == whole) | passing(parents)])])

    selective = wanted.kind or wanted.collection
    size = 10_000 if selective and len(ranked) > 10_000 else max(10 * wanted.limit, 1_000 if whole else 0)
    chosen: list[int] = []
    for chunk in chunks(len(ranked), size):
        some = ranked[chunk]
        if whole:
            some = some[~is_part(ids[some])]
        chosen += some[passing(ids[some])].tolist()
        if len(chosen) > wanted.limit:
            break
    return chosen[: wanted.limit + 1]
