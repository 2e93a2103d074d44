"""Practice for each step: resources that assess what it teaches, the easier first."""

import numpy as np
import sqlalchemy as sa

from linkify.columnar.arrays import Ints, distinct, find_rows
from linkify.schemas.nodes import Node
from linkify.schemas.scopes import scope_name
from linkify_api.caller import Caller
from linkify_api.db.bulk import among, read_columns
from linkify_api.db.tables import nodes, votes
from linkify_api.nodes.reading import briefs
from linkify_api.paths.learner import LearnerState
from linkify_api.paths.loading import believed
from linkify_api.paths.matrices import table
from linkify_api.paths.solver.problem import entries

SHOWN, _CONSIDERED = 5, 300


def practice(
    conn: sa.Connection, caller: Caller, learner: LearnerState, steps: list[Ints], taken: list[int]
) -> list[list[Node]]:
    """Practice resources for each step, none of which requires a concept that is not yet learnt.

    `steps` holds the ids of each step's concepts, and `taken` the id of each step's resource.
    """
    if not steps:
        return []
    asked, trusted = learner.asked, learner.trusted
    source, target, score = believed(
        conn,
        scope_name("assesses", asked.vocabulary),
        trusted,
        among(conn, votes.c.target_id, np.concatenate(steps)),
    )
    order = np.lexsort((source, -score))
    order = order[~np.isin(source[order], np.concatenate([learner.excluded, taken]))]
    options = [source[order][np.isin(target[order], concepts)][:_CONSIDERED] for concepts in steps]
    usable = (
        among(conn, nodes.c.id, distinct(np.concatenate(options)))
        & (nodes.c.status == "live")
        & nodes.c.kind.not_in([kind.lower() for kind in asked.exclude_kinds])
    )
    ids = np.sort(read_columns(conn, sa.select(nodes.c.id).where(usable))[0])
    easier, harder, _ = believed(conn, "easier_than", trusted, among(conn, votes.c.source_id, ids))
    inside = np.isin(harder, ids)
    depth = _depths(np.searchsorted(ids, easier[inside]), np.searchsorted(ids, harder[inside]), len(ids))
    chosen, ready_at = [], _ready_at(conn, learner, ids, taken)
    for step, offered in enumerate(options):
        some = offered[np.isin(offered, ids[ready_at <= step])]
        ranked = some[np.argsort(depth[np.searchsorted(ids, some)], kind="stable")]
        chosen.append(list(dict.fromkeys(ranked.tolist()))[:SHOWN])
    shown = briefs(conn, caller, (one for some in chosen for one in some))
    return [[shown[one] for one in some] for some in chosen]


def _ready_at(conn: sa.Connection, learner: LearnerState, ids: Ints, taken: list[int]) -> Ints:
    """After which step each of these resources has all that it requires; past the last if it never has."""
    graph = learner.graph
    numbers = find_rows((np.array(taken),), (graph.resource_ids,))
    taught, sizes = entries(graph.whole.teaches, numbers)
    learnt_at = np.append(np.where(learner.known, 0, len(taken)), 0)  # A retired concept counts as learnt.
    np.minimum.at(learnt_at, taught, np.arange(len(taken)).repeat(sizes))
    scope = scope_name("requires", learner.asked.vocabulary)
    source, target, _ = believed(conn, scope, learner.trusted, among(conn, votes.c.source_id, ids))
    ready_at = np.zeros(len(ids), np.int64)
    np.maximum.at(
        ready_at, np.searchsorted(ids, source), learnt_at[find_rows((target,), (graph.concept_ids,))]
    )
    return ready_at


def _depths(easier: Ints, harder: Ints, count: int) -> Ints:
    """The length of the longest chain of easier resources below each. Those with no link, or on a cycle, come last."""
    links, depth = table(easier, harder, (count, count)), np.full(count, count)
    waits = np.bincount(links.indices, minlength=count)
    frontier, level = distinct(easier[waits[easier] == 0]), 0
    while len(frontier):
        depth[frontier], level = level, level + 1
        reached, _ = entries(links, frontier)
        waits -= np.bincount(reached, minlength=count)
        frontier = distinct(reached[waits[reached] == 0])
    return depth
