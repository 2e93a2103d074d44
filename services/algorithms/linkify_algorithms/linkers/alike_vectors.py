"""What resources are about, as vectors whose dot products say how alike they are.

One exercise says little: "Simplify: 8a+5a" could stand in any chapter. So resources are compared mainly by their
topics. The exercises under one instruction are pooled into a group, and a group's topic takes in the groups next to it.
A test changes its topic from question to question, even under one instruction, so each of those stands alone.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack
from sklearn.feature_extraction.text import HashingVectorizer

from linkify.columnar.arrays import Bools, Ints
from linkify.kinds import assesses
from linkify.names.labels import normal_label
from linkify.schemas.nodes import Resource
from linkify_algorithms.linkers.alike_search import pruned
from linkify_algorithms.linkers.library import Library
from linkify_algorithms.taggers.notation import in_words, plain
from linkify_algorithms.terms import Terms, counted, tf_idf, unit_rows

_READ = 10_000
"""How many of a text's first characters are read."""
_LARGEST_GROUP = 16
_TERMS = 300
"""How many terms a vector keeps."""
_SHAPES, _AROUND = 0.4, 1.5
"""The weights, beside a group's own words, of its formulas' shapes and of its blend with the groups next to it."""
_CONTEXT, _WINDOW = 2, 3
"""In that blend, a group that is d places away weighs `_CONTEXT` × exp(-d), up to `_WINDOW` places."""
_SAME_AS = 0.4
"""The weight, beside a tag, of a concept that is the same as it."""
_INSTRUCTION_WORDS = 14
"""A text with more words than this is prose."""
_FIGURE, _WORD = re.compile(r"\[[^\[\]]{20,}\]"), re.compile(r"[^\W\d_]{3,}")
_PROSE = re.compile(f"{_FIGURE.pattern}|{_WORD.pattern}|[ⓐ-ⓩ]")
"""Descriptions of figures, words, and the labels of an exercise's parts."""
_NUMBER = re.compile(r"(?<![\^\d])\d+(?:,\d{3})*")


@dataclass(frozen=True)
class Vectors:
    wording: csr_array
    """Resources × terms, in the library's order: each one's own words and shapes of formulas."""
    members: list[Ints]
    """The resources of each group."""
    collection: Ints
    """A number for each group's collection."""
    is_practice: Bools
    """Whether each group holds exercises."""
    is_test: Bools
    """Whether each group is a question of a test."""
    topics: csr_array
    """Groups × terms."""
    tags: csr_array
    """Groups × concepts, where concepts of the same wording are one."""


