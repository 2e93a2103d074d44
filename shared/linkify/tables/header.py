"""Finds a table's header row, and matches its headings to known columns."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property

from linkify.errors import InputError
from linkify.tables.cells import shown

HEADER_ROWS = 50
"""The number of rows at the top that are searched for the header."""

_REMARK = re.compile(
    r"(?:\b|_)(?:notes?|comments?|remarks?|reason|date|time|timestamp|created|updated|seconds|duration"
    r"|title|text|description|url|index|row|unnamed)(?:\b|_)|^(?:id|#|no\.?)$",
    re.IGNORECASE,
)


class NoHeaderError(InputError):
    """No row is the header of any of the layouts."""


def fold(heading: str) -> str:
    """A heading without its case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", heading.casefold())


def is_remark(heading: str) -> bool:
    return bool(_REMARK.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)))


@dataclass(frozen=True)
class Layout:
    """The columns of one sort of table."""

    columns: Mapping[str, Sequence[str]]
    """Each column's name, and the other headings that it goes by."""
    needs: Sequence[str]
    """The columns that make a row the header."""
    decisive: Sequence[str] = ()
    """Optional columns that change what a row means. While one is absent, an unknown heading might be meant as that
    column, and is refused unless it is plainly a remark.
    """
    unnamed: str | None = None
    """What a first column without a heading holds, unless another column does. R and pandas write row names so."""
    repeats: Sequence[str] = ()
    """Columns that may stand several times. `positions` calls the later ones "NAME 2", "NAME 3" and so on."""

    @cached_property
    def _names(self) -> dict[str, str]:
        return {fold(other): name for name, others in self.columns.items() for other in (name, *others)}

    def found(self, headings: Iterable[str]) -> set[str]:
        cells = list(headings)
        names = {self._names[folded] for folded in map(fold, cells) if folded in self._names}
        return names | {self.unnamed} if self.unnamed and _starts_unnamed(cells) else names

    def fits(self, headings: Iterable[str]) -> bool:
        return self.found(headings).issuperset(self.needs)

    def positions(self, headings: Sequence[str]) -> dict[str, int]:
        """The position of each known column. A column's own name wins over its aliases."""
        if not self.fits(headings):
            raise no_header([self], headings)
        folded = [fold(heading) for heading in headings]
        positions: dict[str, int] = {}
        for name in self.columns:
            own = [at for at, heading in enumerate(folded) if heading == fold(name)]
            places = own or [at for at, heading in enumerate(folded) if self._names.get(heading) == name]
            if not places and name == self.unnamed and _starts_unnamed(headings):
                places = [0]
            if name in self.repeats:
                positions |= {f"{name} {number}": at for number, at in enumerate(places[1:], 2)}
            elif len(places) > 1:
                first, second = (shown(headings[at]) for at in places[:2])
                raise InputError(f"the columns {first} and {second} both give the {name}; keep one")
            if places:
                positions[name] = places[0]
        absent = {other: name for other, name in self._names.items() if name not in positions}
        for at, heading in enumerate(headings):
            if heading and at not in positions.values():
                self._check_ignorable(heading, absent)
        return positions

    def _check_ignorable(self, heading: str, absent: Mapping[str, str]) -> None:
        if is_remark(heading):
            return
        close = [absent[other] for other in get_close_matches(fold(heading), absent, 1, 0.8)]
        if meant := close or [name for name in self.decisive if name in absent.values()]:
            raise InputError(
                f"the column {shown(heading)} is unknown; name it {' or '.join(map(repr, meant))} if it is"
                " that, or else remove it or put the word 'note' in its heading"
            )


def find_header(readings: Sequence[Sequence[Sequence[str]]], layouts: Sequence[Layout]) -> tuple[int, int]:
    """The header's row, and which way of splitting that row gave it. CSV rows are split once for each separator."""
    header = None
    for row, ways in enumerate(readings):
        known = [
            max((len(layout.found(cells)) for layout in layouts if layout.fits(cells)), default=0)
            for cells in ways
        ]
        ranks = [(count, len(cells)) for count, cells in zip(known, ways, strict=True)]
        way = ranks.index(max(ranks))
        # A title such as "Concept" looks like the header of one column, and yields to a wider header.
        if known[way] > (1 if header else 0):
            header = row, way
            if _filled(ways[way]) > 1:
                break
    if header:
        row, way = header
        if row and _is_data(readings[row - 1][way], readings[row][way]):
            cause = "the header stands below a row of data; move it to the top, or part them by an empty row"
            raise InputError(cause, line=row + 1)
        return header
    rows = [(row, cells) for row, ways in enumerate(readings) for cells in ways if _filled(cells)]
    if not rows:
        raise InputError("the file is empty; it needs at least a header")
    row, cells = max(rows, key=lambda at: (max(len(one.found(at[1])) for one in layouts), _filled(at[1]) > 1))
    raise no_header(layouts, cells, row + 1)


def no_header(layouts: Sequence[Layout], found: Sequence[str], line: int | None = None) -> InputError:
    wanted = ", or ".join(dict.fromkeys(" and ".join(map(repr, layout.needs)) for layout in layouts))
    return NoHeaderError(f"expected a header with {wanted}; found {shown(list(found))}", line=line)


def _starts_unnamed(cells: Sequence[str]) -> bool:
    return len(cells) > 2 and not cells[0] and all(cells[1:3])


def _filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


def _is_data(cells: Sequence[str], header: Sequence[str]) -> bool:
    return _filled(cells) == _filled(header) and not any(
        cell.startswith("#") or cell.endswith(":") for cell in cells
    )
