"""Writers that keep the model, and readers that hold the server to it."""

import csv
import io
import random
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TypeVar

from benchmarks.faults.model import SITE, History, Pair, Report, State, score_of, state_in
from benchmarks.faults.stacks import Stack
from linkify import Client
from linkify.errors import ApiError, UnreachableError

T = TypeVar("T")

CONCEPTS = [f"c{at}" for at in range(200)]
RESOURCES = [f"{SITE}r{at}" for at in range(500)]
SMALL = [(resource, concept) for resource in RESOURCES[:30] for concept in CONCEPTS[:6]]
TAGS_EACH = 25
"""With these, both a large upload and its result take more than one transaction's rows."""
HUB = CONCEPTS[0]
REFUSED = "calls answered 503 unavailable"


class NoAnswerError(Exception):
    """The call failed in a way that a fault excuses, so it may or may not have had its effect."""


class User:
    """An actor that calls any of the APIs. Its client repeats nothing, so the drill sees each failure."""

    pause = 0.25

    def __init__(self, load: "Load", name: str) -> None:
        self.load, self.name, self.report = load, name, load.report
        self.dice, self.hurry = random.Random(f"{load.seed} {name}"), threading.Event()
        self.key = load.stack.admin.actors.create(name, "algorithm", admin=True).key
        self._clients = [
            load.parts.enter_context(Client(api.url, self.key, retries=0)) for api in load.stack.apis
        ]

    def step(self) -> None:
        raise NotImplementedError

    def run(self) -> None:
        try:
            while not self.load.stopping.is_set():
                with suppress(NoAnswerError):
                    self.step()
                self.hurry.wait(self.pause * self.dice.uniform(0.5, 1.5))
                self.hurry.clear()
        except Exception:
            self.report.breaches.append(f"{self.name} stopped: {traceback.format_exc()}")

    def call(self, work: Callable[[Client], T]) -> T:
        try:
            return work(random.choice(self._clients))
        except UnreachableError as error:
            self.report.count("calls with no answer")
            raise NoAnswerError from error
        except ApiError as error:
            if error.status == 404:
                raise
            self.report.count(f"calls answered {error.status} {error.code}")
            self.report.expect(error.status == 503, f"{self.name} was answered {error.status}: {error}")
            raise NoAnswerError from error

    def insist(self, work: Callable[[Client], T]) -> T:
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            with suppress(NoAnswerError):
                return self.call(work)
            time.sleep(0.25)
        raise TimeoutError("a call failed for two minutes")


class Writer(User):
    writes: str

    def __init__(self, load: "Load", name: str, vocabulary: str) -> None:
        super().__init__(load, name)
        self.vocabulary, self.scope = vocabulary, f"about:{vocabulary}"
        self.state: State = {}
        self.history, self.stamp = History(), 0
        self._spare = self.call(
            lambda client: client.links.create(RESOURCES[0], HUB, vocabulary=vocabulary)
        ).id
        self._fence()

    def _fence(self) -> None:
        """A retraction that changes nothing, yet waits until no earlier write of this actor can still land."""
        self.insist(lambda client: client.links.retract(self._spare))

    def write(self, after: State, send: Callable[[Client], object]) -> bool:
        """Returns whether it took effect. One that is not acknowledged is never sent again."""
        self.history.offer(after.items())
        try:
            self.call(send)
            outcome = "acknowledged"
        except NoAnswerError:
            self._fence()
            found = state_in(self.insist(lambda client: client.scopes.tensor(self.scope)), self.name)
            outcome = "not acknowledged, " + ("absent" if found == self.state else "whole")
            self.report.expect(found in (self.state, after), f"{self.name}: write {self.stamp} is half there")
            self.history.offer((after := found).items())
        self.history.acknowledge()
        self.report.count(f"{self.writes} {outcome}")
        self.state = after
        return not outcome.endswith("absent")

    def upload(self, votes: State, *, replace: bool, create: bool, covering: bool = False) -> None:
        rows = [
            {"resource": resource, "concept": concept, "score": score_of(stamp)}
            | ({} if covering else {"vote": int(stamp > 0)})
            for (resource, concept), stamp in votes.items()
        ]
        there = self.write(
            votes if replace else self.state | votes,
            lambda client: client.upload(rows, self.vocabulary, create=create, replace=replace, force=True),
        )
        if create:
            made = self.insist(lambda client: _exists(client, self.new_resource()))
            self.report.expect(made == there, f"{self.name}: upload {self.stamp} and its resource came apart")

    def new_resource(self) -> str:
        return f"{SITE}{self.name}/{self.stamp}"

    def opinion(self, pair: Pair) -> int:
        """Mostly the truth, so that the consensus has something to find."""
        true = SMALL.index(pair) % 5 == 0
        return self.stamp if true == (self.dice.random() < 0.85) else -self.stamp


def _exists(client: Client, url: str) -> bool:
    try:
        client.related(url)
    except ApiError as error:
        if error.status == 404:
            return False
        raise
    return True


