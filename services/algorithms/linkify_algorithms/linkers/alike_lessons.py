"""Which parts of which lessons teach each group of exercises. Groups that the same part teaches are alike.

A book's exercises mostly follow its lessons' topics in order. So a hidden Markov model, whose states are those topics,
corrects the guess for each group by the guesses for the groups before and after it.
"""

from collections import defaultdict

import numpy as np
from scipy.sparse import csr_array

from linkify.columnar.arrays import Floats, Ints
from linkify.names.labels import normal_label
from linkify_algorithms.linkers.alike_search import pruned
from linkify_algorithms.linkers.alike_vectors import Vectors, by_collection, numbered
from linkify_algorithms.linkers.lessons import matches
from linkify_algorithms.linkers.library import Library
from linkify_algorithms.linkers.shelves import shelves
from linkify_algorithms.terms import counted, unit_rows

_STAY, _NEXT, _RESTART, _JUMP = 0.72, 0.17, 0.08, 0.03
"""The chances that the next group is on the same topic, the next one, the first of the same lesson, or any."""
_FLOOR = 0.005
"""Added to every guess, so that no topic is ruled out."""
_AT_ONCE = 2_000
"""The longest run of groups that is read as one sequence."""
_KEPT = 20
"""How many topics a group keeps from its own collection."""


def taught_by(library: Library, vectors: Vectors) -> csr_array:
    """Groups × topics of lessons, in unit rows, where topics of the same wording are one."""
    topics = {topic: at for at, topic in enumerate(one for shelf in shelves(library) for one in shelf.topics)}
    ids, shape = list(library.resources), (len(vectors.members), len(topics))
    group = {ids[at]: int(one) for one in np.flatnonzero(vectors.is_practice) for at in vectors.members[one]}
    home, found = defaultdict[tuple[int, int], float](float), defaultdict[tuple[int, int], float](float)
    for match in library.once(matches):
        if (row := group.get(match.resource)) is not None:
            for topic, share in match.topics.items():
                (home if match.is_own else found)[row, topics[topic]] += share / len(vectors.members[row])
    guesses, lessons = _matrix(home, shape), np.array([topic.lesson for topic in topics])
    for groups in by_collection(vectors.collection):
        guessed = groups[np.diff(guesses.indptr[groups[0] : groups[-1] + 2]) > 0]
        for start in range(0, len(guessed), _AT_ONCE):
            some = guesses[rows := guessed[start : start + _AT_ONCE]]
            columns = np.unique(some.indices)
            likely = pruned(csr_array(in_order(some[:, columns].toarray(), lessons[columns])), _KEPT).tocoo()
            found.update(
                zip(zip(rows[likely.row], columns[likely.col], strict=True), likely.data, strict=True)
            )
    wording = numbered(
        normal_label(library.concepts[topic.concepts[0]].label) if topic.concepts else topic
        for topic in topics
    )
    return unit_rows(_matrix(found, shape) @ counted(np.arange(len(topics)), wording, (len(topics),) * 2))


def in_order(guesses: Floats, lessons: Ints) -> Floats:
    """Groups × topics, by the forward-backward algorithm. `lessons` holds each topic's lesson.

    The guesses stand as they are if they are likelier in no order at all, as in a shuffled bank of questions.
    """
    count = len(lessons)
    starts = np.append(True, lessons[1:] != lessons[:-1])
    first = np.flatnonzero(starts)[starts.cumsum() - 1]
    following = np.minimum(np.arange(count) + 1, count - 1)
    seen = (guesses + _FLOOR) / (guesses + _FLOOR).mean(axis=1, keepdims=True)
    likely, expected, evidence = np.empty_like(seen), np.full(count, 1 / count), 0.0
    for at, row in enumerate(seen):
        evidence += np.log(total := expected @ row)
        likely[at] = now = expected * row / total
        moved = _NEXT * np.bincount(following, now, count) + _RESTART * np.bincount(first, now, count)
        expected = _STAY * now + moved + _JUMP / count
    if evidence <= 0:
        return guesses
    later = np.ones(count)
    for at in range(len(seen) - 1, 0, -1):
        later = later * seen[at] / (later @ seen[at])
        later = _STAY * later + _NEXT * later[following] + _RESTART * later[first] + _JUMP * later.mean()
        likely[at - 1] *= later
    return np.asarray(likely / likely.sum(axis=1, keepdims=True))


def _matrix(cells: dict[tuple[int, int], float], shape: tuple[int, int]) -> csr_array:
    rows, columns = np.array([*cells], np.int64).reshape(-1, 2).T
    return csr_array((np.array([*cells.values()], np.float32), (rows, columns)), shape=shape)
