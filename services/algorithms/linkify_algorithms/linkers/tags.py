"""Tags for the exercises that have none, with the concepts that lessons teach."""

from collections import defaultdict
from collections.abc import Iterator

from linkify.schemas.consensus import INCLUDED_FAMILY
from linkify_algorithms.linkers.lessons import matches
from linkify_algorithms.linkers.library import Library, Linker, Proposal
from linkify_algorithms.linkers.shelves import is_exercise

_LEAST_SHARE = 0.4
"""A tag that nobody opposes is accepted, so a weaker guess is not cast."""


def propose(library: Library) -> Iterator[Proposal]:
    """An exercise gets at most one tag in a vocabulary. If its collection teaches concepts, it gets only those."""
    teaching = {library.home[lesson] for lesson, _ in library.links.get("teaches", ())}
    for match in library.once(matches):
        id = match.resource
        if not is_exercise(library.resources[id]) or (library.home[id] in teaching and not match.is_own):
            continue
        shares = defaultdict[int, float](float)
        for topic, share in match.topics.items():
            for concept in topic.concepts:
                shares[concept] += share
        best = {library.concepts[one].vocabulary: one for one in sorted(shares, key=shares.__getitem__)}
        for vocabulary, concept in best.items():
            if shares[concept] >= _LEAST_SHARE and id not in library.judged.get(vocabulary, ()):
                reason = "It is worded like the lesson that teaches this."
                yield Proposal(id, "assesses", concept, min(shares[concept], 1), reason)


LINKER = Linker("tag-linker", "Tags the exercises that have no tags.", ["assesses"], propose, INCLUDED_FAMILY)
