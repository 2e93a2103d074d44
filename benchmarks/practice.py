"""Practice across books: how many of five exercises from the other book are under an objective of the same wording.

python -m benchmarks.practice [--hidden]

It imports two books, runs the linkers and asks the API. With `--hidden` the books are imported without placement.
Settings were chosen on one half of the shared objectives, from Elementary Algebra to Prealgebra.
"""

import argparse
import io
import zlib
from collections import defaultdict

import numpy as np

from benchmarks.harness import fresh_server
from benchmarks.panels import DATA
from linkify import Client
from linkify.formats.catalog import concept_path
from linkify.formats.folders import pack_folder
from linkify.formats.openstax import read_book
from linkify.names.labels import normal_label
from linkify_algorithms.linkers.running import link

BOOKS = ("elementary-algebra-2e", "prealgebra-2e")
LISTED = 5
Objectives = dict[str, set[str]]
"""The wording of each exercise's objectives, by its key."""


def objectives_in(book: str) -> Objectives:
    pack_folder(DATA / "books" / book, packed := io.BytesIO())
    catalog, found = read_book(packed, book), defaultdict(set)
    vocabulary = f"{book}-objectives"
    wording = {
        concept_path(vocabulary, one.key): one.label
        for one in catalog.concepts
        if one.vocabulary == vocabulary
    }
    for one in catalog.links:
        if one.relation == "assesses" and one.target in wording:
            found[one.source].add(normal_label(wording[one.target]))
    return dict(found)


def measure(client: Client, asked: Objectives, offered: Objectives, book: str) -> None:
    shared = set().union(*offered.values())
    keys = [key for key, own in asked.items() if own & shared]
    results = client.recommendations_batch(keys, collection=book, limit=LISTED)
    lists = [tuple(one.node.key or "" for one in result.items) for result in results]
    right = np.array(
        [
            sum(bool(asked[key] & offered.get(one, set())) for one in some)
            for key, some in zip(keys, lists, strict=True)
        ]
    )
    tuned = np.array([any(zlib.crc32(one.encode()) % 2 == 0 for one in asked[key] & shared) for key in keys])
    all_of, first, second = (right[part].mean() / LISTED for part in (tuned | ~tuned, tuned, ~tuned))
    print(
        f"To {book}: {all_of:.3f} of {len(keys):,} exercises; tuning half {first:.3f}, held-out half {second:.3f};"
        f" {len(set(lists)):,} distinct lists"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hidden", action="store_true")
    hidden = parser.parse_args().hidden
    first, second = map(objectives_in, BOOKS)
    with fresh_server() as client:
        for book in BOOKS:
            client.import_file(DATA / "books" / book, without_placement=hidden, wait=True)
        link(client)
        measure(client, first, second, BOOKS[1])
        measure(client, second, first, BOOKS[0])


if __name__ == "__main__":
    main()
