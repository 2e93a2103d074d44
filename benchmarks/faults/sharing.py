"""How two combiners share many scopes, read from their logs, and what a huge scope costs the small ones."""

import argparse
import json
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.faults.model import SITE
from benchmarks.faults.stacks import Stack, running
from benchmarks.service import write_votes
from linkify import Client


def runs(stack: Stack) -> list[list[tuple[str, int]]]:
    """For each combiner, the scope and version of each of its runs."""
    logs = (map(json.loads, combiner.log.read_text().splitlines()) for combiner in stack.combiners)
    return [[(line["scope"], line["version"]) for line in log if "version" in line] for log in logs]


def fill(client: Client, file: Path, vocabulary: str) -> str:
    (scope,) = client.upload(file, vocabulary, create=True, base_url=SITE, wait=True).versions
    return scope


def waits(client: Client, scopes: list[str], huge: str | None = None) -> str:
    """From a change of each small scope to its result, while `huge` is kept stale."""
    taken = []
    for scope in scopes:
        if huge:
            client.scopes.recombine(huge)
        started = time.monotonic()
        client.scopes.wait(scope, client.scopes.recombine(scope).version)
        taken.append(time.monotonic() - started)
    median, high, most = np.percentile(taken, [50, 95, 100])
    return f"median {median:.2f} s, 95th percentile {high:.2f} s, most {most:.2f} s"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.faults.sharing", description=__doc__)
    parser.add_argument("--scopes", type=int, default=50)
    parser.add_argument("--votes", type=int, default=1_000_000, help="in the huge scope")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, running("production", folder := Path(name)) as stack:
        client, file = stack.admin, folder / "votes.csv"
        write_votes(file, 1_000)
        small = [fill(client, file, f"small{at}") for at in range(arguments.scopes)]
        before = runs(stack)
        for _ in range(4):
            client.scopes.wait_for({scope: client.scopes.recombine(scope).version for scope in small})
        shares = [len(now) - len(then) for then, now in zip(before, runs(stack), strict=True)]
        print(f"{len(small)} scopes, all made stale four times: runs by combiner {shares}")
        print(f"a small scope alone: {waits(client, small)}", flush=True)
        write_votes(file, arguments.votes)
        huge = fill(client, file, "huge")
        print(f"a scope of {arguments.votes:,} votes alone: {waits(client, [huge])}")
        print(f"a small scope beside it: {waits(client, small * 2, huge)}")
        client.scopes.wait(huge)
        done = Counter(run for log in runs(stack) for run in log)
    twice = done.total() - len(done)
    print(
        f"{done.total()} runs in all, {sum(scope == huge for scope, _ in done)} of the huge scope, {twice} done twice"
    )
    return int(twice > 0)


if __name__ == "__main__":
    sys.exit(main())
