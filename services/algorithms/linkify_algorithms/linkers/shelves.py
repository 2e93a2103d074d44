"""What can explain: each collection's lessons, and which of them are worth comparing with which resources."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from linkify.kinds import ASSESSING
from linkify.schemas.nodes import Resource
from linkify_algorithms.linkers.library import Library
from linkify_algorithms.taggers.notation import in_words
from linkify_algorithms.terms import Terms, tf_idf, unit_rows

MOST_TOPICS = 1_000
"""A larger collection's lessons are put on several shelves, which bounds the size of a model."""
MOST_ASKED = 20_000
"""How many resources one model scores."""
MOST_SHELVES = 4
"""Beside its own lessons, a collection is compared with this many shelves: the nearest in their words."""
_SAMPLED_TEXTS, _SAMPLED_CHARACTERS = 200, 2_000
_LESSON_WORDS = 30
_NO_LESSONS = {"preface", "introduction", "appendix", "book", "unit", "chapter", "course"}
_TITLE_IS_ENOUGH = {"video", "link"}


class Topic(NamedTuple):
    """The part of a lesson that teaches one concept, or all of a lesson that has none."""

    lesson: int
    concepts: tuple[int, ...]
    """That concept, and then the wider ones that the lesson teaches, such as an objective's section."""


@dataclass(frozen=True)
class Shelf:
    collection: str
    topics: list[Topic]

    @property
    def lessons(self) -> list[int]:
        return list(dict.fromkeys(topic.lesson for topic in self.topics))


def is_exercise(resource: Resource) -> bool:
    return resource.kind in ASSESSING


def is_lesson(resource: Resource) -> bool:
    if resource.kind in ASSESSING | _NO_LESSONS:
        return False
    has_title = resource.kind in _TITLE_IS_ENOUGH and resource.title != resource.url
    return has_title or len((resource.text or "").split(maxsplit=_LESSON_WORDS)) > _LESSON_WORDS


def shelves(library: Library) -> Iterator[Shelf]:
    """A glossary's terms are no topics: a lesson defines them, but exercises are not about them one by one."""
    teaches, wholes = library.targets("teaches"), library.targets("part_of")
    topics = defaultdict[str, list[Topic]](list)
    for id, resource in library.resources.items():
        taught = [
            one for one in teaches.get(id, ()) if not library.concepts[one].vocabulary.endswith("-glossary")
        ]
        if is_lesson(resource) or (taught and resource.text and not is_exercise(resource)):
            wider = {one: [up for up in wholes.get(one, ()) if up in taught] for one in taught}
            finest = sorted(set(taught).difference(*wider.values()))
            topics[library.home[id]] += [Topic(id, (one, *wider[one])) for one in finest] or [Topic(id, ())]
    for collection, its in topics.items():
        count = -(-len(its) // MOST_TOPICS)
        for at in range(count):
            yield Shelf(collection, its[at * len(its) // count : (at + 1) * len(its) // count])


def pairings(library: Library) -> Iterator[tuple[Shelf, list[int]]]:
    """Each shelf with resources to explain: those of its own collection, and separately those of others."""
    every, asked = list(shelves(library)), defaultdict[str, list[int]](list)
    for id, resource in library.resources.items():
        if library.texts[id] and (
            is_exercise(resource) or is_lesson(resource) or resource.kind == "resource"
        ):
            asked[library.home[id]].append(id)
    batches = [(name, batch) for name, ids in asked.items() for batch in _batches(ids)]
    if not (every and batches):
        return
    vectors = subjects(library, [*(shelf.lessons for shelf in every), *(ids for _, ids in batches)])
    by_word, homes = csr_array(vectors[: len(every)].T), np.array([shelf.collection for shelf in every])
    visitors = defaultdict[int, list[int]](list)
    for at, (name, ids) in enumerate(batches, len(every)):
        likeness = (vectors[[at]] @ by_word).toarray()[0]
        nearest = np.argsort(-likeness, kind="stable")
        own = [id for id in ids if not is_lesson(library.resources[id])]
        for shelf in nearest[homes[nearest] == name][:MOST_SHELVES] if own else ():
            yield every[shelf], own
        for shelf in nearest[(homes[nearest] != name) & (likeness[nearest] > 0)][:MOST_SHELVES]:
            visitors[shelf] += ids
    for shelf, ids in visitors.items():
        yield from ((every[shelf], batch) for batch in _batches(ids))


def subjects(library: Library, sets: Sequence[Sequence[int]]) -> csr_array:
    """For each set of resources, a unit vector of the words in an even sample of them."""
    samples = (ids[:: 1 + len(ids) // _SAMPLED_TEXTS] for ids in sets)
    terms = Terms(
        [" ".join(in_words(library.texts[id][:_SAMPLED_CHARACTERS]) for id in ids) for ids in samples]
    )
    return unit_rows(tf_idf(terms.counts[:, np.flatnonzero(terms.is_word)]))


def _batches(ids: list[int]) -> list[list[int]]:
    return [ids[start : start + MOST_ASKED] for start in range(0, len(ids), MOST_ASKED)]
