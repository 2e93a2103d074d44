"""Gradebooks that hold the options that students chose and a total, as the spreadsheet of a Google Forms quiz does.

The options may be True and False, so only the total tells them from marks.
"""

from collections.abc import Sequence

import numpy as np

from linkify.columnar.arrays import Floats
from linkify.errors import InputError
from linkify.tables.cells import shown
from linkify_algorithms.responses import marks
from linkify_algorithms.responses.headings import places
from linkify_algorithms.responses.layouts.grid import Grid, Question

_TOTALS = ["score", "total score", "total points", "total"]
_OPTIONS = {"true", "false", "t", "f", "yes", "no", "y", "n"}
_LEAST_CORRELATION = 0.8
"""Marks follow their total at least this closely, even if it is weighted."""


def is_form(headings: Sequence[str]) -> bool:
    return places(headings, ["timestamp"]) == [0] and bool(places(headings[:4], ["score"]))


def marked_by_total(grid: Grid, columns: Sequence[int]) -> list[Question] | None:
    """The questions, marked by the options of the best student if that gives every student's total.

    None if the columns hold marks. Raises if they hold options, and the right ones cannot be told.
    """
    total = next((at for at in places(grid.headings, _TOTALS) if at not in columns), None)
    texts = {cell.casefold() for at in columns for cell in set(grid.cells[at])} - {""}
    if total is None or not texts or not (is_form(grid.headings) or texts & _OPTIONS):
        return None
    try:
        totals = marks.parsed(grid.cells[total], grid.lines, lambda text: marks.split(text)[0])
    except InputError:
        return None
    given = ~np.isnan(totals)
    if not given.any() or _are_marks(grid, columns, totals, bool(texts & _OPTIONS)):
        return None
    best = int(np.nanargmax(totals))
    options = np.array([[cell.casefold() for cell in grid.cells[at]] for at in columns], object).T
    right = options == options[best]
    full = marks.split(grid.cells[total][best])[1] or len(columns)
    sums = right.sum(axis=1) * full / len(columns)
    if all(options[best]) and np.allclose(sums[given], totals[given], atol=0.01):
        grid.use(total)
        grid.table.remarks.append(
            f"The cells are chosen options. Those on line {grid.lines[best]} count as right, "
            f"which gives every student's {shown(grid.headings[total])}."
        )
        credit = np.where(options == "", np.nan, right)
        return [Question(grid.headings[at], at, own) for at, own in zip(columns, credit.T, strict=True)]
    raise InputError(
        f"the cells do not add up to {shown(grid.headings[total])}, so they seem to be the options that "
        "students chose; export the marks (in Google Forms, download the responses as CSV from the form), "
        f"or give --ignore {shown(grid.headings[total])} if they are marks",
        line=grid.table.line,
    )


def _are_marks(grid: Grid, columns: Sequence[int], totals: Floats, worded: bool) -> bool:
    """Whether the cells add up to the total. Outside a form, they need only rise with it."""
    try:
        sums = np.nansum([grid.credit(at) for at in columns], axis=0)
    except InputError:
        return not is_form(grid.headings)
    sums, totals = sums[~np.isnan(totals)], totals[~np.isnan(totals)]
    if np.allclose(sums * totals.max(), totals * sums.max(), rtol=0.02) and sums.any() == totals.any():
        return True
    if is_form(grid.headings) and worded:
        return False
    return not (sums.std() and totals.std()) or np.corrcoef(sums, totals)[0, 1] >= _LEAST_CORRELATION
