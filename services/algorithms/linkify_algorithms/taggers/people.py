"""People's votes, read through the API. The votes of algorithms and of the consensus are ignored."""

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
    """The accepted targets. A resource that was looked at and has none maps to an empty set."""
    no: Links = field(default_factory=dict)


def said_in(tensor: Tensor) -> Said:
    """People's majority on each link: the experts' or, if they tie or have not voted, the other people's."""
    vocabulary = (tensor.scope or "").partition(":")[2]
    names = [concept_path(vocabulary, key) for key in tensor.concepts] if tensor.tags else tensor.concepts
    expert = len(tensor.actors) + 1
    weight = [
        (one.kind == "person" and not one.muted) * (expert if one.expert else 1) for one in tensor.actors
    ]
    counts = np.array(weight, np.bool_)
    votes, looked = tensor.votes[counts[tensor.votes.actor]], tensor.coverage[counts[tensor.coverage.actor]]
    spans = [set(span.tolist()) for span in tensor.spans]
    covering = defaultdict(list)
    for actor, resource, span in zip(*(c.tolist() for c in looked.columns().values()), strict=True):
        covering[resource].append((actor, spans[span]))
    cast: dict[tuple[int, int], dict[int, bool]] = defaultdict(dict)
    for actor, resource, concept, yes, _ in zip(*(c.tolist() for c in votes.columns().values()), strict=True):
        cast[resource, concept][actor] = yes
    said = Said({tensor.resources[resource]: set() for resource in covering})
    for (resource, concept), explicit in cast.items():
        implied_noes = {actor: False for actor, span in covering.get(resource, ()) if concept in span}
        lead = sum(weight[actor] * (1 if yes else -1) for actor, yes in (implied_noes | explicit).items())
        # A tie adds no target, but still marks the resource as seen.
        side = said.yes if lead > 0 else said.no
        side.setdefault(tensor.resources[resource], set()).update([names[concept]] * (lead != 0))
    # What a resource inherits from its whole is an expert's word too, and gives way to any word on the resource.
    heirs = set(tensor.full_heirs.resource.tolist()) - covering.keys()
    for resource in heirs:
        said.yes.setdefault(tensor.resources[resource], set())
    for resource, concept in zip(
        tensor.inherited.resource.tolist(), tensor.inherited.concept.tolist(), strict=True
    ):
        if resource in heirs and (resource, concept) not in cast:
            said.yes[tensor.resources[resource]].add(names[concept])
    return said


class People:
    """People's votes by scope. Each scope is fetched once."""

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
