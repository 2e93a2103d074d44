"""Private PostgreSQL and Redis servers, and `linkify` as real processes. Benchmarks use them too."""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psycopg

ADMIN_KEY = "an-admin-key-for-tests-0123456789abcdef"
COMBINER_KEY = "a-combiner-key-for-tests-0123456789abcdef"
WORKER_KEY = "a-worker-key-for-tests-0123456789abcdef"
PROGRAM = sys.executable, "-m", "linkify_cli"
DATA = Path(os.environ.get("LINKIFY_DATA", Path(__file__).parents[2] / "shared" / "data"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(check, seconds=30):
    """The first true result of `check`."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"still not true after {seconds} s"
        time.sleep(0.02)
    return result


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def children(pid, command=""):
    """With `command`, only those that run that `linkify` command."""
    only = ["-f", f"linkify_cli {command}"] if command else []
    found = subprocess.run(["pgrep", "-P", str(pid), *only], capture_output=True, text=True)
    return [int(child) for child in found.stdout.split()]


def runs(pid):
    found = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return found.stdout.strip()[:1] not in ("", "Z")


def postgres_folder():
    on_path = shutil.which("initdb")
    found = [Path(on_path)] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return found[-1].resolve().parent if found else None


def production_is_installed():
    return bool(postgres_folder() and shutil.which("redis-server"))


class Postgres:
    def __init__(self, durable=False, within=None):
        self.port, self.folder = free_port(), Path(tempfile.mkdtemp(prefix="linkify-pg-", dir=within))
        self._user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
        self._options = f"-p {self.port} -k {self.folder} -c listen_addresses=127.0.0.1 -c fsync={durable}"
        self._names = itertools.count()
        if self._user:
            shutil.chown(self.folder, self._user)
        self._run("initdb", "-U", "linkify", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        self.start()

    def _run(self, program, *arguments):
        command = [postgres_folder() / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        self._run("pg_ctl", "start", "-w", "-l", self.folder / "log", "-o", self._options)

    def stop(self, mode="immediate"):
        self._run("pg_ctl", "stop", "-m", mode)

    def pids(self):
        """The server and then its children; none if it has stopped."""
        try:
            first = int((self.folder / "data" / "postmaster.pid").read_text().split()[0])
        except FileNotFoundError:
            return []
        return [first, *children(first)] if runs(first) else []

    def kill(self):
        if not (pids := self.pids()):
            return
        with suppress(ProcessLookupError):
            os.kill(pids[0], signal.SIGSTOP)  # So that it starts no child that the list lacks.
        for pid in (pids := self.pids()):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        eventually(lambda: not any(map(runs, pids)))
        # It would take an orphan that nobody has reaped for a running server.
        for lock in (self.folder / "data" / "postmaster.pid", *self.folder.glob(".s.*.lock")):
            lock.unlink(missing_ok=True)

    def close(self):
        if self.pids():
            self.stop()
        shutil.rmtree(self.folder)

    def new_database(self, options=""):
        server, name = f"postgresql://linkify@127.0.0.1:{self.port}", f"db{next(self._names)}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as conn:
            conn.execute(f"CREATE DATABASE {name} {options}")
        return f"{server}/{name}"


class PgBouncer:
    """In transaction mode. It hands its few server sessions out in turn, so a client seldom gets the same twice."""

    PROGRAM = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")

    def __init__(self, postgres):
        self.port, self._postgres = free_port(), postgres
        settings = postgres.folder / f"pgbouncer-{self.port}.ini"
        settings.write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port} user=linkify\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\ndefault_pool_size = 4\nserver_round_robin = 1\n"
        )
        settings.chmod(0o644)
        self.process = subprocess.Popen([self.PROGRAM, "-q", settings], user=postgres._user)
        eventually(lambda: listens(self.port))

    def new_database(self):
        return self._postgres.new_database().replace(f":{self._postgres.port}/", f":{self.port}/")

    def close(self):
        self.process.kill()
        self.process.wait()


class Redis:
    PASSWORD = "p@ss/word"  # It needs percent-encoding in a URL.

    def __init__(self, *options):
        self.port, self._options = free_port(), [str(option) for option in options]
        self.url = f"redis://:p%40ss%2Fword@127.0.0.1:{self.port}/0"
        self.start()

    def start(self):
        options = [
            "--port",
            str(self.port),
            "--bind",
            "127.0.0.1",
            "--save",
            "",
            "--requirepass",
            self.PASSWORD,
        ]
        self.process = subprocess.Popen(
            ["redis-server", *options, *self._options], stdout=subprocess.DEVNULL, cwd=tempfile.gettempdir()
        )
        eventually(lambda: listens(self.port))

    def close(self):
        self.process.kill()
        self.process.wait()


def environment(**settings):
    clean = {name: value for name, value in os.environ.items() if not name.startswith("LINKIFY_")}
    return clean | {f"LINKIFY_{name.upper()}": str(value) for name, value in settings.items()}


class Process:
    """A long-running `linkify` command whose output goes to a file."""

    def __init__(self, *arguments, log, program=PROGRAM, **settings):
        self.command = [*program, *map(str, arguments)]
        self.log, self._env = Path(log), environment(**settings)
        self.start()

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(self.command, env=self._env, stdout=log, stderr=log)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        self.process.send_signal(signal.SIGINT)
        try:
            return self.process.wait(30)
        finally:
            self.kill()


class Server(Process):
    """`linkify serve` or `linkify api`."""

    def __init__(self, command, folder, port=None, **settings):
        port = port or free_port()
        self.url = f"http://127.0.0.1:{port}"
        arguments = command, "--data", folder / "data", "--port", port
        super().__init__(
            *arguments,
            log=folder / f"{port}.log",
            **{"admin_key": ADMIN_KEY, "link_after_import": 0} | settings,
        )

    def wait_until_ready(self):
        def ready():
            assert self.process.poll() is None, self.log.read_text()
            try:
                return httpx.get(f"{self.url}/readyz", verify=False).is_success
            except httpx.TransportError:
                return False

        eventually(ready, 120)  # On a crowded machine, imports alone can take half a minute.
        return self


def linkify(*arguments, url="http://127.0.0.1:1", key=ADMIN_KEY, check=True, cwd=None):
    """Run one command to its end."""
    command = [*PROGRAM, *map(str, arguments)]
    done = subprocess.run(
        command, env=environment(url=url, api_key=key), capture_output=True, text=True, cwd=cwd
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert not check or done.returncode == 0, done.stderr
    return done
