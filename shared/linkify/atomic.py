"""Files and folders that appear only once they are whole."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from linkify.errors import InputError


@contextmanager
def new_file(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """It takes the place, and the mode, of an older file. A pipe or a device is written to directly."""
    if path.exists() and not path.is_file():
        with path.open("wb") as file:
            yield file
        return
    target, draft = _target_and_draft(path)
    try:
        draft.touch(mode)
        with draft.open("wb") as file:
            yield file
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """It takes the place of an empty folder, and of nothing else."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError("it exists already; name a new folder", str(path))
    target, draft = _target_and_draft(path)
    draft.mkdir(0o700)
    try:
        yield draft
        draft.replace(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _target_and_draft(path: Path) -> tuple[Path, Path]:
    if not path.parent.is_dir():
        raise InputError(f"there is no folder {path.parent}", str(path))
    target = path.resolve()
    return target, target.with_name(f".{target.name}.{os.getpid()}")
