"""A server's content as a library."""

from collections import defaultdict
from collections.abc import Collection, Iterator

import numpy as np

from linkify.client import Client
from linkify.consensus.tensor import Tensor
from linkify.formats.catalog import concept_path
from linkify_algorithms.linkers.library import Library
from linkify_algorithms.taggers.people import Links, said_in


def read_library(client: Client, linkers: Collection[str] = ()) -> Library:
    """`linkers` are the names of the actors whose tags do not make a resource count as tagged."""
    stored = {one.id: one.model_copy(update={"markup": None}) for one in client.resources.list()}
    collections = {
        name: [one.id for one in client.collections.resources(name) if one.id in stored]
        for name in sorted(collection.name for collection in client.collections.list())
    }
    resources = {id: stored[id] for ids in collections.values() for id in ids} | stored
    concepts = {one.id: one for one in client.concepts.list()}
    live = resources.keys() | concepts.keys()
    links, refused = (defaultdict[str, list[tuple[int, int]]](list) for _ in range(2))
    judged = defaultdict[str, set[int]](set)
    for scope in client.scopes.list():
        relation, _, vocabulary = scope.name.partition(":")
        tensor = client.scopes.tensor(scope.name)
        said = said_in(tensor)
        links[relation] += [link for link in _by_id(said.yes, tensor, vocabulary) if live.issuperset(link)]
        refused[relation] += [link for link in _by_id(said.no, tensor, vocabulary) if live.issuperset(link)]
        if vocabulary and relation != "requires":
            judged[vocabulary] |= _judged(tensor, linkers)
    return Library(resources, concepts, collections, dict(links), dict(refused), dict(judged))


def _by_id(links: Links, tensor: Tensor, vocabulary: str) -> Iterator[tuple[int, int]]:
    names = [concept_path(vocabulary, key) for key in tensor.concepts] if vocabulary else tensor.concepts
    sources = dict(zip(tensor.resources, tensor.resource_ids.tolist(), strict=True))
    targets = dict(zip(names, tensor.concept_ids.tolist(), strict=True))
    return ((sources[source], targets[target]) for source in links for target in sorted(links[source]))


def _judged(tensor: Tensor, linkers: Collection[str]) -> set[int]:
    counts = np.array([one.name not in linkers and not one.muted for one in tensor.actors], np.bool_)
    votes, looked = tensor.votes, tensor.coverage
    rows = votes.resource[votes.yes & counts[votes.actor]], looked.resource[counts[looked.actor]]
    return set(tensor.resource_ids[np.concatenate([*rows, tensor.heirs.resource])].tolist())
