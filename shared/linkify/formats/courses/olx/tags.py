"""`tags.csv`: a row a block, and a column a taxonomy, headed by the taxonomy's export ID."""

import csv
import io
import re
from collections import Counter

from linkify.errors import InputError
from linkify.formats.courses.course import Tags
from linkify.formats.courses.olx.blocks import Block, Export
from linkify.formats.standards import openedx
from linkify.tables.delimited import FORMULA

BLOCK_TAGS = 100
"""Open edX refuses more on one block."""
_NAME = "tags.csv"
_FIXED = ("Name", "Type", "ID")


class TagsFile:
    """Read with the `csv` module, as Open edX reads it, so that every cell goes back as it was."""

    def __init__(self, export: Export) -> None:
        self._text = export.text(_NAME) if export.has(_NAME) else ""
        self.header, *self.rows = _rows(self._text, export.place(_NAME)) or [list(_FIXED)]
        if not {"Type", "ID"} <= set(self.header):
            raise InputError("expected the columns Type and ID, with commas between", export.place(_NAME), 1)
        self.changed = False
        kind, name = self.header.index("Type"), self.header.index("ID")
        whole = (row for row in self.rows if len(row) > max(kind, name))
        self._by_block = {(row[kind].strip().lower(), row[name].strip()): row for row in whole}

    def of(self, block: Block, column: str | None = None) -> list[str]:
        """A block's tags in one taxonomy, or in all."""
        cells = zip(self.header, self._by_block.get((block.type, block.name or ""), []), strict=False)
        wanted = (cell for heading, cell in cells if heading not in _FIXED and column in (None, heading))
        return [value.strip() for cell in wanted for value in cell.split(";") if value.strip()]

    def column(self, vocabulary: str) -> str:
        """Studio makes an export ID of a number and the taxonomy's name, such as `3-algebra`."""
        pattern = re.compile(rf"(?:\d+-)?(?:{re.escape(vocabulary)}|{vocabulary.replace('.', '')})", re.I)
        found = [heading for heading in self.header if heading not in _FIXED and pattern.fullmatch(heading)]
        return max(found, key=len, default=vocabulary.lower() if vocabulary in _FIXED else vocabulary)

    def add(self, block: Block, column: str, values: list[str]) -> None:
        if column not in self.header:
            self.header.append(column)
        if (key := (block.type, block.name or "")) not in self._by_block:
            title = f"'{block.title}" if FORMULA.match(block.title) else block.title
            fixed = dict(zip(_FIXED, (title, *key), strict=True))
            self._by_block[key] = [fixed.get(heading, "") for heading in self.header]
            self.rows.append(self._by_block[key])
        row = self._by_block[key]
        row += [""] * (len(self.header) - len(row))
        row[self.header.index(column)] = "; ".join(self.of(block, column) + values)
        self.changed = True

    def encoded(self) -> bytes:
        """Open edX reads only UTF-8, without a byte-order mark."""
        out = io.StringIO()
        line_end = "\n" if self._text and "\r\n" not in self._text else "\r\n"
        quoted = not self._text or self._text.startswith('"')
        writer = csv.writer(
            out, quoting=csv.QUOTE_ALL if quoted else csv.QUOTE_MINIMAL, lineterminator=line_end
        )
        writer.writerows(row + [""] * (len(self.header) - len(row)) for row in [self.header, *self.rows])
        return out.getvalue().encode()


def keys_by_value(export: Export) -> dict[str, str]:
    """The keys of the values that a taxonomy beside the course makes of a key and a label.

    Such a value is no name of its concept, so it would not find the concept when the course comes back.
    """
    keys = {}
    for name in sorted(name for name in export.under("taxonomy-") if name.endswith(".csv")):
        for key, value in (row[:2] for row in _rows(export.text(name), export.place(name)) if len(row) > 1):
            if value.startswith(f"{key} ") or value.endswith(f" ({key})"):
                keys[value] = key
    return keys


def _rows(text: str, source: str) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text, newline=""), strict=True)
    try:
        return [row for row in reader if any(row)]
    except csv.Error as error:
        raise InputError(f"the CSV is broken: {error}", source, reader.line_num) from None


def tagged_members(export: Export, blocks: dict[str, Block], tags: Tags) -> dict[str, bytes]:
    """`tags.csv` with the tags added, and the taxonomy that has their values."""
    vocabulary, values = tags.vocabulary.vocabularies[0].name, openedx.values(tags.vocabulary)
    file = TagsFile(export)
    column = file.column(vocabulary)
    unwritten: Counter[str] = Counter()
    for place, block in blocks.items():
        if not (wanted := tags.by_place.get(place)):
            continue
        if not block.name:
            unwritten["their blocks have no url_name"] += len(wanted)
            continue
        present = set(map(openedx.folded, file.of(block, column)))
        new = [values[tag.key] for tag in wanted if openedx.folded(values[tag.key]) not in present]
        room = max(BLOCK_TAGS - len(file.of(block)), 0)
        unwritten[f"Open edX takes {BLOCK_TAGS} on a block"] += len(new[room:])
        if new[:room]:
            file.add(block, column, new[:room])
    members = {export.folder + _NAME: file.encoded()} if file.changed else {}

    taxonomy, name = io.BytesIO(), f"taxonomy-{vocabulary}.csv"
    openedx.write(taxonomy, tags.vocabulary, "")
    if not export.has(name) or export.files.read(export.folder + name) != taxonomy.getvalue():
        members[export.folder + name] = taxonomy.getvalue()
    tags.notes += [f"Tags not written because {why}: {count:,}." for why, count in unwritten.items() if count]
    tags.notes.append(
        f"In Studio, first import {name}, which is beside course.xml, under Taxonomies. Name it {vocabulary}, "
        "and assign it to the course's organisation. Then import the course, which replaces its content and tags."
    )
    if column == vocabulary:
        tags.notes.append(
            f"Open edX finds the taxonomy by its export ID, which {_NAME} gives as {column}. If Studio has given "
            f"it another, such as 3-{column}, put that in the first line of {_NAME}."
        )
    return members
