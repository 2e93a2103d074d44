"""Canvas's student analysis of a classic quiz.

Each question has two columns: the answers under `id: text`, and the points under a heading that is their maximum.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from linkify.errors import InputError
from linkify.tables.cells import located, shown
from linkify_algorithms.responses import marks
from linkify_algorithms.responses.headings import places
from linkify_algorithms.responses.layouts.grid import Gradebook, Grid, Question, numbered_apart

_QUESTION = re.compile(r"\d+:(?:\s|$)")


def fits(headings: Sequence[str]) -> bool:
    pairs = pairwise(headings)
    return bool(places(headings, ["id", "section", "attempt", "n correct"])) and any(
        _QUESTION.match(text) and re.fullmatch(marks.NUMBER, maximum) for text, maximum in pairs
    )


def read(grid: Grid) -> Gradebook:
    questions = []
    for at, (text, heading) in enumerate(pairwise(grid.headings), 1):
        if heading and _QUESTION.match(text):
            with located(None, grid.table.line):
                if (maximum := marks.as_maximum(heading)) is None:
                    raise InputError(f"expected the maximum after {shown(text)}, found {shown(heading)}")
            grid.use(at - 1)
            questions.append(Question(text, at, grid.credit(at, maximum, clip=True)))
    return Gradebook(grid, lambda: _students(grid), numbered_apart(questions))


def _students(grid: Grid) -> list[str]:
    """The students' names, or their ids if two share a name."""
    names, ids = grid.first_filled(["name"]), grid.first_filled(["id"])
    if names and ids and len(set(names)) != len(set(ids)):
        return ids
    return names or ids or grid.anonymous()
