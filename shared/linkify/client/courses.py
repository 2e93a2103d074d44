"""Giving a course's own file back with its tags."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZipFile

from linkify.atomic import new_file, new_folder
from linkify.client.scopes import Scopes
from linkify.client.session import Session
from linkify.errors import CombineError, InputError, UnreachableError
from linkify.formats.courses.folder_copy import archive_kind, copy_to_archive, copy_to_folder
from linkify.schemas.exports import SUMMARY_HEADER, CourseExport

_IDLE_SECONDS = 5
"""If no combiner works on a stale scope for this long, the export goes on, and its notes say so."""


def export_course(
    session: Session,
    source: Path,
    opened: AbstractContextManager[BinaryIO],
    out: Path,
    params: dict[str, Any],
    pieces: Callable[[BinaryIO], Iterator[bytes]],
) -> CourseExport:
    """`opened` gives the source as an import would send it, which for a folder is a zip whose media are empty."""
    _check_out(source, out)

    def send(answer: BinaryIO) -> CourseExport:
        with opened as file:
            _wait_for_consensus(Scopes(session), params["vocabulary"], params.get("relation"))
            query = params | {"changes_only": source.is_dir()}
            response = session.send(
                "POST", "exports/course", query, body=lambda: pieces(file), slow=True, into=answer
            )
        if SUMMARY_HEADER not in response.headers:
            raise UnreachableError(f"the answer of {session.url} lacks the header {SUMMARY_HEADER}")
        return CourseExport.model_validate_json(response.headers[SUMMARY_HEADER])

    def fetch_changes() -> tuple[CourseExport, dict[str, bytes]]:
        with tempfile.TemporaryFile() as answer:
            summary = send(answer)
            with ZipFile(answer) as archive:
                given = {name: archive.read(name) for name in archive.namelist()}
        # A file that no reader needs was sent empty, so the server cannot tell that it is up to date.
        changes = {name: new for name, new in given.items() if not _holds(source / name, new)}
        return summary.model_copy(update={"changed_files": len(changes)}), changes

    # The copy holds whatever secrets the source does, so no more people may read it.
    if not source.is_dir():
        with new_file(out, _mode_of(source)) as file:
            summary = send(file)
    elif kind := archive_kind(out):
        with new_file(out, _mode_of(source)) as file:
            summary, changes = fetch_changes()
            copy_to_archive(source, changes, file, kind)
    else:
        with new_folder(out) as folder:
            summary, changes = fetch_changes()
            copy_to_folder(source, changes, folder)
    return summary


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content


def _mode_of(source: Path) -> int:
    return source.stat().st_mode & 0o666 | 0o600


def _check_out(source: Path, out: Path) -> None:
    if not source.exists():
        raise InputError("there is no such file or folder", str(source))
    target = Path(os.path.realpath(out))
    if any(place.exists() and place.samefile(source) for place in (target, *target.parents)):
        raise InputError(f"the copy may not replace {source} or go inside it", str(out))
    if source.is_dir() and not archive_kind(out):
        return
    if out.exists() and not out.is_file():
        raise InputError("the copy is a file, and this is none", str(out))
    if source.is_file() and source.suffix and out.suffix and archive_kind(source) != archive_kind(out):
        raise InputError(
            f"the copy is the same kind of file as {source.name}, so give it that ending", str(out)
        )


def _wait_for_consensus(scopes: Scopes, vocabulary: str, relation: str | None) -> None:
    with suppress(CombineError):
        for scope in scopes.list(stale=True, vocabulary=vocabulary):
            if scope.relation == relation or (not relation and scope.relation != "requires"):
                scopes.wait(scope.name, scope.version, _IDLE_SECONDS)
