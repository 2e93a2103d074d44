"""A folder for the database that can be made full, while the machine's own disk never is."""

import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

Pids = Callable[[], list[int]]


class Disk:
    """A tmpfs where mounting is allowed. Elsewhere, a limit on the size of the files that its users write."""

    def __init__(self, *, mount: bool = True) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="linkify-disk-"))
        self.folder.chmod(0o755)
        command = ["mount", "-t", "tmpfs", "-o", "size=4g", "tmpfs", str(self.folder)]
        self.mounted = mount and subprocess.run(command, capture_output=True).returncode == 0

    def close(self) -> None:
        if self.mounted:
            subprocess.run(["umount", "--lazy", self.folder], check=True)
        shutil.rmtree(self.folder)

    @contextmanager
    def full(self, users: Pids) -> Iterator[None]:
        with self._filled() if self.mounted else self._limited(users):
            yield

    @contextmanager
    def _filled(self) -> Iterator[None]:
        ballast = self.folder / "ballast"
        self._resize(str(shutil.disk_usage(self.folder).used + 2**26))
        try:
            with suppress(OSError), ballast.open("wb", buffering=0) as file:
                while True:
                    file.write(bytes(2**20))
            yield
        finally:
            ballast.unlink()
            self._resize("4g")

    def _resize(self, size: str) -> None:
        subprocess.run(["mount", "-o", f"remount,size={size}", self.folder], check=True)

    @contextmanager
    def _limited(self, users: Pids) -> Iterator[None]:
        def limit(size: object) -> None:
            for pid in users():
                with suppress(FileNotFoundError):
                    owner = Path(f"/proc/{pid}").stat()
                    command = ["prlimit", f"--pid={pid}", f"--fsize={size}:"]
                    subprocess.run(command, user=owner.st_uid, group=owner.st_gid, capture_output=True)

        limit(2**20)  # Room for a log, and not for an upload.
        try:
            yield
        finally:
            limit("unlimited")
