"""A file that is being imported, with the views of it that formats are recognised by."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePath
from typing import Any, BinaryIO

import orjson

from linkify import limits
from linkify.errors import InputError, LimitError
from linkify.formats.archives import Allowance, is_tar, is_zip, unpacked
from linkify.formats.file_kinds import advice
from linkify.formats.files import Files
from linkify.tables import Layout, Table, read_table
from linkify.text import decode, encoding_notes, encoding_of, start_of, without_marks

_JSON = re.compile(rb"\s*(?:\{|\[\s*[\[{\]])")
_XML_COMMENT = re.compile(rb"<!--.*?(?:-->|\Z)", re.DOTALL)
_XML_TAG = re.compile(rb"<(?:[\w.-]+:)?([A-Za-z_][\w.-]{0,99})[\s/>]")
_SIGNATURES = {b"%PDF-": "a PDF", b"\x1f\x8b": "a gzip archive", b"\xd0\xcf\x11\xe0": "an old Office file"}


class Source:
    """Each view is worked out once, however many formats ask for it."""

    def __init__(self, file: BinaryIO, name: str, allowance: Allowance | None = None) -> None:
        self._file = file
        self.name = name
        """The file's name, for messages."""
        self.allowance = allowance or Allowance(file)
        self.encoding: str | None = None
        """The encoding that the user gave for the file, or for each of its members."""
        self._tables: dict[str | None, Table] = {}
        self.ending = PurePath(name).suffix.lower()
        self.head = self.open().read(2**16)
        """The first 64 KiB, as they are stored."""
        self._remarks: list[str] = []

    @cached_property
    def start(self) -> bytes:
        """The start of the file's text, in UTF-8."""
        return start_of(self._file, self.encoding).encode(errors="replace")

    def open(self) -> BinaryIO:
        """The file, at its start. Do not close it."""
        self._file.seek(0)
        return self._file

    def read(self) -> bytes:
        """The whole text, in UTF-8 and without a byte-order mark. `open` gives the bytes as they are stored."""
        text, encoding = decode(self._whole(), self.name, self.encoding)
        self._remarks = [] if self.encoding else encoding_notes(encoding, self._file)
        return text.encode(errors="replace")

    def _whole(self) -> bytes:
        if self._file.seek(0, 2) > limits.DOCUMENT_BYTES:
            raise LimitError(f"a file of this format may have {limits.DOCUMENT_BYTES >> 20} MiB", self.name)
        return self.open().read()

    @cached_property
    def is_archive(self) -> bool:
        """A zip or a tar archive. An Office document is a zip too, but counts as one file."""
        return is_tar(self.head) or (is_zip(self.head) and "[Content_Types].xml" not in self.members)

    @property
    def files(self) -> Files:
        """The members of an archive, or else this one file under its own name."""
        return replace(self._files, encoding=self.encoding, allowance=self.allowance)

    @cached_property
    def _files(self) -> Files:
        if not self.is_archive:
            return Files(self.name, [self.name], lambda _: self._whole())
        return unpacked(self._file, self.name, self.allowance).unwrapped()

    @cached_property
    def advice(self) -> str | None:
        """What to bring instead, if this is a common kind of file that is not read."""
        return advice(self.name, self.head, self.members)

    def refuse_if_unsupported(self) -> None:
        if self.advice:
            raise InputError(self.advice, self.name) from None

    @contextmanager
    def table(self, *layouts: Layout, sheet: str | None = None) -> Iterator[Table]:
        with read_table(self.open(), layouts, self.name, sheet=sheet, encoding=self.encoding) as table:
            yield table
        if table.used:
            self._tables[table.sheet] = table

    def notes(self) -> list[str]:
        """The encoding, and what has been left out of the tables that were read through `table`."""
        notes = [note for one in self._tables.values() for note in one.notes(self._tables)]
        return list(dict.fromkeys(self._remarks + notes))

    def has_header(self, layout: Layout) -> bool:
        """Whether the file is a table with the columns that the layout needs."""
        return any(map(layout.fits, self._possible_headers))

    @cached_property
    def members(self) -> list[str]:
        """The names in a zip or a tar archive. Empty for any other file."""
        if is_tar(self.head):
            return list(self._files.stored.values())
        if not is_zip(self.head):
            return []
        try:
            with zipfile.ZipFile(self.open()) as archive:
                return archive.namelist()
        except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
            raise InputError(f"the zip is broken or cut off ({error})", self.name) from None

    @cached_property
    def is_workbook(self) -> bool:
        return "[Content_Types].xml" in self.members and any(one.startswith("xl/") for one in self.members)

    @cached_property
    def xml_root(self) -> str | None:
        """The name of the first element of XML or HTML, without its prefix. None for any other file."""
        tag = self.start.lstrip().startswith(b"<") and _XML_TAG.search(_XML_COMMENT.sub(b"", self.start))
        return tag[1].decode() if tag else None

    @cached_property
    def json(self) -> Any:
        """The parsed object or list. None for any other file, and for JSON Lines."""
        if not _JSON.match(self.start):
            return None
        if self._is_json_lines():
            return None
        try:
            return orjson.loads(self.read())
        except orjson.JSONDecodeError as error:
            cause = f"the JSON is broken, cut off or nested too deep: {error.msg}"
            raise InputError(cause, self.name, error.lineno) from None

    def _is_json_lines(self) -> bool:
        text = io.TextIOWrapper(self._file, encoding_of(self._file, self.encoding), "replace")
        first, rest = without_marks(text.readline(2**24)).strip(), text.read(2**16)
        text.detach()
        return first[:1] + first[-1:] == "{}" and rest.lstrip().startswith("{")

    @cached_property
    def container(self) -> str | None:
        """What the file is on the outside, such as "a PDF". None for plain text and for a workbook."""
        if is_tar(self.head):
            return "a tar archive"
        if self.members:
            return None if self.is_workbook else "a zip"
        if self.xml_root:
            return f"markup that starts with <{self.xml_root}>"
        return next((what for start, what in _SIGNATURES.items() if self.head.startswith(start)), None)

    @cached_property
    def _possible_headers(self) -> list[Sequence[str]]:
        """Collected in one pass, because opening a workbook is slow."""
        recorder = _HeaderRecorder({}, needs=[])
        if not self.container:
            with suppress(InputError), self.table(recorder) as table:
                recorder.rows.append(table.headings)  # JSON Lines has field names and no header row.
        return recorder.rows


@dataclass(frozen=True)
class _HeaderRecorder(Layout):
    """A layout that fits nothing, and keeps each row that the table reader offers as a header."""

    rows: list[Sequence[str]] = field(default_factory=list)

    def fits(self, headings: Iterable[str]) -> bool:
        self.rows.append(list(headings))
        return False
