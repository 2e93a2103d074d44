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
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import numpy as np
import psycopg
import uvloop

from benchmarks.harness import SITE, each_install, gap, peak_megabytes, serving
from linkify import Client
from linkify.consensus.tensor import Coverage, Votes
from linkify.votes.ballots import CALLER, Ballots
from testkit import servers

EACH, HUB, SECONDS, ROUNDS, CONNECTIONS = 20, 100_000, 2, 7, 16
BASE, OWN = 1_000_000, "random resources"
PEER_QUERY = (
    "select n.id, n.url, n.title, n.kind, l.relation, l.score from nodes a join links l on l.source = a.id"
    " join nodes n on n.id = l.target where a.url = :url order by l.score desc limit"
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


async def hammer(port: int, path: Callable[[], str], rate: float | None, items: int | None) -> list[float]:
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
            assert items in (None, body.count(b'"score"')), body
            taken.append(time.perf_counter() - due)
        writer.close()

    await asyncio.gather(*map(connection, range(CONNECTIONS)))
    return taken


def measure(
    contenders: dict[str, tuple[int, Callable[[], str]]],
    search: str = "related search",
    target_ms: float = 25,
    items: int | None = EACH,
) -> dict[str, list[float]]:
    """Each one's rates. They take turns, so that a slow spell of the machine falls on all alike."""
    rates: dict[str, list[float]] = {name: [] for name in contenders}
    tails: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(ROUNDS):
        for name, (port, path) in contenders.items():
            rates[name].append(rate := len(uvloop.run(hammer(port, path, None, items))) / SECONDS)
            tails[name].append(1000 * np.quantile(uvloop.run(hammer(port, path, rate / 2, items)), 0.99))
    for name in contenders:
        rate, p99 = (np.quantile(figures[name], [0.5, 0, 1]) for figures in (rates, tails))
        print(
            "  {:22}{:7,.0f} a second ({:,.0f} to {:,.0f}); p99 at half load {:.1f} ms ({:.1f} to {:.1f})".format(
                name, *rate, *p99
            ),
            flush=True,
        )
        if name != "Datasette":
            gap(f"p99 of {search}, {name}", p99[0] / target_ms)
    return rates


def warm(files: list[Path]) -> None:
    """Into the system's cache, where a server in use has them. The first to be written may have left it by now."""
    for file in files:
        with suppress(FileNotFoundError), file.open("rb") as opened:
            while opened.read(2**24):
                pass


@contextmanager
def datasette(program: str, folder: Path, ballots: Ballots, limit: int = EACH) -> Iterator[int]:
    """Its port. A stored query with a covering index is its quickest way, and it has no key to check."""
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
        f'{{"databases": {{"peer": {{"queries": {{"related": "{PEER_QUERY} {limit}"}}}}}}}}'
    )
    port = servers.free_port()
    command = [program, "serve", folder / "peer.db", "-m", folder / "peer.json", "-p", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as peer:
        try:
            servers.eventually(lambda: servers.listens(port))
            yield port
        finally:
            peer.kill()


def store(server: servers.Server, ballots: Ballots) -> None:
    pid, started = server.process.pid, time.perf_counter()
    with Client(server.url, servers.ADMIN_KEY) as client:
        client.upload(ballots, "topics", create=True)
        stored = time.perf_counter()
        print(
            f"    stored in {stored - started:.0f} s; the API's peak memory {peak_megabytes(pid)} MB",
            flush=True,
        )
        client.scopes.wait("about:topics")
        print(
            f"    combined in {time.perf_counter() - stored:.0f} s; peak memory: API {peak_megabytes(pid)} MB, "
            f"combiner {max(map(peak_megabytes, servers.children(pid, 'combiner')))} MB",
            flush=True,
        )
        client.reviews.settle("about:topics")


def random_urls(ballots: Ballots, path: str) -> Callable[[], str]:
    dice = random.Random(0)
    return lambda: path + quote(ballots.resources[dice.randrange(len(ballots.resources) - HUB)], safe="")


def run(count: int, stack: str, folder: Path, peer: str | None) -> None:
    """Beside a larger install there runs one of a million links, to show whether search is flat."""
    contenders, files = {}, [folder / "peer.db"]
    with ExitStack() as running:
        for name, size in [("a million links", BASE)] * (count > BASE) + [(OWN, count)]:
            (own := folder / str(size)).mkdir()
            server, ballots = running.enter_context(serving(stack, own, rate_limit=10**6)), make_links(size)
            print(f"  {size:,} links:")
            store(server, ballots)
            files += (its := at_rest(server.database_url))
            print(f"    the database's files: {sum(file.stat().st_size for file in its) >> 20:,} MB")
            port = int(server.url.rpartition(":")[2])
            contenders[name] = port, random_urls(ballots, "/api/v1/related?url=")
        contenders["the largest concept"] = port, lambda: "/api/v1/related?url=/concepts/topics/c0"
        if peer:
            port = running.enter_context(datasette(peer, folder, ballots))
            contenders["Datasette"] = port, random_urls(ballots, "/peer/related.json?_shape=array&url=")
        warm(files)
        rates = measure(contenders)
    for other in (name for name in rates if name != OWN):
        ratio = np.median(np.divide(rates[OWN], rates[other]))
        print(f"  {OWN} against {other}: {ratio:.2f} times the rate")
        if other == "Datasette":
            gap("related search, against twice Datasette's rate", 2 / ratio)


def at_rest(database_url: str) -> list[Path]:
    """The database's files, after the vacuum that PostgreSQL would otherwise start in the midst of the timing."""
    if database_url.startswith("sqlite"):
        return [Path(database_url.removeprefix("sqlite:///"))]
    with psycopg.connect(database_url, autocommit=True) as conn:
        conn.execute("VACUUM")
        conn.execute("CHECKPOINT")
        return list(Path(conn.execute("SHOW data_directory").fetchone()[0]).glob("base/*/*"))


def main() -> None:
    for count, stack, folder in each_install(__doc__, [1_000_000, 10_000_000]):
        if count > HUB:
            run(count, stack, folder, shutil.which("datasette"))


if __name__ == "__main__":
    main()
