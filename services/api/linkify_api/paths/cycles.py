"""Cycles: nodes that are prerequisites, or parts, of each other."""

from collections import defaultdict

import numpy as np
import sqlalchemy as sa
from scipy.sparse.csgraph import connected_components

from linkify.columnar.arrays import Ints
from linkify.schemas.base import Page
from linkify.schemas.paths import Cycle, CycleLink
from linkify_api.caller import Caller
from linkify_api.db.bulk import among, read_columns
from linkify_api.db.tables import SCORE_UNIT, nodes, votes
from linkify_api.nodes.reading import briefs
from linkify_api.paging import Paging, page_of_list
from linkify_api.paths import loading
from linkify_api.paths.matrices import table


def within(conn: sa.Connection, caller: Caller, vocabulary: str, paging: Paging) -> Page[Cycle]:
    """A page of prerequisite cycles, the one with the weakest link first."""
    graph = loading.graph_of(conn, vocabulary, [])
    cyclic = np.bincount(graph.group)[graph.group] > 1
    group = dict(zip(graph.concept_ids[cyclic].tolist(), graph.group[cyclic].tolist(), strict=True))
    return _page(conn, caller, "prerequisite_of", group, paging)


def everywhere(conn: sa.Connection, caller: Caller, relation: str, paging: Paging) -> Page[Cycle]:
    """A page of a relation's cycles, within vocabularies and across them. Prerequisites count among concepts only."""
    sources, targets, _ = loading.believed(conn, relation, [])
    wanted = sa.select(nodes.c.id).where(
        among(conn, nodes.c.id, list(_groups(sources, targets))), nodes.c.status == "live"
    )
    if relation == "prerequisite_of":
        wanted = wanted.where(nodes.c.vocabulary.is_not(None))
    (live,) = read_columns(conn, wanted)
    kept = np.isin(sources, live) & np.isin(targets, live)
    return _page(conn, caller, relation, _groups(sources[kept], targets[kept]), paging)


def _groups(sources: Ints, targets: Ints) -> dict[int, int]:
    """For each node on a cycle, the number of its strongly connected component."""
    ids, ends = np.unique(np.concatenate([sources, targets]), return_inverse=True)
    links = table(ends[: len(sources)], ends[len(sources) :], (len(ids), len(ids)))
    group = connected_components(links, connection="strong")[1]
    cyclic = np.bincount(group)[group] > 1
    return dict(zip(ids[cyclic].tolist(), group[cyclic].tolist(), strict=True))


def _page(
    conn: sa.Connection, caller: Caller, relation: str, group: dict[int, int], paging: Paging
) -> Page[Cycle]:
    sources, targets, scores = (
        column.tolist()
        for column in loading.believed(conn, relation, [], among(conn, votes.c.source_id, list(group)))
    )
    links = defaultdict(list)
    for score, source, target in sorted(zip(scores, sources, targets, strict=True)):
        if group[source] == group.get(target):
            links[group[source]].append((source, target, score / SCORE_UNIT))

    def render(some: list[list[tuple[int, int, float]]]) -> list[Cycle]:
        shown = briefs(conn, caller, (source for cycle in some for source, _, _ in cycle))
        return [
            Cycle(
                concepts=[shown[one] for one in sorted({source for source, _, _ in cycle})],
                links=[
                    CycleLink(source=shown[source], target=shown[target], probability=score)
                    for source, target, score in cycle
                ],
            )
            for cycle in some
        ]

    return page_of_list(links.values(), paging, render)
