"""Opens a table, telling its format from its content."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from linkify import limits
from linkify.errors import InputError, LimitError
from linkify.tables.cells import located
from linkify.tables.delimited import Delimited
from linkify.tables.header import Layout
from linkify.tables.records import Records, json_lines
from linkify.tables.table import Table

Progress = Callable[[int], None]
"""A callback that gets the number of bytes read since its last call."""

_JSON = re.compile(rb'(?:\xef\xbb\xbf)?[\s\[]*\{\s*["}]')


@contextmanager
def read_table(
    file: Path | BinaryIO,
    layouts: Sequence[Layout],
    name: str | None = None,
    progress: Progress | None = None,
    *,
    sheet: str | None = None,
) -> Iterator[Table]:
    """The table under the first row that is the header of one of the layouts.

    A file object is read from its start and left open. Input errors raised in the block get the file's name.
    """
    if isinstance(file, str | Path):
        name = name or str(file)
    with located(name), ExitStack() as stack:
        stream = stack.enter_context(_open(Path(file))) if isinstance(file, str | Path) else file
        if not stream.seekable():
            raise InputError("a table cannot be read from a pipe; save it to a file first")
        size = stream.seek(0, io.SEEK_END)
        if size > limits.FILE_BYTES:
            raise LimitError(f"the file is larger than {limits.FILE_BYTES:,} bytes; split it")
        reported = 0

        def report(position: int) -> None:
            nonlocal reported
            if progress and position > reported:
                progress(position - reported)
                reported = position

        try:
            table = _table(stream, layouts, stack, sheet)
            table.source, table.after_chunk = name, lambda: report(stream.tell())
            yield table
        except UnicodeDecodeError as error:
            line = _line_at(stream, stream.tell() - len(error.object) + error.start)
            raise InputError("this is not UTF-8 text; save it as CSV UTF-8 or as xlsx", line=line) from None
        report(size)


def _open(path: Path) -> BinaryIO:
    try:
        return path.open("rb")
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None


def _table(stream: BinaryIO, layouts: Sequence[Layout], stack: ExitStack, sheet: str | None) -> Table:
    stream.seek(0)
    start = stream.read(4096)
    stream.seek(0)
    if start.startswith(b"PK\x03\x04"):
        from linkify.tables.workbook import Workbook

        return Workbook(stream, layouts, sheet)
    text = io.TextIOWrapper(stream, encoding="utf-8-sig")
    stack.callback(text.detach)
    return Records(lambda: json_lines(text)) if _JSON.match(start) else Delimited(text, layouts)


def _line_at(stream: BinaryIO, offset: int) -> int:
    stream.seek(0)
    return 1 + sum(stream.read(min(2**20, offset - at)).count(b"\n") for at in range(0, offset, 2**20))
