"""Reads a table with a row for each student, in whichever layout its header has."""

import re
from collections.abc import Sequence

import numpy as np

from linkify.columnar.arrays import Floats
from linkify.errors import InputError
from linkify.tables import Chunk, Table
from linkify.tables.coded import Coded
from linkify.tables.header import fold
from linkify_algorithms.responses import marks
from linkify_algorithms.responses.attempts import AttemptColumns
from linkify_algorithms.responses.headings import SUMMARIES, Columns, chosen, one_chosen
from linkify_algorithms.responses.layouts import (
    answer_key,
    canvas_gradebook,
    canvas_quiz,
    google_forms,
    gradebook,
    moodle,
)
from linkify_algorithms.responses.layouts.grid import Gradebook, Grid, Question, Recognised
from linkify_algorithms.responses.layouts.long import check_filled

_EXPORTS = (
    (canvas_quiz.fits, canvas_quiz.read),
    (canvas_gradebook.fits, canvas_gradebook.read),
    (google_forms.fits, google_forms.read),
    (moodle.fits, moodle.read),
)


def is_export(headings: Sequence[str]) -> bool:
    return any(fits(headings) for fits, _ in _EXPORTS)


EXPORT = Recognised({}, needs=["student"], test=lambda cells: is_export(cells) or answer_key.is_form(cells))


def read(table: Table, visible: list[str], columns: Columns) -> tuple[Coded, Coded, Floats]:
    """Each answer's student, question and credit, with earlier attempts first."""
    if columns.out_of is not None and not re.fullmatch(marks.NUMBER, str(columns.out_of)):
        raise InputError("in a gradebook, --out-of takes a number", line=table.line)
    book = _gradebook(Grid.of(table, visible), columns)
    grid = book.grid
    key = one_chosen(table, columns.student, "--student-column")
    names = book.students() if key is None else grid.use(key)
    check_filled(names, grid.lines, "student")
    students = Coded.of(names, np.arange(len(names))).without_lookalikes()
    questions = [one for one in book.questions if not np.isnan(one.credit).all()]
    if not questions:
        raise InputError("there are no answers below the header; --question names a column of marks")
    table.used -= {one.column for one in book.questions}
    table.used |= {one.column for one in questions}
    credit = np.stack([one.credit for one in questions], axis=1)
    order = AttemptColumns(visible, table.used, one_chosen(table, columns.order, "--order-column"))
    order.add(Chunk(grid.lines, {name: grid.cells[at] for name, at in order.places.items()}))
    rows = order.ordered(students.codes, np.flatnonzero(~np.isnan(credit).all(axis=1)))
    table.used |= order.used
    table.remarks += order.notes
    row, column = np.nonzero(~np.isnan(credit[rows]))
    return (
        Coded(students.values, students.codes[rows[row]]),
        Coded.of([one.name for one in questions], column).without_lookalikes(),
        credit[rows[row], column],
    )


def _gradebook(grid: Grid, columns: Columns) -> Gradebook:
    read_export = next((read for fits, read in _EXPORTS if fits(grid.headings)), None)
    if not read_export:
        return gradebook.read(grid, columns)
    book = read_export(grid.without([fold(label) in SUMMARIES for label in grid.cells[0]]))
    added = sorted(
        {*chosen(grid.table, columns.questions, "--question")} - {one.column for one in book.questions}
    )
    book.questions.extend(
        Question(
            grid.headings[at],
            at,
            book.grid.credit(at, gradebook.maximum_of(grid.headings[at], columns.out_of)),
        )
        for at in added
    )
    return book
