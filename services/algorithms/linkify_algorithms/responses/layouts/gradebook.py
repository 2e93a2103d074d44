"""Any table with a row for each student and a column for each question."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from itertools import compress

import numpy as np

from linkify.errors import InputError
from linkify.tables import Layout
from linkify.tables.cells import located, shown
from linkify.tables.header import fold
from linkify_algorithms.responses import marks
from linkify_algorithms.responses.headings import (
    IDS,
    PERSONAL,
    STUDENT,
    SUMMARIES,
    Columns,
    Namesakes,
    chosen,
    distinct,
    places,
)
from linkify_algorithms.responses.layouts import answer_key
from linkify_algorithms.responses.layouts.grid import Gradebook, Grid, Question

GRADEBOOK = Layout({"student": STUDENT}, needs=["student"])
NOTE = re.compile(r"(?:\b|_)(?:notes?|comments?|remarks?|unnamed)(?:\b|_)", re.IGNORECASE)

_NO_QUESTION = [
    *PERSONAL,
    *("class", "section", "group", "status", "attempt", "total", "total score", "score", "grade"),
    *("total points", "total marks", "course total (real)", "course total (percentage)"),
    *("institution", "department", "last downloaded from this course"),
    *("date", "timestamp", "started on", "completed", "time taken"),
]
_TRAIT = re.compile(
    r"(?:is|has|student)?(?:gender|sex|female|male|age|race|ethnicity|ell|esl|iep|sen|frl|school|year"
    r"|girl|boy|minority|eal|sped|frpl|fsm|ses|disability|gifted|teacher|cohort|country|state|language|wave"
    r"|nativespeaker|consent|attendance|retake|pass|time|sum|mean"
    r"|treatment|treated|control|condition|absent|present|late|passed|percent|average)(?:code|flag)?"
)
_BRACKETS = re.compile(r"[(\[][^()\[\]]*[=/][^()\[\]]*[)\]]")
"""Matches a legend, as in `Gender (1 = girl)`."""
_MAXIMUM = re.compile(
    rf"(?<=\S) /({marks.NUMBER})$|[(\[](?:/|out of |max\.? )({marks.NUMBER})[)\]]$"
    rf"|[(\[]({marks.NUMBER}) ?(?:pts?|points?|marks?)\.?[)\]]$",
    re.IGNORECASE,
)
_MAXIMA = {"pointspossible", "maxpoints", "maxmarks", "maxscore", "maximum", "outof"}


def read(grid: Grid, columns: Columns) -> Gradebook:
    table = grid.table
    named = chosen(table, [columns.student], "--student-column")
    keys = named or places(grid.headings, STUDENT) or ([] if table.headings[0] else [0])
    vouched = set(chosen(table, columns.questions, "--question"))
    # A total may have its maximum too, as in `Total /20`.
    skipped = places([_MAXIMUM.sub("", heading).partition("/")[0] for heading in grid.headings], _NO_QUESTION)
    candidates = [
        at
        for at, heading in enumerate(grid.headings)
        if heading and at not in keys[:1] and (at in vouched or not (at in skipped or NOTE.search(heading)))
    ]
    distinct(table, candidates)
    maxima = {at: maximum_of(grid.headings[at], columns.out_of) for at in candidates}
    if keys:
        grid, stated = data_rows(grid, keys[0], candidates, "student")
        maxima |= stated
    asked = [at for at in candidates if not _is_trait(grid.headings[at])]
    if keys and (keyed := answer_key.marked_by_row(grid, keys[0], asked)):
        grid, questions = keyed
    else:
        questions = answer_key.marked_by_total(grid, asked) or _questions(grid, candidates, vouched, maxima)
    if not keys:
        return Gradebook(grid, grid.anonymous, questions)
    if not named:
        namesakes = Namesakes(table.headings[keys[0]])
        for at in places(grid.headings, IDS):
            namesakes.check(grid.cells[keys[0]], grid.headings[at], grid.cells[at], grid.lines.tolist())
    return Gradebook(grid, lambda: grid.use(keys[0]), questions)


def data_rows(grid: Grid, key: int, columns: Sequence[int], what: str) -> tuple[Grid, dict[int, float]]:
    """The grid without its rows of totals and of maxima, and the maxima that it states.

    A row without any name is a total if it holds the columns' means, a percentage, or a number above 1.
    """
    about = [grid.cells[at] for at in (key, *places(grid.headings, PERSONAL))]
    labels = [fold(next(filter(None, cells), "")) for cells in zip(*about, strict=True)]
    maxima: dict[int, float] = {}
    totals = [label in SUMMARIES for label in labels]
    means = cache(lambda at: _mean(compress(grid.cells[at], labels)))
    for row, label in enumerate(labels):
        with located(None, int(grid.lines[row])):
            if label in _MAXIMA:
                for at in columns:
                    with suppress(InputError):
                        if (maximum := marks.as_maximum(grid.cells[at][row])) is not None:
                            maxima[at] = maximum
            elif not (totals[row] or grid.cells[key][row]):
                if label or not _is_total(grid, row, columns, means):
                    raise InputError(f"the {what} is empty; fill it in, or write 'Total' if the row is one")
                totals[row] = True
    stated = [label in _MAXIMA for label, total in zip(labels, totals, strict=True) if not total]
    return grid.without(totals).without(stated, report=False), maxima


def _is_total(grid: Grid, row: int, columns: Sequence[int], mean: Callable[[int], float]) -> bool:
    cells = {at: grid.cells[at][row] for at in columns if grid.cells[at][row]}
    figures = list(filter(marks.is_figure, cells.values()))
    # Means may be rounded to one decimal.
    rounded = all(abs(_mean([cell]) - mean(at)) <= 0.051 for at, cell in cells.items())
    return (
        not cells or any("%" in cell or _mean([cell]) > 1 for cell in figures) or (bool(figures) and rounded)
    )


def _mean(cells: Iterable[str]) -> float:
    try:
        points = [one for cell in cells if not np.isnan(one := marks.split(cell)[0])]
    except InputError:
        return np.nan
    return sum(points) / len(points) if points else np.nan


def _questions(
    grid: Grid, candidates: list[int], vouched: set[int], maxima: dict[int, float | None]
) -> list[Question]:
    """Reads the columns that are questions. A column of marks that may be a fact about the students is refused."""
    traits = {at for at in candidates if _is_trait(grid.headings[at])} - vouched
    stems = {at: _stem(grid.headings[at]) for at in candidates if at not in traits}
    series = Counter(stem for stem in stems.values() if stem is not None)
    numbered = bool(series) and 2 * series.total() >= len(stems)
    # Beside one series such as q1, q2, q3, a lone heading such as `Section 504` is as doubtful as one with no number.
    dominant = max(series.values(), default=0) >= max(3, len(stems) / 2)
    odd = {
        at for at, stem in stems.items() if numbered and (stem is None or (dominant and series[stem] == 1))
    }
    questions, doubtful = [], []
    for at in candidates:
        sure = at in vouched or not (at in traits or at in odd) or _MAXIMUM.search(grid.headings[at])
        if not sure and numbered and at in traits:
            continue
        try:
            credit = grid.credit(at, maxima[at])
        except InputError as error:
            # A column of words is no question. One of numbers may be marks whose maximum is not known.
            if sure or (at not in traits and any(map(marks.is_figure, set(grid.cells[at])))):
                raise InputError(f"{error.cause}; --ignore leaves a column out", line=error.line) from None
            continue
        if sure:
            questions.append(Question(grid.headings[at], at, credit))
        elif not np.isnan(credit).all():
            doubtful.append(grid.headings[at])
    if doubtful:
        raise InputError(
            f"the cells under {', '.join(map(shown, doubtful))} may be marks or facts about the students; "
            f"give --question {shown(doubtful[0])} or --ignore {shown(doubtful[0])}",
            line=grid.table.line,
        )
    return questions


def maximum_of(heading: str, out_of: str | float | None) -> float | None:
    """The maximum in a heading such as `Q1 /5` or `Essay (10 points)`, or else the user's."""
    if parts := _MAXIMUM.search(heading):
        return marks.as_maximum(next(filter(None, parts.groups())))
    return None if out_of is None else marks.as_maximum(str(out_of))


def _stem(heading: str) -> str | None:
    """What stands before a heading's number, or None if it has no number."""
    parts = re.match(r"(\D*)\d", _BRACKETS.sub("", _MAXIMUM.sub("", heading)))
    return fold(parts[1]) if parts else None


def _is_trait(heading: str) -> bool:
    return bool(_TRAIT.fullmatch(fold(_BRACKETS.sub("", heading))))
