"""Advice: the `prerequisite_of` links between resources, which say what to read first.

Most are a linker's guesses, and chains of them run through half a book. So a path follows them only near its goals.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from linkify.columnar.arrays import Bools, Floats, Ints, distinct
from linkify_api.paths.matrices import product, table
from linkify_api.paths.solver import solving
from linkify_api.paths.solver.estimates import Estimates
from linkify_api.paths.solver.problem import Problem, entries, row

LEAST_CONFIDENCE = 0.5
MOST_STEPS = 25
_EXTRA_STEPS = 5
"""What advice may add to a path that has `MOST_STEPS` without it."""
_TRIED = 30


@dataclass(frozen=True)
class Advice:
    later: Ints
    earlier: Ints
    confidence: Floats
    """These three hold an entry for each link. Resources go by their numbers in the graph."""
    introduces: csr_array
    """Resources × concepts: of the resources with advice, the first that teaches each concept."""

    @classmethod
    def of(
        cls, later: Ints, earlier: Ints, confidence: Floats, teaches: csr_array, prerequisites: csr_array
    ) -> Self:
        """Keeps the confident links, but none that would close a cycle among the concepts."""
        advised = distinct(np.concatenate([later, earlier]))
        taught, sizes = entries(teaches, advised)
        concepts, first = np.unique(taught, return_index=True)
        introduces = table(advised.repeat(sizes)[first], concepts, teaches.shape)
        sure = cls(later, earlier, confidence, introduces).only(confidence >= LEAST_CONFIDENCE)
        _, group = connected_components(sure.concepts + prerequisites, connection="strong")
        groups = introduces @ table(np.arange(len(group)), group, (len(group), len(group)))
        return sure.only(groups[sure.later].multiply(groups[sure.earlier]).sum(axis=1) == 0)

    def only(self, links: Bools | Ints) -> Self:
        return type(self)(self.later[links], self.earlier[links], self.confidence[links], self.introduces)

    @cached_property
    def concepts(self) -> csr_array:
        """Concepts × the concepts to learn before them."""
        return product(csr_array(self.introduces[self.later].T), self.introduces[self.earlier])

    def near(self, goals: Ints) -> tuple[list[int], list[int]]:
        """The links that lead straight to the goals, and those further back; the nearest and surest first.

        Past the second level, a chain of links goes on only while the product of its confidences is high.
        """
        weight = (self.introduces @ np.isin(np.arange(self.introduces.shape[1]), goals)).astype(np.float64)
        direct, found = np.count_nonzero(weight[self.later]), list[int]()
        for level in range(MOST_STEPS):
            strength = weight[self.later] * self.confidence
            strength[strength < (LEAST_CONFIDENCE if level > 1 else 0)] = 0
            links = np.flatnonzero(strength)
            found += links[np.argsort(-strength[links], kind="stable")][:_TRIED].tolist()
            weight = np.zeros(len(weight))
            np.maximum.at(weight, self.earlier, strength)
        found = list(dict.fromkeys(found))[:_TRIED]
        return found[:direct], found[direct:]

    def added_to(self, whole: Problem) -> Problem:
        """The problem in which resources also need what this advice puts before their concepts."""
        needs = product(whole.teaches, self.concepts) > whole.teaches
        return replace(whole, needs=csr_array(whole.needs + needs))


class Planner:
    """Widens the problem behind some goals with as much of the advice near them as a short path can hold.

    What the goals themselves need is never cut. What only an advised step needs may be, and is then `assumed`.
    """

    def __init__(self, whole: Problem, goals: Ints, known: Bools, allowed: Bools) -> None:
        self._whole, self._goals, self._known, self._allowed = whole, goals, known, allowed
        self.problem = whole.behind(goals, known, allowed)
        self._steps: Ints = np.empty(0, np.int64)
        self._followed: list[int] = []
        self._cut = np.zeros(len(known), np.bool_)
        self._most = MOST_STEPS

    @property
    def assumed(self) -> Ints:
        """The concepts that a step needs, and that were cut to keep the path short."""
        needs = distinct(entries(self._whole.needs, self._steps)[0])
        return np.setdiff1d(needs[self._cut[needs]], entries(self._whole.teaches, self._steps)[0])

    def follow(self, advice: Advice) -> None:
        direct, further = advice.near(self._goals[~self._known[self._goals]])
        if not direct or (steps := _first_path(self.problem)) is None:
            return
        self._steps = steps
        if len(steps) >= MOST_STEPS:
            self._most = len(steps) + _EXTRA_STEPS
        # The goals' own advice has the first claim on the steps, so at first all that it needs is cut.
        self._cut = ~self._known
        self._cut[self.problem.concepts] = False
        for link in direct:
            self._try(advice, [link], row(advice.introduces, advice.earlier[link]))
        for _ in range(MOST_STEPS):
            if not sum(self._try(advice, [], [one]) for one in self.assumed[::-1][:_TRIED].tolist()):
                break
        self._cut = np.isin(np.arange(len(self._cut)), self.assumed)
        for link in further:
            if advice.later[link] in self._steps:
                self._try(advice, [link], [])
        # The advice among the steps that were taken puts them in order.
        inside = np.isin(advice.later, self._steps) & np.isin(advice.earlier, self._steps)
        self._try(advice, np.flatnonzero(inside).tolist(), [])

    def _try(self, advice: Advice, links: list[int], restored: list[int]) -> bool:
        """Follow these links too, and no longer cut these concepts, if a short enough path is left."""
        cut, followed = self._cut.copy(), self._followed + links
        cut[restored] = False
        whole = advice.only(np.array(followed, np.int64)).added_to(self._whole)
        problem = whole.behind(self._goals, self._known | cut, self._allowed)
        steps = _first_path(problem)
        if steps is None or len(steps) > self._most:
            return False
        self.problem, self._steps, self._followed, self._cut = problem, steps, followed, cut
        return True


def _first_path(problem: Problem) -> Ints | None:
    estimates = Estimates.of(problem)
    if np.isinf(estimates.value[problem.goals]).any():
        return None
    return solving.first(estimates, greedy=False).resources
