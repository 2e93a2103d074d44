"""A Google Forms quiz as its CSV download: `Title`, `Title [Score]` and `Title [Feedback]` for each question.

The linked spreadsheet has the chosen options and a total, but no marks. `answer_key` reads that.
"""

import re
from collections.abc import Sequence

from linkify_algorithms.responses.headings import STUDENT
from linkify_algorithms.responses.layouts.grid import Gradebook, Grid, Question, numbered_apart

_PART = re.compile(r"(.*?) ?\[([^\[\]]+)\]", re.DOTALL)


def fits(headings: Sequence[str]) -> bool:
    return bool(_scores(headings))


def read(grid: Grid) -> Gradebook:
    questions = [
        Question(name, at, grid.credit(at, clip=True)) for at, name in _scores(grid.headings).items()
    ]
    # The options and the feedback belong to a question that is read.
    for one in questions:
        grid.table.used.update(at for at, heading in enumerate(grid.headings) if heading.startswith(one.name))
    return Gradebook(grid, lambda: _students(grid), numbered_apart(questions))


def _scores(headings: Sequence[str]) -> dict[int, str]:
    """The columns of scores and their questions. In another language, scores are the second of the three columns."""
    parts = [(one[1], one[2]) if (one := _PART.fullmatch(heading)) else None for heading in headings]
    words = {"Score"} | {
        score[1]
        for title, score, feedback in zip(headings, parts[1:], parts[2:], strict=False)
        if score and feedback and title == score[0] == feedback[0]
    }
    return {at: part[0] for at, part in enumerate(parts) if part and part[1] in words}


def _students(grid: Grid) -> list[str]:
    # The address that the form collects is the second column, whatever the language.
    if all("@" in cell for cell in grid.cells[1]):
        return grid.use(1)
    return grid.first_filled(STUDENT) or grid.anonymous()
