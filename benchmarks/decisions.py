"""How many decisions a simulated expert needs to tag a book's exercises with its objectives, through a server.

python -m benchmarks.decisions [BOOK] [--order wholes|helpful] [--taggers A,B] [--round N] [--relearn N]

The book is imported without placement. The expert takes cards from the queue, and knows the authors' objective only
of the exercises that a card shows. Each answer, each exception and each skip is one decision.
"""

import argparse
import io
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from linkify import Client
from linkify.formats.folders import pack_folder
from linkify.formats.openstax import read_book
from linkify.schemas.assessment import QueueItem
from linkify_algorithms.taggers import panel
from linkify_combiner.job import Jobs
from testkit import servers

TARGET = 0.9
Truth = dict[int, frozenset[int]]
"""The objectives' ids by an exercise's id. The authors leave some exercises, such as mixed practice, without one."""


def read_truth(admin: Client, slug: str) -> Truth:
    vocabulary = f"{slug}-objectives"
    resources = {one.key: one.id for one in admin.resources.list()}
    concepts = {
        f"/concepts/{vocabulary}/{one.key}": one.id for one in admin.concepts.list(vocabulary=vocabulary)
    }
    pack_folder(servers.DATA / "books" / slug, packed := io.BytesIO())
    truth = defaultdict(set)
    for link in read_book(packed, slug).links:
        if link.relation == "assesses" and link.target in concepts and link.source in resources:
            truth[resources[link.source]].add(concepts[link.target])
    return {resource: frozenset(tags) for resource, tags in truth.items()}


@dataclass
class Expert:
    client: Client
    scope: str
    truth: Truth
    counts: Counter = field(default_factory=Counter)

    @property
    def decisions(self) -> int:
        return self.counts["answers"] + self.counts["exceptions"] + self.counts["skips"]

    def decide(self, item: QueueItem) -> bool:
        """False if the card is skipped, because the authors give no objective for what it shows."""
        shown = item.whole.samples if item.whole else [item.resource]
        seen = Counter(self.truth[one.id] for one in shown if one.id in self.truth)
        if not seen:
            self.counts["skips"] += 1
            return False
        tags = seen.most_common(1)[0][0]
        self.counts["answers"] += 1
        self.counts["of them by search"] += not tags <= {one.concept.id for one in item.candidates}
        if not item.whole:
            self.client.reviews.give(self.scope, item.resource.id, sorted(tags))
            return True
        # Only samples that disagree make the expert open the card's list of the other parts.
        read = [*shown, *item.whole.others] if len(seen) > 1 else shown
        exceptions = [one.id for one in read if self.truth.get(one.id, tags) != tags]
        self.counts["exceptions"] += len(exceptions)
        self.counts["samples read"] += len(read)
        self.client.reviews.answer(self.scope, item, sorted(tags), exceptions)
        return True


def f1(admin: Client, scope: str, truth: Truth) -> float:
    """Of the accepted tags, on the exercises that have an objective."""
    pairs = admin.scopes.consensus(scope).pairs
    accepted = zip(
        pairs.resource[pairs.accepted].tolist(), pairs.concept[pairs.accepted].tolist(), strict=True
    )
    right = [concept in truth[resource] for resource, concept in accepted if resource in truth]
    return 2 * sum(right) / (len(right) + sum(map(len, truth.values())))


def combine(server: servers.Server, work: Callable[[], object] = lambda: None) -> None:
    """Be the combiner while `work` runs, and then until no scope is stale. Between rounds nothing is combined."""
    with Client(server.url, servers.COMBINER_KEY) as client, ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        done = False
        while (stale := list(client.scopes.list(stale=True))) or not done:
            for scope in stale:
                Jobs(client).recombine(scope.name)
            done = bool(wait([running], 0.5).done)
        running.result()


def simulate(server: servers.Server, admin: Client, options: argparse.Namespace) -> None:
    vocabulary, truth = f"{options.book}-objectives", read_truth(admin, options.book)
    scope, skipped, learnt = admin.scopes.name(vocabulary), set(), -options.relearn
    print(f"{len(truth):,} exercises have an objective.")
    with Client(server.url, admin.actors.create("teacher", "person", expert=True).key) as client:
        expert = Expert(client, scope, truth)
        while True:
            if expert.decisions >= learnt + options.relearn:
                learnt = expert.decisions
                combine(server, lambda: panel.tag(admin, vocabulary, options.taggers.split(",")))
            combine(server)
            reached = f1(admin, scope, truth)
            print(f"{expert.decisions:5} decisions: F1 {reached:.3f}", dict(expert.counts), flush=True)
            items = client.reviews.queue(scope, options.order, limit=options.round + len(skipped))
            if reached >= TARGET or not (fresh := [one for one in items if one.resource.id not in skipped]):
                break
            for item in fresh[: options.round]:
                if not expert.decide(item):
                    skipped.add(item.resource.id)
    print("The report says:", admin.reviews.report(scope).quality)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("book", nargs="?", default="elementary-algebra-2e")
    parser.add_argument("--order", choices=["wholes", "helpful"], default="wholes")
    parser.add_argument("--taggers", default=",".join(panel.BUILT_IN))
    parser.add_argument("--round", type=int, default=100, help="cards between runs of the combiner")
    parser.add_argument("--relearn", type=int, default=300, help="decisions between runs of the taggers")
    return parser.parse_args()


if __name__ == "__main__":
    arguments = parse_options()
    with (
        tempfile.TemporaryDirectory() as data,
        closing(servers.Server("api", Path(data), combiner_key=servers.COMBINER_KEY)) as api,
        Client(api.wait_until_ready().url, servers.ADMIN_KEY) as owner,
    ):
        owner.import_file(servers.DATA / "books" / arguments.book, without_placement=True)
        simulate(api, owner, arguments)
