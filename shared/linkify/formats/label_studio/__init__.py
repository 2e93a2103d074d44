"""Votes from Label Studio's exports of choice tasks: JSON, JSON-MIN, CSV and TSV. See docs/reference/books.md."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from linkify.errors import InputError
from linkify.formats.label_studio import flat, full
from linkify.formats.label_studio.answers import Export, Task
from linkify.formats.label_studio.ballots import as_ballots
from linkify.formats.label_studio.controls import json_min_controls, table_controls
from linkify.formats.source import Source
from linkify.schemas.uploads import ImportOptions
from linkify.tables import Table
from linkify.tables.cells import shown
from linkify.votes.ballots import Ballots
from linkify.votes.headings import LABEL_STUDIO as TABLE


def recognise(source: Source) -> bool:
    return is_export(source.json) or source.has_header(TABLE)


def read(source: Source, options: ImportOptions) -> Ballots:
    if is_export(source.json):
        ballots = read_export(source.json, source.name, control=options.control)
        return replace(ballots, notes=[*source.notes(), *ballots.notes])
    if not source.has_header(TABLE):
        cause = (
            "Label Studio's export is a JSON list of tasks, or a table with 'annotation_id' and 'annotator'"
        )
        raise InputError(cause, source.name)
    with source.table(TABLE) as table:
        return read_table_export(table, control=options.control)


def read_if_json_export(file: Path | BinaryIO, name: str | None) -> Ballots | None:
    """For a file that was given as votes and is no table. None if it is no export either."""
    with ExitStack() as stack:
        try:
            stream = stack.enter_context(Path(file).open("rb")) if isinstance(file, str | Path) else file
            source = Source(stream, name or str(getattr(stream, "name", "votes")))
            parsed = source.json
        except (InputError, OSError):
            return None
        return read(source, ImportOptions()) if is_export(parsed) else None


def is_export(parsed: object) -> bool:
    """Whether parsed JSON is a list of Label Studio's tasks, in either shape."""
    return isinstance(parsed, list) and any(
        isinstance(task, dict) and (full.is_task(task) or task.keys() >= set(TABLE.needs)) for task in parsed
    )


def read_export(tasks: list[Any], name: str | None, *, control: str | None = None) -> Ballots:
    """Each annotation or prediction is its actor's whole answer for the task's resource.

    `name` stands for the file in messages. `control` reads the choices of that control alone.
    """
    export = Export(name, control)
    rows: dict[int, Task] = {}
    for place, task in enumerate(tasks, 1):
        with export.at(place):
            if not isinstance(task, dict):
                raise InputError(f"expected an object, found {shown(task)}")
            if full.is_task(task):
                full.add_task(export, place, task)
            elif isinstance(task.get("data"), dict) and "annotation_id" not in task:
                export.note("tasks left out because nobody annotated them")
            else:
                rows[place] = task
    flat.add_rows(export, rows, json_min_controls(export, list(rows.values())))
    return as_ballots(export)


def read_table_export(table: Table, *, control: str | None = None) -> Ballots:
    """As `read_export`, for an export as CSV or TSV."""
    export = Export(table.source, control, has_lines=True)
    rows = flat.table_rows(table)
    flat.add_rows(export, rows, table_controls(export, list(rows.values())))
    ballots = as_ballots(export)
    return replace(ballots, notes=[*table.notes(), *ballots.notes])
