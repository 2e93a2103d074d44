"""The members of a zip or tar archive. Nothing is unpacked under its own name, and no link is followed."""

import gzip
import re
import stat
import tarfile
import tempfile
import unicodedata
import weakref
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, BinaryIO, TypeVar
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from linkify import limits
from linkify.errors import InputError, LimitError
from linkify.formats.files import Files, is_litter
from linkify.tables.cells import shown
from linkify.tables.workbook import MAX_COMPRESSION_RATIO

OUTSIDE = re.compile(r"^/|^[A-Za-z][A-Za-z0-9+.-]*:/|(?:^|/)\.\.(?:/|$)")
"""Finds what makes a path lead out of its folder."""

_GZIP = b"\x1f\x8b"
_UTF8_NAME = 0x800
_Member = TypeVar("_Member", ZipInfo, tarfile.TarInfo)


def is_zip(head: bytes) -> bool:
    return head.startswith(b"PK") and head[2:3] < b" "


def is_tar(head: bytes) -> bool:
    """Whether a file that starts so is a tar archive, gzipped or not."""
    if head.startswith(_GZIP):
        with suppress(zlib.error):
            head = zlib.decompressobj(wbits=31).decompress(head, tarfile.BLOCKSIZE)
    return head[257:263] in (b"ustar\0", b"ustar ")


class Allowance:
    """How many bytes an archive may unpack to, together with the archives inside it."""

    def __init__(self, file: BinaryIO, most: int = limits.UNPACKED_BYTES) -> None:
        self._limit = min(2**24 + MAX_COMPRESSION_RATIO * file.seek(0, 2), most)
        self._spent = 0
        self._counted: set[tuple[str, str]] = set()

    def spend_once(self, size: int, source: str, member: str) -> None:
        """A member that is read again costs nothing more."""
        self.spend(0 if (source, member) in self._counted else size, source)
        self._counted.add((source, member))

    def spend(self, size: int, source: str) -> None:
        self._spent += size
        if self._spent > self._limit:
            raise LimitError(f"it unpacks to more than {self._limit:,} bytes", source)


def unpacked(file: BinaryIO, source: str, allowance: Allowance) -> Files:
    file.seek(0)
    return (_untarred if is_tar(file.read(2**16)) else _unzipped)(file, source, allowance)


def _unzipped(file: BinaryIO, source: str, allowance: Allowance) -> Files:
    """Only the members that are read count towards the allowance, so media may be of any size.

    A zip whose XML swells is refused before any member is read.
    """
    with _reading("zip", source):
        archive = ZipFile(file)
    members = _by_name(((zip_name(one), one) for one in archive.infolist()), "zip", source)
    declared = sum(one.file_size for name, one in members.items() if name.lower().endswith("xml"))
    Allowance(file, most=declared).spend(declared, source)

    def read(name: str) -> bytes:
        member = members[name]
        # Only with these, and only when asked for a size, does zipfile stop at a size that is a lie.
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise InputError(f"{name} is compressed in an unusual way; zip it with deflate", source)
        check_member(name, member.file_size, source)
        allowance.spend_once(member.file_size, source, name)
        with _reading("zip", source), archive.open(member) as part:
            return part.read(member.file_size)

    links = [name for name, one in members.items() if stat.S_ISLNK(one.external_attr >> 16)]
    return _files(source, {name: one.filename for name, one in members.items()}, links, read)


def _untarred(file: BinaryIO, source: str, allowance: Allowance) -> Files:
    file.seek(0)
    is_gzipped = file.read(2) == _GZIP
    plain = _gunzipped(file, source, allowance) if is_gzipped else file
    plain.seek(0)
    with _reading("archive", source):
        archive = tarfile.TarFile(fileobj=plain)
        members = _by_name(((one.name, one) for one in archive if not one.isdir()), "archive", source)
        # tarfile takes a cut between two members for the end.
        plain.seek(archive.offset)
        if plain.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise EOFError("its end is missing")

    def read(name: str) -> bytes:
        member = members[name]
        check_member(name, member.size, source)
        with _reading("archive", source):
            part = archive.extractfile(member)
            assert part
            return part.read()

    links = [name for name, one in members.items() if not one.isreg() or one.issparse()]
    return _files(source, {name: one.name for name, one in members.items()}, links, read)


def zip_name(member: ZipInfo) -> str:
    """macOS and Info-ZIP write names in UTF-8 without the flag that says so."""
    if not member.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename


def posix(name: str) -> str:
    """One spelling of a member's name, whichever system packed it."""
    text = name.encode(errors="surrogateescape").decode(errors="backslashreplace").replace("\\", "/")
    return unicodedata.normalize("NFC", text).removeprefix("./")


def check_member(name: str, size: int, source: str) -> None:
    if size > limits.DOCUMENT_BYTES:
        raise LimitError(f"{name} unpacks to more than {limits.DOCUMENT_BYTES:,} bytes", source)


def check_count(count: int, source: str) -> None:
    if count > limits.ARCHIVE_MEMBERS:
        raise LimitError(f"an archive or folder may hold {limits.ARCHIVE_MEMBERS:,} files", source)


def _files(source: str, stored: dict[str, str], links: list[str], read: Callable[[str], bytes]) -> Files:
    refused = set(links)

    def read_file(name: str) -> bytes:
        if name in refused:
            raise InputError(f"{name} is a link; pack the file that it leads to in its place", source)
        return read(name)

    return Files(source, stored, read_file, stored)


def _by_name(listed: Iterable[tuple[str, _Member]], what: str, source: str) -> dict[str, _Member]:
    members = {}
    for count, (stored, member) in enumerate(listed, 1):
        check_count(count, source)
        if OUTSIDE.search(name := posix(stored)):
            raise InputError(f"the member {shown(name)} leads outside the {what}", source)
        if name.count("/") > limits.FOLDER_DEPTH:
            raise LimitError(f"folders are nested over {limits.FOLDER_DEPTH} deep", source)
        if name and not name.endswith("/") and not is_litter(name):
            members[name] = member
    return members


def _gunzipped(file: BinaryIO, source: str, allowance: Allowance) -> IO[bytes]:
    """A temporary copy, because each seek backwards in gzip unpacks it again from the start."""
    file.seek(0)
    plain = tempfile.TemporaryFile()  # noqa: SIM115
    weakref.finalize(file, plain.close)
    with _reading("archive", source), gzip.GzipFile(fileobj=file, mode="rb") as stream:
        while block := stream.read(2**20):
            allowance.spend(len(block), source)
            plain.write(block)
    return plain


@contextmanager
def _reading(what: str, source: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (BadZipFile, tarfile.TarError, zlib.error, EOFError, RuntimeError, OSError, ValueError) as error:
        raise InputError(f"the {what} is broken, cut off or locked ({error})", source) from None
