"""The taggers on two OpenStax books and on problems with their standards, through a running server, beside Annif.

python -m benchmarks.tagging [physics] [algebra] [standards] [--annif PYTHON] [--backends A,B] [--embeddings]
"""

import argparse
import io
import json
import os
import random
import subprocess
import tempfile
import time
import zlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.harness import fresh_server
from benchmarks.panels import rows
from linkify import Client
from linkify.formats.folders import pack_folder
from linkify.formats.openstax import read_book
from linkify_algorithms.naming import keywords
from linkify_algorithms.taggers import panel, voting
from linkify_algorithms.taggers.corpus import PASSAGE
from linkify_algorithms.taggers.people import People
from linkify_algorithms.taggers.reading import Task, read_task, text_of
from linkify_algorithms.terms import Terms
from testkit import servers

REVIEWS = 200
Best = dict[str, str]
"""A concept's key by a resource's URL."""


class Noise:
    """A tagger that is no use."""

    def __init__(self, corpus):
        self.concepts = len(corpus.concepts)

    def fit(self, examples):
        pass

    def predict(self, rows):
        return np.random.default_rng(rows[0]).random((len(rows), self.concepts)) ** 200


class Stuck(Noise):
    """Another, which always says the same."""

    def predict(self, rows):
        return np.tile(np.arange(self.concepts) == 0, (len(rows), 1))


@dataclass
class Book:
    client: Client
    slug: str
    vocabulary: str
    options: argparse.Namespace

    def __post_init__(self) -> None:
        folder = servers.DATA / "books" / self.slug
        self.client.import_file(folder, without_placement=True, wait=True)
        self.resources = {one.url: one for one in self.client.resources.list()}
        urls = {one.key: url for url, one in self.resources.items()}
        pack_folder(folder, packed := io.BytesIO())
        self.truth, start = defaultdict(set), f"/concepts/{self.vocabulary}/"
        for link in read_book(packed, self.slug).links:
            if link.relation == "assesses" and link.target.startswith(start):
                self.truth[urls.get(link.source, link.source)].add(link.target.removeprefix(start))

    def accuracy(self, best: Best, urls: list[str]) -> float:
        """An abstention is an error."""
        return float(np.mean([best.get(url) in self.truth[url] for url in urls]))

    def best(self) -> dict[str, Best]:
        """Each actor's first choice, ties by key, and the consensus's."""
        scope = self.client.scopes.name(self.vocabulary)
        tensor, pairs = self.client.scopes.tensor(scope), self.client.scopes.consensus(scope).pairs
        tags = {one.name: panel.tags_of(tensor, one.name) for one in tensor.actors if one.kind != "person"}
        names = dict(zip(tensor.resource_ids, tensor.resources, strict=True))
        names |= dict(zip(tensor.concept_ids, tensor.concepts, strict=True))
        tags["consensus"] = defaultdict(dict)
        for resource, concept, chance in zip(pairs.resource, pairs.concept, pairs.probability, strict=True):
            tags["consensus"][names[resource]][names[concept]] = chance
        return {
            actor: {url: max(sorted(scores), key=scores.get) for url, scores in found.items()}
            for actor, found in tags.items()
        }

    def show(self, title: str, found: dict[str, Best], *splits: list[str]) -> None:
        print(f"\n{title}")
        for name, best in found.items():
            print(f"  {name:34}", *(f"{self.accuracy(best, urls):.3f}" for urls in splits), flush=True)

    def tag(self, title: str, *splits: list[str]) -> None:
        started, before = time.perf_counter(), os.times().children_user
        servers.linkify(
            "tag", *panel.BUILT_IN, "--once", "--vocabulary", self.vocabulary, url=self.client.session.url
        )
        took = (
            f"{time.perf_counter() - started:.1f} s, {os.times().children_user - before:.1f} s of its own CPU"
        )
        self.show(f"{title} (the command took {took})", self.best(), *splits)
        if self.options.embeddings:
            panel.tag(self.client, self.vocabulary, panel.BUILT_IN | panel.WITH_MODEL)
            self.show("With embeddings", self.best(), *splits)

    def forget(self, actors: Iterable[str]) -> None:
        for name in {actor.name for actor in self.client.actors.list()} & set(actors):
            self.client.actors.delete(name, force=True)

    def annif(self, *splits: list[str]) -> None:
        """It learns from the taggers' own examples, and again with whole sections in place of passages."""
        if not self.options.annif:
            return
        task = read_task(self.client, self.vocabulary)
        corpus, urls = task.corpus, sorted({url for split in splits for url in split})
        keys = [concept.key for concept in corpus.concepts]
        labels = [
            row.tolist() for row in np.split(task.examples.labels.indices, task.examples.labels.indptr[1:-1])
        ]
        passages = list(zip(corpus.read(task.examples.rows), labels, strict=True))
        taught = People(self.client).said(f"teaches:{self.vocabulary}").yes
        sections = [
            one for one, sort in zip(passages, task.examples.sort, strict=True) if sort != PASSAGE
        ] + [
            (text_of(self.resources[url]), sorted(keys.index(path.rpartition("/")[2]) for path in paths))
            for url, paths in sorted(taught.items())
        ]
        ours, found = linear_seconds(task, urls), {}
        for layout, train in (("passages", passages), ("sections", sections)):
            job = {
                "labels": [concept.label for concept in corpus.concepts],
                "train": train,
                "test": [corpus.texts[task.wanted[url]] for url in urls],
                "backends": self.options.backends.split(","),
            }
            for name, answer in self._ask_annif(job).items():
                title = f"{name}, {layout}, {answer['seconds']:.1f} s"
                found[title] = {
                    url: keys[at] for url, at in zip(urls, answer["best"], strict=True) if at >= 0
                }
        self.show(f"Annif (our linear tagger trains and predicts in {ours:.1f} s)", found, *splits)

    def _ask_annif(self, job: dict) -> dict:
        with tempfile.TemporaryDirectory() as scratch:
            asked, answer = Path(scratch, "job.json"), Path(scratch, "answer.json")
            asked.write_text(json.dumps(job))
            command = [self.options.annif, Path(__file__).with_name("annif_peer.py"), asked, answer]
            if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
                raise SystemExit(done.stderr[-2000:])
            return json.loads(answer.read_text())


