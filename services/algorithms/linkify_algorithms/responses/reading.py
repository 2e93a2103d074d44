"""Answers, questions to predict, and tags, from tables. docs/responses.md is the user's reference."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

import numpy as np

from linkify.arrays import Bools, Floats, Ints
from linkify.errors import InputError
from linkify.tables import Layout, Table, read_table
from linkify.tables.cells import as_number, as_vote, located, shown
from linkify.tables.coded import Coded, Numbering
from linkify.tables.header import fold
from linkify.votes_file import VOTES, read_votes
from linkify_algorithms.responses.answers import Answers, Tags

File = str | os.PathLike[str] | BinaryIO

_WHO = ("student", "user", "learner", "pupil", "examinee", "respondent", "person", "anon student")
_STUDENT = [word + ending for word in _WHO for ending in ("", "s", " id", " key", " number")]
_RESOURCE = [*VOTES.columns["resource"], "problem", "problem id", "problem name"]
_CORRECT = ["is correct", "correctness", "right", "score", "outcome", "result", "response"]
_NAMES = ["id", "email", "email address", "username", "student name", "name", "full name"]

PAIRS = Layout({"student": _STUDENT, "resource": _RESOURCE}, needs=["student", "resource"])
LONG = Layout(
    {
        **PAIRS.columns,
        "correct": _CORRECT,
        "attempt": ["attempt number", "attempt no"],
        "timestamp": ["time stamp"],
    },
    needs=["student", "resource", "correct"],
)
GRADEBOOK = Layout({"student": [*_STUDENT, *_NAMES]}, needs=["student"])
Q_MATRIX = Layout({"resource": _RESOURCE}, needs=["resource"])

_NO_QUESTION = {
    fold(heading)
    for heading in (
        *GRADEBOOK.columns["student"],
        *("first name", "last name", "surname", "class", "section", "group", "date", "time", "timestamp"),
        *(
            "sis user id",
            "sis login id",
            "id number",
            "state",
            "status",
            "started on",
            "completed",
            "time taken",
        ),
        *("total", "total score", "sum", "score", "grade", "percent", "average", "mean", "attempt"),
    )
}
_IDENTITIES = {fold(name) for name in (*_STUDENT, "id", "email", "email address", "username", "sis user id")}
_NOTE = re.compile(r"(?:\b|_)(?:notes?|comments?|remarks?|unnamed)(?:\b|_)", re.IGNORECASE)
_NO_STUDENT = {"total", "average", "mean", "classaverage", "pointspossible", "maxpoints"}
_WORDS = {"correct": 1.0, "right": 1.0, "incorrect": 0.0, "wrong": 0.0}


@dataclass(frozen=True)
class Questions:
    """A table of (student, resource) pairs, with all its columns as they were written."""

    columns: dict[str, list[str]]
    students: list[str]
    resources: list[str]


def read_answers(file: File) -> Answers:
    """A long table, `student,resource,correct`, or a gradebook. Blanks are left out; every attempt is kept."""
    with read_table(_opened(file), [LONG, GRADEBOOK]) as table:
        long = "resource" in LONG.found(table.headings)
        student, resource, marks = _long(table) if long else _gradebook(table)
        given = ~np.isnan(marks)
        if not given.any():
            raise InputError("there are no answers below the header")
        (students, who), (resources, what) = _used(student, given), _used(resource, given)
        others = [] if long else [one for one in table.headings if one and one not in resource.values]
        return Answers(students, resources, who, what, marks[given] == 1, others)


def read_questions(file: File) -> Questions:
    with read_table(_opened(file), [PAIRS]) as table:
        places = table.positions(PAIRS)
        kept = _distinct(table, [at for at, heading in enumerate(table.headings) if heading])
        if any(fold(heading) == "probability" for heading in kept):
            raise InputError("there is a column 'probability' already; rename or remove it", line=table.line)
        columns: dict[str, list[str]] = {heading: [] for heading in kept}
        for chunk in table.chunks(kept):
            for name, at in places.items():
                _check_filled(chunk.columns[table.headings[at]], chunk.lines, name)
            for heading, cells in chunk.columns.items():
                columns[heading] += cells
        return Questions(columns, *(columns[table.headings[places[name]]] for name in PAIRS.needs))


def read_tag_sets(file: File) -> dict[str, Tags]:
    """Each actor's tags in a votes file, in exported tags or in a Q-matrix. Rows without an actor are under ''."""
    source = _opened(file)
    with read_table(source, [VOTES, Q_MATRIX]) as table:
        if not VOTES.fits(table.headings):
            return {"": _q_matrix(table)}
    ballots = read_votes(source)
    yes = ballots.votes[ballots.votes.yes]
    return {
        name: Tags.of(
            (ballots.resources[resource], ballots.concepts[concept])
            for resource, concept in zip(own.resource.tolist(), own.concept.tolist(), strict=True)
        )
        for actor, name in enumerate(ballots.actors)
        for own in [yes[yes.actor == actor]]
    } or {"": Tags()}


