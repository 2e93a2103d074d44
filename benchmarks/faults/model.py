"""What the drill knows must be true, kept apart from the server's own bookkeeping."""

import threading
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

import numpy as np

from linkify.consensus.tensor import Tensor

SITE = "https://example.org/"
STAMPS = 100_000

Pair = tuple[str, str]
"""A resource's URL and a concept's key."""
State = dict[Pair, int]
"""An actor's votes. Each holds, as its score, the number of the write that cast it; negative for a no."""


def score_of(stamp: int) -> float:
    return 1 - abs(stamp) / STAMPS


def state_in(tensor: Tensor, actor: str) -> State:
    mine = [at for at, voter in enumerate(tensor.actors) if voter.name == actor]
    votes = tensor.votes[np.isin(tensor.votes.actor, mine)]
    stamps = np.rint((1 - votes.score) * STAMPS).astype(int) * np.where(votes.yes, 1, -1)
    rows = zip(votes.resource.tolist(), votes.concept.tolist(), stamps.tolist(), strict=True)
    return {
        (tensor.resources[resource], tensor.concepts[concept]): stamp for resource, concept, stamp in rows
    }


class History:
    """The whole states that something has gone through, or may have, as digests."""

    def __init__(self) -> None:
        self._digests = [hash(frozenset())]
        self.floor = 0
        """A read that starts now must see this state or a later one."""

    def offer(self, state: Iterable[Hashable]) -> None:
        """Call it before the write is sent."""
        self._digests.append(hash(frozenset(state)))

    def acknowledge(self) -> None:
        self.floor = len(self._digests) - 1

    def find(self, seen: Iterable[Hashable], floor: int) -> int | None:
        """Which state this is. None for a mixture of states, or one from before `floor`."""
        digest, later = hash(frozenset(seen)), self._digests[floor:]
        return floor + later.index(digest) if digest in later else None


@dataclass
class Report:
    faults: Counter[str] = field(default_factory=Counter)
    counts: Counter[str] = field(default_factory=Counter)
    breaches: list[str] = field(default_factory=list)
    settled_in: float | None = None
    widest_gap: float = 0
    """Between a published probability and the offline one."""
    _lock: threading.Lock = field(default_factory=threading.Lock, repr=False)

    def count(self, what: str, times: int = 1) -> None:
        with self._lock:
            self.counts[what] += times

    def expect(self, truth: object, breach: str) -> None:
        if not truth:
            self.breaches.append(breach)
