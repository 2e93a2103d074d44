"""Tags as a table with a row for each resource, and a column of 1 and 0 for each concept."""

import numpy as np

from linkify.errors import InputError
from linkify.tables import Layout, Table
from linkify.tables.cells import shown
from linkify.tables.header import fold
from linkify_algorithms.responses.answers import Tags
from linkify_algorithms.responses.headings import RESOURCE, distinct
from linkify_algorithms.responses.layouts.gradebook import NOTE, data_rows
from linkify_algorithms.responses.layouts.grid import Grid

Q_MATRIX = Layout({"resource": RESOURCE}, needs=["resource"], unnamed="resource")


def read(table: Table) -> Tags:
    key = table.positions(Q_MATRIX)["resource"]
    named = [at for at, one in enumerate(table.headings) if one and not fold(one).startswith("unnamed")]
    concepts = distinct(table, [at for at in named if at != key and fold(table.headings[at]) != "total"])
    grid, _ = data_rows(Grid.of(table, table.headings), key, list(concepts.values()), "resource")
    resources, pairs = grid.use(key), list[tuple[str, str]]()
    for concept, at in concepts.items():
        try:
            rows = _tagged(grid, at)
        except InputError as error:
            # A heading with "notes" may be a concept ("Musical notes"), so its column is skipped only if it holds text.
            if NOTE.search(concept):
                continue
            cause = (
                f"under {shown(concept)}, expected 1, 0 or a blank; a list of tags needs a column 'concept'"
            )
            raise InputError(cause, line=error.line) from None
        grid.use(at)
        pairs += [(resources[row], concept) for row in rows]
    return Tags.of(pairs)


def _tagged(grid: Grid, at: int) -> list[int]:
    values = grid.credit(at)
    if len(partial := np.flatnonzero((values > 0) & (values < 1))):
        raise InputError("a tag is not 1 or 0", line=int(grid.lines[partial[0]]))
    return [int(row) for row in np.flatnonzero(values == 1)]
