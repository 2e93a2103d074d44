"""What people have said, read through the API. Algorithms and the consensus are never heard."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from linkify.client import Client
from linkify.consensus.tensor import Tensor
from linkify.formats.catalog import concept_path

Links = dict[str, set[str]]
"""Targets by source. A resource goes by its URL, and a concept by its path."""


@dataclass(frozen=True)
class Said:
    yes: Links = field(default_factory=dict)
    """A resource that was looked at, and of which nothing holds, has an empty set."""
    no: Links = field(default_factory=dict)


def said_in(tensor: Tensor) -> Said:
    """The majority on each link: of the experts, or if they tie or are silent, of the other people."""
    vocabulary = (tensor.scope or "").partition(":")[2]
    names = [concept_path(vocabulary, key) for key in tensor.concepts] if tensor.tags else tensor.concepts
    expert = len(tensor.actors) + 1
    voice = [
        (one.kind == "person" and not one.muted) * (expert if one.expert else 1) for one in tensor.actors
    ]
    heard = np.array(voice, np.bool_)
    votes, looked = tensor.votes[heard[tensor.votes.actor]], tensor.coverage[heard[tensor.coverage.actor]]
    spans = [set(span.tolist()) for span in tensor.spans]
    lookers = defaultdict(list)
    for actor, resource, span in zip(*(c.tolist() for c in looked.columns().values()), strict=True):
        lookers[resource].append((actor, spans[span]))
    cast: dict[tuple[int, int], dict[int, bool]] = defaultdict(dict)
    for actor, resource, concept, yes, _ in zip(*(c.tolist() for c in votes.columns().values()), strict=True):
        cast[resource, concept][actor] = yes
    said = Said({tensor.resources[resource]: set() for resource in lookers})
    for (resource, concept), explicit in cast.items():
        silent = {actor: False for actor, span in lookers.get(resource, ()) if concept in span}
        lead = sum(voice[actor] * (1 if yes else -1) for actor, yes in (silent | explicit).items())
        side = said.yes if lead > 0 else said.no  # A tie teaches nothing, but is no longer unseen.
        side.setdefault(tensor.resources[resource], set()).update([names[concept]] * (lead != 0))
    return said


class People:
    """Each scope is read once."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self.scopes = {scope.name for scope in client.scopes.list()}
        self._said: dict[str, Said] = {}

    def said(self, scope: str) -> Said:
        if scope not in self._said:
            self._said[scope] = said_in(self._client.scopes.tensor(scope)) if scope in self.scopes else Said()
        return self._said[scope]

    def links(self, scope: str) -> Iterator[tuple[str, str]]:
        return ((source, target) for source, targets in self.said(scope).yes.items() for target in targets)
