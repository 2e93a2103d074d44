"""Gradebooks that hold the options that students chose and a total, as the spreadsheet of a Google Forms quiz does.

The options may be True and False, so only the total, or a row with the key, tells them from marks.
"""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from linkify.columnar.arrays import Floats
from linkify.errors import InputError
from linkify.tables.cells import shown
from linkify.tables.header import fold
from linkify_algorithms.responses import marks
from linkify_algorithms.responses.headings import places
from linkify_algorithms.responses.layouts.grid import Grid, Question

_TOTALS = ["score", "total score", "total points", "total"]
KEYS = ["key", "answer key", "correct answer", "correct answers", "correct response", "right answer"]
"""The labels of a row, or the headings of a column, of right options."""
_OPTIONS = {"true", "false", "t", "f", "yes", "no", "y", "n"}
_LEAST_CORRELATION = 0.8
"""Marks follow their total at least this closely, even if it is weighted."""


def is_form(headings: Sequence[str]) -> bool:
    return places(headings, ["timestamp"]) == [0] and bool(places(headings[:4], ["score"]))


def has_options(cells: Iterable[str]) -> bool:
    """Whether some cell is a word such as True or No, which may be a mark or a chosen option."""
    return any(cell.casefold() in _OPTIONS for cell in set(cells))


def against(options: Iterable[str], keys: Iterable[str]) -> Floats:
    """The credit of each chosen option, given the right one."""
    pairs = zip(options, keys, strict=True)
    return np.array(
        [own.casefold() == key.casefold() if own and key else np.nan for own, key in pairs], float
    )


def marked_by_row(grid: Grid, names: int, columns: Sequence[int]) -> tuple[Grid, list[Question]] | None:
    """The students' rows and the questions, if a row is labelled as the key. `names` is the column of labels."""
    row = next(iter(places(grid.cells[names], KEYS)), None)
    keys = {} if row is None else {at: key for at in columns if (key := grid.cells[at][row])}
    # Key is also a surname, so a row of numbers is a student's.
    if not any(map(str.isalpha, keys.values())):
        return None
    grid.table.remarks.append(
        f"The cells are chosen options. Those on line {grid.lines[row]} count as right."
    )
    grid = grid.without(np.arange(len(grid.lines)) == row, report=False)
    return grid, [
        Question(grid.headings[at], at, against(grid.cells[at], [key] * len(grid.lines)))
        for at, key in keys.items()
    ]


def marked_by_total(grid: Grid, columns: Sequence[int]) -> list[Question] | None:
    """The questions, marked by the options of the best student if that gives every student's total.

    None if the columns hold marks. Raises if they hold options, and the right ones cannot be told.
    """
    texts = {cell.casefold() for at in columns for cell in set(grid.cells[at])} - {""}
    form, worded = is_form(grid.headings), has_options(texts)
    # Moodle's total is `Grade/10.00`. A bare `Grade` may be the student's year.
    bare = [re.sub(r"(?i)^grade(?= ?/)", "total", one).partition("/")[0] for one in grid.headings]
    total = next((at for at in places(bare, _TOTALS) if at not in columns), None)
    if total is None:
        if worded and [fold(one) for one in grid.headings[:2]] == ["timestamp", "emailaddress"]:
            raise _refusal(grid, "this is a form's spreadsheet with no score", 0)
        if worded:
            grid.table.remarks.append(
                "True and Yes count as right answers. If they are the options that students chose, "
                "add a row with the right ones, named 'Answer key'."
            )
        return None
    if not texts or not (form or worded):
        return None
    totals = marks.parsed(grid.cells[total], grid.lines, _points)
    given = ~np.isnan(totals)
    if not given.any():
        return None
    try:
        sums = np.nansum([grid.credit(at) for at in columns], axis=0)[given]
    except InputError:
        sums = None
    if sums is not None and _are_proportional(sums, totals[given]):
        return None
    if questions := _by_best_student(grid, columns, total, totals):
        return questions
    # Outside a form, a cell that is no mark gets an error of its own.
    if sums is None and not form:
        return None
    if sums is not None and not (form and worded) and _are_correlated(sums, totals[given]):
        return None
    raise _refusal(grid, f"the cells do not add up to {shown(grid.headings[total])}", total)


def _by_best_student(grid: Grid, columns: Sequence[int], total: int, totals: Floats) -> list[Question]:
    """The questions, if the best student's options, at equal points, give every total."""
    best, given = int(np.nanargmax(totals)), ~np.isnan(totals)
    options = np.array([[cell.casefold() for cell in grid.cells[at]] for at in columns], object).T
    right = options == options[best]
    full = marks.split(grid.cells[total][best])[1] or len(columns)
    sums = right.sum(axis=1) * full / len(columns)
    if not (all(options[best]) and np.allclose(sums[given], totals[given], atol=0.01)):
        return []
    grid.use(total)
    grid.table.remarks.append(
        f"The cells are chosen options. Those on line {grid.lines[best]} count as right, "
        f"which gives every student's {shown(grid.headings[total])}."
    )
    credit = np.where(options == "", np.nan, right)
    return [Question(grid.headings[at], at, own) for at, own in zip(columns, credit.T, strict=True)]


def _points(text: str) -> float:
    try:
        return marks.split(text)[0]
    except InputError:
        return np.nan


def _are_proportional(sums: Floats, totals: Floats) -> bool:
    return bool(
        np.allclose(sums * totals.max(), totals * sums.max(), rtol=0.02) and sums.any() == totals.any()
    )


def _are_correlated(sums: Floats, totals: Floats) -> bool:
    return not (sums.std() and totals.std()) or bool(np.corrcoef(sums, totals)[0, 1] >= _LEAST_CORRELATION)


def _refusal(grid: Grid, cause: str, telling: int) -> InputError:
    """`telling` is the position of the column that raised the doubt."""
    return InputError(
        f"{cause}, so the cells seem to be the options that students chose; export the marks (in Google Forms, "
        "download the responses as CSV from the form), "
        f"or give --ignore {shown(grid.headings[telling])} if they are marks",
        line=grid.table.line,
    )
