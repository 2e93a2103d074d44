"""A folder as the zip that is sent in its place."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NoReturn
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from linkify import limits
from linkify.errors import InputError, LimitError
from linkify.formats.archives import check_count, check_member, posix
from linkify.formats.file_kinds import ARCHIVES, needed_endings
from linkify.formats.files import is_litter
from linkify.formats.openstax.files import book_members


def pack_folder(folder: Path, out: BinaryIO) -> None:
    """Of a book, only its XML. Of a course, every file, but empty unless a reader may need it."""
    source, inside = str(folder), folder.resolve()
    paths = dict(_walk(folder, inside))
    if not paths:
        raise InputError("the folder has no files, other than hidden ones", source)
    book = book_members(list(paths))
    # Archives lose the one folder around their files, so this keeps a lone sub-folder as a module.
    top = "" if book else "course/" if is_litter(inside.name) or not inside.name else f"{posix(inside.name)}/"
    with ZipFile(out, "w") as archive:
        for name in sorted(book or paths):
            is_needed = f"/{name.lower()}".endswith(needed_endings())
            data = _read(paths[name], name, inside, source) if is_needed else b""
            archive.writestr(ZipInfo(top + name), data, ZIP_DEFLATED, 1)
            if out.tell() > limits.FILE_BYTES:
                raise LimitError(f"its documents come to more than {limits.FILE_BYTES >> 30} GiB", source)


def _walk(folder: Path, inside: Path) -> Iterator[tuple[str, Path]]:
    """A link to a folder is not entered: what it leads to inside is found under its own name."""

    def refuse(error: OSError) -> NoReturn:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}", str(folder))

    count = 0
    for above, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not is_litter(name)]
        check_count(count := count + len(folders) + len(files), str(folder))
        for path in (Path(above, name) for name in folders):
            if path.is_symlink():
                _check_inside(path, path.relative_to(folder).as_posix(), inside, str(folder))
        for path in (Path(above, name) for name in files if not is_litter(name)):
            yield posix(path.relative_to(folder).as_posix()), path


def _read(path: Path, name: str, inside: Path, source: str) -> bytes:
    _check_inside(path, name, inside, source)
    try:
        size = path.stat().st_size
        if not path.is_file() or (size > limits.DOCUMENT_BYTES and name.lower().endswith(ARCHIVES)):
            return b""
        check_member(name, size, source)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}", source) from None


def _check_inside(path: Path, name: str, inside: Path, source: str) -> None:
    if not Path(os.path.realpath(path)).is_relative_to(inside):
        raise InputError(f"{name} is a link that leads outside the folder", source)