def read_tags(file: File) -> Tags:
    first, *others = read_tag_sets(file).values()
    if others:
        raise InputError(
            "the tags are those of several actors; `linkify combine` makes one set of them", str(file)
        )
    return first


def _opened(file: File) -> Path | BinaryIO:
    return Path(file) if isinstance(file, str | os.PathLike) else file


def _long(table: Table) -> tuple[Coded, Coded, Floats]:
    places = table.positions(LONG)
    students, resources = Numbering(), Numbering()
    order = next((name for name in _ORDERS if name in places), None)
    parts = [np.empty((4, 0))]
    for chunk in table.chunks(places):
        cells, lines = chunk.columns, chunk.lines
        for name in PAIRS.needs:
            _check_filled(cells[name], lines, name)
        marks = _meanings(cells["correct"], lines, _mark)
        attempt = _meanings(cells[order], lines, _ORDERS[order]) if order else np.zeros(len(lines))
        parts.append(np.stack([students(cells["student"]), resources(cells["resource"]), marks, attempt]))
    rows = np.concatenate(parts, axis=1)
    if np.isnan(rows[3, ~np.isnan(rows[2])]).any():
        rows[3] = 0  # Unless every answer has its place, the file's order is all that is known.
    student, resource, marks, _ = rows[:, np.argsort(rows[3], kind="stable")]
    return (
        Coded(list(students.numbers), student.astype(np.intp)),
        Coded(list(resources.numbers), resource.astype(np.intp)),
        marks,
    )


def _gradebook(table: Table) -> tuple[Coded, Coded, Floats]:
    folded = [fold(heading) for heading in table.headings]
    key = next(
        (folded.index(name) for name in map(fold, GRADEBOOK.columns["student"]) if name in folded), None
    )
    if key is None or "correct" in folded:
        table.positions(LONG)  # Says which columns are missing.
    assert key is not None
    questions = [at for at, name in enumerate(folded) if name not in _NO_QUESTION]
    hint = "if the column is no question, put the word 'note' in its heading"
    identities = [at for at, name in enumerate(folded) if name in _IDENTITIES and at != key]
    return _wide(table, key, questions, "student", hint, identities)


def _q_matrix(table: Table) -> Tags:
    key = table.positions(Q_MATRIX)["resource"]
    hint = "a list of tags needs a column 'concept'"
    resource, concept, marks = _wide(table, key, range(len(table.headings)), "resource", hint)
    cells = zip(resource.codes[marks == 1].tolist(), concept.codes[marks == 1].tolist(), strict=True)
    return Tags.of((resource.values[row], concept.values[column]) for row, column in cells)


