"""Any table with a row for each answer."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from linkify.columnar.arrays import Floats, Ints, row_keys
from linkify.errors import InputError
from linkify.tables import Chunk, Layout, Table
from linkify.tables.cells import left_out, shown
from linkify.tables.coded import Coded, Numbering
from linkify.tables.header import fold
from linkify_algorithms.responses import headings, marks
from linkify_algorithms.responses.attempts import AttemptColumns
from linkify_algorithms.responses.headings import Columns, one_chosen, places
from linkify_algorithms.responses.layouts import answer_key, datashop

_MARKS = (
    ["correct"],
    ["is correct", "correctness", "right"],
    datashop.MARKS[:1],
    datashop.MARKS[1:2],
    ["score", "outcome", "result"],
    ["points", "mark", "marks", "points earned"],
    ["response"],
)
"""Headings of the column of marks, best first. `response` is last, since it often holds what the student wrote."""
_MAXIMA = ["max score", "max points", "max mark", "max marks", "maximum", "max", "out of", "points possible"]

PAIRS = Layout({"student": headings.STUDENT, "resource": headings.RESOURCE}, needs=["student", "resource"])
LONG = Layout(
    {**PAIRS.columns, "correct": [heading for peers in _MARKS for heading in peers]},
    needs=["student", "resource", "correct"],
)


def with_choices(layout: Layout, columns: Columns) -> Layout:
    """The layout with the headings that the user names in place of the usual ones."""
    named = {"student": columns.student, "resource": columns.resource, "correct": columns.mark}
    usual = layout.columns.items()
    return replace(layout, columns={name: [one] if (one := named[name]) else own for name, own in usual})


def key_places(table: Table, visible: Sequence[str], columns: Columns) -> dict[str, int]:
    """The positions of the student, the resource and DataShop's step. Of several candidates, the best is taken."""
    # With a row for each answer, `id` may well number the rows.
    students = sorted(places(visible, headings.STUDENT), key=lambda at: fold(visible[at]) == "id")
    student = _one(table, columns.student, "--student-column", students, "student")
    resources = places(visible, ["resource"]) or places(visible, headings.RESOURCE)
    step = None if columns.resource else datashop.step_place(visible)
    if step is not None:
        return {"student": student, "resource": places(visible, ["problem name"])[0], "step": step}
    if len(resources) > 1 and not columns.resource:
        first, second = (shown(visible[at]) for at in resources[:2])
        cause = f"the columns {first} and {second} both give the resource"
        raise InputError(f"{cause}; name one with --resource-column", line=table.line)
    return {
        "student": student,
        "resource": _one(table, columns.resource, "--resource-column", resources, "resource"),
    }


def read(table: Table, visible: Sequence[str], columns: Columns) -> tuple[Coded, Coded, Floats]:
    """Each answer's student, resource and credit, with earlier attempts first."""
    found = key_places(table, visible, columns)
    peers = next(filter(None, (places(visible, names) for names in _MARKS)), [])
    found["correct"] = _one(table, columns.mark, "--mark-column", peers, "correct")
    rivals = headings.distinct(table, [] if columns.mark else peers[1:])
    maximum, place = _maximum(table, visible, columns, found["correct"])
    found |= place
    responses = not columns.mark and found["correct"] in places(visible, _MARKS[-1])
    if responses and (keys := places(visible, answer_key.KEYS)):
        found["key"] = keys[0]
        table.remarks.append(f"A response counts as right if it equals {shown(visible[keys[0]])}.")
    key = table.headings[found["student"]]
    others = {} if columns.student else _identities(visible, found["student"])
    namesakes = headings.Namesakes(key)
    order = AttemptColumns(visible, found.values(), one_chosen(table, columns.order, "--order-column"))
    students, resources, parts, totals = Numbering(), Numbering(), [np.empty((3, 0))], list[str]()
    wanted = found | {f"other:{at}": at for at in (*rivals.values(), *others.values())} | order.places
    for whole in table.chunks(wanted, lists=order.places):
        chunk = _without_totals(whole, totals)
        cells, lines = chunk.columns, chunk.lines
        for name in PAIRS.needs:
            check_filled(cells[name], lines, name)
        for heading, at in others.items():
            namesakes.check(cells["student"], heading, cells[f"other:{at}"], lines.tolist())
        if responses and "key" not in found and answer_key.has_options(cells["correct"]):
            heading = shown(visible[found["correct"]])
            raise InputError(
                f"{heading} may hold the options that students chose; add a column 'correct answer', "
                f"or give --mark-column {heading} if it holds marks",
                line=table.line,
            )
        credit = _credit(chunk, maximum)
        for heading, at in rivals.items():
            _check_agreement(chunk, credit, table.headings[found["correct"]], heading, cells[f"other:{at}"])
        order.add(chunk)
        names = datashop.joined(cells["resource"], cells["step"]) if "step" in cells else cells["resource"]
        parts.append(np.stack([students(cells["student"]), resources(names), credit]))
    rows = np.concatenate(parts, axis=1)
    if fold(key) == "id" and not columns.student and len(students.numbers) == rows.shape[1] > 1:
        cause = f"no two rows share their {shown(key)}, so it may number the rows"
        raise InputError(f"{cause}; name the students' column with --student-column", line=table.line)
    student = Coded(list(students.numbers), rows[0].astype(np.intp)).without_lookalikes()
    resource = Coded(list(resources.numbers), rows[1].astype(np.intp)).without_lookalikes()
    if "step" in found:
        resource = datashop.named(resource)
    pairs = row_keys(student.codes, resource.codes)
    kept = order.ordered(pairs, order.distinct(pairs, rows[2]))
    table.used = {*found.values(), *order.used}
    table.remarks += [*left_out("row", totals), *order.notes]
    return (
        replace(student, codes=student.codes[kept]),
        replace(resource, codes=resource.codes[kept]),
        rows[2, kept],
    )


