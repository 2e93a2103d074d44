"""From one vote until related search serves it, and how near that provisional result is to the full run's.

python -m benchmarks.latency [--votes N ...] [--stack ...]
"""

import statistics
import time

import numpy as np

from benchmarks import panels
from benchmarks.harness import SITE, each_install, gap, serving, write_votes
from benchmarks.service import SCOPE
from linkify import Client
from linkify.columnar.arrays import find_rows
from linkify_combiner import engine
from testkit import servers
from testkit.rescoring import rescored, restricted, with_ids

VOTES, SAMPLE = 20, 100


def until_served(client: Client, expert: Client, url: str) -> float:
    """Seconds from sending an expert's vote for a new tag until related search has it."""

    def tags() -> set[str]:
        return {item.node.key for item in client.related(url)}

    concept, started = min({f"c{at}" for at in range(1, 20)} - tags()), time.perf_counter()
    expert.links.create(url, concept, vocabulary="topics")
    while concept not in tags():
        time.sleep(0.02)
    return time.perf_counter() - started


def measure(server: servers.Server, votes: int) -> None:
    """The first vote finds the combiner idle. The others come at all stages of one full run or more."""
    with Client(server.url, servers.ADMIN_KEY) as client:
        client.scopes.wait(SCOPE)
        client.reviews.settle(SCOPE)
        key = client.actors.create(f"expert{client.scopes.get(SCOPE).version}", "person", expert=True).key
        with Client(server.url, key) as expert:
            taken, before = [], client.scopes.get(SCOPE).version
            while len(taken) <= VOTES or client.scopes.get(SCOPE).combined_version <= before:
                taken.append(until_served(client, expert, f"{SITE}e{before + len(taken)}"))
                time.sleep(votes * 2e-7)
    idle, *busy = taken
    print(
        f"  idle {idle:.2f} s; during full runs {statistics.median(busy):.2f} s, at worst {max(busy):.2f} s"
    )
    gap("one vote until it is served", max(taken) / (1 if votes <= 1_000_000 else 5))


def agreement() -> None:
    """Fit without some resources, rescore those, and compare with a fit on all."""
    for folder in sorted(path for path in (panels.DATA / "algorithms").glob("*") if path.is_dir()):
        tensor = with_ids(panels.Panel.read(folder).tensor)
        new, old = np.split(np.random.default_rng(0).permutation(len(tensor.resources)), [SAMPLE])
        quick, full = rescored(engine.run(restricted(tensor, old)), tensor, new), engine.run(tensor).pairs
        full = full[find_rows((quick.resource - 1, quick.concept - 1), (full.resource, full.concept))]
        print(
            f"{folder.name}: {len(quick):,} links, {(quick.accepted == full.accepted).mean():.3f} decided alike, "
            f"probabilities {np.abs(quick.probability - full.probability).mean():.3f} apart"
        )


def main() -> None:
    agreement()
    for votes, stack, folder in each_install(__doc__, [1_000_000, 10_000_000]):
        with serving(stack, folder) as server:
            write_votes(file := folder / "votes.csv", votes)
            servers.linkify(
                "upload", file, "--vocabulary", "topics", "--create", "--base-url", SITE, url=server.url
            )
            measure(server, votes)


if __name__ == "__main__":
    main()
