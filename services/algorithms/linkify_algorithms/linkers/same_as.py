"""`same_as` links between the concepts that different collections teach, found as `linkify align` finds them."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from linkify.names.labels import normal_label
from linkify_algorithms.linkers.library import Library, Linker, Proposal
from linkify_algorithms.linkers.shelves import subjects
from linkify_algorithms.taggers.concepts import best_matches, profiles
from linkify_algorithms.taggers.passages import passages
from linkify_algorithms.taggers.reading import MOST_CONCEPTS, words_of
from linkify_algorithms.terms import Terms, counted, shares

MOST_PARTNERS = 8
"""A vocabulary is compared with this many others: those whose lessons are nearest in their words."""
_LEAST_LIKENESS, _LEAST_FOR_NAMESAKES = 0.75, 0.45
"""Higher than `linkify align` asks, since nobody reads these pairs before they are accepted."""
_GRAINS = ("sections", "objectives", "glossary")


def propose(library: Library) -> Iterator[Proposal]:
    taught = defaultdict[str, dict[int, list[int]]](lambda: defaultdict(list))
    for lesson, concept in library.links.get("teaches", ()):
        taught[library.concepts[concept].vocabulary][lesson].append(concept)
    if not (pairs := _pairs(library, taught)):
        return
    ids = {
        name: sorted({one for its in taught[name].values() for one in its}) for pair in pairs for name in pair
    }
    row = {one: at for at, one in enumerate(chain(*ids.values()))}
    vectors = _profiles(library, row, [lesson for name in ids for lesson in taught[name].items()])
    for first, second in pairs:
        ours, theirs = ids[first], ids[second]
        if max(len(ours), len(theirs)) > MOST_CONCEPTS:
            continue
        for one, other, likeness in best_matches(
            *(vectors[[row[id] for id in side]] for side in (ours, theirs))
        ):
            is_namesake = (
                len({normal_label(library.concepts[id].label) for id in (ours[one], theirs[other])}) == 1
            )
            if likeness >= (_LEAST_FOR_NAMESAKES if is_namesake else _LEAST_LIKENESS):
                reason = "They have the same name." if is_namesake else "They are taught in similar words."
                yield Proposal(ours[one], "same_as", theirs[other], likeness, reason)


def _profiles(library: Library, row: dict[int, int], lessons: list[tuple[int, list[int]]]) -> csr_array:
    """Of the concepts in `row`, from the lessons and what each teaches."""
    texts, cells = [words_of(library.concepts[one]) for one in row], [(at, at) for at in row.values()]
    for lesson, its in lessons:
        for passage, heading in passages(library.texts[lesson], [library.concepts[one].label for one in its]):
            cells += [(len(texts), row[one]) for one in (its if heading is None else [its[heading]])]
            texts.append(passage)
    examples, concepts = np.array(cells).T
    return profiles(
        Terms(texts), np.arange(len(row)), shares(counted(examples, concepts, (len(texts), len(row))))
    )


def _pairs(library: Library, taught: dict[str, dict[int, list[int]]]) -> list[tuple[str, str]]:
    """Vocabularies that no collection teaches both of. A book's are paired only with their like."""
    if len(names := sorted(taught)) < 2:
        return []
    vectors = subjects(library, [[*taught[name]] for name in names])
    homes = [{library.home[lesson] for lesson in taught[name]} for name in names]
    grains = np.array([next((one for one in _GRAINS if name.endswith(f"-{one}")), "") for name in names])
    by_word, pairs = vectors.T.tocsr(), set()
    for at, name in enumerate(names):
        likeness = (vectors[[at]] @ by_word).toarray()[0] * (grains == grains[at])
        near = [one for one in np.argsort(-likeness, kind="stable") if likeness[one] > 0]
        others = [names[one] for one in near if homes[one].isdisjoint(homes[at])][:MOST_PARTNERS]
        pairs |= {(min(name, other), max(name, other)) for other in others}
    return sorted(pairs)


LINKER = Linker("concept-linker", "Links the same concept across collections.", ["same_as"], propose)
