"""How far early reviews reach.

While few concepts have reviewed examples, those alone know the words that all exercises use, and would draw exercises
on any topic. So until reviews cover much of the vocabulary, they are used only for the texts that resemble one.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from linkify.columnar.arrays import Bools, Floats, Ints
from linkify_algorithms.taggers.corpus import TAGGED
from linkify_algorithms.taggers.reading import NO_FOLD, Task

_COVERED, _NEAR = (0.1, 0.5), (0.4, 0.0)
"""The cosine that a text needs with a reviewed one falls as the share of concepts with a reviewed example rises."""
_CELLS = 10_000_000
_MOST_COMPARED = 5_000


def by_reach(task: Task) -> list[Task]:
    """The task in up to two parts: the texts that the reviews reach, and the others, without the reviews."""
    examples = task.examples
    reviews, others = examples[examples.sort == TAGGED], examples[examples.sort != TAGGED]
    needed = np.interp((reviews.labels.sum(axis=0) > 0).mean(), _COVERED, _NEAR)
    if not (len(reviews.rows) and needed and task.wanted):
        return [task]
    rows = np.array(list(task.wanted.values()), np.int64)
    likeness = _likeness(task, rows, reviews.rows[:: 1 + len(reviews.rows) // _MOST_COMPARED])
    # A group stays together, since its scores are pooled.
    member = np.unique(task.corpus.group[rows], return_inverse=True)[1]
    near = (np.bincount(member, likeness) / np.bincount(member))[member] >= needed

    def wanted(kept: Bools) -> dict[str, int]:
        return {url: row for (url, row), keep in zip(task.wanted.items(), kept, strict=True) if keep}

    fold = np.where(np.isin(task.corpus.group, task.corpus.group[others.rows]), task.fold, NO_FOLD)
    parts = (
        replace(task, wanted=wanted(near)),
        replace(task, wanted=wanted(~near), examples=others, fold=fold),
    )
    return [part for part in parts if part.wanted]


def _likeness(task: Task, rows: Ints, reviewed: Ints) -> Floats:
    """Each text's highest cosine with a reviewed one that is not held out with it."""
    vectors, found = task.corpus.terms.vectors, []
    seen, step = csr_array(vectors[reviewed].T), _CELLS // len(reviewed)
    for start in range(0, len(rows), step):
        fold = task.fold[rows[start : start + step], None]
        usable = (fold != task.fold[reviewed]) | (fold == NO_FOLD)
        found.append(((vectors[rows[start : start + step]] @ seen).toarray() * usable).max(axis=1))
    return np.concatenate(found)
