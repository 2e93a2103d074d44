"""Resources that share accepted concepts.

A concept that n resources have weighs 1 / log2(1 + n), as in Adamic and Adar's index: it needs no count of
all resources, so adding an unrelated book moves no score. Each side counts by its probability.
"""

import numpy as np
import sqlalchemy as sa

from linkify.columnar.arrays import Ints, distinct_rows
from linkify.errors import InputError
from linkify.schemas.base import Page
from linkify.schemas.related import SharedConcept, Similar, SimilarFilter
from linkify_api.caller import Caller
from linkify_api.collections import service as collections
from linkify_api.db.bulk import among, chunks, read_columns
from linkify_api.db.tables import SCORE_UNIT, nodes, scopes, votes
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
    resource, concept, scores = _tags(conn, wanted, among(conn, votes.c.target_id, own_concepts))
    which = np.searchsorted(own_concepts, concept)
    sizes = np.bincount(which, minlength=len(own_concepts))
    weights = own_scores / np.log2(1 + sizes)
    parts = weights[which] * scores / SCORE_UNIT / max(weights.sum(), 1)
    others, owner = np.unique(resource, return_inverse=True)
    totals = np.rint(np.bincount(owner, parts, len(others)) * SCORE_UNIT).astype(np.int64)

    ranked = np.lexsort((others, -totals))
    keep = (others[ranked] != node_id) & (totals[ranked] >= wanted.min_score * SCORE_UNIT)
    if after:
        total, other = decode_cursor(after, int, int)
        keep &= (totals[ranked] < total) | ((totals[ranked] == total) & (others[ranked] > other))
    chosen = _first_passing(conn, wanted, others, ranked[keep])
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


def _tags(
    conn: sa.Connection, wanted: SimilarFilter, which: sa.ColumnElement[bool]
) -> tuple[Ints, Ints, Ints]:
    """Accepted tags by resource and concept. A pair that several relations join counts once, at its best."""
    tags = sa.select(scopes.c.id).where(scopes.c.vocabulary.is_not(None))
    if wanted.relation:
        tags = tags.where(scopes.c.relation.in_(wanted.relation))
    if wanted.vocabulary:
        tags = tags.where(scopes.c.vocabulary == wanted.vocabulary)
    query = sa.select(votes.c.source_id, votes.c.target_id, votes.c.score)
    resource, concept, score = read_columns(
        conn, query.where(which, accepted(), (votes.c.scope_id + 0).in_(tags))
    )
    best_first = np.argsort(-score, kind="stable")
    rows = best_first[distinct_rows(resource[best_first], concept[best_first])]
    return resource[rows], concept[rows], score[rows]


def _first_passing(conn: sa.Connection, wanted: SimilarFilter, ids: Ints, ranked: Ints) -> list[int]:
    """The first of the ranked positions whose nodes pass the filter: one more than a page, if there are."""
    passes = (nodes.c.status == "live") & (sa.or_(*map(of_kind, wanted.kind)) if wanted.kind else sa.true())
    passes &= collections.holds(conn, wanted.collection)
    selective = wanted.kind or wanted.collection
    chosen: list[int] = []
    for part in chunks(len(ranked), 10_000 if selective and len(ranked) > 10_000 else 10 * wanted.limit):
        some = ranked[part]
        (passing,) = read_columns(
            conn, sa.select(nodes.c.id).where(among(conn, nodes.c.id, ids[some]), passes)
        )
        chosen += some[np.isin(ids[some], passing)].tolist()
        if len(chosen) > wanted.limit:
            break
    return chosen[: wanted.limit + 1]
