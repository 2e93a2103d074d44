"""What each concept costs at most, what the goals cost at least, and which resources look promising."""

import heapq
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from linkify.columnar.arrays import Floats, Ints, distinct, run_starts
from linkify_api.paths.solver.problem import Problem, entries, row

NEVER = 2**30


@dataclass(frozen=True)
class Estimates:
    """A concept's value is its cheapest resource's cost plus the values of that one's needs, as if no two
    needs shared anything (the additive estimate of Bonet and Geffner, 2001)."""

    problem: Problem
    value: Floats
    resource_value: Floats
    best: Ints
    """The resource that gives each concept its value. Following these back from a concept never forms a cycle."""
    turn: Ints
    """The round in which each resource could first be taken; `NEVER` if it cannot."""

    @classmethod
    def of(cls, problem: Problem) -> Self:
        """Compute the estimates by Dijkstra's method, fixing a band of values at a time so that it vectorises."""
        resources, concepts = problem.needs.shape
        users, waits = csr_array(problem.needs.T), np.diff(problem.needs.indptr)
        value, best, final = np.full(concepts, np.inf), np.full(concepts, -1), np.zeros(concepts, np.bool_)
        total, turn = problem.cost.astype(float), np.full(resources, NEVER)
        ready: Ints = np.flatnonzero(waits == 0)
        pending, rounds = np.empty(0, np.int64), 0
        # Within a band a concept may be fixed a little too early, which costs the estimate at most the band.
        band = float(np.median(problem.cost)) / 2 if resources else 0.0
        while True:
            turn[ready], rounds = rounds, rounds + 1
            taught, sizes = entries(problem.teaches, ready)
            by = np.repeat(ready, sizes)
            better = (total[by] < value[taught]) & ~final[taught]
            taught, by = taught[better], by[better]
            order = np.lexsort((total[by], taught))
            order = order[run_starts(taught[order])]
            taught, by = taught[order], by[order]
            pending = np.concatenate([pending, taught[best[taught] < 0]])
            value[taught], best[taught] = total[by], by
            if not len(pending):
                return cls(problem, value, np.where(turn < NEVER, total, np.inf), best, turn)
            now = value[pending] <= value[pending].min() * 1.02 + band
            fixed, pending = pending[now], pending[~now]
            final[fixed] = True
            touched, sizes = entries(users, fixed)
            np.add.at(total, touched, np.minimum(np.repeat(value[fixed], sizes), 1e200))
            np.subtract.at(waits, touched, np.ones(len(touched), waits.dtype))
            ready = distinct(touched[waits[touched] == 0])

    def plan(self) -> set[int]:
        chosen: set[int] = set()
        open_needs = self.problem.goals.tolist()
        while open_needs:
            if (resource := int(self.best[open_needs.pop()])) not in chosen:
                chosen.add(resource)
                open_needs += row(self.problem.needs, resource)
        return chosen

    def promising(self, count: int, seeds: set[int]) -> Ints:
        """A subset of resources to search in.

        It holds the seeds, about `count` resources whose estimates are closest to those of each concept's best
        resource, and the best resources for everything that these need.
        """
        problem, chosen, seen = self.problem, set(seeds), set()
        wanted = [*problem.goals.tolist(), *(need for seed in seeds for need in row(problem.needs, seed))]
        heap = [(0.0, ~concept) for concept in sorted(set(wanted))][::-1]
        while heap and (len(chosen) < count or heap[0][1] < 0):
            regret, item = heapq.heappop(heap)
            if item >= 0:
                chosen.add(item)
                for need in row(problem.needs, item):
                    heapq.heappush(heap, (regret, ~need))
            elif ~item not in seen:
                seen.add(~item)
                teachers = row(problem.teachers, ~item)
                # Regret is relative to the concept's value: the costlier a concept, the more shared needs can save.
                for teacher, more in zip(
                    teachers,
                    (self.resource_value[teachers] / (self.value[~item] + 1e-9) - 1).tolist(),
                    strict=True,
                ):
                    if more < np.inf and teacher not in chosen:
                        heapq.heappush(heap, (regret + max(more, 0), teacher))
        return np.array(sorted(chosen), np.int64)

    def lower_bound(self) -> float:
        """A lower bound on the cost of any path, exact where every concept has one resource that teaches it.

        A concept is forced if it is a goal, or all teachers of a forced one need it. Each forced concept costs at
        least its cheapest share of a resource.
        """
        problem, possible = self.problem, self.turn < NEVER
        forced, frontier, sure = set(), problem.goals.tolist(), set()
        while frontier:
            if (concept := frontier.pop()) not in forced:
                forced.add(concept)
                teachers = [teacher for teacher in row(problem.teachers, concept) if possible[teacher]]
                sure |= set(teachers) if len(teachers) == 1 else set()
                frontier += set.intersection(*(set(row(problem.needs, teacher)) for teacher in teachers))
        forced -= {concept for resource in sure for concept in row(problem.teaches, resource)}
        shares = (
            min(
                problem.cost[teacher] / len(forced.intersection(row(problem.teaches, teacher)))
                for teacher in row(problem.teachers, concept)
                if possible[teacher]
            )
            for concept in forced
        )
        return float(problem.cost[list(sure)].sum() + sum(shares))

    def greedy(self) -> set[int]:
        """A greedy plan, from the goals back: for the latest open need, the resource that meets most for its cost."""
        problem, chosen = self.problem, set()
        open_needs, met = {goal: int(self.turn[self.best[goal]]) for goal in problem.goals.tolist()}, set()

        def meets(resource: int) -> list[int]:
            return [
                one
                for one in row(problem.teaches, resource)
                if self.turn[resource] <= open_needs.get(one, -1)
            ]

        while open_needs:
            latest = max(open_needs, key=open_needs.__getitem__)
            options = [one for one in row(problem.teachers, latest) if self.turn[one] <= open_needs[latest]]
            resource = min(
                options, key=lambda one: (problem.cost[one] / len(meets(one)), len(row(problem.needs, one)))
            )
            for concept in meets(resource):
                met.add(concept)
                del open_needs[concept]
            chosen.add(resource)
            open_needs |= {
                need: int(self.turn[self.best[need]])
                for need in row(problem.needs, resource)
                if need not in met
            }
        return chosen
