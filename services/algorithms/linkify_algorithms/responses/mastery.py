"""A student's mastery of a concept: the chance of getting its typical question right."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from linkify.columnar.arrays import Floats, Ints
from linkify.errors import InputError
from linkify.tables.cells import shown
from linkify_algorithms.responses.answers import Answers, Tags
from linkify_algorithms.responses.factors import Factors
from linkify_algorithms.responses.logistic import sigmoid

THRESHOLD = 0.7


@dataclass(frozen=True)
class Mastery:
    students: list[str]
    concepts: list[str]
    chance: Floats
    """Students × concepts."""
    answered: Ints

    def known(self, student: str, threshold: float = THRESHOLD) -> list[str]:
        """The keys of the concepts that a student has mastered, for `linkify path --known`. Each needs an answer."""
        if student not in self.students:
            raise InputError(f"there are no answers by the student {shown(student)}")
        row = self.students.index(student)
        return [
            self.concepts[at]
            for at in np.flatnonzero((self.chance[row] >= threshold) & (self.answered[row] > 0))
        ]

    def columns(self, threshold: float = THRESHOLD) -> dict[str, Any]:
        rows, columns = cells = np.nonzero(self.answered)
        return {
            "student": [self.students[row] for row in rows],
            "concept": [self.concepts[column] for column in columns],
            "answers": self.answered[cells],
            "mastery": self.chance[cells].round(4),
            "known": (self.chance[cells] >= threshold).astype(np.int8),
        }


def estimate_mastery(answers: Answers, tags: Tags) -> Mastery:
    answers = answers.without_copies(tags)
    support, concepts = tags.on(answers)
    model = Factors(answers, support).fit()
    sizes = support.sum(axis=0)
    logits = ((support.T @ model.loadings()) @ model.knowledge().T).T + support.T @ model.ease
    answered = (answers.matrix() @ support).toarray().astype(np.int32)
    return Mastery(answers.students, concepts, sigmoid(logits / sizes), answered)
