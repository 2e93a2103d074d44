"""What people's other links imply for a vocabulary, and the tagger that votes by it."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from linkify.columnar.arrays import Floats, Ints
from linkify.schemas.scopes import scope_name
from linkify_algorithms.taggers.corpus import Corpus, Examples
from linkify_algorithms.taggers.linear import Linear
from linkify_algorithms.taggers.people import Links, People

CARRIED = 0.95


def _grouped(pairs: Iterable[tuple[str, str]]) -> Links:
    links = defaultdict(set)
    for source, target in pairs:
        links[source].add(target)
    return dict(links)


def _step(nodes: Iterable[str], links: Links) -> set[str]:
    return {target for node in nodes for target in links.get(node, ())}


def _nearest(start: set[str], links: Links, found: Links) -> set[str]:
    """Breadth-first search from `start` along `links`: the entries of `found` at the nearest nodes that have any."""
    seen = set(start)
    while start and not _step(start, found):
        start = _step(start, links) - seen
        seen |= start
    return _step(start, found)


def implied(people: People, relation: str, vocabulary: str, concepts: Iterable[str]) -> tuple[Links, Links]:
    """What people's other links imply for each resource, as `Corpus.placed` and `Corpus.carried`.

    The first is the candidate concepts: those that its section teaches, or the parts of its broader tags. The
    second is the concepts that its tags in other vocabularies imply.
    """
    wholes = people.said("part_of").yes
    parts = _grouped((whole, part) for part, whole in people.links("part_of"))
    own = {concept: {concept} for concept in concepts}
    same = [*people.links("same_as"), *((second, first) for first, second in people.links("same_as"))]
    ours = own | _grouped(pair for pair in same if pair[1] in own and pair[0] not in own)
    linked = {node.split("/")[2] for node in (*ours, *wholes, *parts) if node.startswith("/concepts/")}

    def tags(of: str, vocabularies: set[str]) -> Links:
        return _grouped(pair for name in vocabularies for pair in people.links(scope_name(of, name)))

    # When tagging `teaches` itself, its votes in this vocabulary are the training examples, and must not leak in.
    teaching = tags("teaches", linked - ({vocabulary} if relation == "teaches" else set()))
    taught = {teacher: _step(found, ours) for teacher, found in teaching.items()}
    elsewhere = tags(relation, linked - {vocabulary})
    placed = {part: _nearest(found, wholes, taught) for part, found in wholes.items()}
    for resource, found in elsewhere.items():
        placed[resource] = _nearest(found - ours.keys(), parts, ours) or placed.get(resource, set())
    carried = {
        resource: {concept for tag in found for concept in _nearest({tag}, wholes, ours)}
        for resource, found in elsewhere.items()
    }
    return placed, carried


class Graph:
    """Carries tags over `same_as` and `part_of`, and chooses among the concepts of a resource's place."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus, self._words = corpus, Linear(corpus) if corpus.placed.nnz else None

    def fit(self, examples: Examples) -> None:
        if self._words:
            self._words.fit(examples)

    def predict(self, rows: Ints) -> Floats:
        placed, carried = self._corpus.placed[rows].toarray(), self._corpus.carried[rows].toarray()
        if self._words:
            alone = placed.sum(axis=1, keepdims=True) == 1
            placed = placed * (self._words.predict(rows) + alone)
            placed /= placed.sum(axis=1, keepdims=True) + 1e-30
        return np.asarray(CARRIED * np.where(carried.any(axis=1, keepdims=True), carried, placed))
