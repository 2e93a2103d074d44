"""Canvas's gradebook: a column `Title (id)` for each assignment, with its maximum in the row `Points Possible`."""

import re
from collections.abc import Sequence

from linkify.errors import InputError
from linkify.tables.cells import located
from linkify_algorithms.responses import marks
from linkify_algorithms.responses.headings import places
from linkify_algorithms.responses.layouts.grid import Gradebook, Grid, Question

_ASSIGNMENT = re.compile(r".+ \(\d+\)", re.DOTALL)
_TEST_STUDENT = ("Student, Test", "Test Student")


def fits(headings: Sequence[str]) -> bool:
    known = places(headings, ["id"]) and places(headings, ["sis login id", "sis user id", "section"])
    return bool(known) and any(map(_ASSIGNMENT.fullmatch, headings))


def read(grid: Grid) -> Gradebook:
    key = places(grid.headings, ["id"])[0]
    named = places(grid.headings, ["student"]) or places(grid.headings, ["last name", "first name"]) or [key]
    labels = grid.joined(named)
    # Two rows above the students have no id: the posting policy, which has no label either, and the maxima.
    first = next((row for row, own in enumerate(grid.cells[key]) if own), 0)
    above = [row < first for row in range(len(labels))]
    row = next((row for row in reversed(range(first)) if labels[row]), None)
    columns = [at for at, heading in enumerate(grid.headings) if _ASSIGNMENT.fullmatch(heading)]
    columns = [at for at in columns if not grid.headings[at].startswith("Roll Call Attendance (")]
    maxima: dict[int, float | None] = dict.fromkeys(columns)
    if row is not None:
        with located(None, int(grid.lines[row])):
            maxima = {at: marks.as_maximum(grid.cells[at][row]) for at in columns}
    grid = grid.without(above, report=first > 2)
    grid = grid.without([name in _TEST_STUDENT for name in grid.joined(named)])
    questions = []
    for at, maximum in maxima.items():
        try:
            questions.append(
                Question(grid.headings[at], at, grid.credit(at, maximum, clip=maximum is not None))
            )
        except InputError as error:
            raise InputError(f"{error.cause}; --ignore leaves a column out", line=error.line) from None
    names = grid.joined(named)
    return Gradebook(grid, lambda: names if len(set(names)) == len(names) else grid.use(key), questions)
