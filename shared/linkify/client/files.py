"""Opening a file or a folder, and sending it to the server in pieces."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from linkify.client.jobs import Jobs
from linkify.client.session import Session
from linkify.errors import InputError
from linkify.schemas.jobs import Job
from linkify.schemas.uploads import Receipt

Progress = Callable[[int, int], None]
"""Called with the bytes sent so far and their total."""

_LONG_IMPORT = 8 * 2**20
"""Bytes from which an import runs as a job, so that no request stays open while it is worked on. A smaller
file takes seconds, to which storing it first would only add."""


@contextmanager
def opened(source: Path) -> Iterator[BinaryIO]:
    """A file as it is, or a folder as a zip."""
    try:
        file = tempfile.TemporaryFile() if source.is_dir() else source.open("rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(error.strerror or "cannot be read", str(source)) from None
    with file:
        if source.is_dir():
            from linkify.formats.folders import pack_folder

            pack_folder(source, file)
        yield file


def pieces(file: BinaryIO, progress: Progress | None) -> Iterator[bytes]:
    total = file.seek(0, os.SEEK_END)
    file.seek(0)
    while piece := file.read(2**18):
        yield piece
        if progress:
            progress(file.tell(), total)


def send_file(
    session: Session, where: str, file: BinaryIO, params: dict[str, Any], progress: Progress | None
) -> Receipt:
    body = partial(pieces, file, progress)
    if where == "imports" and file.seek(0, os.SEEK_END) >= _LONG_IMPORT:
        job = session.call(Job, "POST", "jobs/imports", params, body=body, slow=True)
        return Receipt.model_validate(Jobs(session).wait(job.id, timeout=3600).result)
    return session.call(Receipt, "POST", where, params, body=body, slow=True)
