"""Holds for review the links that have one supporter and contradict the structure given by experts and admins.

Admins count here, though their votes settle nothing: a table of concepts or links is imported as their votes.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import csgraph, csr_array

from linkify.columnar.arrays import Bools, Ints, find_rows
from linkify.consensus.result import Result
from linkify_combiner.engine.panel import Panel

HIERARCHY = "part_of"
ACYCLIC = (HIERARCHY, "prerequisite_of")


def hold_contradictions(result: Result) -> Result:
    tensor, pairs, votes = result.tensor, result.pairs, result.tensor.votes
    if tensor.scope not in ACYCLIC:
        return result
    panel, pair = (
        Panel.of(tensor),
        find_rows((votes.resource, votes.concept), (pairs.resource, pairs.concept)),
    )
    admins = np.array([voter.admin for voter in tensor.actors]) & panel.weighed
    by_experts, by_admins = (
        np.bincount(pair, actors[votes.actor] * np.where(votes.yes, 1, -1), len(pairs))
        for actors in (panel.experts, admins)
    )
    ruling = np.where(by_experts != 0, by_experts, by_admins)
    confirmed = ruling > 0
    lone = pairs.accepted & ~confirmed & (_supporters(result, pair, panel) <= 1)
    if not (lone.any() and confirmed.any()):
        return result

    names, node = np.unique(np.array([*tensor.resources, *tensor.concepts], object), return_inverse=True)
    source, target = node[pairs.resource], node[len(tensor.resources) + pairs.concept]
    held = np.zeros_like(lone)
    if tensor.scope == HIERARCHY:
        held = lone & _moves_a_concept(names.tolist(), source, target, confirmed)
    held |= _reverses(source, target, confirmed, lone & ~held)
    # Links with one supporter that are harmless one by one may still close a cycle together.
    component = _cycles(source, target, confirmed | (pairs.accepted & ~held))
    held |= lone & (component >= 0) & np.isin(component, component[confirmed])

    ceiling = np.where(held, min(tensor.settings.threshold, 0.5), 1)
    judged = replace(
        pairs, probability=np.minimum(pairs.probability, ceiling), accepted=pairs.accepted & ~held
    )
    return replace(result, pairs=judged, held=judged[held & (ruling == 0)])


def _supporters(result: Result, pair: Ints, panel: Panel) -> Ints:
    """How many say yes to each link. A family counts once."""
    votes, actors = result.tensor.votes, result.tensor.actors
    groups = [f"family {voter.family}" if voter.family else f"actor {voter.name}" for voter in actors]
    group = np.unique(groups, return_inverse=True)[1]
    counted = votes.yes & (panel.weighed | panel.experts)[votes.actor]
    once = np.unique(pair[counted].astype(np.int64) * len(actors) + group[votes.actor[counted]])
    return np.bincount(once // len(actors), minlength=len(result.pairs))


def _moves_a_concept(urls: list[str], source: Ints, target: Ints, confirmed: Bools) -> Bools:
    """Marks the links that give another parent in its vocabulary to a concept that confirmed links already place."""
    vocabularies = np.array([url.split("/")[2] if url.startswith("/concepts/") else "" for url in urls])
    inside = (vocabularies[source] == vocabularies[target]) & (vocabularies[source] != "")
    placed = np.concatenate([source[confirmed & inside], target[confirmed & inside]])
    moves: Bools = inside & np.isin(source, placed)
    return moves


def _reverses(source: Ints, target: Ints, confirmed: Bools, lone: Bools) -> Bools:
    """Marks the `lone` links that close a cycle: confirmed links lead from their target back to their source."""
    on_cycle = _cycles(source, target, confirmed | lone) >= 0
    graph, found = _graph(source, target, confirmed & on_cycle), np.zeros_like(lone)
    suspects = np.flatnonzero(lone & on_cycle)
    for start in np.intersect1d(target[suspects], source[confirmed & on_cycle]):
        own = suspects[target[suspects] == start]
        found[own] = np.isin(
            source[own], csgraph.breadth_first_order(graph, start, return_predecessors=False)
        )
    return found


def _cycles(source: Ints, target: Ints, chosen: Bools) -> Ints:
    """The strongly connected component of each chosen link that is on a cycle of chosen links; -1 for other links."""
    component = csgraph.connected_components(_graph(source, target, chosen), connection="strong")[1]
    return np.where(chosen & (component[source] == component[target]), component[source], -1)


def _graph(source: Ints, target: Ints, chosen: Bools) -> csr_array:
    size = int(max(source.max(), target.max())) + 1
    ends = source[chosen].astype(np.int32), target[chosen].astype(np.int32)
    return csr_array((np.ones(chosen.sum()), ends), shape=(size, size))
