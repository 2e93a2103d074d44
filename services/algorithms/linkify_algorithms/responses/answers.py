"""Students' answers and questions' tags, as positions in lists of names."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from scipy.sparse import csr_array

from linkify.columnar.arrays import Bools, Floats, Ints
from linkify.errors import InputError, LimitError
from linkify.tables.cells import shown

Attempts = Literal["first", "last", "all"]

MOST_CELLS = 30_000_000
"""The size limit of students × concepts and of questions × concepts, the only dense tables."""
_LEAST_COPIED = 10


@dataclass(frozen=True)
class Answers:
    """Students' answers, a row for each attempt, earlier attempts first."""

    students: list[str]
    resources: list[str]
    student: Ints
    resource: Ints
    correct: Floats
    """The share of the question's marks that was earned, from 0 to 1."""
    notes: Sequence[str] = ()
    """What the user should be told about how the file was read."""

    def __len__(self) -> int:
        return len(self.correct)

    def __getitem__(self, rows: Ints | Bools) -> Self:
        return replace(
            self, student=self.student[rows], resource=self.resource[rows], correct=self.correct[rows]
        )

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.students), len(self.resources)

    @property
    def counts(self) -> Ints:
        """How many answers each question has."""
        return np.bincount(self.resource, minlength=len(self.resources))

    def matrix(self, values: Floats | Bools | None = None) -> csr_array:
        """Students × questions: the sum of the attempts' values, or their number."""
        data = np.ones(len(self)) if values is None else values.astype(np.float64)
        return csr_array((data, (self.student, self.resource)), shape=self.shape)

    def earned(self) -> csr_array:
        """Students × questions: the credit earned. Half the marks count as half a right and half a wrong answer."""
        earning = self[self.correct > 0]
        return earning.matrix(earning.correct)

    def keeping(self, attempts: Attempts) -> Self:
        if attempts not in ("first", "last", "all"):
            raise InputError(f"expected the attempts first, last or all, found {attempts!r}")
        if attempts == "all":
            return self
        rows = np.arange(len(self))[:: 1 if attempts == "first" else -1]
        pairs = self.student.astype(np.int64) * len(self.resources) + self.resource
        return self[np.sort(rows[np.unique(pairs[rows], return_index=True)[1]])]

    def without_copies(self, tags: "Tags") -> Self:
        """One row for each answer, if the rows repeat each answer once for every tag of its question.

        That is taken to be so only if every run of equal rows fits, and too many do for it to be chance.
        """
        copies = np.maximum(np.diff(tags.matrix(self.resources)[0].indptr), 1)[self.resource]
        changes = [column[1:] != column[:-1] for column in (self.student, self.resource, self.correct)]
        starts = np.flatnonzero(np.r_[True, np.any(changes, axis=0)][: len(self)])
        lengths = np.diff(starts, append=len(self))
        if (lengths % copies[starts]).any() or (copies[starts] > 1).sum() < _LEAST_COPIED:
            return self
        return self[(np.arange(len(self)) - np.repeat(starts, lengths)) % copies == 0]

    def folds(self, count: int, seed: int = 0) -> Ints:
        """Each answer's fold, at random and evenly."""
        return np.random.default_rng(seed).permutation(len(self)) % count


@dataclass(frozen=True)
class Tags:
    """(resource, concept) pairs, sorted, without repeats."""

    pairs: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of(cls, pairs: Iterable[tuple[str, str]]) -> Self:
        return cls(tuple(sorted(set(pairs))))

    def matrix(self, resources: Sequence[str]) -> tuple[csr_array, list[str]]:
        """The Q-matrix of these resources, and the concepts that any of them has."""
        rows = positions([resource for resource, _ in self.pairs], resources)
        keys = [concept for (_, concept), row in zip(self.pairs, rows, strict=True) if row >= 0]
        concepts = sorted(set(keys))
        cells = rows[rows >= 0], positions(keys, concepts)
        return csr_array((np.ones(len(keys)), cells), shape=(len(resources), len(concepts))), concepts

    def on(self, answers: Answers) -> tuple[csr_array, list[str]]:
        """Like `matrix`, for the questions in `answers`. Raises `InputError` if none of them has a tag."""
        matrix, concepts = self.matrix(answers.resources)
        if not concepts:
            tagged = f"the tags name {shown(self.pairs[0][0])}" if self.pairs else "there are no tags"
            raise InputError(
                f"no question has a tag: the answers name {shown(answers.resources[0])}, and {tagged}; "
                "--base-url turns ids into URLs"
            )
        check_size(answers, len(concepts))
        return matrix, concepts


def check_size(answers: Answers, concepts: int) -> None:
    if max(answers.shape) * concepts > MOST_CELLS:
        raise LimitError(
            f"{max(answers.shape):,} students or questions × {concepts:,} concepts is over the limit of "
            f"{MOST_CELLS:,}; split the file by subject"
        )


def positions(names: Iterable[str], among: Sequence[str]) -> Ints:
    """The position of each name in `among`, or -1."""
    places = {name: at for at, name in enumerate(among)}
    return np.fromiter((places.get(name, -1) for name in names), np.intp)
