"""Times each feature of a running `linkify serve`, on both stacks.

python -m benchmarks.service [--votes N ...] [--stack embedded|production]
"""

import statistics
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.harness import ACTORS, SITE, each_install, gap, serving, write_votes
from linkify import Client
from linkify.tables import write_table
from testkit import servers

SCOPE = "about:topics"
AT_ONCE = 0.1
"""Seconds: the target of whatever a person waits for, and that has no target of its own."""


def note(name: str, seconds: float, target: float | None) -> None:
    print(f"  {name:44}{seconds * 1000:10,.1f} ms", flush=True)
    if target:
        gap(name, seconds / target)


def report(name: str, work: Callable[[int], object], times: int = 1, target: float = AT_ONCE) -> None:
    """The median. What is done only once is bulk work, and has no target here."""
    taken = []
    for turn in range(times):
        started = time.perf_counter()
        work(turn)
        taken.append(time.perf_counter() - started)
    note(name, statistics.median(taken), target if times > 1 else None)


def measure(server: servers.Server, client: Client, file: Path, votes: int) -> None:
    resources = write_votes(file, votes)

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
    report("CLI related", lambda turn: run("related", some(turn)), 3, 0.5)
    report("CLI --help", lambda _: run("--help"), 3, 0.3)
    report("tensor", lambda _: client.scopes.tensor(SCOPE))
    report("related, a resource", lambda turn: client.related(some(turn)), 200)
    report("related, the largest concept", lambda _: client.related(hub), 200)
    report(
        "related with filters, the largest concept",
        lambda _: client.related(hub, relation="about", kind="resource"),
        50,
    )
    report("related with trust, a resource", lambda turn: client.related(some(turn), trust="tagger1"), 50)
    report(
        "related with trust, the largest concept", lambda _: client.related(hub, trust="tagger1"), 50, 0.025
    )
    everyone = [f"tagger{at}" for at in range(ACTORS)]
    report("the same, trusting all five", lambda _: client.related(hub, trust=everyone), 50, 0.025)
    report("the same, with same_as", lambda _: client.related(hub, trust=everyone, same_as=True), 3)
    report(
        "related, a batch of 50", lambda turn: client.related_batch([some(turn + at) for at in range(50)]), 20
    )
    report("similar", lambda turn: client.similar(some(turn)), 21)
    report("search", lambda turn: client.search(f"e{turn}"), 21)
    report("100 links", lambda _: list(client.links.list(100)), 10)
    report("1,000 items of an actor's feed", lambda _: list(islice(client.actors.links("tagger1"), 1000)), 5)
    report(
        "one vote until a full run has it",
        lambda turn: (vote(turn), client.scopes.wait(SCOPE)),
        3,
        max(1, 15e-6 * votes),
    )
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
    for votes, stack, folder in each_install(__doc__, [50_000, 1_000_000, 10_000_000]):
        with serving(stack, folder) as server, Client(server.url, servers.ADMIN_KEY) as client:
            note("serve until ready", server.start_seconds, 3)
            measure(server, client, folder / "votes.csv", votes)
            measure_pages(server, client, folder)


if __name__ == "__main__":
    main()