def check_filled(cells: list[str], lines: Ints, what: str) -> None:
    if "" in cells:
        raise InputError(f"the {what} is empty", line=int(lines[cells.index("")]))


def _one(table: Table, choice: str | None, option: str, usual: Sequence[int], name: str) -> int:
    if (at := one_chosen(table, choice, option)) is not None:
        return at
    if not usual:
        raise InputError(f"expected a header with {name!r}; name that column with {option}", line=table.line)
    headings.distinct(table, usual)
    return usual[0]


def _maximum(
    table: Table, visible: Sequence[str], columns: Columns, mark: int
) -> tuple[float | None, dict[str, int]]:
    """The maximum of all marks, or else the position of the column that gives each row's."""
    if columns.out_of is None:
        # A column of right and wrong has no maximum, whatever other columns hold.
        scored = mark not in places(visible, [name for names in _MARKS[:4] for name in names])
        return None, {"maximum": maxima[0]} if scored and (maxima := places(visible, _MAXIMA)) else {}
    if re.fullmatch(marks.NUMBER, str(columns.out_of)):
        return marks.as_maximum(str(columns.out_of)), {}
    return None, {"maximum": _one(table, str(columns.out_of), "--out-of", [], "maximum")}


def _identities(visible: Sequence[str], key: int) -> dict[str, int]:
    """The columns that tell students of one name apart. `id` counts only if the key column holds names."""
    named = key in places(visible, headings.NAMES)
    ids = (at for at in places(visible, headings.IDS) if at != key)
    return {visible[at]: at for at in ids if named or fold(visible[at]) != "id"}


def _credit(chunk: Chunk, maximum: float | None) -> Floats:
    cells = chunk.columns
    if "key" in cells:
        return answer_key.against(cells["correct"], cells["key"])
    if "maximum" not in cells:
        return marks.parsed(cells["correct"], chunk.lines, lambda text: marks.credit(text, maximum))
    pairs = list(zip(cells["correct"], cells["maximum"], strict=True))
    return marks.parsed(pairs, chunk.lines, lambda pair: marks.credit(pair[0], marks.as_maximum(pair[1])))


def _check_agreement(chunk: Chunk, credit: Floats, heading: str, rival: str, cells: list[str]) -> None:
    """Raises if `rival`, a column that could equally hold the marks, has other marks."""
    rows = {
        pair: row
        for row, pair in reversed(list(enumerate(zip(chunk.columns["correct"], cells, strict=True))))
    }
    for (own, other), row in sorted(rows.items(), key=lambda item: item[1]):
        with suppress(InputError):
            if np.array_equal(credit[row], marks.credit(other), equal_nan=True):
                continue
        raise InputError(
            f"{shown(heading)} has {shown(own)} and {shown(rival)} has {shown(other)}; "
            "name the one that counts with --mark-column",
            line=int(chunk.lines[row]),
        )


def _without_totals(chunk: Chunk, labels: list[str]) -> Chunk:
    """The chunk without its rows of totals, which are added to `labels`.

    Such a row has no resource, and either a name such as `Total`, or no name and a number other than 1 and 0.
    """
    cells = chunk.columns
    if "" not in cells["resource"]:
        return chunk
    rows = list(zip(cells["student"], cells["resource"], cells["correct"], strict=True))
    totals = [
        not what and (fold(who) in headings.SUMMARIES if who else marks.is_figure(mark))
        for who, what, mark in rows
    ]
    labels += [who or mark for (who, _, mark), total in zip(rows, totals, strict=True) if total]
    return chunk.only(~np.array(totals))
