"""Against a checker and a brute force that share nothing with the solver."""

import itertools
import random

import numpy as np
import pytest

from linkify_api.paths.graph import Graph
from linkify_api.paths.matrices import table
from linkify_api.paths.solver import solving
from linkify_api.paths.solver.estimates import Estimates


class World:
    """A few concepts and resources at random, with cycles of prerequisites and of resources."""

    def __init__(self, seed):
        dice = random.Random(seed)
        self.concepts = concepts = range(dice.randint(4, 8))
        self.prerequisites = {tuple(dice.sample(concepts, 2)) for _ in range(dice.randint(0, 4))}
        self.teaches, self.requires = (
            [set(dice.sample(concepts, dice.choice(sizes))) for _ in range(11)]
            for sizes in ((1, 1, 2, 3), (0, 0, 1, 1, 2))
        )
        self.minutes = [dice.randint(0, 9) for _ in self.teaches]
        self.goals, self.given = set(dice.sample(concepts, 2)), set(dice.sample(concepts, dice.randint(0, 1)))
        self.before = {concept: {concept} for concept in concepts}
        for _, (first, second) in itertools.product(concepts, self.prerequisites):
            self.before[second] |= self.before[first]
        self.mates = {
            one: {other for other in self.before[one] if one in self.before[other]} for one in concepts
        }

    def needs(self, resource):
        taught, required = self.teaches[resource], self.requires[resource]
        implied = {
            first
            for one in taught
            for first, second in self.prerequisites
            if second in self.mates[one] and first not in self.mates[one]
        }
        implied |= {one for one in required if not self.mates[one] & taught}
        return required | ({mate for one in implied for mate in self.mates[one]} - taught)

    def is_valid(self, path, in_order=True):
        learnt, left = {one for concept in self.given for one in self.before[concept]}, list(path)
        while (
            step := next((one for one in left[: 1 if in_order else None] if self.needs(one) <= learnt), None)
        ) is not None:
            learnt |= self.teaches[step]
            left.remove(step)
        return not left and all(self.before[goal] <= learnt for goal in self.goals)

    def least(self):
        subsets = (subset for size in range(9) for subset in itertools.combinations(range(11), size))
        by_cost = sorted((sum(self.minutes[one] for one in subset), subset) for subset in subsets)
        return next((cost for cost, subset in by_cost if self.is_valid(subset, in_order=False)), None)

    def estimates(self):
        def matrix(pairs, rows):
            return table(*np.array(list(pairs), int).reshape(-1, 2).T, (rows, len(self.concepts)))

        teaches, requires = (
            matrix(((at, one) for at, some in enumerate(sets) for one in some), 11)
            for sets in (self.teaches, self.requires)
        )
        prerequisites = matrix((pair[::-1] for pair in self.prerequisites), len(self.concepts))
        graph = Graph.of(
            prerequisites,
            teaches,
            requires,
            np.array(self.minutes, float),
            advice=None,
            concept_ids=None,
            resource_ids=None,
            kinds=[],
            kind=None,
        )
        goals, known = (
            graph.with_groups(np.array(list(self.goals))),
            graph.with_prerequisites(np.array(list(self.given), int)),
        )
        return Estimates.of(graph.whole.behind(goals, known, np.ones(11, bool)))


@pytest.mark.parametrize("seed", range(100))
def test_every_path_is_valid_and_the_best_is_found_and_proven(seed):
    world = World(seed)
    estimates, least = world.estimates(), world.least()
    problem = estimates.problem
    assert np.isinf(estimates.value[problem.goals]).any() == (least is None)
    if least is None:
        return
    greedy, start = (solving.first(estimates, greedy=flag) for flag in (True, False))
    part, whole = solving.core(estimates, start, 20)
    improved = [solving.improve(part, whole, start, 20, searching=share) for share in (0, 0.8)]
    for solution in (greedy, start, *improved):
        order = problem.resources[
            problem.ordered(np.searchsorted(problem.resources, solution.resources).tolist())
        ]
        assert (len(order), world.is_valid(order.tolist())) == (len(solution.resources), True)
        assert solution.bound - 1e-6 <= least <= solution.cost
    assert [(solution.cost, solution.optimal) for solution in improved] == [(least, True)] * 2
