"""A copy of a folder, as a folder or as an archive, in which some files have other contents and some are new.

Links are copied as links, and nothing is read or written through one.
"""

import io
import os
import shutil
import stat
import tarfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from linkify.errors import InputError
from linkify.formats.archives import OUTSIDE, posix

_ARCHIVES = {".zip": "zip", ".imscc": "zip", ".tar.gz": "tar.gz", ".tgz": "tar.gz", ".tar": "tar"}


def archive_kind(path: Path) -> str | None:
    """`zip`, `tar.gz` or `tar`, if the name ends as an archive's does."""
    return next((kind for ending, kind in _ARCHIVES.items() if path.name.lower().endswith(ending)), None)


def copy_to_folder(folder: Path, changes: Mapping[str, bytes], out: Path) -> None:
    """`out` is an empty folder."""
    folders = [(folder, out)]
    for name, path, content in _entries(folder, changes):
        target = out / name
        if content is not None:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
            if path:
                shutil.copymode(path, target)
        elif path and stat.S_ISDIR(path.lstat().st_mode):
            target.mkdir()
            folders.append((path, target))
        elif path:
            shutil.copy2(path, target, follow_symlinks=False)
    for original, copied in reversed(folders):  # Last, since a new file changes its folder's time.
        shutil.copystat(original, copied)


def copy_to_archive(folder: Path, changes: Mapping[str, bytes], out: BinaryIO, kind: str) -> None:
    if kind == "zip":
        with ZipFile(out, "w", ZIP_DEFLATED, strict_timestamps=False) as zipped:
            for name, path, content in _entries(folder, changes):
                if content is not None:
                    zipped.writestr(_zip_member(name, stat.S_IFREG | 0o644), content, ZIP_DEFLATED)
                elif path and path.is_symlink():
                    zipped.writestr(_zip_member(name, stat.S_IFLNK | 0o777), os.fsencode(path.readlink()))
                elif path:
                    zipped.write(path, name)
        return
    with tarfile.open(fileobj=out, mode="w|gz" if kind == "tar.gz" else "w|") as tar:
        for name, path, content in _entries(folder, changes):
            if content is not None:
                member = tarfile.TarInfo(name)
                member.size, member.mtime = len(content), int(time.time())
                tar.addfile(member, io.BytesIO(content))
            elif path:
                tar.add(path, name, recursive=False)


def _zip_member(name: str, mode: int) -> ZipInfo:
    member = ZipInfo(name, time.localtime()[:6])
    member.external_attr = mode << 16
    return member


def _entries(folder: Path, changes: Mapping[str, bytes]) -> Iterator[tuple[str, Path | None, bytes | None]]:
    """Each entry's path in the copy, its original unless it is new, and its content if that has changed."""
    left, waiting = dict(changes), sorted(folder.iterdir(), reverse=True)
    while waiting:
        path = waiting.pop()
        name, mode = path.relative_to(folder).as_posix(), path.lstat().st_mode
        if stat.S_ISDIR(mode):
            waiting += sorted(path.iterdir(), reverse=True)
            yield name, path, None
        elif stat.S_ISREG(mode) or stat.S_ISLNK(mode):
            yield name, path, left.pop(posix(name), None)
    for name, content in left.items():
        if OUTSIDE.search(name) or any((folder / above).is_symlink() for above in Path(name).parents[:-1]):
            raise InputError(
                f"{name} is behind a link or outside the folder, and cannot be written", str(folder)
            )
        yield name, None, content