def _wide(
    table: Table, key: int, wanted: Sequence[int], what: str, hint: str, identities: Sequence[int] = ()
) -> tuple[Coded, Coded, Floats]:
    """The row's name, the heading and the mark of each filled cell. Rows of one name agree in their `identities`."""
    headings = table.headings
    places = _distinct(
        table, [key, *(at for at in wanted if at != key and headings[at] and not _NOTE.search(headings[at]))]
    )
    names, parts = Numbering(), [np.empty((3, 0))]
    others, seen = {headings[at]: at for at in identities}, dict[tuple[str, str], str]()
    for chunk in table.chunks(places | others):
        rows, *columns = (chunk.columns[heading] for heading in places)
        _check_filled(rows, chunk.lines, what)
        for heading in others:
            for name, cell, line in zip(rows, chunk.columns[heading], chunk.lines.tolist(), strict=True):
                if cell and seen.setdefault((heading, name), cell) != cell:
                    raise InputError(
                        f"two rows of {shown(name)} differ under {shown(heading)}; remove the column "
                        f"{shown(headings[key])} if they are two students, or {shown(heading)} if they are attempts",
                        line=line,
                    )
        real = np.flatnonzero([fold(name) not in _NO_STUDENT for name in rows])
        marks = np.empty((len(real), len(columns)))
        for at, (heading, cells) in enumerate(zip(list(places)[1:], columns, strict=True)):
            cells = cells if len(real) == len(rows) else [cells[row] for row in real]
            try:
                marks[:, at] = _meanings(cells, chunk.lines[real], _mark)
            except InputError as error:
                raise InputError(f"under {shown(heading)}, {error.cause}; {hint}", line=error.line) from None
        row, column = np.nonzero(~np.isnan(marks))
        parts.append(np.stack([names(rows)[real[row]], column, marks[row, column]]))
    row, column, marks = np.concatenate(parts, axis=1)
    return (
        Coded(list(names.numbers), row.astype(np.intp)),
        Coded(list(places)[1:], column.astype(np.intp)),
        marks,
    )


def _distinct(table: Table, places: list[int]) -> dict[str, int]:
    found: dict[str, int] = {}
    for at in places:
        if found.setdefault(table.headings[at], at) != at:
            raise InputError(f"the column {shown(table.headings[at])} is given twice", line=table.line)
    return found


def _check_filled(cells: list[str], lines: Ints, what: str) -> None:
    if "" in cells:
        raise InputError(f"the {what} is empty", line=int(lines[cells.index("")]))


def _meanings(cells: list[str], lines: Ints, meaning: Callable[[str], float]) -> Floats:
    known: dict[str, float] = {}
    try:
        for cell in dict.fromkeys(cells):
            known[cell] = meaning(cell)
    except InputError:
        with located(None, int(lines[cells.index(cell)])):
            raise
    return np.fromiter(map(known.__getitem__, cells), np.float64, len(cells))


def _mark(text: str) -> float:
    """1, 0, or NaN for no answer. −1 is refused: it means wrong in some files, and not answered in others."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    try:
        number = (
            float(as_vote(text))
            if text.isalpha() and text.lower() not in ("na", "nan", "null", "none")
            else as_number(text, "mark")
        )
    except InputError:
        number = -1
    if number not in (None, 0, 1):
        raise InputError(f"expected 1, 0 or a blank, found {shown(text)}")
    return np.nan if number is None else number


def _attempt(text: str) -> float:
    number = as_number(text, "attempt")
    return np.nan if number is None else number


def _moment(text: str) -> float:
    for read in (float, lambda text: datetime.fromisoformat(text).timestamp()):
        with suppress(ValueError, OverflowError):
            return read(text)
    return np.nan


_ORDERS = {"attempt": _attempt, "timestamp": _moment}


def _used(column: Coded, rows: Bools) -> tuple[list[str], Ints]:
    column = column.without_lookalikes()
    used, codes = np.unique(column.codes[rows], return_inverse=True)
    return [column.values[at] for at in used.tolist()], codes
