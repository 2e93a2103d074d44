"""Each fault breaks something, and puts it back. None waits for leases or stagings to clear, so they overlap."""

import os
import random
import signal
import socket
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing, suppress
from urllib.parse import urlsplit

import redis

from benchmarks.faults.jobs import Jobs
from benchmarks.faults.load import HUB, REFUSED, RESOURCES, Load
from benchmarks.faults.model import SITE
from linkify.errors import CombineError
from linkify_api.db.tables import CONSENSUS_ID, scopes
from testkit.servers import Process, Server, children, eventually

CUT_OFF = f"{SITE}cut-off"
"""A resource that only uploads which were cut off would make."""


def within(seconds: float, check: Callable[[], object]) -> bool:
    with suppress(AssertionError):
        return bool(eventually(check, seconds))
    return False


class Faults:
    def __init__(self, load: Load, dice: random.Random) -> None:
        self.load, self.stack, self.report, self.dice = load, load.stack, load.report, dice
        self.jobs = Jobs(self.stack, self.report)

    def kinds(self) -> dict[str, Callable[[], None]]:
        everywhere = {
            "API killed": lambda: self._kill(self.dice.choice(self.stack.apis)),
            "every API killed within an upload": lambda: self._kill_within(consensus=False),
            "every API killed within a result": lambda: self._kill_within(consensus=True),
            "combiner killed": self._kill_combiner,
            "every worker killed within a job": self._kill_workers,
            "every API killed within an import job": self._kill_within_import,
            "disk full": self._fill_disk,
            "upload cut off": self._cut_upload,
            "job that always fails": self._fail_job,
        }
        production = {
            "Redis flushed": self._flush_redis,
            "Redis killed": self._kill_redis,
            "Redis frozen": self._freeze_redis,
            "PostgreSQL restarted": lambda: self._restart_postgres(lambda server: server.stop("fast")),
            "PostgreSQL killed": lambda: self._restart_postgres(lambda server: server.kill()),
        }
        return everywhere | (production if self.stack.postgres else {})

    def _stay_down(self) -> None:
        time.sleep(self.dice.uniform(0, 1))

    def _kill(self, *parts: Process) -> None:
        for part in parts:
            self.report.expect(part.process.poll() is None, f"{part.log.name} had ended by itself")
            part.kill()
        self._stay_down()
        for part in parts:
            part.start()
        for part in parts:
            if isinstance(part, Server):
                part.wait_until_ready()

    def _kill_within(self, *, consensus: bool) -> None:
        """At a moment when some of a large write is stored and none of it shows."""
        staged = f"""
            SELECT batches.id FROM batches JOIN scopes ON scopes.id = scope_id
            WHERE number IS NULL AND scopes.name = '{self.load.large.scope}'
            AND (actor_id = {CONSENSUS_ID}) = {consensus} AND EXISTS (SELECT 1 FROM votes WHERE added = batches.id)"""
        earlier = self.stack.rows(staged)
        stale = f"SELECT 1 FROM scopes WHERE name = '{self.load.large.scope}' AND version > combined_version"

        def begun() -> bool:
            if not (consensus and self.stack.rows(stale)):
                self.load.large.hurry.set()
            return self.stack.rows(staged) not in ([], earlier)

        within(20, begun)
        self.load.large.hurry.clear()
        for api in self.stack.apis:
            api.process.send_signal(signal.SIGSTOP)
        self.report.count("kills that left staged rows", bool(self.stack.rows(staged)))
        self._kill(*self.stack.apis)

    def _kill_combiner(self) -> None:
        if self.stack.combiners:
            self._kill(self.dice.choice(self.stack.combiners))
        else:
            self._kill_child("combiner")

    def _kill_child(self, command: str) -> None:
        """Of `linkify serve`, which starts another."""
        with suppress(ProcessLookupError):
            os.kill(eventually(lambda: children(self.stack.apis[0].process.pid, command))[0], signal.SIGKILL)

    def _wait_until_begun(self, job: int) -> None:
        begun = f"SELECT 1 FROM jobs WHERE id = {job} AND (progress IS NOT NULL OR ended_at IS NOT NULL)"
        within(20, lambda: self.stack.rows(begun))

    def _kill_workers(self) -> None:
        self._wait_until_begun(self.jobs.start_tagging())
        if self.stack.workers:
            self._kill(*self.stack.workers)
        else:
            self._kill_child("worker")

    def _kill_within_import(self) -> None:
        self._wait_until_begun(self.jobs.start_import())
        self._kill(*self.stack.apis)

    def _flush_redis(self) -> None:
        with closing(redis.Redis.from_url(self.stack.redis.url)) as connection:
            connection.flushall()

    def _kill_redis(self) -> None:
        self.stack.redis.close()
        self._stay_down()
        self.stack.redis.start()

    def _freeze_redis(self) -> None:
        self.stack.redis.process.send_signal(signal.SIGSTOP)
        time.sleep(self.dice.uniform(1.5, 3.5))  # Either side of the queue's timeout.
        self.stack.redis.process.send_signal(signal.SIGCONT)

    def _restart_postgres(self, stop: Callable[..., None]) -> None:
        stop(self.stack.postgres)
        self._stay_down()
        self.stack.postgres.start()

    def _fill_disk(self) -> None:
        postgres, counts = self.stack.postgres, self.report.counts
        if not postgres:  # Else the write-ahead log would have room from earlier writes.
            with closing(sqlite3.connect(self.stack.db.backend.engine.url.database, timeout=2)) as connection:
                connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        with self.stack.disk.full(postgres.pids if postgres else lambda: [self.stack.apis[0].process.pid]):
            before = counts[REFUSED]
            self.load.large.hurry.set()
            self.report.count("full disks that refused a call", within(10, lambda: counts[REFUSED] > before))
            self._stay_down()
        # PostgreSQL shuts down when it cannot write its log, and is then an operator's to start.
        if postgres and not within(3, self._database_answers):
            postgres.kill()
            postgres.start()

    def _database_answers(self) -> bool:
        with suppress(Exception):
            return bool(self.stack.rows("SELECT 1"))
        return False

    def _cut_upload(self) -> None:
        """It ends after a whole row, so what has arrived is a valid file."""
        rows = [CUT_OFF, *self.dice.choices(RESOURCES, k=self.dice.choice([10, 50_000]))]
        body = "".join(["resource,concept\n", *(f"{resource},{HUB}\n" for resource in rows)])
        framing = self.dice.choice(
            [
                f"Content-Length: {len(body) + 30}\r\n\r\n{body}",
                f"Transfer-Encoding: chunked\r\n\r\n{len(body):x}\r\n{body}\r\n",
            ]
        )
        api = urlsplit(self.dice.choice(self.stack.apis).url)
        head = f"POST /api/v1/uploads?vocabulary=quiet&create=true HTTP/1.1\r\nHost: {api.netloc}\r\n"
        with socket.create_connection((api.hostname, api.port)) as connection, suppress(ConnectionError):
            connection.sendall(f"{head}Authorization: Bearer {self.load.auditor.key}\r\n{framing}".encode())
            time.sleep(0.2)

    def _fail_job(self) -> None:
        """A scope names a method that the combiners lack, as it might in the middle of an upgrade."""
        calls, scope = self.stack.admin.scopes, "about:quiet"
        calls.wait(scope, timeout=30)
        before = calls.export_tags(scope)
        breaking = scopes.update().where(scopes.c.name == scope).values(settings={"method": "unheard-of"})
        self.stack.db.write_now(lambda conn: conn.execute(breaking))
        try:
            calls.wait(scope, calls.recombine(scope).version, timeout=30)
            self.report.breaches.append("a failing job was taken for done")
        except CombineError as error:
            self.report.expect("unheard-of" in str(error), f"a failing job's cause was not told: {error}")
        calls.wait("about:small", calls.recombine("about:small").version, timeout=30)
        self.report.expect(calls.export_tags(scope) == before, "a failing scope lost its last result")
        calls.configure(scope, method=None)
