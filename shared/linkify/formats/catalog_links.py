"""Links that a table gives beside its rows: a concept's parents and prerequisites, and a resource's tags."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from linkify.formats.catalog import ConceptRow, LinkRow, ResourceRow, TagCell, concept_path
from linkify.names.labels import normal_label
from linkify.tables.cells import located
from linkify.tables.header import fold
from linkify.votes.tag_lists import split_tags

_NAMED_BY = r"(?:(?:id|key|code|uri|name|label)s?)?\d*"
PARENT = re.compile(rf"(?:parents?(?:concept)?|broader|(?:is)?(?:child|part)of){_NAMED_BY}")
PREREQUISITE = re.compile(rf"(?:prerequisites?|prereqs?|requires){_NAMED_BY}")
TAG = re.compile(rf"(?:tag|keyword|concept|topic|skill|standard|label)s?{_NAMED_BY}")

_NO_VALUE = {"-", "n/a", "#n/a", "nan", "null", "none", "\\n"}
_NO_CONCEPT = {*_NO_VALUE, "0", "-1", "na", "root"}
"""What databases and people write for no parent, unless a concept has that name."""


@dataclass(frozen=True)
class LinkCell:
    line: int
    row: ConceptRow | ResourceRow | LinkRow
    heading: str
    text: str


def link_columns(headings: Sequence[str], *kinds: re.Pattern[str]) -> dict[str, int]:
    """The positions of the columns of these kinds, by names that no other column has."""
    return {
        f"{heading}:{at}": at
        for at, heading in enumerate(headings)
        if any(kind.fullmatch(fold(heading)) for kind in kinds)
    }


def concept_links(
    concepts: list[ConceptRow], cells: Iterable[LinkCell], vocabulary: str | None
) -> list[LinkRow]:
    """A cell names concepts of the file by key, URI or label, or stored ones by key."""
    names = _Names(concepts, vocabulary)
    links: dict[tuple[str, str, str], LinkRow] = {}
    for cell in cells:
        assert isinstance(cell.row, ConceptRow)
        within = vocabulary or cell.row.vocabulary
        is_parent = bool(PARENT.fullmatch(fold(cell.heading)))
        with located(None, cell.line):
            for key in names.keys_in(cell.text, within):
                if key == cell.row.key:  # Some databases make a root its own parent.
                    continue
                own, other = (concept_path(within, one) if within else one for one in (cell.row.key, key))
                link = (own, other, "part_of") if is_parent else (other, own, "prerequisite_of")
                links.setdefault(link, LinkRow(cell.line, *link, optional=True))
    return list(links.values())


def resource_tags(cells: Iterable[LinkCell]) -> list[TagCell]:
    return [
        TagCell(cell.line, cell.row.url, cell.text, is_plural(cell.heading))
        for cell in cells
        if isinstance(cell.row, ResourceRow) and cell.text.lower() not in _NO_VALUE and cell.text != "NA"
    ]


def is_plural(heading: str) -> bool:
    return fold(heading).endswith("s")


class _Names:
    def __init__(self, concepts: list[ConceptRow], vocabulary: str | None) -> None:
        self._exact = {(vocabulary or row.vocabulary, row.key) for row in concepts}
        self._alike: dict[tuple[str | None, str], set[str]] = defaultdict(set)
        for row in concepts:
            for name in filter(None, (row.key, row.uri, row.label)):
                self._alike[vocabulary or row.vocabulary, normal_label(name)].add(row.key)
        self._known = {name for _, name in self._alike}

    def keys_in(self, text: str, within: str | None) -> list[str]:
        """A name that no concept of the file has, or that several have, is taken for a stored concept's key."""
        names = [text] if self._key(text, within) else split_tags(text, self._known)
        keys = (self._key(name, within) or (None if name.lower() in _NO_CONCEPT else name) for name in names)
        return list(filter(None, keys))

    def _key(self, name: str, within: str | None) -> str | None:
        # pandas writes a column of whole numbers that has gaps as 1.0, 2.0.
        for spelling in (name, re.sub(r"^(\d+)[.,]0$", r"\1", name)):
            if (within, spelling) in self._exact:
                return spelling
        alike = self._alike.get((within, normal_label(name)), set())
        return next(iter(alike)) if len(alike) == 1 else None
