"""Small tensors, written by name."""

import numpy as np

from linkify.consensus.tensor import Coverage, Tensor, Votes
from linkify.schemas.consensus import Settings, Voter
from linkify_combiner.engine import run


def scope(votes, coverage=(), *, method="em", threshold=0.5, experts=(), muted=(), concepts=(), **flags):
    """Votes are (actor, resource, concept, yes); coverage is (actor, resource[, the concepts it knows])."""
    actors = list(dict.fromkeys([row[0] for row in (*votes, *coverage)]))
    resources = list(dict.fromkeys([row[1] for row in (*votes, *coverage)]))
    concepts = list(dict.fromkeys([*(vote[2] for vote in votes), *concepts]))

    def positions(names, rows, column):
        at = {name: number for number, name in enumerate(names)}
        return np.array([at[row[column]] for row in rows], np.int32)

    spans = [np.array([concepts.index(name) for name in (row[2:] or [concepts])[0]], int) for row in coverage]
    return Tensor(
        [Voter(name=name, expert=name in experts, muted=name in muted) for name in actors],
        resources,
        concepts,
        Votes(
            *(positions(names, votes, column) for column, names in enumerate((actors, resources, concepts))),
            np.array([vote[3] for vote in votes], bool),
            np.full(len(votes), np.nan),
        ),
        Coverage(positions(actors, coverage, 0), positions(resources, coverage, 1), np.arange(len(spans))),
        spans,
        settings=Settings(method=method, threshold=threshold),
        **flags,
    ).canonical()


class Outcome:
    """The result of a small tensor, by name."""

    def __init__(self, *args, **options):
        self.result = result = run(scope(*args, **options))
        tensor, pairs, dense = result.tensor, result.pairs, result.to_dense()
        self.listed = [
            (tensor.resources[j], tensor.concepts[k])
            for j, k in zip(pairs.resource, pairs.concept, strict=True)
        ]
        self.accepted = {pair for pair, yes in zip(self.listed, pairs.accepted, strict=True) if yes}
        self.skills = {skill.actor: skill for skill in result.skills}
        self.probability = {
            (resource, concept): dense[j, k]
            for j, resource in enumerate(tensor.resources)
            for k, concept in enumerate(tensor.concepts)
        }


def panel(resource, concept, yes="", no=""):
    """Votes on one pair by actors with one-letter names."""
    return [(actor, resource, concept, actor in yes) for actor in yes + no]


def covering(votes):
    return list(dict.fromkeys(vote[:2] for vote in votes))


def links(votes):
    return {vote[1:3] for vote in votes if vote[3]}


def mixed(seed, resources=40, concepts=5):
    """Actors a to f, who cover all concepts, some or none, and cast yeses and noes in and out of coverage."""
    random = np.random.default_rng(seed)
    names = [f"c{k:02}" for k in range(concepts)]
    truth = random.integers(concepts, size=resources)
    votes, coverage = [], []
    for actor, known in zip("abcdef", [names, names, names[:2], names[1:4], None, None], strict=True):
        for j in range(resources):
            if known and random.random() < 0.6:
                coverage.append((actor, f"r{j}", known))
            for k in {truth[j], random.integers(concepts)}:
                if random.random() < 0.5:
                    votes.append((actor, f"r{j}", names[k], (k == truth[j]) != (random.random() < 0.2)))
    return votes, coverage, names