def linear_seconds(task: Task, urls: list[str]) -> float:
    """CPU time from raw text to scores, in one fit, as Annif is timed."""
    started, corpus = time.process_time(), replace(task.corpus)
    tagger = panel.BUILT_IN["linear"](corpus)
    tagger.fit(task.examples)
    voting.scores_of(tagger, corpus, np.array([task.wanted[url] for url in urls]))
    return time.process_time() - started


def naming(book: Book) -> None:
    concepts = list(book.client.concepts.list(vocabulary=book.vocabulary))
    urls = sorted(book.truth)
    membership = np.array([[concept.key in book.truth[url] for concept in concepts] for url in urls])
    found = keywords([text_of(book.resources[url]) for url in urls], membership)
    terms = Terms([*(concept.label for concept in concepts), *map(" ".join, found)])
    words = terms.counts.toarray()[:, terms.is_word] > 0
    hit = (words[: len(concepts)] & words[len(concepts) :]).any(axis=1)[membership.any(axis=0)]
    print(
        f"\nNaming: a word of the label is among the 10 keywords of {hit.mean():.3f} of {len(hit)} concepts"
    )


def half(name: str) -> int:
    return zlib.crc32(name.encode()) % 2


def physics(client: Client, options: argparse.Namespace) -> None:
    book = Book(client, "college-physics-2e", "college-physics-2e-sections", options)
    every = sorted(book.truth)
    splits = every, *([url for url in every if half(url) == side] for side in (0, 1))
    book.tag(f"College Physics, top-1: all {len(every)}, the development half, the other", *splits)
    panel.tag(client, book.vocabulary, {"noise": Noise, "stuck": Stuck})
    book.show("With two useless taggers", {"consensus": book.best()["consensus"]}, *splits)
    naming(book)
    book.annif(*splits)


def algebra(client: Client, options: argparse.Namespace) -> None:
    book = Book(client, "elementary-algebra-2e", "elementary-algebra-2e-objectives", options)
    group = {url: (book.resources[url].details or {}).get("group", url) for url in sorted(book.truth)}
    train, test = ([url for url in group if half(group[url]) == side] for side in (0, 1))
    book.tag(f"Elementary Algebra, cold, top-1 on {len(test)} exercises", test)
    book.annif(test)
    book.forget(panel.WITH_MODEL)
    reviews = [
        (url, key) for url in random.Random(0).sample(train, REVIEWS) for key in sorted(book.truth[url])
    ]
    with Client(client.session.url, client.actors.create("teacher", "person", expert=True).key) as teacher:
        teacher.upload(reviews, book.vocabulary, wait=True)
    book.tag(f"After {REVIEWS} reviews of other groups", test)
    book.annif(test)
    naming(book)


def standards(client: Client, options: argparse.Namespace) -> None:
    folder, truth = servers.DATA / "standards", defaultdict(set)
    for name in ("concepts", "links", "resources"):
        client.import_file(folder / f"{name}.csv", "standards", wait=True)
    for row in rows(folder / "truth.csv"):
        truth[row["resource"]].add(row["concept"])
    keys = {
        one.id: one.key for one in (*client.resources.list(), *client.concepts.list(vocabulary="standards"))
    }
    courses = sorted({row["collection"] for row in rows(folder / "resources.csv")})
    graded = [{"collection": name, "within": [name.removeprefix("grade-").upper()]} for name in courses]
    taggers = panel.BUILT_IN | (panel.WITH_MODEL if options.embeddings else {})
    print("\nStandards, first tag right and one right among nine: the development half, the other")
    for title, runs in (("No grade", [{}]), ("Each course's grade", graded)):
        for run in runs:
            panel.tag(client, "standards", taggers, **run)
        pairs, right = client.scopes.consensus(client.scopes.name("standards")).pairs, defaultdict(list)
        for at in np.argsort(-pairs.probability, kind="stable"):
            problem = keys[pairs.resource[at]]
            right[problem].append(keys[pairs.concept[at]] in truth[problem])
        halves = ([right[problem] for problem in truth if half(problem) == side] for side in (0, 1))
        found = [np.mean([any(one[:top]) for one in some]) for some in halves for top in (1, 9)]
        print(f"  {title:34}", *(f"{share:.3f}" for share in found), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("books", nargs="*", default=["physics", "algebra", "standards"])
    parser.add_argument("--annif", metavar="PYTHON", help="of an environment with annif[fasttext,omikuji]")
    parser.add_argument("--backends", default="tfidf,svc,omikuji", help="also fasttext and mllm")
    parser.add_argument("--embeddings", action="store_true")
    arguments = parser.parse_args()
    for name in arguments.books:
        with fresh_server() as admin:
            {"physics": physics, "algebra": algebra, "standards": standards}[name](admin, arguments)
