"""Related search under load, beside Datasette on the same rows.

python -m benchmarks.load [--votes N ...] [--stack ...]

Each vote makes one link. The peer is `datasette` on the PATH, from `pip install datasette uvloop httptools`.
"""

import asyncio
import random
import re
import shutil
import sqlite3
import subprocess
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import numpy as np
import uvloop

from benchmarks.harness import SITE, cpu_seconds, each_install, gap, peak_megabytes, serving
from linkify import Client
from linkify.ballots import CALLER, Ballots
from linkify.tensor import Coverage, Votes
from tests.harness import servers

EACH, HUB, SECONDS, CONNECTIONS = 20, 100_000, 5, 16
PEER_QUERY = (
    "select n.id, n.url, n.title, n.kind, l.relation, l.score from nodes a join links l on l.source = a.id"
    " join nodes n on n.id = l.target where a.url = :url order by l.score desc limit 20"
)


def make_links(count: int) -> Ballots:
    """Resources with twenty tags each; and 100,000 more that have just the concept 0."""
    resources = (count - HUB) // EACH
    concepts = max(resources // 10, 2 * EACH)
    tags = (
        1
        + (
            np.random.default_rng(0).integers(concepts, size=(resources, 1))
            + np.arange(EACH) * (concepts // EACH)
        )
        % concepts
    )
    resource = np.concatenate([np.repeat(np.arange(resources), EACH), resources + np.arange(HUB)])
    votes = Votes(
        0 * resource,
        resource,
        np.append(tags, np.zeros(HUB, int)),
        resource >= 0,
        np.full(len(resource), np.nan),
    )
    names = [f"{SITE}r{at}" for at in range(resources + HUB)], [f"c{at}" for at in range(concepts + 1)]
    return Ballots([CALLER], *names, votes, Coverage(*np.empty((3, 0), np.int64)))


async def hammer(port: int, path: Callable[[], str], rate: float | None) -> list[float]:
    """Latencies. At a set rate each counts from when its request was due, so that a stall is not hidden."""
    taken: list[float] = []
    started = time.perf_counter()

    async def connection(number: int) -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        due = started + (number / rate if rate else 0)
        while (now := time.perf_counter()) < started + SECONDS:
            due = due + CONNECTIONS / rate if rate else now
            await asyncio.sleep(max(due - now, 0))
            writer.write(
                f"GET {path()} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {servers.ADMIN_KEY}\r\n\r\n".encode()
            )
            head = await reader.readuntil(b"\r\n\r\n")
            length = re.search(rb"content-length: (\d+)", head)
            body = await (
                reader.readexactly(int(length[1])) if length else reader.readuntil(b"\r\n0\r\n\r\n")
            )
            assert head.startswith(b"HTTP/1.1 200"), head
            assert body.count(b'"score"') == EACH, body
            taken.append(time.perf_counter() - due)
        writer.close()

    await asyncio.gather(*map(connection, range(CONNECTIONS)))
    return taken


def measure(name: str, port: int, pid: int, path: Callable[[], str]) -> float:
    before = cpu_seconds(pid)
    count = len(uvloop.run(hammer(port, path, None)))
    per_cpu, rate = count / (cpu_seconds(pid) - before), count / SECONDS
    p99 = np.quantile(uvloop.run(hammer(port, path, rate / 2)), 0.99)
    print(
        f"  {name:34}{rate:7,.0f} a second {per_cpu:7,.0f} a CPU-second   "
        f"p99 at half of that {1000 * p99:5.1f} ms",
        flush=True,
    )
    if name.startswith("Linkify"):
        gap(f"p99 of {name}", p99 / 0.025)
    return rate


def measure_peer(program: str, folder: Path, ballots: Ballots, url: Callable[[], str]) -> float:
    """A stored query with a covering index: Datasette's quickest way, and with no key to check."""
    with closing(sqlite3.connect(folder / "peer.db")) as db, db:
        db.execute("create table nodes (id integer primary key, url text unique, title text, kind text)")
        db.execute("create table links (source integer, target integer, relation text, score real)")
        db.executemany(
            "insert into nodes values (?, ?, ?, 'x')",
            ((at, name, name) for at, name in enumerate(ballots.resources + ballots.concepts)),
        )
        ends = zip(
            ballots.votes.resource.tolist(),
            (ballots.votes.concept + len(ballots.resources)).tolist(),
            strict=True,
        )
        db.executemany("insert into links values (?, ?, 'about', 0.75)", ends)
        db.execute("create index by_source on links (source, score desc, target, relation)")
    (folder / "peer.json").write_text(
        f'{{"databases": {{"peer": {{"queries": {{"related": "{PEER_QUERY}"}}}}}}}}'
    )
    port = servers.free_port()
    command = [program, "serve", folder / "peer.db", "-m", folder / "peer.json", "-p", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as peer:
        try:
            servers.eventually(lambda: servers.listens(port))
            return measure(
                "Datasette", port, peer.pid, lambda: f"/peer/related.json?_shape=array&url={url()}"
            )
        finally:
            peer.kill()


def run(count: int, stack: str, folder: Path, datasette: str | None) -> None:
    ballots, dice = make_links(count), random.Random(0)

    def url() -> str:
        return quote(ballots.resources[dice.randrange(len(ballots.resources) - HUB)], safe="")

    with serving(stack, folder, rate_limit=10**6) as server, Client(server.url, servers.ADMIN_KEY) as client:
        started = time.perf_counter()
        client.upload(ballots, "topics", create=True)
        stored = time.perf_counter()
        client.scopes.wait("about:topics")
        pid, files = server.process.pid, sum(file.stat().st_size for file in folder.glob("data/*"))
        print(
            f"  stored in {stored - started:.0f} s, combined in {time.perf_counter() - stored:.0f} s; SQLite's files "
            f"{files >> 20} MB; peak memory: API {peak_megabytes(pid)} MB, "
            f"combiner {max(map(peak_megabytes, servers.children(pid)))} MB",
            flush=True,
        )
        client.reviews.settle("about:topics")
        place = int(server.url.rpartition(":")[2]), pid
        own = measure("Linkify, random resources", *place, lambda: f"/api/v1/related?url={url()}")
        measure("Linkify, the largest concept", *place, lambda: "/api/v1/related?url=/concepts/topics/c0")
    if datasette:
        lead = own / measure_peer(datasette, folder, ballots, url)
        print(f"  Linkify answers {lead:.1f} times as many.")
        gap("related search, against twice Datasette's rate", 2 / lead)


def main() -> None:
    for count, stack, folder in each_install(__doc__, [1_000_000, 10_000_000]):
        if count > HUB:
            run(count, stack, folder, shutil.which("datasette"))


if __name__ == "__main__":
    main()
