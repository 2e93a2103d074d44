"""Reads votes from a file, rows, a DataFrame or a matrix.

docs/reference/files.md is the user's reference.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from linkify.columnar.arrays import Bools, Floats, Ints
from linkify.errors import InputError
from linkify.tables import Progress, Table, read_table
from linkify.tables.cells import as_score, left_out, located, shown
from linkify.tables.coded import Coded, Numbering, first_lines
from linkify.tables.records import Batches, Records
from linkify.tables.table import CHUNK_ROWS, texts
from linkify.votes.ballots import CALLER, Ballots
from linkify.votes.headings import BY_RATER, BY_ROW, LABEL_STUDIO, plan_of
from linkify.votes.headings import VOTES as VOTES
from linkify.votes.meaning import ballots_of, check_names
from linkify.votes.no_answer import MISSING
from linkify.votes.reshaping import Known, Reshaper
from linkify.votes.rows import Rows

if TYPE_CHECKING:
    from pandas import DataFrame

_TUPLES = {
    2: ("resource", "concept"),
    3: ("resource", "concept", "score"),
    4: ("actor", "resource", "concept", "score"),
}


def read_votes(
    file: Path | BinaryIO,
    name: str | None = None,
    progress: Progress | None = None,
    *,
    known: Known | None = None,
) -> Ballots:
    """A votes file in any format of `read_table`, or Label Studio's export. `name` stands for the file in messages."""
    with ExitStack() as stack:
        try:
            table = stack.enter_context(read_table(file, [BY_ROW, LABEL_STUDIO], name, progress))
        except InputError as error:
            try:
                table = stack.enter_context(read_table(file, [BY_RATER], name, progress))
            except InputError:
                from linkify.formats.label_studio import read_if_json_export

                if (ballots := read_if_json_export(file, name)) is not None:
                    return ballots
                raise error from None
        if LABEL_STUDIO.fits(table.headings) and "vote" not in VOTES.found(table.headings):
            from linkify.formats.label_studio import read_table_export

            return read_table_export(table)
        table.missing = MISSING
        return _from_table(table, known)


def votes_from_rows(
    rows: Iterable[Mapping[str, Any] | tuple[Any, ...]], known: Known | None = None, *, exact: bool = False
) -> Ballots:
    """Mappings or named tuples with a votes file's columns, or plain tuples: `(resource, concept)`,
    `(resource, concept, score)` or `(actor, resource, concept, score)`. Row N is line N in messages.

    With `exact`, each concept is one name, whatever it holds.
    """
    with located("rows"):
        records = [row if isinstance(row, dict) else _record(row, line) for line, row in enumerate(rows, 1)]
        # An empty list has no column names, so one empty row stands in for the header.
        records = records or [dict.fromkeys(VOTES.needs)]

        def batches() -> Batches:
            for start in range(0, len(records), CHUNK_ROWS):
                batch = records[start : start + CHUNK_ROWS]
                yield np.arange(len(batch)) + start + 1, batch

        table = Records(batches)
        table.source = "rows"
        return _from_table(table, known, exact=exact)


