"""Solves a problem in stages: a quick first path, local search, then the integer program."""

import time
from dataclasses import dataclass

import numpy as np

from linkify.columnar.arrays import Ints
from linkify_api.paths.solver.estimates import NEVER, Estimates
from linkify_api.paths.solver.problem import Problem
from linkify_api.paths.solver.search import Search

SEARCHED = 1_500
"""The number of promising resources that the local search works among."""
_PROGRAM_RATE = 400
"""About how many resources the integer program is given for each second that it has."""


@dataclass(frozen=True)
class Solution:
    resources: Ints
    """The chosen resources, by their numbers in the whole graph."""
    cost: float
    bound: float

    @property
    def optimal(self) -> bool:
        return self.cost <= self.bound + 1e-6 * max(self.cost, 1)


def _solution(problem: Problem, plan: set[int], bound: float) -> Solution:
    chosen = sorted(plan)
    cost = float(problem.cost[chosen].sum())
    return Solution(problem.resources[chosen], cost, min(bound, cost))


def _within(problem: Problem, solution: Solution) -> set[int]:
    return set(np.searchsorted(problem.resources, solution.resources).tolist())


def first(estimates: Estimates, *, greedy: bool) -> Solution:
    """A quick path: the greedy plan or, without `greedy`, the cheaper of that and `Estimates.plan`."""
    bound, found = estimates.lower_bound(), []
    for plan in [estimates.greedy(), *([] if greedy else [estimates.plan()])]:
        part = estimates.problem.only(np.array(sorted(plan), np.int64))
        found.append(_solution(part, Search(part).pruned(set(range(len(plan)))), bound))
    return min(found, key=lambda solution: solution.cost)


def core(estimates: Estimates, start: Solution, seconds: float) -> tuple[Problem, bool]:
    """The part of the problem that can be searched in `seconds`, and whether that is the whole problem."""
    possible, size = np.flatnonzero(estimates.turn < NEVER), max(SEARCHED, int(4 * _PROGRAM_RATE * seconds))
    whole = len(possible) <= size
    seeds = _within(estimates.problem, start) | estimates.plan()
    return estimates.problem.only(possible if whole else estimates.promising(size, seeds)), whole


def improve(problem: Problem, whole: bool, start: Solution, seconds: float, *, searching: float) -> Solution:
    """Local search for at most the share `searching` of the time, then the integer program for the rest."""
    from linkify_api.paths.solver import program

    deadline, best, estimates = time.monotonic() + seconds, start, Estimates.of(problem)

    def part_of(size: int) -> Problem:
        return (
            problem
            if size >= len(problem.cost)
            else problem.only(estimates.promising(size, _within(problem, best)))
        )

    if searching:
        part = part_of(SEARCHED)
        plan = Search(part).improved(_within(part, best), time.monotonic() + searching * seconds)
        best = _solution(part, plan, best.bound)
    # Solve ever larger subproblems. Only the whole problem's bound holds for every path.
    size = max(int(_PROGRAM_RATE * min(seconds, 1)), 4 * len(best.resources))
    while not best.optimal and (left := deadline - time.monotonic()) > 0.05:
        part = part_of(size)
        found, bound = program.solve(part, left)
        bound = max(best.bound, bound) if whole and part is problem else best.bound
        # The solver works to a tolerance, so its answer is checked.
        search, usable = Search(part), set(part.ordered(found or ()))
        taken = search.pruned(usable) if search.works(usable) else _within(part, best)
        best = min(
            _solution(part, _within(part, best), bound),
            _solution(part, taken, bound),
            key=lambda one: round(one.cost, 9),
        )
        if part is problem:
            break
        size *= 2
    return best
