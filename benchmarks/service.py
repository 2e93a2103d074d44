"""Times each feature of a running `linkify serve`, on both stacks.

python -m benchmarks.service [--votes N] [--stack embedded|production]
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from pathlib import Path

import numpy as np

from linkify import Client
from linkify.tables import write_table
from tests.harness import servers

SITE = "https://example.org/"
SCOPE = "about:topics"
ACTORS, GUESSES = 5, 2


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
def serving(stack: str, folder: Path, **settings: object) -> Iterator[servers.Server]:
    with ExitStack() as parts:
        if stack == "production":
            settings["database_url"] = parts.enter_context(
                closing(servers.Postgres(durable=True))
            ).new_database()
            settings["redis_url"] = parts.enter_context(closing(servers.Redis())).url
        yield parts.enter_context(closing(servers.Server("serve", folder, **settings))).wait_until_ready()


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def report(name: str, work: Callable[[int], object], times: int = 1) -> None:
    taken = []
    for turn in range(times):
        started = time.perf_counter()
        work(turn)
        taken.append(time.perf_counter() - started)
    print(f"  {name:44}{statistics.median(taken) * 1000:10,.1f} ms", flush=True)


def measure(server: servers.Server, client: Client, file: Path, resources: int) -> None:
    def run(*arguments: object) -> None:
        servers.linkify(*arguments, url=server.url)

    def some(turn: int) -> str:
        return f"{SITE}e{turn * 7919 % resources}"

    def vote(turn: int) -> None:
        client.links.create(some(turn), "c1", vocabulary="topics")

    hub, topics = f"{server.url}/concepts/topics/c0", ("--vocabulary", "topics")
    upload = ("upload", file, *topics, "--create", "--base-url", SITE)
    report("CLI upload, creating everything", lambda _: run(*upload))
    report("then until the consensus is there", lambda _: client.scopes.wait(SCOPE))
    report("CLI upload again, with no change", lambda _: run(*upload))
    report("CLI export tags", lambda _: run("export", "tags", *topics))
    report("CLI combine", lambda _: run("combine", file))
    report("CLI related", lambda turn: run("related", some(turn)), 3)
    report("CLI --help", lambda _: run("--help"), 3)
    report("tensor", lambda _: client.scopes.tensor(SCOPE))
    report("related, a resource", lambda turn: client.related(some(turn)), 200)
    report("related, the largest concept", lambda _: client.related(hub), 200)
    report("related with trust, a resource", lambda turn: client.related(some(turn), trust="tagger1"), 50)
    report("related with trust, the largest concept", lambda _: client.related(hub, trust="tagger1"), 5)
    report(
        "related, a batch of 50", lambda turn: client.related_batch([some(turn + at) for at in range(50)]), 20
    )
    report("similar", lambda turn: client.similar(some(turn)), 21)
    report("search", lambda turn: client.search(f"e{turn}"), 21)
    report("100 links", lambda _: list(client.links.list(100)), 10)
    report("1,000 items of an actor's feed", lambda _: list(islice(client.actors.links("tagger1"), 1000)), 5)
    report("one vote until it is in the consensus", lambda turn: (vote(turn), client.scopes.wait(SCOPE)), 3)
    report("one vote", lambda turn: vote(turn + 3), 50)


def measure_pages(server: servers.Server, client: Client, folder: Path) -> None:
    dice = np.random.default_rng(0)
    syllables = [first + vowel for first in "bdfgklmnprstv" for vowel in "aeiou"]
    labels = [" ".join("".join(word) for word in words) for words in dice.choice(syllables, (50_000, 3, 3))]
    with (folder / "large.csv").open("wb") as file:
        write_table(file, {"key": [f"k{at}" for at in range(len(labels))], "label": labels}, "csv")
    report("import of 50,000 concepts", lambda _: client.import_file(folder / "large.csv", "large"))
    for typed in ("s", "sa", "sato"):
        report(
            f"type-ahead among them, {typed!r}",
            lambda _, typed=typed: client.search(typed, vocabulary="large", limit=8),
            9,
        )
    client.scopes.wait(SCOPE)
    client.reviews.settle(SCOPE)
    resource = client.related(f"{server.url}/concepts/topics/c0")[0]
    http = client.session.http
    for path in (
        *(
            "/",
            "/browse",
            "/browse?q=e1",
            "/vocabularies/topics",
            "/vocabularies/large",
            f"/resources/{resource.node.id}",
        ),
        *(
            f"/links/{resource.link}/why",
            "/concepts/topics/c0",
            "/review",
            "/review/batches",
            "/review/batches?concept=c0",
        ),
        *("/actors", "/actors/tagger1", "/gaps?vocabulary=topics", "/gaps?vocabulary=topics&gap=untagged"),
        *("/admin", "/admin/scopes", "/admin/twins?vocabulary=topics", "/admin/twins?vocabulary=large"),
    ):
        url = server.url + path
        report(
            f"page {path}",
            lambda _, url=url: http.get(url, headers={"Accept": "text/html"}).raise_for_status(),
            5,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--votes", type=int, nargs="+", default=[50_000, 1_000_000])
    parser.add_argument("--stack", nargs="+", default=["embedded", "production"])
    arguments = parser.parse_args()
    for votes in arguments.votes:
        for stack in arguments.stack:
            print(f"{votes:,} votes, {stack}")
            with (
                tempfile.TemporaryDirectory() as name,
                serving(stack, folder := Path(name)) as server,
                Client(server.url, servers.ADMIN_KEY) as client,
            ):
                measure(server, client, folder / "votes.csv", write_votes(folder / "votes.csv", votes))
                measure_pages(server, client, folder)


if __name__ == "__main__":
    main()
