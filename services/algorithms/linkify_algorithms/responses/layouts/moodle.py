"""Moodle's report of a quiz's grades, in any language: two columns of names first, and then `Q. 1 /2.00` and so on."""

import re
from collections.abc import Sequence

from linkify.errors import InputError
from linkify_algorithms.responses import marks
from linkify_algorithms.responses.headings import STUDENT, places
from linkify_algorithms.responses.layouts.grid import Gradebook, Grid, Question

_QUESTION = re.compile(rf"((?:\w\.?|\w{{2,4}}\.|[^\x00-\x7f]+) \d+) /({marks.NUMBER})")
_TOTAL = re.compile(rf"\D*[^\d\s]/{marks.NUMBER}")
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+")


def fits(headings: Sequence[str]) -> bool:
    """Whether the header has Moodle's questions, and before them the names, or anywhere the total, `Grade/10.00`."""
    first = next((at for at, heading in enumerate(headings) if _QUESTION.fullmatch(heading)), None)
    if first is None:
        return False
    numbered = [heading for heading in headings[first:] if re.search(r"\d", heading)]
    return any(map(_TOTAL.fullmatch, headings)) or (first >= 2 and all(map(_QUESTION.fullmatch, numbered)))


def read(grid: Grid) -> Gradebook:
    found = {at: parts for at, one in enumerate(grid.headings) if (parts := _QUESTION.fullmatch(one))}
    about = [
        at
        for at, one in enumerate(grid.table.headings)
        if one and at not in found and not _TOTAL.fullmatch(one)
    ]
    # A row of averages has a label, and nothing else but numbers.
    if len(about) > 2:
        rows = zip(*(grid.cells[at] for at in about), strict=True)
        grid = grid.without([sum(map(bool, cells)) <= 1 for cells in rows])
    questions = []
    for at, parts in found.items():
        grid.cells[at] = _without_statuses(grid.cells[at])
        questions.append(Question(parts[1], at, grid.credit(at, marks.as_maximum(parts[2]), clip=True)))
    return Gradebook(grid, lambda: _students(grid, about), questions)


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


def _students(grid: Grid, about: list[int]) -> list[str]:
    if found := grid.first_filled([*STUDENT, "id number"]):
        return found
    names = places(grid.headings, ["surname", "last name", "first name"]) or about[:2]
    email = next((at for at in about if any(map(_EMAIL.fullmatch, grid.cells[at]))), None)
    if email is None:
        return grid.joined(names) or grid.anonymous()
    return [own or name for own, name in zip(grid.use(email), grid.joined(names or [email]), strict=True)]
