"""The concepts that the model is shown for each text."""

from collections.abc import Sequence

import numpy as np

from linkify_algorithms.taggers.corpus import Tagger
from linkify_algorithms.taggers.reading import Task
from linkify_algorithms.taggers.voting import out_of_fold

SHOWN = 20


def retrieved(taggers: Sequence[Tagger], task: Task) -> dict[int, list[int]]:
    """For each wanted text, the concepts with the highest summed scores, best first.

    The scores are out of fold, so a person's tag on a text does not put that concept on its list. A vocabulary that
    fits on the list is shown whole. In a larger one, a text on which every tagger abstains has an empty list.
    """
    found, whole = {}, len(task.corpus.concepts) <= SHOWN
    for parts in zip(*(out_of_fold(tagger, task) for tagger in taggers), strict=True):
        rows, total = parts[0][0], np.sum([scores for _, scores in parts], axis=0)
        ranked = np.argsort(-total, axis=1, kind="stable")[:, :SHOWN]
        for row, best, answered in zip(rows.tolist(), ranked.tolist(), total.any(axis=1), strict=True):
            found[row] = best if answered or whole else []
    return found
