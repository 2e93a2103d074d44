"""Reads votes from a file, rows, a DataFrame or a matrix. All four hand their columns to `_ballots`.

docs/reference/files.md is the user's reference.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, BinaryIO

import numpy as np
from pydantic import FailFast, TypeAdapter, ValidationError

from linkify.columnar.arrays import Bools, Floats, Ints, distinct, find_rows
from linkify.consensus.tensor import Coverage, Votes
from linkify.errors import InputError
from linkify.schemas.base import ActorName, Address, Key
from linkify.tables import Layout, Progress, Table, read_table
from linkify.tables.cells import as_score, as_vote, located, refusal, shown
from linkify.tables.coded import Coded, Numbering, first_lines
from linkify.tables.header import fold
from linkify.tables.records import Batches, Records
from linkify.tables.table import CHUNK_ROWS, texts
from linkify.votes.ballots import CALLER, Axis, Ballots
from linkify.votes.reasons import Reasons

if TYPE_CHECKING:
    from pandas import DataFrame


def _with_ids(*words: str) -> list[str]:
    return [word + ending for word in words for ending in ("", "s", " id", " key", " name")]


VOTES = Layout(
    {
        "actor": _with_ids("actor", "worker", "annotator", "tagger", "rater", "reviewer", "user"),
        "resource": [*_with_ids("resource", "task", "item", "question", "exercise"), "url", "resource url"],
        "concept": _with_ids("concept", "label", "tag", "skill", "topic"),
        "score": ["scores", "confidence", "probability"],
        "vote": ["votes", "accepted", "agree"],
        "reason": ["reasons"],
    },
    needs=["resource", "concept"],
    decisive=["actor", "vote"],
)

_NAME_TYPES: dict[str, Any] = {
    "actor": Annotated[list[ActorName], FailFast()],
    "resource": Annotated[list[Address], FailFast()],
    "concept": Annotated[list[Key], FailFast()],
}
_TUPLES = {
    2: ("resource", "concept"),
    3: ("resource", "concept", "score"),
    4: ("actor", "resource", "concept", "score"),
}


def read_votes(file: Path | BinaryIO, name: str | None = None, progress: Progress | None = None) -> Ballots:
    """A votes file in any format of `read_table`. `name` stands for the file in messages."""
    with read_table(file, [VOTES], name, progress) as table:
        return _from_table(table)


def votes_from_rows(rows: Iterable[Mapping[str, Any] | tuple[Any, ...]]) -> Ballots:
    """Mappings or named tuples with a votes file's columns, or plain tuples: `(resource, concept)`,
    `(resource, concept, score)` or `(actor, resource, concept, score)`. Row N is line N in messages."""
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
        return _from_table(table)


def votes_from_frame(frame: "DataFrame") -> Ballots:
    """A DataFrame with a votes file's columns; named index levels count. Row N is line N in messages."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if levels:
        frame = frame.reset_index(levels)
    with located("DataFrame"):
        headings = [str(heading).strip() for heading in frame.columns]
        positions = VOTES.positions(headings)
        filled = frame.iloc[:, list(positions.values())].notna().any(axis=1).to_numpy()
        lines = np.flatnonzero(filled) + 1
        series = {name: frame.iloc[:, at][filled] for name, at in positions.items()}
        score = _series_scores(series.pop("score"), lines) if "score" in series else None
        columns = {name: _series_column(values, lines) for name, values in series.items()}
        return _ballots(columns, score, lines, _folded(headings, positions), "DataFrame")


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
        _check_names("concept", keys, nowhere)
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
        ballots = _ballots(named, score, resource + 1, {}, "matrix")
        return ballots.knowing(ballots.concepts)


def _folded(headings: list[str], positions: Mapping[str, int]) -> dict[str, str]:
    return {name: fold(headings[at]) for name, at in positions.items()}


def _from_table(table: Table) -> Ballots:
    positions = table.positions(VOTES)
    numberings = {name: Numbering() for name in positions if name != "score"}
    codes: dict[str, list[Ints]] = {name: [np.empty(0, np.int32)] for name in numberings}
    lines: list[Ints] = [np.empty(0, np.int32)]
    scores: list[Floats] = [np.empty(0)]
    for chunk in table.chunks(positions):
        lines.append(chunk.lines.astype(np.int32))
        for name, numbering in numberings.items():
            codes[name].append(numbering(chunk.columns[name]))
        if "score" in positions:
            scores.append(_scores(chunk.columns["score"], chunk.lines))
    columns = {name: Coded(list(numberings.pop(name).numbers), _joined(codes[name])) for name in codes}
    score = _joined(scores) if "score" in positions else None
    return _ballots(columns, score, _joined(lines), _folded(table.headings, positions), table.source)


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
            meanings[cell] = as_score(cell)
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


