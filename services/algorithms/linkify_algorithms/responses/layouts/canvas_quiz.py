"""Canvas's student analysis of a classic quiz.

Each question has two columns: the answers under `id: text`, and the points under a heading that is their maximum.
"""

import re
from collections.abc import Sequence

from linkify_algorithms.responses import marks
from linkify_algorithms.responses.headings import STUDENT
from linkify_algorithms.responses.layouts.grid import Gradebook, Grid, Question, numbered_apart


def fits(headings: Sequence[str]) -> bool:
    return bool(_points(headings))


def read(grid: Grid) -> Gradebook:
    questions = []
    for at in _points(grid.headings):
        grid.use(at - 1)
        maximum = marks.as_maximum(grid.headings[at])
        questions.append(Question(grid.headings[at - 1], at, grid.credit(at, maximum, clip=True)))
    return Gradebook(grid, lambda: grid.first_filled(STUDENT) or grid.anonymous(), numbered_apart(questions))


def _points(headings: Sequence[str]) -> list[int]:
    return [
        at
        for at in range(1, len(headings))
        if re.match(r"\d+:(?:\s|$)", headings[at - 1]) and re.fullmatch(marks.NUMBER, headings[at])
    ]
