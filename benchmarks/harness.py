"""What the benchmarks of a running server share: installs to measure, votes to load, and the list of gaps."""

import argparse
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import numpy as np

from linkify import Client
from linkify.tables import write_table
from testkit import servers

SITE = "https://example.org/"
ACTORS, GUESSES = 5, 2

gaps: list[tuple[float, str]] = []
"""Each measurement as a multiple of its target, so that above 1 is a miss."""


@contextmanager
def fresh_server() -> Iterator[Client]:
    """An admin's client of an empty `linkify serve`."""
    with (
        tempfile.TemporaryDirectory() as data,
        closing(servers.Server("serve", Path(data))) as server,
        Client(server.wait_until_ready().url, servers.ADMIN_KEY) as admin,
    ):
        yield admin


def write_votes(path: Path, votes: int) -> int:
    """Five taggers guess two concepts each for every resource. A third of all resources share concept 0."""
    dice, resources = np.random.default_rng(0), votes // (ACTORS * GUESSES)
    concepts = max(resources // 50, 20)
    truth = np.column_stack(
        [
            np.where(dice.random(resources) < 1 / 3, 0, 1 + dice.integers(concepts, size=resources)),
            1 + dice.integers(concepts, size=resources),
        ]
    )
    said = np.where(
        dice.random((ACTORS, *truth.shape)) < 0.8, truth, dice.integers(concepts, size=(ACTORS, *truth.shape))
    )
    actor, resource, _ = np.indices(said.shape).reshape(3, -1)
    columns = {
        "actor": [f"tagger{at}" for at in actor],
        "resource": [f"e{at}" for at in resource],
        "concept": [f"c{at}" for at in said.ravel()],
        "score": dice.random(said.size).round(3).tolist(),
    }
    with path.open("wb") as file:
        write_table(file, columns, "csv")
    return resources


@contextmanager
def serving(stack: str, folder: Path, command: str = "serve", **settings: object) -> Iterator[servers.Server]:
    with ExitStack() as parts:
        if stack == "production":
            settings["database_url"] = parts.enter_context(
                closing(servers.Postgres(durable=True))
            ).new_database()
            settings["redis_url"] = parts.enter_context(closing(servers.Redis())).url
        started = time.perf_counter()
        server = parts.enter_context(closing(servers.Server(command, folder, **settings))).wait_until_ready()
        server.start_seconds = time.perf_counter() - started
        server.database_url = settings.get("database_url", f"sqlite:///{folder}/data/linkify.db")
        yield server


def peak_megabytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) >> 10


def each_install(description: str | None, sizes: list[int]) -> Iterator[tuple[int, str, Path]]:
    """A size, a stack and an empty folder, for each pair that the command line asks for."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--votes", type=int, nargs="+", default=sizes)
    parser.add_argument("--stack", nargs="+", default=["embedded", "production"])
    arguments = parser.parse_args()
    for votes in arguments.votes:
        for stack in arguments.stack:
            print(install := f"{votes:,} votes, {stack}", flush=True)
            before = len(gaps)
            with tempfile.TemporaryDirectory() as folder:
                yield votes, stack, Path(folder)
            gaps[before:] = [(ratio, f"{name} ({install})") for ratio, name in gaps[before:]]


def gap(name: str, ratio: float) -> None:
    gaps.append((ratio, name))
