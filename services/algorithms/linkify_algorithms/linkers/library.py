"""What a linker is given, and what it gives back. Nodes go by their ids."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, cast

from linkify.schemas.nodes import Concept, Resource
from linkify.schemas.relations import NewRelation
from linkify_algorithms.taggers.reading import text_of

T = TypeVar("T")


class Proposal(NamedTuple):
    source: int
    relation: str
    target: int
    score: float
    """From 0 to 1."""
    reason: str | None = None
    """In words that a student can read."""


@dataclass(frozen=True)
class Library:
    """An install's live content. It holds nothing of the consensus, so that no vote counts twice."""

    resources: Mapping[int, Resource]
    """Collection by collection, each in its own order; then the resources that are in none."""
    concepts: Mapping[int, Concept]
    collections: Mapping[str, Sequence[int]]
    links: Mapping[str, Sequence[tuple[int, int]]]
    """By relation: the sources and targets of the links that people hold to be true, a book's authors included."""
    refused: Mapping[str, Sequence[tuple[int, int]]] = field(default_factory=dict)
    """The same for the links that people hold to be false."""
    judged: Mapping[str, set[int]] = field(default_factory=dict)
    """By vocabulary: the resources that anyone but a linker has tagged in it, or has looked at for it."""
    proposed: list[Proposal] = field(default_factory=list)
    """What the linkers that ran earlier in this run have proposed."""
    _results: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    def once(self, compute: Callable[["Library"], T]) -> T:
        """The result of work that several linkers share."""
        if compute not in self._results:
            self._results[compute] = compute(self)
        return cast(T, self._results[compute])

    @cached_property
    def texts(self) -> dict[int, str]:
        """Each resource's title and text."""
        return {id: text_of(resource) for id, resource in self.resources.items()}

    @cached_property
    def home(self) -> dict[int, str]:
        """Each resource's first collection, or an empty name."""
        first = {id: name for name, ids in reversed([*self.collections.items()]) for id in ids}
        return {id: first.get(id, "") for id in self.resources}

    def targets(self, *relations: str) -> dict[int, list[int]]:
        """People's links of these relations, by source."""
        found = defaultdict(list)
        for source, target in dict.fromkeys(link for name in relations for link in self.links.get(name, ())):
            found[source].append(target)
        return dict(found)


@dataclass(frozen=True)
class Linker:
    name: str
    """The name of the actor that it votes as."""
    description: str
    relations: Sequence[str | NewRelation]
    """Those that it votes on. One that is not built in is created by the first run that needs it."""
    propose: Callable[[Library], Iterable[Proposal]]
    """A pure function of the whole library. A run for some collections keeps only the links that start there."""
    family: str | None = None