def _series_column(series: Any, lines: Ints) -> Coded:
    try:
        codes, uniques = series.factorize(use_na_sentinel=False)
    except TypeError:
        # Lists cannot be hashed. Going cell by cell names the row.
        return Coded.of(texts(series, lines), np.arange(len(series)))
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


def _ballots(
    columns: Mapping[str, Coded],
    score: Floats | None,
    lines: Ints,
    headings: Mapping[str, str],
    source: str | None,
) -> Ballots:
    """Interpret the columns of a votes file as votes and coverage."""
    columns = {name: column.without_lookalikes() for name, column in columns.items()}
    actor = columns.get("actor") or Coded([CALLER] if len(lines) else [], np.zeros(len(lines), np.int32))
    resource, concept = columns["resource"], columns["concept"]
    judged = "vote" in columns
    votes = Votes(
        actor.codes,
        resource.codes,
        concept.codes,
        _yes(columns["vote"], lines) if judged else np.ones(len(lines), np.bool_),
        np.full(len(lines), np.nan) if score is None else score,
    )
    if judged and headings["vote"] == "accepted" and headings.get("score") == "probability":
        # Exported tags give the chance that the tag is true; a score is confidence in the vote cast.
        votes = replace(votes, score=np.where(votes.yes, votes.score, 1 - votes.score))
    concepts, vote_lines = concept.values, lines
    tagged: Bools | slice = slice(None)
    if not judged and "" in concepts:
        blank = concepts.index("")
        tagged = concept.codes != blank
        votes, vote_lines = (
            replace(votes, concept=concept.codes - (concept.codes > blank))[tagged],
            lines[tagged],
        )
        concepts = concepts[:blank] + concepts[blank + 1 :]
    first: dict[Axis, Ints] = {
        "actors": first_lines(actor.codes, len(actor.values), lines),
        "resources": first_lines(resource.codes, len(resource.values), lines),
        "concepts": first_lines(votes.concept, len(concepts), vote_lines),
    }
    if "actor" in columns:
        _check_names("actor", actor.values, first["actors"])
    _check_names("resource", resource.values, first["resources"])
    _check_names("concept", concepts, first["concepts"])
    looked = slice(0) if judged else slice(None)
    ballots = Ballots(
        actor.values,
        resource.values,
        concepts,
        votes,
        _coverage(actor.codes[looked], resource.codes[looked]),
        one_of=not judged and (headings.get("resource"), headings.get("concept")) == ("task", "label"),
        source=source,
        lines=first,
        reasons=Reasons.of_column(columns["reason"], tagged, votes, vote_lines)
        if "reason" in columns
        else Reasons.none(),
    )
    _check_agreement(ballots, vote_lines)
    return ballots


def _yes(vote: Coded, lines: Ints) -> Bools:
    meanings = []
    for text, line in zip(vote.values, first_lines(vote.codes, len(vote.values), lines), strict=True):
        with located(None, int(line)):
            meanings.append(as_vote(text))
    return np.array(meanings, np.bool_)[vote.codes]


def _coverage(actor: Ints, resource: Ints) -> Coverage:
    pairs = distinct(resource.astype(np.int64) << 32 | actor)
    return Coverage(
        (pairs & (2**32 - 1)).astype(np.int32), (pairs >> 32).astype(np.int32), np.zeros(len(pairs), np.int32)
    )


@cache
def _names_type(what: str) -> TypeAdapter[list[str]]:
    return TypeAdapter(_NAME_TYPES[what])


def _check_names(what: str, names: list[str], lines: Ints) -> None:
    try:
        _names_type(what).validate_python(names)
    except ValidationError as error:
        with located(None, int(lines[int(error.errors()[0]["loc"][0])])):
            raise refusal(error, what) from None


def _check_agreement(ballots: Ballots, lines: Ints) -> None:
    """Refuse a yes and a no by one actor on one pair, while their lines are still known for the message."""
    votes = ballots.votes
    if votes.yes.all():
        return
    yes, no = np.flatnonzero(votes.yes), np.flatnonzero(~votes.yes)
    names = votes.resource, votes.concept, votes.actor
    twins = find_rows(tuple(name[no] for name in names), tuple(name[yes] for name in names))
    if (twins >= 0).any():
        at = int(np.argmax(twins >= 0))
        first, second = sorted((no[at], yes[twins[at]]))
        pair = f"{ballots.resources[votes.resource[first]]!r} and {ballots.concepts[votes.concept[first]]!r}"
        cause = f"this row and line {lines[first]} vote both yes and no on {pair}; keep one"
        raise InputError(cause, line=int(lines[second]))
