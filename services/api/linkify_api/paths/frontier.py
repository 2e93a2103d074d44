"""What a learner is ready to learn, and what a concept leads to."""

import numpy as np
import sqlalchemy as sa

from linkify.columnar.arrays import Ints
from linkify.schemas.nodes import Node
from linkify.schemas.paths import LeadsTo, Learner, Ready
from linkify_api.caller import Caller
from linkify_api.db.bulk import among
from linkify_api.db.tables import votes
from linkify_api.nodes.reading import briefs
from linkify_api.paths import loading
from linkify_api.paths.graph import spread
from linkify_api.paths.learner import LearnerState

LISTED = 200


def _nodes(conn: sa.Connection, caller: Caller, ids: Ints) -> list[Node]:
    shown = briefs(conn, caller, first := ids[:LISTED].tolist())
    return [shown[one] for one in first]


def ready(conn: sa.Connection, caller: Caller, asked: Learner, only: list[int] | None = None) -> Ready:
    """With `only`, no concepts are listed but those that have these ids."""
    learner = LearnerState.of(conn, asked)
    graph, unknown = learner.graph, ~learner.presumed
    concepts = unknown & ~(graph.outside @ unknown)[graph.group] & ~(graph.advice.concepts @ unknown)
    if only is not None:
        concepts &= np.isin(graph.concept_ids, only)
    resources = learner.allowed & ~(graph.needs @ unknown) & (graph.whole.teaches @ unknown)
    return Ready(
        concepts=_nodes(conn, caller, graph.concept_ids[concepts]),
        resources=_nodes(conn, caller, graph.resource_ids[resources]),
        note=graph.note,
    )


def leads_to(conn: sa.Connection, caller: Caller, asked: Learner, concept: str) -> LeadsTo:
    learner = LearnerState.of(conn, asked)
    graph, start = learner.graph, learner.concepts(conn, [concept])
    steps = spread(graph.dependents, start)
    later = np.flatnonzero(steps > 1)
    # Exercises teach nothing, and so are not in the graph, but they may require the concept.
    requiring, _, _ = loading.believed(
        conn,
        f"requires:{asked.vocabulary}",
        learner.trusted,
        among(conn, votes.c.target_id, graph.concept_ids[start]),
    )
    return LeadsTo(
        concepts=_nodes(conn, caller, graph.concept_ids[steps == 1]),
        later=_nodes(conn, caller, graph.concept_ids[later[np.argsort(steps[later], kind="stable")]]),
        resources=_nodes(conn, caller, np.union1d(graph.resource_ids[graph.needs @ (steps == 0)], requiring)),
    )
