"""What the readers and writers of the three tables share."""

from collections.abc import Iterator, Mapping

from linkify.formats.catalog import ConceptRow
from linkify.formats.standards.outline import label
from linkify.formats.standards.text import clean
from linkify.tables import Layout, Table


def read_rows(
    table: Table, layout: Layout, more: Mapping[str, int] | None = None
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line and cells. A column that the table lacks is empty."""
    positions = table.positions(layout) | dict(more or {})
    empty = dict.fromkeys(layout.columns, "")
    for chunk in table.chunks(positions):
        for line, cells in chunk.rows():
            yield line, empty | {name: clean(cell) for name, cell in cells.items()}


def described(concept: ConceptRow, name: str) -> str:
    """The description. For a concept without one, the label, if it had to be cut to `name`."""
    return clean(concept.description) or ("" if name == label(concept) else label(concept))
