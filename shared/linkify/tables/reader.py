"""Opens a table, telling its format from its content."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from linkify import limits
from linkify.errors import InputError, LimitError
from linkify.tables.cells import located
from linkify.tables.delimited import Delimited, read_block
from linkify.tables.header import Layout
from linkify.tables.records import Records, json_lines
from linkify.tables.table import Table
from linkify.text import encoding_notes, encoding_of, undecodable

Progress = Callable[[int], None]
"""A callback that gets the number of bytes read since its last call."""

_JSON = re.compile(r'[\s\[]*\{\s*["}]')


@contextmanager
def read_table(
    file: Path | BinaryIO,
    layouts: Sequence[Layout],
    name: str | None = None,
    progress: Progress | None = None,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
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

        with _table(stream, layouts, sheet, encoding) as table:
            table.source, table.after_chunk = name, lambda: report(stream.tell())
            yield table
        report(size)


def _open(path: Path) -> BinaryIO:
    try:
        return path.open("rb")
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None


def _text_table(text: TextIO, layouts: Sequence[Layout]) -> Table:
    start = read_block(text)
    text.seek(0)
    return Records(lambda: json_lines(text)) if _JSON.match(start) else Delimited(text, layouts)


@contextmanager
def _table(
    stream: BinaryIO, layouts: Sequence[Layout], sheet: str | None, given: str | None
) -> Iterator[Table]:
    stream.seek(0)
    if stream.read(4) == b"PK\x03\x04":
        from linkify.tables.workbook import Workbook

        yield Workbook(stream, layouts, sheet)
        return
    encoding = encoding_of(stream, given)
    remarks = [] if given else encoding_notes(encoding, stream)
    stream.seek(0)
    text = io.TextIOWrapper(stream, encoding)
    try:
        table = _text_table(text, layouts)
        table.remarks += remarks
        yield table
    except UnicodeError as error:
        after = len(error.object) - error.start if isinstance(error, UnicodeDecodeError) else 0
        raise undecodable(encoding, line=_line_at(stream, stream.tell() - after)) from None
    finally:
        text.detach()


def _line_at(stream: BinaryIO, offset: int) -> int:
    stream.seek(0)
    return 1 + sum(stream.read(min(2**20, offset - at)).count(b"\n") for at in range(0, offset, 2**20))
