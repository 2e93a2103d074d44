"""Votes drawn from the model itself, so that the truth and the actors' rates are known."""

from dataclasses import dataclass

import numpy as np

from linkify.columnar.arrays import Bools, Floats, distinct, distinct_rows
from linkify.consensus.tensor import Coverage, Tensor, Votes
from linkify.schemas.consensus import Voter


@dataclass(frozen=True)
class World:
    votes: Bools
    truth: Bools
    rates: Floats
    miss: Floats
    false: Floats

    def ideal(self) -> Bools:
        """The decisions of a decoder that is told the true parameters."""
        yes, no = np.log((1 - self.miss) / self.false), np.log(self.miss / (1 - self.false))
        log_odds = np.log(self.rates / (1 - self.rates)) + np.tensordot(yes - no, self.votes, 1) + no.sum()
        return np.asarray(log_odds > 0)


def world(seed: int | list[int], actors: int, resources: int, concepts: int, max_error: float) -> World:
    """Tag rates are uniform on 0–0.1, and each actor's two error rates uniform up to `max_error`."""
    random = np.random.default_rng(seed)
    rates = random.uniform(0, 0.1, concepts)
    miss, false = np.maximum(random.uniform(0, max_error, (2, actors)), 1e-12)
    truth = random.random((resources, concepts)) < rates
    votes = [random.random(truth.shape) < np.where(truth, 1 - q, r) for q, r in zip(miss, false, strict=True)]
    return World(np.array(votes), truth, rates, miss, false)


def catalogue(seed: int, resources: int, concepts: int, people: int = 1_000) -> tuple[Tensor, np.ndarray]:
    """About ten votes a resource from 10 algorithms and some occasional people, and each one's true concept.

    An algorithm covers nine resources in ten and gives each about one tag. A person works on one resource
    in a thousand: every other person tags under coverage, and the rest vote on single links.
    """
    random = np.random.default_rng(seed)
    popularity = 1 / np.arange(10, concepts + 10)
    truth = random.choice(concepts, resources, p=popularity / popularity.sum())
    votes, coverage = [], []
    for actor in range(10 + people):
        if actor < 10:
            seen = np.flatnonzero(random.random(resources) < 0.9)
        else:
            seen = distinct(random.integers(resources, size=resources // 1_000))
        found = random.random(len(seen)) < random.uniform(0.5, 0.9)
        added = random.random(len(seen)) < random.uniform(0.1, 0.6)
        if actor < 10 or actor % 2:
            coverage.append(np.stack([np.full(len(seen), actor), seen]))
            wrong, yes = seen[added], np.ones(found.sum() + added.sum(), np.int64)
            seen = seen[found]
        else:
            wrong = seen[added]
            yes = np.concatenate([found, random.random(len(wrong)) < 0.2])
        resource = np.concatenate([seen, wrong])
        concept = np.concatenate([truth[seen], random.integers(concepts, size=len(wrong))])
        rows = np.stack([np.full(len(yes), actor), resource, concept, yes])
        votes.append(rows[:, distinct_rows(resource, concept)].astype(np.int32))
    actor, resource, concept, yes = np.concatenate(votes, axis=1)
    looker, looked_at = np.concatenate(coverage, axis=1).astype(np.int32)
    tensor = Tensor(
        [Voter(name=f"{at:05}", kind="algorithm" if at < 10 else "person") for at in range(10 + people)],
        [f"{at:08}" for at in range(resources)],
        [f"{at:05}" for at in range(concepts)],
        Votes(actor, resource, concept, yes.astype(np.bool_), np.full(len(yes), np.nan, np.float32)),
        Coverage(looker, looked_at, np.zeros(len(looker), np.int32)),
        [np.arange(concepts, dtype=np.int32)],
    )
    return tensor.canonical(), truth