def vectors_of(library: Library) -> Vectors:
    tagged, resources = _tagged(library), list(library.resources.values())
    keys, sizes = list[Hashable](), Counter[Hashable]()
    for one in resources:
        name = (one.details or {}).get("group") if assesses(one.kind) and not _is_on_test(one) else None
        key = library.home[one.id], str(name) if name else one.id, tagged.get(one.id)
        keys.append((key, sizes[key] // _LARGEST_GROUP))
        sizes[key] += 1
    group = numbered(keys)
    groups = counted(group, np.arange(len(group)), (int(group.max()) + 1, len(group)))
    firsts = [resources[at] for at in groups.indices[groups.indptr[:-1]]]
    collection = numbered(library.home[one.id] for one in firsts)
    is_practice = np.array([assesses(one.kind) for one in firsts])
    is_test = np.array([_is_on_test(one) for one in firsts])
    wording = _wording([library.texts[one.id][:_READ] for one in resources])
    return Vectors(
        wording,
        np.split(groups.indices.astype(np.int64), groups.indptr[1:-1]),
        collection,
        is_practice,
        is_test,
        _topics(_trimmed(groups @ wording), collection, is_practice & ~is_test),
        _tags(library, [tagged.get(one.id, frozenset()) for one in firsts], is_practice),
    )


def _is_on_test(resource: Resource) -> bool:
    return (resource.details or {}).get("type") == "practice-test"


def numbered(keys: Iterable[Hashable]) -> Ints:
    """A number for each key, counting in the order of first appearance."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)


def _trimmed(vectors: csr_array) -> csr_array:
    return unit_rows(pruned(vectors, _TERMS))


def _shape(text: str) -> str:
    """A text's formulas with every number as 0 and every variable as x."""
    masked = re.sub(r"[A-Za-z]", "x", _NUMBER.sub("0", _PROSE.sub(" ", plain(text).replace("−", "-"))))
    return " ".join(part for part in masked.split() if part.strip("x.,:;?!'’"))


def _wording(texts: list[str]) -> csr_array:
    """Formulas count for more only in short texts. A physics problem that quotes 2.5 m is not about decimals."""
    hashing = HashingVectorizer(
        analyzer="char_wb", ngram_range=(2, 4), n_features=2**16, norm=None, alternate_sign=False
    )
    is_prose = [len(_WORD.findall(_FIGURE.sub(" ", text))) > _INSTRUCTION_WORDS for text in texts]
    pairs = list(zip(texts, is_prose, strict=True))
    shapes = csr_array(
        hashing.transform("" if prose else _shape(text) for text, prose in pairs), dtype=np.float32
    )
    words = Terms([plain(text) if prose else in_words(text) for text, prose in pairs]).vectors
    return _trimmed(hstack([words, _SHAPES * unit_rows(tf_idf(shapes))], format="csr"))


def _topics(own: csr_array, collection: Ints, is_practice: Bools) -> csr_array:
    """Each group's own vector, beside a blend of it with the groups next to it."""
    around = _trimmed(own + _CONTEXT * (_adjacent(own, collection, is_practice) @ own))
    return unit_rows(hstack([own, _AROUND * around], format="csr"))


def by_collection(collection: Ints) -> list[Ints]:
    """The groups of each collection. The library lists resources collection by collection."""
    return np.split(np.arange(len(collection)), np.flatnonzero(np.diff(collection)) + 1)


def _adjacent(own: csr_array, collection: Ints, is_practice: Bools) -> csr_array:
    """Groups × groups: weights for the exercises just before and after. One that shares no words counts for nothing,
    since a collection may be in any order."""
    count = own.shape[0]
    weights = _matrix(set(), (count, count))
    for gap in range(1, min(_WINDOW + 1, count)):
        cosines = (own[gap:] * own[:-gap]).sum(axis=1)
        together = (collection[gap:] == collection[:-gap]) & is_practice[gap:] & is_practice[:-gap]
        band = np.minimum(cosines / 0.1, 1) * together * np.exp(-gap)
        weights = csr_array(weights + diags_array([band, band], offsets=[gap, -gap]))
    return weights


def _tagged(library: Library) -> dict[int, frozenset[int]]:
    """People's tags by resource. A section or a chapter also has those of its parts."""
    found = defaultdict(
        set, {id: set(to) for id, to in library.targets("assesses", "about", "teaches").items()}
    )
    for _ in range(2):
        for part, whole in library.links.get("part_of", ()):
            if whole in library.resources and not assesses(library.resources[whole].kind):
                found[whole] |= found.get(part, set())
    return {id: frozenset(concepts) for id, concepts in found.items()}


def _tags(library: Library, tagged: list[frozenset[int]], is_practice: Bools) -> csr_array:
    """A concept weighs less the more groups have it, so that an objective says more than its section."""
    refused = {end for link in library.refused.get("same_as", ()) for end in link}
    labels = numbered(
        id if id in refused else normal_label(one.label) for id, one in library.concepts.items()
    )
    column, width = dict(zip(library.concepts, labels.tolist(), strict=True)), len(labels) + 1
    proposed = [(one.source, one.target) for one in library.proposed if one.relation == "same_as"]
    same = {
        (column[first], column[second])
        for first, second in [
            *library.links.get("same_as", ()),
            *(one for one in proposed if not refused >= {*one}),
        ]
        if first in column and second in column and column[first] != column[second]
    }
    own = _matrix({(at, column[id]) for at, ids in enumerate(tagged) for id in ids}, (len(tagged), width))
    own.data /= np.sqrt(np.bincount(own.indices)[own.indices])
    equivalent = _matrix(same | {(second, first) for first, second in same}, (width, width))
    tags = csr_array(own + _SAME_AS * (own @ equivalent))
    # Concepts that no exercise has, such as a lesson's glossary terms, would only dilute the others.
    tags.data *= np.isin(tags.indices, tags[np.flatnonzero(is_practice)].indices)
    return _trimmed(tags)


def _matrix(pairs: set[tuple[int, int]], shape: tuple[int, int]) -> csr_array:
    rows, columns = np.array(sorted(pairs), np.int64).reshape(-1, 2).T
    return counted(rows, columns, shape)
