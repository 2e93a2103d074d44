"""Rows that name their own columns: JSON Lines, and mappings from Python."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, TextIO

import numpy as np
import orjson

from linkify.columnar.arrays import Ints
from linkify.errors import InputError
from linkify.tables.delimited import read_block
from linkify.tables.table import Chunk, Table, typed_chunk

Batches = Iterator[tuple[Ints, Sequence[Mapping[Any, Any]]]]


class Records(Table):
    """A table of mappings. It is read twice, since a column such as `vote` may first appear in the last row."""

    def __init__(self, batches: Callable[[], Batches]) -> None:
        keys: dict[Any, None] = {}
        for _, records in batches():
            if not keys.keys() >= set().union(*records):
                keys |= dict.fromkeys(chain.from_iterable(records))
        super().__init__([str(key).strip() for key in keys], None)
        self._keys, self._batches = list(keys), batches

    def _chunks(self, positions: Mapping[str, int], lists: Collection[str]) -> Iterator[Chunk]:
        keys = {name: self._keys[at] for name, at in positions.items()}
        for lines, records in self._batches():
            columns = {name: [record.get(key) for record in records] for name, key in keys.items()}
            yield typed_chunk(lines, columns, lists)


def json_lines(text: TextIO) -> Batches:
    text.seek(0)
    first = 1
    while block := read_block(text):
        texts = block.split("\n")[:-1]
        lines, records = [], []
        for line, content in enumerate(texts, first):
            try:
                record = orjson.loads(content)
            except orjson.JSONDecodeError as error:
                if not content.strip():
                    continue
                found = "found an array" if content.lstrip().startswith("[") else error.msg
                cause = f"expected one JSON object on each line: {found} at column {error.colno}"
                raise InputError(cause, line=line) from None
            if type(record) is not dict:
                raise InputError("expected one JSON object on each line, in { }", line=line)
            lines.append(line)
            records.append(record)
        first += len(texts)
        yield np.array(lines, np.int64), records
