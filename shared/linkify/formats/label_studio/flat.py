"""The JSON-MIN, CSV and TSV exports: a row for each annotation, with the task's data and the controls as fields."""

import re
from contextlib import suppress

import orjson

from linkify.formats.label_studio.answers import (
    Answer,
    Export,
    Task,
    actor_of,
    age_of,
    as_list,
    choices_in,
    holds_choices,
    is_cancelled,
    resource_of,
)
from linkify.formats.label_studio.controls import BOOKKEEPING, Controls, is_annotation
from linkify.tables import Table
from linkify.tables.header import fold


def table_rows(table: Table) -> dict[int, Task]:
    """A table's rows by their line, as JSON-MIN would have them."""
    own = {fold(name): name for name in BOOKKEEPING}
    positions = {own.get(fold(heading), heading): at for at, heading in enumerate(table.headings) if heading}
    return {
        line: {name: _value(name, cell) for name, cell in cells.items() if cell}
        for chunk in table.chunks(positions)
        for line, cells in chunk.rows()
    }


def _value(name: str, cell: str) -> object:
    """All but a single choice or text is written as JSON."""
    if name in BOOKKEEPING:
        # pandas writes 7 as 7.0 in a column that has empty cells.
        return re.sub(r"\A([0-9]+)\.0+\Z", r"\1", cell)
    if cell.startswith(("{", "[{", '["', "[]")):
        with suppress(orjson.JSONDecodeError):
            return orjson.loads(cell)
    return cell


def add_rows(export: Export, rows: dict[int, Task], controls: Controls) -> None:
    for name in controls.others:
        export.name_in_note("controls left out", name)
    for place, row in rows.items():
        with export.at(place):
            _add_row(export, place, row, controls)


def _add_row(export: Export, place: int, row: Task, controls: Controls) -> None:
    values = [
        (name, value if isinstance(value, dict) else {"choices": [value]})
        for name in row
        if name in controls.read
        for value in as_list(row[name])
        if holds_choices(value) or (value and isinstance(value, str))
    ]
    if is_cancelled(row):
        export.note("cancelled annotations left out")
    elif not values and not is_annotation(row):
        export.note("tasks left out because nobody annotated them")
    else:
        answered = controls.read | controls.others
        data = {name: value for name, value in row.items() if name not in answered and name != "id"}
        answer = Answer(
            place,
            actor_of(row.get("annotator")),
            resource_of(data, row),
            [(name, steps, None) for name, value in values for steps in choices_in(value)],
            age_of(row, row.get("annotation_id")),
        )
        export.add(answer, not values and any(map(row.get, answered)))
