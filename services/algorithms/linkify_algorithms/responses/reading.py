"""Answers, questions to predict, and tags, from tables. docs/how-to/responses.md is the user's reference."""

import os
from collections.abc import Callable, Collection
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from linkify.errors import InputError
from linkify.tables import Table, read_table
from linkify.tables.cells import listed
from linkify.tables.coded import Coded
from linkify.tables.header import NoHeaderError, fold
from linkify.votes_file import VOTES, read_votes
from linkify_algorithms.responses import headings
from linkify_algorithms.responses.answers import Answers, Tags
from linkify_algorithms.responses.headings import Columns
from linkify_algorithms.responses.layouts import datashop, long, q_matrix, wide
from linkify_algorithms.responses.layouts.gradebook import GRADEBOOK
from linkify_algorithms.responses.layouts.q_matrix import Q_MATRIX

File = str | os.PathLike[str] | BinaryIO

_BY_HEADINGS = Columns()


@dataclass(frozen=True)
class Questions:
    """A table of (student, resource) pairs, with all its columns as they were written."""

    columns: dict[str, list[str]]
    students: list[str]
    resources: list[str]


def read_answers(file: File, questions: Collection[str] = (), columns: Columns = _BY_HEADINGS) -> Answers:
    """A row for each answer, a gradebook, or another system's export. Blanks are left out; every attempt is kept.

    `questions` are headings of a gradebook that are questions, whatever they look like.
    """
    columns = replace(columns, questions=[*columns.questions, *questions])
    with ExitStack() as stack:
        table = _answers_table(stack, file, columns)
        visible = headings.without_ignored(table, columns)
        by_answer = (
            columns.resource or columns.mark or headings.places(visible, [*headings.RESOURCE, "correct"])
        )
        is_long = bool(by_answer) and not wide.is_export(visible)
        student, resource, credit = (long.read if is_long else wide.read)(table, visible, columns)
        if not len(credit):
            raise InputError("there are no answers below the header")
        student, resource = _without_unused(student), _without_unused(resource)
        if not is_long:
            table.remarks.insert(0, f"Questions: {listed(resource.values)}.")
        return Answers(student.values, resource.values, student.codes, resource.codes, credit, table.notes())


def read_questions(file: File, columns: Columns = _BY_HEADINGS, known: Collection[str] = ()) -> Questions:
    """The pairs to predict. `columns` counts where this file has such headings; `known` are the answers' resources."""
    with read_table(_opened(file), [long.with_choices(long.PAIRS, columns), long.PAIRS]) as table:
        student, resource = (
            one if one and headings.places(table.headings, [one]) else None
            for one in (columns.student, columns.resource)
        )
        places = long.key_places(table, table.headings, Columns(student, resource))
        kept = headings.distinct(table, [at for at, heading in enumerate(table.headings) if heading])
        if any(fold(heading) == "probability" for heading in kept):
            raise InputError("there is a column 'probability' already; rename or remove it", line=table.line)
        cells: dict[str, list[str]] = {heading: [] for heading in kept}
        for chunk in table.chunks(kept):
            for name in long.PAIRS.needs:
                long.check_filled(chunk.columns[table.headings[places[name]]], chunk.lines, name)
            for heading, more in chunk.columns.items():
                cells[heading] += more
        students, resources, *steps = (cells[table.headings[at]] for at in places.values())
        if steps:
            names = set(known)
            resources = [
                datashop.name(one, step, names) for one, step in zip(resources, steps[0], strict=True)
            ]
        return Questions(cells, students, resources)


def read_tag_sets(file: File, tell: Callable[[list[str]], None] = lambda notes: None) -> dict[str, Tags]:
    """Each actor's tags in a votes file, in exported tags or in a Q-matrix. Rows without an actor are under ''.

    `tell` gets the notes on what was left out.
    """
    source = _opened(file)
    with read_table(source, [VOTES, Q_MATRIX]) as table:
        if not VOTES.fits(table.headings):
            tags = q_matrix.read(table)
            tell(table.notes())
            return {"": tags}
    ballots = read_votes(source)
    tell(ballots.notes)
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


def _answers_table(stack: ExitStack, file: File, columns: Columns) -> Table:
    """A column headed as the students' is looked for first, since a row of captions may begin with a blank too."""
    layouts = [wide.EXPORT, *(long.with_choices(layout, columns) for layout in (long.LONG, GRADEBOOK))]
    with suppress(NoHeaderError):
        return stack.enter_context(read_table(_opened(file), layouts))
    try:
        return stack.enter_context(
            read_table(_opened(file), [*layouts, replace(GRADEBOOK, unnamed="student")])
        )
    except NoHeaderError as error:
        hint = "--student-column, --resource-column and --mark-column name columns that are headed otherwise"
        raise InputError(f"{error.cause}; {hint}", error.source, error.line) from None


def _opened(file: File) -> Path | BinaryIO:
    return Path(file) if isinstance(file, str | os.PathLike) else file


def _without_unused(column: Coded) -> Coded:
    used, codes = np.unique(column.codes, return_inverse=True)
    return Coded([column.values[at] for at in used.tolist()], codes)
