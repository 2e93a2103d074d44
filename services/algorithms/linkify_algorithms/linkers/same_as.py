"""`same_as` links between the concepts that different collections teach, found as `linkify align` finds them."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from linkify.names.labels import normal_label
from linkify_algorithms.linkers.library import Library, Linker, Proposal
from linkify_algorithms.linkers.shelves import LEAST_SUBJECT_LIKENESS, subjects
from linkify_algorithms.taggers.concepts import best_matches, profiles
from linkify_algorithms.taggers.passages import passages
from linkify_algorithms.taggers.reading import MOST_CONCEPTS, words_of
from linkify_algorithms.terms import Terms, counted, shares

MOST_PARTNERS = 8
"""A vocabulary is compared with this many others: those whose lessons are nearest in their words."""
_LEAST_LIKENESS = 0.5
"""Higher than `linkify align` asks, since nobody reads these pairs before they are accepted."""
_GRAINS = ("sections", "objectives", "glossary")


def propose(library: Library) -> Iterator[Proposal]:
    taught = defaultdict[str, dict[int, list[int]]](lambda: defaultdict(list))
    for lesson, concept in library.links.get("teaches", ()):
        taught[library.concepts[concept].vocabulary][lesson].append(concept)
    for first, second in _pairs(library, taught):
        ours, theirs = (sorted({one for its in taught[name].values() for one in its}) for name in (first, second))
        if max(len(ours), len(theirs)) > MOST_CONCEPTS:
            continue
        column = {one: at for at, one in enumerate([*ours, *theirs])}
        texts = [words_of(library.concepts[one]) for one in column]
        cells = [(at, at) for at in column.values()]
        for lesson, its in [*taught[first].items(), *taught[second].items()]:
            for passage, heading in passages(library.texts[lesson], [library.concepts[one].label for one in its]):
                cells += [(len(texts), column[one]) for one in (its if heading is None else [its[heading]])]
                texts.append(passage)
        rows, columns = np.array(cells).T
        membership = shares(counted(rows, columns, (len(texts), len(column))))
        vectors = profiles(Terms(texts), np.arange(len(column)), membership)
        for one, other, likeness in best_matches(vectors[: len(ours)], vectors[len(ours) :]):
            labels = {normal_label(library.concepts[id].label) for id in (ours[one], theirs[other])}
            if len(labels) == 1 or likeness >= _LEAST_LIKENESS:
                reason = "They have the same name." if len(labels) == 1 else "They are taught in like words."
                yield Proposal(ours[one], "same_as", theirs[other], likeness, reason)


def _pairs(library: Library, taught: dict[str, dict[int, list[int]]]) -> list[tuple[str, str]]:
    """Vocabularies on one subject that no collection teaches both of. A book's are paired only with their like."""
    if len(names := sorted(taught)) < 2:
        return []
    vectors = subjects(library, [[*taught[name]] for name in names])
    homes = [{library.home[lesson] for lesson in taught[name]} for name in names]
    grains = np.array([next((one for one in _GRAINS if name.endswith(f"-{one}")), "") for name in names])
    by_word, pairs = vectors.T.tocsr(), set()
    for at, name in enumerate(names):
        likeness = (vectors[[at]] @ by_word).toarray()[0] * (grains == grains[at])
        near = [one for one in np.argsort(-likeness, kind="stable") if likeness[one] >= LEAST_SUBJECT_LIKENESS]
        others = [names[one] for one in near if homes[one].isdisjoint(homes[at])][:MOST_PARTNERS]
        pairs |= {(min(name, other), max(name, other)) for other in others}
    return sorted(pairs)


LINKER = Linker("concept-linker", "Links the same concept across collections.", ["same_as"], propose)
