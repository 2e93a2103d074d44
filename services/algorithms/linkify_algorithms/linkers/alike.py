"""The linker that finds practice: for each resource, exercises like it in its own collection and in others.

Exercises are picked one by one by maximal marginal relevance (Carbonell and Goldstein, 1998): each counts for its
likeness to the resource, less its likeness to those that are already picked. Copies are never picked.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array, hstack

from linkify.columnar.arrays import Bools, Floats, Ints
from linkify.names.copies import are_copies, fingerprint
from linkify.schemas.recommendations import PRACTISED_BY
from linkify.schemas.relations import NewRelation
from linkify_algorithms.linkers.alike_lessons import taught_by
from linkify_algorithms.linkers.alike_search import largest, matches, used_columns
from linkify_algorithms.linkers.alike_vectors import by_collection, vectors_of
from linkify_algorithms.linkers.library import Library, Linker, Proposal

RELATION = NewRelation(
    name=PRACTISED_BY,
    label="can be practised with",
    inverse_label="is practice for",
    source="resource",
    target="resource",
    description="The target is an exercise on the source's topic.",
)
PER_COLLECTION, OTHER_COLLECTIONS = 7, 4
"""A resource gets this many exercises from its own collection, and from each of the others that suit it best."""
_GROUPS, _GROUPS_FOR_LESSON = 10, 30
"""How many groups of a collection are considered. A lesson needs more, since it covers several topics."""
_LEAST, _LEAST_AWAY = 0.08, 0.16
"""A group that is less alike than this is on another subject: in the resource's own collection, and in another."""
_WORDING = 0.1
"""The weight of two resources' own wording. Their topics and their tags weigh 1 each."""
_REPEAT, _COVER, _SOLVED = 0.07, 0.25, 0.02
"""What an exercise loses for being worded like an earlier pick, for having its tags (in a lesson's list only), and
for being a worked example, whose solution is in sight."""
_TAUGHT, _REVIEW = 0.6, 0.3
"""What a group gains for being taught where the resource is, and loses for standing in a review, away from its
lesson. These reorder the groups that are alike enough, and admit no others."""
_SHORTLIST = 60
"""How many of a collection's groups are reordered."""
_STEP = 15
"""Thousandths by which a list's scores fall at least. They then keep its order, and several collections' lists mix."""


def propose(library: Library) -> Iterator[Proposal]:
    if library.resources:
        picker = _Picker(library)
        for group, others, likeness in picker.candidates():
            yield from picker.pick(group, others, likeness)


class _Picker:
    def __init__(self, library: Library) -> None:
        self.ids = list(library.resources)
        self.vectors = vectors_of(library)
        self.prints = [fingerprint(one.text or "") for one in library.resources.values()]
        self.symbols = np.array([hash(one.symbols) for one in self.prints])
        self.has_formula = np.array([one.has_formula for one in self.prints])
        types = [(one.details or {}).get("type") for one in library.resources.values()]
        self.solved = np.array([one == "example" for one in types])
        self.is_review = np.array(
            [types[members[0]] == "review-exercises" for members in self.vectors.members]
        )
        self.taught = taught_by(library, self.vectors)

    def candidates(self) -> Iterator[tuple[int, Ints, Floats]]:
        """For each group and collection: the groups of exercises there that are most like it, and how alike."""
        vectors, collection = self.vectors, self.vectors.collection
        whole = hstack([vectors.topics, vectors.tags], format="csr")
        offered = vectors.is_practice & ~vectors.is_test  # Practice must not give a test away.
        everywhere = matches(whole, np.flatnonzero(offered))
        for groups in by_collection(collection):
            # A collection is also searched alone, so that many others on its subject cannot crowd it out.
            at_home = matches(used_columns(whole[groups]), np.flatnonzero(offered[groups]))
            for group, (near, products), (far, scores) in zip(groups, at_home, everywhere, strict=False):
                away = (collection[far] != collection[group]) & (scores >= _LEAST_AWAY)
                lists = [(groups[near], products), *_best_collections(far[away], scores[away], collection)]
                for others, likeness in lists:
                    best = largest(likeness, _SHORTLIST)
                    if len(best := best[likeness[best] >= _LEAST]):
                        yield int(group), others[best], likeness[best]

    def pick(self, group: int, others: Ints, likeness: Floats) -> Iterator[Proposal]:
        """The exercises of one collection for each member of a group. All members take their turns at once."""
        vectors, asking = self.vectors, self.vectors.members[group]
        bonus = (
            _TAUGHT * _cosines(self.taught[np.append(group, others)])[0, 1:]
            - _REVIEW * self.is_review[others]
        )
        kept = largest(likeness + bonus, _GROUPS if vectors.is_practice[group] else _GROUPS_FOR_LESSON)
        others, likeness, bonus = others[kept], likeness[kept], bonus[kept]
        owner = np.arange(len(others)).repeat([len(vectors.members[other]) for other in others])
        offered = np.concatenate([vectors.members[other] for other in others])
        count, everyone = len(asking), np.concatenate([asking, offered])
        cosines = _cosines(vectors.wording[everyone])[:, count:]
        barred = np.where(self.copies(everyone, offered, cosines), np.inf, 0)
        relevance = likeness[owner] + _WORDING * cosines[:count] - _SOLVED * self.solved[offered]
        overlap = _REPEAT * cosines[count:] + barred[count:]
        if not vectors.is_practice[group]:  # A lesson's practice should cover its objectives.
            overlap += _COVER * _cosines(vectors.tags[others])[owner][:, owner]
        is_tagged = vectors.tags.indptr[group + 1] > vectors.tags.indptr[group]
        repeats, previous = barred[:count], np.full(count, 1000 + _STEP)
        for left in range(PER_COLLECTION, 0, -1):
            worth = relevance + bonus[owner] - repeats
            best, most = worth.argmax(axis=1), worth.max(axis=1)
            fit = relevance[np.arange(count), best]
            previous = np.clip(
                np.rint(1000 * fit / (1 + _WORDING + is_tagged)), left * _STEP, previous - _STEP
            )
            for row in np.flatnonzero(np.isfinite(most)).tolist():
                source, target = self.ids[asking[row]], self.ids[offered[best[row]]]
                yield Proposal(source, RELATION.name, target, float(previous[row]) / 1000)
            repeats = np.maximum(repeats, overlap[best])

    def copies(self, rows: Ints, columns: Ints, cosines: Floats) -> Bools:
        """Rows × columns: whether the two are one resource, or copies."""
        found: Bools = rows[:, None] == columns
        likely = (self.symbols[rows, None] == self.symbols[columns]) & (
            self.has_formula[columns] | (cosines > 0.3)
        )
        for row, column in np.argwhere(likely & ~found).tolist():
            found[row, column] = are_copies(self.prints[rows[row]], self.prints[columns[column]])
        return found


def _best_collections(groups: Ints, scores: Floats, collection: Ints) -> Iterator[tuple[Ints, Floats]]:
    """The groups and scores of one collection at a time, for the few collections with the best scores."""
    for _ in range(OTHER_COLLECTIONS):
        if not len(groups):
            return
        inside = collection[groups] == collection[groups[scores.argmax()]]
        yield groups[inside], scores[inside]
        groups, scores = groups[~inside], scores[~inside]


def _cosines(vectors: csr_array) -> Floats:
    dense = used_columns(vectors).toarray()
    return np.asarray(dense @ dense.T)


LINKER = Linker("practice-linker", "Finds exercises like each resource.", [RELATION], propose)