def votes_from_frame(frame: "DataFrame", known: Known | None = None) -> Ballots:
    """A DataFrame with a votes file's columns; named index levels count. Row N is line N in messages."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if levels:
        frame = frame.reset_index(levels)
    with located("DataFrame"):
        plan = plan_of([str(heading).strip() for heading in frame.columns])
        filled = frame.iloc[:, plan.all_positions()].notna().any(axis=1).to_numpy()
        lines = np.flatnonzero(filled) + 1
        series = {at: frame.iloc[:, at][filled] for at in plan.all_positions()}
        unread = [heading for at, heading in enumerate(plan.headings) if heading and at not in series]
        scores = {at: _series_scores(series.pop(at), lines) for at in plan.scores()}
        cells = {at: _series_column(values, lines, at in plan.tags()) for at, values in series.items()}
        return _ballots(Reshaper(plan, cells, scores, lines, known, left_out("column", unread)), "DataFrame")


def votes_from_matrix(
    matrix: Any,
    resources: Sequence[Any],
    concepts: Sequence[Any],
    threshold: float = 0.5,
    actor: str = CALLER,
) -> Ballots:
    """A NumPy or SciPy sparse matrix of scores from 0 to 1, resources by concepts.

    Values at or above the threshold are yes. Every row is covered, for the matrix's concepts only.
    """
    with located("matrix"):
        if not 0 < threshold <= 1:
            raise InputError(f"expected a threshold above 0 and at most 1, found {threshold}")
        rows, columns, score = _cells_from(matrix, (len(resources), len(concepts)), threshold)
        nowhere = np.zeros(len(concepts), np.int64)
        keys = texts(concepts, nowhere)
        if "" in keys:
            raise InputError(f"the concept of column {keys.index('') + 1} is empty")
        check_names("concept", keys, nowhere)
        # Each resource also gets a row with no concept, which is how a votes file says "looked".
        every = np.arange(len(resources))
        resource = np.concatenate([every, rows])
        named = {
            "resource": Coded.of(texts(resources, every + 1), resource),
            "concept": Coded.of(["", *keys], np.concatenate([np.zeros_like(every), columns + 1])),
        }
        if actor != CALLER:
            named["actor"] = Coded.of([actor.strip()], np.zeros_like(resource))
        score = np.concatenate([np.full(len(every), np.nan), score])
        ballots = ballots_of(Rows(named, score, resource + 1), "matrix")
        return ballots.knowing(ballots.concepts)


def _from_table(table: Table, known: Known | None, *, exact: bool = False) -> Ballots:
    with located(table.source, table.line):
        plan = plan_of(table.headings)
    scores: dict[int, list[Floats]] = {at: [np.empty(0)] for at in plan.scores()}
    numberings = {at: Numbering() for at in plan.all_positions() if at not in scores}
    codes: dict[int, list[Ints]] = {at: [np.empty(0, np.int32)] for at in numberings}
    lines: list[Ints] = [np.empty(0, np.int32)]
    for chunk in table.chunks({str(at): at for at in plan.all_positions()}, list(map(str, plan.tags()))):
        lines.append(chunk.lines.astype(np.int32))
        for at, numbering in numberings.items():
            codes[at].append(numbering(chunk.columns[str(at)]))
        for at, parts in scores.items():
            parts.append(_scores(chunk.columns[str(at)], chunk.lines))
    cells = {at: Coded(list(numberings.pop(at).numbers), _joined(codes[at])) for at in codes}
    numbers = {at: _joined(parts) for at, parts in scores.items()}
    reshaper = Reshaper(plan, cells, numbers, _joined(lines), known, table.notes())
    return _ballots(reshaper, table.source, exact=exact)


def _ballots(reshaper: Reshaper, source: str | None, *, exact: bool = False) -> Ballots:
    heading = reshaper.plan.heading
    exported = (heading("vote"), heading("score")) == ("accepted", "probability")
    rows = reshaper.rows(exact=exact or exported)
    one_of = (heading("resource"), heading("concept")) == ("task", "label") and not reshaper.several
    return replace(ballots_of(rows, source, one_of=one_of, exported=exported), notes=reshaper.notes)


def _joined(parts: list[Any]) -> Any:
    """Concatenate the parts and empty their list, so that only one column is ever in memory twice."""
    whole = np.concatenate(parts)
    parts.clear()
    return whole


def _scores(cells: list[str], lines: Ints) -> Floats:
    with suppress(ValueError):
        scores = np.fromiter(map(float, cells), np.float64, len(cells))
        if not _out_of_range(scores).any():
            return scores
    meanings: dict[str, float | None] = {}
    try:
        for cell in dict.fromkeys(cells):
            meanings[cell] = None if cell == MISSING else as_score(cell)
    except InputError as error:
        raise InputError(error.cause, line=int(lines[cells.index(cell)])) from None
    return np.array([meanings[cell] for cell in cells], np.float64)


def _out_of_range(scores: Floats) -> Bools:
    return (scores < 0) | (scores > 1)


def _record(row: Any, line: int) -> Mapping[str, Any]:
    if isinstance(row, Mapping):
        return row
    if isinstance(row, tuple | list) and (names := getattr(row, "_fields", _TUPLES.get(len(row)))):
        record = dict(zip(names, row, strict=True))
        # Text in third place is most likely (actor, resource, concept), with concepts such as "0" and "1".
        if hasattr(row, "_fields") or len(row) != 3 or not isinstance(row[2], str):
            return record
    shapes = ", ".join(f"({', '.join(names)})" for names in _TUPLES.values())
    raise InputError(f"expected a mapping or one of {shapes}; found {shown(row)}", line=line)


def _series_column(series: Any, lines: Ints, lists: bool = False) -> Coded:
    try:
        codes, uniques = series.factorize(use_na_sentinel=False)
    except TypeError:
        # Lists cannot be hashed, and so are read cell by cell.
        cells = [one.tolist() if isinstance(one, np.ndarray) else one for one in series]
        return Coded.of(texts(cells, lines, lists), np.arange(len(series)))
    values = uniques.to_numpy(object, na_value=None).tolist()
    return Coded.of(texts(values, first_lines(codes, len(values), lines)), codes)


def _series_scores(series: Any, lines: Ints) -> Floats:
    if series.dtype.kind in "fiu":
        scores: Floats = series.to_numpy(np.float64, na_value=np.nan)
        if not _out_of_range(scores).any():
            return scores
    column = _series_column(series, lines)
    return _scores(column.values, first_lines(column.codes, len(column.values), lines))[column.codes]


def _cells_from(matrix: Any, shape: tuple[int, int], threshold: float) -> tuple[Ints, Ints, Floats]:
    """The row, column and value of each cell at or above the threshold."""
    sparse = hasattr(matrix, "tocoo")
    matrix = matrix.tocoo(copy=True) if sparse else np.asarray(matrix)
    if matrix.shape != shape or matrix.dtype.kind not in "biuf":
        found = f"{matrix.dtype} in the shape {matrix.shape}"
        raise InputError(f"expected numbers in the shape {shape}, resources by concepts; found {found}")
    if sparse:
        matrix.sum_duplicates()
    values = matrix.data if sparse else matrix

    def cells(chosen: Bools) -> tuple[Ints, Ints, Floats]:
        rows, columns = (matrix.row[chosen], matrix.col[chosen]) if sparse else np.nonzero(chosen)
        return rows, columns, values[chosen].astype(np.float64)

    if values.size and not 0 <= values.min() <= values.max() <= 1:
        row, column, value = (found[0] for found in cells(~((values >= 0) & (values <= 1))))
        raise InputError(f"the value {value} at [{row}, {column}] is not from 0 to 1")
    return cells(values >= threshold)
