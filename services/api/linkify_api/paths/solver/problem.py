"""The learning-path problem as sparse matrices, and ways to cut it down to the part that matters."""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from linkify.columnar.arrays import Bools, Floats, Ints, distinct


def entries(table: csr_array, rows: Ints) -> tuple[Ints, Ints]:
    """The columns of these rows, one row after another, and how many each row has."""
    starts = table.indptr[rows]
    sizes = table.indptr[rows + 1] - starts
    ends = np.cumsum(sizes)
    return table.indices[np.repeat(starts - ends + sizes, sizes) + np.arange(sizes.sum())], sizes


def row(table: csr_array, at: int) -> list[int]:
    columns: list[int] = table.indices[table.indptr[at] : table.indptr[at + 1]].tolist()
    return columns


@dataclass(frozen=True)
class Problem:
    """A resource can be taken once all its needs are learnt. Known concepts appear nowhere."""

    needs: csr_array
    teaches: csr_array
    """`needs` and `teaches` are resources × concepts."""
    cost: Floats
    goals: Ints
    resources: Ints
    """The number of each resource in the whole graph; `concepts` likewise."""
    concepts: Ints

    @cached_property
    def teachers(self) -> csr_array:
        return csr_array(self.teaches.T)

    def only(self, resources: Ints) -> Self:
        """The subproblem with only these resources, the concepts that they need, and the goals."""
        needs = self.needs[resources]
        wanted = np.zeros(len(self.concepts), np.bool_)
        wanted[needs.indices] = wanted[self.goals] = True
        return self.narrowed(resources, needs, wanted)

    def narrowed(self, resources: Ints, needs: csr_array, wanted: Bools) -> Self:
        kept = np.flatnonzero(wanted)
        goals = np.searchsorted(kept, self.goals[wanted[self.goals]])
        return type(self)(
            needs[:, kept],
            self.teaches[resources][:, kept],
            self.cost[resources],
            goals,
            self.resources[resources],
            self.concepts[kept],
        )

    def behind(self, goals: Ints, known: Bools, allowed: Bools) -> Self:
        """The subproblem that the goals could ever need: their teachers, those teachers' needs, and so on back."""
        seen, left, frontier = known.copy(), allowed.copy(), goals[~known[goals]]
        while len(frontier):
            seen[frontier] = True
            teachers, _ = entries(self.teachers, frontier)
            teachers = distinct(teachers[left[teachers]])
            left[teachers] = False
            needs, _ = entries(self.needs, teachers)
            frontier = distinct(needs[~seen[needs]])
        resources = np.flatnonzero(allowed & ~left)
        whole = type(self)(self.needs, self.teaches, self.cost, goals, self.resources, self.concepts)
        return whole.narrowed(resources, self.needs[resources], seen & ~known)

    def ordered(self, resources: Iterable[int]) -> list[int]:
        """The resources whose needs can be met, in an order that meets them. Ties go to the lower number."""
        waits = {resource: set(row(self.needs, resource)) for resource in resources}
        users: dict[int, list[int]] = {}
        for resource, needs in waits.items():
            for need in needs:
                users.setdefault(need, []).append(resource)
        ready, order = sorted(resource for resource, needs in waits.items() if not needs), []
        while ready:
            order.append(heapq.heappop(ready))
            for concept in row(self.teaches, order[-1]):
                for user in users.pop(concept, ()):
                    waits[user].discard(concept)
                    if not waits[user]:
                        heapq.heappush(ready, user)
        return order