class Voter(Writer):
    writes = "votes and retractions"

    def __init__(self, load: "Load", name: str, vocabulary: str) -> None:
        super().__init__(load, name, vocabulary)
        self._links: dict[Pair, int] = {}

    def step(self) -> None:
        self.stamp += 1
        pair = self.dice.choice(SMALL[1:])
        if self._links and self.dice.random() < 0.25:
            pair = self.dice.choice(list(self._links))
            link, rest = self._links.pop(pair), {other: v for other, v in self.state.items() if other != pair}
            self.write(rest, lambda client: client.links.retract(link))
            return
        stamp = self.opinion(pair)

        def vote(client: Client) -> None:
            link = client.links.create(
                *pair, vocabulary=self.vocabulary, vote=stamp > 0, score=score_of(stamp)
            )
            self._links[pair] = link.id

        self.write(self.state | {pair: stamp}, vote)


class SmallUploader(Writer):
    writes, pause = "small uploads", 1.0

    def step(self) -> None:
        self.stamp += 1
        votes = {pair: self.opinion(pair) for pair in self.dice.sample(SMALL[1:], 60)}
        if create := self.dice.random() < 0.3:
            votes[self.new_resource(), HUB] = self.stamp
        self.upload(votes, replace=self.dice.random() < 0.3, create=create)


class LargeUploader(Writer):
    """Alone in a scope under `majority`, so a whole result accepts exactly the tags of one of its uploads."""

    writes, pause = "large uploads", 12.0

    def __init__(self, load: "Load", name: str, vocabulary: str) -> None:
        super().__init__(load, name, vocabulary)
        load.stack.admin.scopes.configure(self.scope, method="majority")
        load.stack.admin.scopes.wait(self.scope)
        self.results, self.hub_results = History(), History()

    def step(self) -> None:
        self.stamp += 1
        create = self.dice.random() < 0.5
        votes = {
            (resource, concept): self.stamp
            for resource in RESOURCES + [self.new_resource()] * create
            for concept in self.dice.sample(CONCEPTS[1:], TAGS_EACH)
        }
        votes |= {(resource, HUB): self.stamp for resource in self.dice.sample(RESOURCES[1:], 200)}
        self.results.offer(votes)
        self.hub_results.offer(resource for resource, concept in votes if concept == HUB)
        self.upload(votes, replace=True, create=create, covering=True)


class TensorReader(User):
    """Each actor's votes are those after one of its writes, and no older than the last one acknowledged."""

    def step(self) -> None:
        self.check(self.load.large.scope if self.dice.random() < 0.2 else "about:small")

    def check(self, scope: str) -> None:
        floors = {writer: writer.history.floor for writer in self.load.writers if writer.scope == scope}
        tensor = self.call(lambda client: client.scopes.tensor(scope))
        for writer, floor in floors.items():
            found = writer.history.find(state_in(tensor, writer.name).items(), floor)
            self.report.expect(
                found is not None, f"votes of {writer.name} were lost, or half an upload showed"
            )
        self.report.count("tensors checked")


class ResultReader(User):
    """The consensus is one whole result, in an export and in related search, and never goes back."""

    pause = 0.1

    def step(self) -> None:
        large = self.load.large
        if self.dice.random() < 0.08:
            table = self.call(lambda client: client.scopes.export_tags(large.scope))
            rows = csv.DictReader(io.StringIO(table.decode("utf-8-sig")))
            tags = [(row["resource"], row["concept"]) for row in rows if row["accepted"] == "1"]
            self._check(large.results, tags, "an export")
        else:
            links = self.call(
                lambda client: client.related(f"{client.session.url}/concepts/large/{HUB}", limit=None)
            )
            self._check(large.hub_results, [link.node.url for link in links], "related search")

    def _check(self, results: History, seen: list[Pair] | list[str], where: str) -> None:
        found = results.find(seen, results.floor) if len(set(seen)) == len(seen) else None
        self.report.expect(found is not None, f"{where} showed half a result, or an older one")
        results.floor = found or results.floor
        self.report.count("results checked")


class Load:
    def __init__(self, stack: Stack, report: Report, seed: int, parts: ExitStack) -> None:
        self.stack, self.report, self.seed, self.parts = stack, report, seed, parts
        self.stopping = threading.Event()
        # Nothing but faults writes in `quiet`. This upload also makes the resources of the other scopes.
        rows = [(resource, CONCEPTS[at % len(CONCEPTS)]) for at, resource in enumerate(RESOURCES)]
        stack.admin.upload(rows, "quiet", create=True)
        for vocabulary in ("small", "large"):
            stack.admin.vocabularies.create(name=vocabulary)
            for concept in CONCEPTS:
                stack.admin.concepts.create(vocabulary=vocabulary, key=concept)
        self.large = LargeUploader(self, "bulk", "large")
        self.writers = [Voter(self, f"voter{at}", "small") for at in range(2)]
        self.writers += [SmallUploader(self, "uploader", "small"), self.large]
        self.auditor = TensorReader(self, "auditor")
        self._users = [*self.writers, self.auditor, ResultReader(self, "reader")]

    @contextmanager
    def running(self) -> Iterator[None]:
        threads = [threading.Thread(target=user.run, daemon=True) for user in self._users]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            self.stopping.set()
            for user in self._users:
                user.hurry.set()
        for thread in threads:
            thread.join()
