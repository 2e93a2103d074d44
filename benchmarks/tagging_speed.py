"""How fast the taggers are: the word taggers on a large catalogue, and the sentence encoder on a book.

python -m benchmarks.tagging_speed catalogue [--resources N] [--concepts N] [--reviews N]
python -m benchmarks.tagging_speed encoder [--book SLUG] [--texts N]
"""

import argparse
import csv
import io
import os
import random
import subprocess
import tempfile
import time
import types
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.harness import fresh_server
from linkify import Client
from linkify.formats.catalog import Catalog
from linkify.formats.folders import pack_folder
from linkify.formats.openstax import read_book
from linkify_algorithms.taggers import encoder, panel
from linkify_algorithms.taggers.reading import read_task
from testkit import servers

BOOKS = ("college-physics-2e", "elementary-algebra-2e", "prealgebra-2e")
EARLIER = "b0d81fc:services/algorithms/linkify_algorithms/taggers/encoder.py"
"""An encoder that runs the float model on a text's first 160 tokens."""


def book(slug: str) -> Catalog:
    pack_folder(servers.DATA / "books" / slug, packed := io.BytesIO())
    return read_book(packed, slug)


def exercises(books: list[Catalog]) -> Iterator[str]:
    """The books' exercises; then each joined with the next, with the one after that, and so on."""
    texts = [one.text for each in books for one in each.resources if one.kind == "exercise" and one.text]
    yield from texts
    for step in range(1, len(texts)):
        yield from map("\n".join, zip(texts, texts[step:], strict=False))


def import_table(client: Client, header: str, rows: Iterable[Iterable[object]]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "table.csv")).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header.split(), *rows])
        client.import_file(path, "topics", wait=True)


def fill(client: Client, resources: int, concepts: int, reviews: int) -> None:
    """Real exercises, and the books' objectives, sections and glossary terms as one vocabulary."""
    books = list(map(book, BOOKS))
    wording = {one.label: one.description for each in books for one in each.concepts if one.label}
    if len(wording) < concepts:
        raise SystemExit(f"the books have only {len(wording):,} concepts")
    topics = [(f"c{at}", *one) for at, one in enumerate(islice(wording.items(), concepts))]
    import_table(client, "key label description", topics)
    urls = [f"https://example.org/{at}" for at in range(resources)]
    import_table(client, "url text", zip(urls, exercises(books), strict=False))
    if reviews:  # Their tags are random: they are here for the time that held-out fits take.
        dice, key = random.Random(0), client.actors.create("teacher", "person", expert=True).key
        with Client(client.session.url, key) as teacher:
            votes = [(url, dice.choice(topics)[0]) for url in dice.sample(urls, reviews)]
            teacher.upload(votes, "topics", wait=True)


def cpu_seconds(pid: int) -> float:
    """Of a process and its descendants, living or ended. Linux only."""
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK") + sum(
        cpu_seconds(int(one)) for one in servers.children(pid)
    )


def catalogue(options: argparse.Namespace) -> None:
    with fresh_server() as client:
        fill(client, options.resources, options.concepts, options.reviews)
        started, before, every = time.perf_counter(), sum(os.times()[2:4]), cpu_seconds(os.getpid())
        print(
            servers.linkify(
                "tag", *panel.BUILT_IN, "--once", "--vocabulary", "topics", url=client.session.url
            ).stdout
        )
        print(
            f"{options.resources:,} resources × {options.concepts:,} concepts: {time.perf_counter() - started:.1f} s,"
            f" {sum(os.times()[2:4]) - before:.1f} s of the command's own CPU,"
            f" {cpu_seconds(os.getpid()) - every:.1f} s with the server's"
        )


def encoding(options: argparse.Namespace) -> None:
    with fresh_server() as client:
        client.import_file(servers.DATA / "books" / options.book, without_placement=True, wait=True)
        texts = read_task(client, f"{options.book}-objectives").corpus.texts
    texts = random.Random(0).sample(texts, min(options.texts, len(texts)))
    earlier, vectors = types.ModuleType("earlier"), []
    exec(subprocess.check_output(["git", "show", EARLIER]), vars(earlier))
    for name, module in {"b0d81fc": earlier, "now": encoder}.items():
        with tempfile.TemporaryDirectory() as os.environ["LINKIFY_CACHE"]:
            model, wall, cpu = module.Encoder(), time.perf_counter(), time.process_time()
            vectors.append(model.encode(texts))
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        print(f"{name:8} {len(texts) / wall:6.0f} texts a second, {len(texts) / cpu:6.0f} a second of CPU")
    cosines = (vectors[0] * vectors[1]).sum(axis=1)
    print(f"Cosine of the two vectors of a text: median {np.median(cosines):.3f}, mean {cosines.mean():.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["catalogue", "encoder"])
    parser.add_argument("--resources", type=int, default=40_000)
    parser.add_argument("--concepts", type=int, default=2_000)
    parser.add_argument("--reviews", type=int, default=0)
    parser.add_argument("--book", default=BOOKS[0])
    parser.add_argument("--texts", type=int, default=1500, help="a random sample of what the taggers read")
    arguments = parser.parse_args()
    {"catalogue": catalogue, "encoder": encoding}[arguments.what](arguments)
