"""Learning paths through HTTP: on real graphs, and on generated ones beside the integer program.

python -m benchmarks.paths [real|large] [--resources N] [--questions N] [--seconds S]
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.harness import SITE, serving
from linkify import Client
from linkify.consensus.tensor import Coverage, Votes
from linkify.tables import write_table
from linkify.votes.ballots import CALLER, Ballots
from testkit import servers

TRACK = 2_000
"""Concepts come in subjects of this length, each building on its own earlier ones and a little on others."""


def generate(resources: int, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Minutes, and the (resource, concept) pairs of `teaches` and `requires`: ten main teachers a concept."""
    dice, concepts = np.random.default_rng(seed), resources // 10
    main = np.arange(resources) % concepts
    extra = np.repeat(np.arange(resources), dice.choice(3, resources, p=[0.6, 0.3, 0.1]))
    also = np.clip(main[extra] + dice.integers(-10, 11, len(extra)), 0, concepts - 1)
    needy = np.repeat(np.arange(resources), dice.integers(1, 4, resources) * (main % TRACK >= 100))
    # One need in fifty points ahead, which makes cycles, and as many into another subject.
    back = np.where(dice.random(len(needy)) < 0.02, -1, 1) * dice.integers(1, 101, len(needy))
    need = (
        main[needy]
        - back
        + TRACK * dice.integers(concepts, size=len(needy)) * (dice.random(len(needy)) < 0.02)
    )
    teaches = np.concatenate([[np.arange(resources), main], [extra, also]], axis=1)
    return dice.integers(5, 61, resources), teaches, np.array([needy, need % concepts])


def load(client: Client, folder: Path, resources: int, seed: int) -> None:
    minutes, *links = generate(resources, seed)
    urls, keys = [f"{SITE}r{at}" for at in range(resources)], [f"c{at}" for at in range(resources // 10)]
    with (folder / "resources.csv").open("wb") as file:
        write_table(file, {"url": urls, "minutes": minutes}, "csv")
    client.import_file(folder / "resources.csv")
    for relation, (resource, concept) in zip(("teaches", "requires"), links, strict=True):
        votes = Votes(0 * resource, resource, concept, resource >= 0, np.full(len(resource), np.nan))
        ballots = Ballots([CALLER], urls, keys, votes, Coverage(*np.empty((3, 0), np.int64)))
        client.upload(ballots, "large", relation=relation, create=True, wait=True)
        client.reviews.settle(f"{relation}:large")


def large(client: Client, folder: Path, arguments: argparse.Namespace) -> None:
    load(client, folder, arguments.resources, arguments.seed)
    dice, rows = np.random.default_rng(arguments.seed), []
    for question in range(arguments.questions + 1):
        track = dice.integers(arguments.resources // 10 // TRACK) * TRACK
        goals = [f"c{track + at}" for at in dice.integers(300, TRACK, dice.integers(1, 4))]
        started, path = time.perf_counter(), client.paths.find("large", goals)
        taken = time.perf_counter() - started
        if question == 0:
            print(f"The first call, which reads the graph: {taken:.1f} s")
            continue
        greedy, exact = (
            client.paths.find("large", goals, method=name, seconds=arguments.seconds)
            for name in ("greedy", "exact")
        )
        rows.append((taken, path.cost / exact.cost, greedy.cost / exact.cost))
        print(
            f"{len(path.steps):4} steps {taken:5.2f} s  default {path.cost:6}  greedy {greedy.cost:6}"
            f"  exact {exact.cost:6}  bound {exact.lower_bound:6}",
            flush=True,
        )
    times, default, greedy = np.array(rows).T
    print(
        f"default: {np.median(times):.2f} s, at most {times.max():.2f}; "
        f"{default.mean():.3f} of the program's cost; greedy {greedy.mean():.3f}"
    )


def real(client: Client) -> None:
    for graph in ("common-core", "lecturebank"):
        for name in ("concepts", "links"):
            client.import_file(servers.DATA / "graphs" / graph / f"{name}.csv", graph, wait=True)
    client.import_file(servers.DATA / "books" / "elementary-algebra-2e", wait=True)
    for vocabulary in (
        "common-core",
        "lecturebank",
        "elementary-algebra-2e-sections",
        "elementary-algebra-2e-objectives",
    ):
        times = []
        for concept in list(client.concepts.list(vocabulary=vocabulary)):
            started = time.perf_counter()
            client.paths.find(vocabulary, [concept.key])
            times.append(1000 * (time.perf_counter() - started))
        print(
            f"{vocabulary:34} median {statistics.median(times):5.1f} ms, slowest later {max(times[1:]):5.1f} ms"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", choices=["real", "large"], nargs="?", default="real")
    for name, default in (("resources", 1_000_000), ("questions", 8), ("seconds", 30), ("seed", 1)):
        parser.add_argument(f"--{name}", type=int, default=default)
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as name,
        serving("embedded", Path(name)) as server,
        Client(server.url, servers.ADMIN_KEY) as client,
    ):
        if arguments.graphs == "real":
            real(client)
        else:
            large(client, Path(name), arguments)


if __name__ == "__main__":
    main()
