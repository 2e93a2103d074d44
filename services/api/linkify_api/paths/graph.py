"""One vocabulary's prerequisites, and what resources teach and need, as sparse matrices."""

import heapq
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from linkify.columnar.arrays import Bools, Floats, Ints, distinct
from linkify_api.paths.advice import Advice
from linkify_api.paths.matrices import product, table
from linkify_api.paths.solver.problem import Problem, entries, row

DEFAULT_MINUTES = 10.0


@dataclass(frozen=True)
class Graph:
    """A vocabulary's graph, numbered from 0. `concept_ids` and `resource_ids` map the numbers to node ids."""

    whole: Problem
    prerequisites: csr_array
    """Concepts × their direct prerequisites."""
    group: Ints
    """Each concept's group (strongly connected component): concepts that are prerequisites of each other share one."""
    outside: csr_array
    """Groups × the concepts that must be learnt before: the whole groups of their direct prerequisites."""
    advice: Advice
    concept_ids: Ints
    resource_ids: Ints
    kinds: list[str]
    kind: Ints

    @classmethod
    def of(
        cls,
        prerequisites: csr_array,
        teaches: csr_array,
        requires: csr_array,
        minutes: Floats,
        advice: Advice,
        **names: Ints | list[str],
    ) -> Self:
        """Build the graph.

        A resource needs what it requires, and the prerequisites of what it teaches unless it teaches those too.
        """
        resources, concepts = teaches.shape
        groups, group = connected_components(prerequisites, connection="strong")
        members, edges = table(group, np.arange(concepts), (groups, concepts)), prerequisites.tocoo()
        apart = group[edges.row] != group[edges.col]
        outside = product(table(group[edges.row[apart]], group[edges.col[apart]], (groups, groups)), members)
        taught_groups, required_groups = (csr_array(links @ members.T) for links in (teaches, requires))
        implied = product(taught_groups, outside) + product(
            csr_array(required_groups > taught_groups), members
        )
        needs = csr_array((implied > teaches) + requires)
        given = minutes[~np.isnan(minutes)]
        cost = np.nan_to_num(minutes, nan=float(np.median(given)) if len(given) else DEFAULT_MINUTES)
        whole = Problem(
            needs, teaches, cost, np.empty(0, np.int64), np.arange(resources), np.arange(concepts)
        )
        return cls(whole, prerequisites, group, outside, advice, **names)  # type: ignore[arg-type]

    @cached_property
    def before(self) -> csr_array:
        """Concepts × their direct prerequisites, those by advice too."""
        return csr_array(self.prerequisites + self.advice.concepts)

    @cached_property
    def needs(self) -> csr_array:
        """Resources × the concepts that they need, those by advice too."""
        return self.advice.added_to(self.whole).needs

    @cached_property
    def dependents(self) -> csr_array:
        return csr_array(self.before.T)

    @property
    def note(self) -> str | None:
        """A warning for the learner, if nothing says what comes before what."""
        if self.before.nnz or self.whole.needs.nnz:
            return None
        return (
            "No prerequisites are recorded in this vocabulary, so you may need to learn other things first."
        )

    def with_prerequisites(self, concepts: Ints) -> Bools:
        return spread(self.prerequisites, concepts) >= 0

    def with_groups(self, concepts: Ints) -> Ints:
        return np.flatnonzero(np.isin(self.group, self.group[concepts]))

    def in_order(self, concepts: Ints) -> list[int]:
        """Sort concepts: prerequisites first, each group together, and otherwise in the vocabulary's own order."""
        members: dict[int, list[int]] = {}
        for concept in sorted(concepts.tolist()):
            members.setdefault(int(self.group[concept]), []).append(concept)
        waits = {
            group: set(self.group[row(self.outside, group)].tolist()) & members.keys() for group in members
        }
        later: dict[int, list[int]] = {group: [] for group in members}
        for group, earlier in waits.items():
            for one in earlier:
                later[one].append(group)
        ready, order = sorted((members[group][0], group) for group in members if not waits[group]), []
        while ready:
            _, group = heapq.heappop(ready)
            order += members[group]
            for one in later[group]:
                waits[one].remove(group)
                if not waits[one]:
                    heapq.heappush(ready, (members[one][0], one))
        return order


def spread(links: csr_array, start: Ints) -> Ints:
    """The breadth-first distance of each concept from `start` along the links; -1 if it is not reached."""
    steps, frontier, count = np.full(links.shape[0], -1), start, 0
    while len(frontier):
        steps[frontier], count = count, count + 1
        reached, _ = entries(links, frontier)
        frontier = distinct(reached[steps[reached] < 0])
    return steps
