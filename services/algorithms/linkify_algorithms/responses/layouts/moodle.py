"""Moodle's report of a quiz's grades, in any language: two columns of names first, and then `Q. 1 /2.00` and so on."""

import re
from collections.abc import Sequence

from linkify.errors import InputError
from linkify.tables.header import fold
from linkify_algorithms.responses import marks
from linkify_algorithms.responses.headings import STUDENT, SUMMARIES
from linkify_algorithms.responses.layouts.grid import Gradebook, Grid, Question

_QUESTION = re.compile(rf"((?:\w\.?|\w{{2,4}}\.|[^\x00-\x7f]+) \d+) /({marks.NUMBER})")
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+")


def fits(headings: Sequence[str]) -> bool:
    """Whether the header ends in Moodle's questions. A teacher's own columns may follow, if they have no number."""
    first = next((at for at, heading in enumerate(headings) if _QUESTION.fullmatch(heading)), 0)
    rest = [heading for heading in headings[first:] if re.search(r"\d", heading)]
    return first >= 2 and all(map(_QUESTION.fullmatch, rest))


def read(grid: Grid) -> Gradebook:
    found = {at: parts for at, one in enumerate(grid.headings) if (parts := _QUESTION.fullmatch(one))}
    first = min(found)
    # A row of averages has a label, and then nothing up to the column of the total.
    about = zip(*grid.cells[: max(first - 1, 1)], strict=True)
    grid = grid.without(
        [fold(label) in SUMMARIES or (len(rest) > 1 and not any(rest)) for label, *rest in about]
    )
    questions = []
    for at, parts in found.items():
        grid.cells[at] = _without_statuses(grid.cells[at])
        questions.append(Question(parts[1], at, grid.credit(at, marks.as_maximum(parts[2]), clip=True)))
    return Gradebook(grid, lambda: _students(grid, first), questions)


def _without_statuses(cells: list[str]) -> list[str]:
    """Blanks for "Requires grading" and its translations."""
    statuses = set()
    for cell in set(cells):
        try:
            marks.split(cell)
        except InputError:
            if not re.search(r"\d", cell):
                statuses.add(cell)
    return ["" if cell in statuses else cell for cell in cells]


def _students(grid: Grid, before: int) -> list[str]:
    emails = (grid.use(at) for at in range(before) if all(map(_EMAIL.fullmatch, grid.cells[at])))
    return grid.first_filled([*STUDENT, "id number"]) or next(emails, None) or grid.joined([0, 1])
