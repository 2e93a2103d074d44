"""A copy of a file or an archive in which some members have other contents, and some are new.

The bytes of every other member are copied as they are, a block at a time.
"""

import copy
import gzip
import re
import stat
import tarfile
from collections.abc import Mapping
from contextlib import nullcontext
from io import BufferedIOBase
from itertools import pairwise
from typing import IO, BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from linkify.errors import InputError
from linkify.formats.archives import is_zip, zip_name
from linkify.formats.files import Files
from linkify.formats.source import Source

Changes = Mapping[str, bytes]
"""The contents of the changed and new members, by their names in `Files`."""

_UTF8_NAME = 0x800


def write_copy(source: Source, changes: Changes, out: BinaryIO) -> None:
    if not changes:
        _copy_bytes(source.open(), out, source.open().seek(0, 2), start=0)
    elif not source.is_archive:
        if others := set(changes) - {source.name}:
            raise InputError(f"its tags go into {min(others)}; give the whole folder or archive", source.name)
        out.write(changes[source.name])
    elif is_zip(source.head):
        _copy_zip(source, changes, out)
    else:
        _copy_tar(source, changes, out)


def write_changes(changes: Changes, out: BinaryIO) -> None:
    """A zip of only the changed and new members."""
    with ZipFile(out, "w", ZIP_DEFLATED) as archive:
        for name, content in changes.items():
            archive.writestr(name, content)


class _ZipMember(ZipInfo):
    """Keeps the bytes of its name, which `zipfile` would otherwise write in another encoding."""

    def __init__(self, original: ZipInfo) -> None:
        super().__init__()
        for field in ZipInfo.__slots__:
            if hasattr(original, field):
                setattr(self, field, getattr(original, field))
        self._name_flag = original.flag_bits & _UTF8_NAME

    def _encodeFilenameFlags(self) -> tuple[bytes, int]:  # noqa: N802
        name = self.orig_filename.encode("utf-8" if self._name_flag else "cp437")
        return name, self.flag_bits | self._name_flag


def _copy_zip(source: Source, changes: Changes, out: BinaryIO) -> None:
    replaced, added, sibling = _by_stored_name(source.files, changes)
    with ZipFile(file := source.open()) as original, ZipFile(out, "w") as archive:
        starts = sorted(member.header_offset for member in original.infolist())
        ends = dict(pairwise([*starts, original.start_dir]))
        if len(ends) < len(starts) or starts[0] < 0 or starts[-1] >= original.start_dir:
            raise InputError("the zip is broken: its members overlap or lie outside it", source.name)
        archive.comment = original.comment
        for member in map(_ZipMember, original.infolist()):
            if member.filename in replaced:
                member.extra = b""  # It may hold the earlier sizes.
                archive.writestr(member, replaced[member.filename])
                continue
            # `zipfile` has no call that copies a member without unpacking it.
            start, member.header_offset = member.header_offset, out.tell()
            _copy_bytes(file, out, ends[start] - start, start=start)
            archive.filelist.append(member)
            archive.start_dir = out.tell()
        like = original.getinfo(sibling)
        top = _top_folder(source.files, zip_name(like))
        for name, content in added.items():
            new = ZipInfo(top + name, like.date_time)
            new.external_attr = (stat.S_IFREG | 0o644) << 16
            archive.writestr(new, content, ZIP_DEFLATED)


def _copy_tar(source: Source, changes: Changes, out: BinaryIO) -> None:
    replaced, added, sibling = _by_stored_name(source.files, changes)
    is_gzipped = source.head.startswith(b"\x1f\x8b")
    with tarfile.open(fileobj=source.open(), mode="r:gz" if is_gzipped else "r:") as original:
        members, like, end = original.getmembers(), original.getmember(sibling), original.offset
    with (
        gzip.GzipFile(fileobj=source.open(), mode="rb")
        if is_gzipped
        else nullcontext(source.open()) as plain,
        gzip.GzipFile("", "wb", 6, out, mtime=0) if is_gzipped else nullcontext(out) as archive,
    ):
        for member, after in zip(members, [*(one.offset for one in members[1:]), end], strict=True):
            if member.name in replaced:
                _copy_bytes(plain, archive, member.offset - plain.tell())
                _add_to_tar(archive, copy.copy(member), replaced[member.name])
                plain.seek(after)
        _copy_bytes(plain, archive, end - plain.tell())
        for name, content in added.items():
            new = tarfile.TarInfo(_top_folder(source.files, sibling) + name)
            new.mtime, new.uid, new.gid = like.mtime, like.uid, like.gid
            _add_to_tar(archive, new, content)
        archive.write(bytes(2 * tarfile.BLOCKSIZE))
        archive.write(bytes(-archive.tell() % tarfile.RECORDSIZE))


def _add_to_tar(archive: IO[bytes] | BufferedIOBase, member: tarfile.TarInfo, content: bytes) -> None:
    member.size = len(content)
    member.pax_headers = {field: value for field, value in member.pax_headers.items() if field != "size"}
    archive.write(member.tobuf() + content + bytes(-len(content) % tarfile.BLOCKSIZE))


def _by_stored_name(files: Files, changes: Changes) -> tuple[dict[str, bytes], dict[str, bytes], str]:
    """The changed members by their stored names, the new ones, and the stored name of the first member."""
    replaced = {files.stored[name]: content for name, content in changes.items() if name in files.stored}
    added = {name: content for name, content in changes.items() if name not in files.stored}
    return replaced, added, next(iter(files.stored.values()))


def _top_folder(files: Files, first: str) -> str:
    """What the archive puts before every name, such as `./course/`, from the path of its first member."""
    steps = re.split(r"[/\\]", first)[: -1 - next(iter(files.stored)).count("/")]
    return "".join(f"{step}/" for step in steps)


def _copy_bytes(
    file: IO[bytes] | BufferedIOBase, out: IO[bytes] | BufferedIOBase, count: int, start: int | None = None
) -> None:
    if start is not None:
        file.seek(start)
    while count > 0 and (block := file.read(min(count, 2**20))):
        out.write(block)
        count -= len(block)
