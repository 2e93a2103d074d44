"""Local search: drop a part of the path, and find the cheapest way to make up for it."""

import heapq
import random
import time
from collections.abc import Collection

from linkify_api.paths.solver.problem import Problem, row

_KEPT = 0.02
"""In a move, a resource that stays in the path costs this share of its cost, so that it is preferred but not free."""
_TRIES = 12
"""The search ends after this many tries without a gain, for each resource of the path."""


class Search:
    """Local search on a problem, held as Python lists, which at this size are quicker than arrays."""

    def __init__(self, problem: Problem) -> None:
        resources, concepts = problem.needs.shape
        self.needs, self.teaches = (
            [row(table, at) for at in range(resources)] for table in (problem.needs, problem.teaches)
        )
        self.cost: list[float] = problem.cost.tolist()
        self.goals: set[int] = set(problem.goals.tolist())
        self.users: list[list[int]] = [[] for _ in range(concepts)]
        for resource, needs in enumerate(self.needs):
            for need in needs:
                self.users[need].append(resource)
        self.waits = [len(needs) for needs in self.needs]
        self.starts = [resource for resource, needs in enumerate(self.needs) if not needs]

    def total(self, plan: Collection[int]) -> float:
        return sum(self.cost[resource] for resource in plan)

    def improved(self, plan: set[int], deadline: float) -> set[int]:
        """The best plan that local search finds from `plan`. Seeded, so repeatable unless the time runs out."""
        rng, best = random.Random(0), self.pruned(plan)
        current, idle = best, 0
        while idle < _TRIES * len(best) and time.monotonic() < deadline:
            cost, members = self.cost.copy(), sorted(current)
            # Drop a resource with those that lead up to it, or a few at random.
            dropped = (
                self._leading_to(rng.choice(members), current, rng.randint(1, 8))
                if rng.random() < 0.7
                else set(rng.sample(members, min(3, len(members))))
            )
            for resource in members:
                cost[resource] *= rng.uniform(1, 3) if resource in dropped else _KEPT
            found = self.pruned(self._cheapest(cost))
            idle = 0 if self.total(found) < self.total(best) - 1e-9 else idle + 1
            if self.total(found) <= self.total(best) * 1.02:
                current = found
                best = min(best, found, key=self.total)
        return best

    def pruned(self, plan: set[int]) -> set[int]:
        """The plan without its redundant resources, which are removed costliest first."""
        plan, changed = set(plan), True
        while changed:
            changed, taught = False, dict.fromkeys(self.goals.union(*(self.needs[one] for one in plan)), 0)
            for concept in (concept for one in plan for concept in self.teaches[one] if concept in taught):
                taught[concept] += 1
            for resource in sorted(plan, key=lambda one: (-self.cost[one], one)):
                if all(taught.get(concept, 2) > 1 for concept in self.teaches[resource]) and self.works(
                    plan - {resource}
                ):
                    plan.remove(resource)
                    changed = True
                    break
        return plan

    def works(self, plan: set[int]) -> bool:
        waits = {one: self.waits[one] for one in plan}
        learnt: set[int] = set()
        ready = [one for one in plan if not waits[one]]
        for resource in ready:
            for concept in set(self.teaches[resource]) - learnt:
                learnt.add(concept)
                for user in plan.intersection(self.users[concept]):
                    waits[user] -= 1
                    if not waits[user]:
                        ready.append(user)
        return len(ready) == len(plan) and self.goals <= learnt

    def _leading_to(self, resource: int, plan: set[int], count: int) -> set[int]:
        found = [resource]
        for one in found:
            if len(found) < count:
                needs = set(self.needs[one])
                found += [
                    other
                    for other in sorted(plan)
                    if other not in found and not needs.isdisjoint(self.teaches[other])
                ]
        return set(found[:count])

    def _cheapest(self, cost: list[float]) -> set[int]:
        """A plan by Dijkstra's method under the additive estimate, until the goals are reached. Overwrites `cost`."""
        waits, users, teaches, left = self.waits.copy(), self.users, self.teaches, len(self.goals)
        best = [-1] * len(users)
        heap = [(cost[resource], resource) for resource in self.starts]
        heapq.heapify(heap)
        while left:
            value, resource = heapq.heappop(heap)
            for concept in teaches[resource]:
                if best[concept] < 0:
                    best[concept] = resource
                    left -= concept in self.goals
                    for user in users[concept]:
                        cost[user] += value
                        waits[user] -= 1
                        if not waits[user]:
                            heapq.heappush(heap, (cost[user], user))
        plan: set[int] = set()
        open_needs = list(self.goals)
        while open_needs:
            if (resource := best[open_needs.pop()]) not in plan:
                plan.add(resource)
                open_needs += self.needs[resource]
        return plan
