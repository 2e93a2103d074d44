"""How often the first explanation of a book's exercise is the section in which its authors put it.

python -m benchmarks.explanations [--books NAME...] [--placement yes no] [--show N]

The books are imported into one install and linked, and every exercise that has a section is asked about. The
linkers' settings were chosen on Elementary Algebra.
"""

import argparse
import random
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from benchmarks.harness import serving
from linkify.client import Client
from linkify.formats.folders import pack_folder
from linkify.formats.openstax.book import read_book
from testkit import servers

BOOKS = "prealgebra-2e", "elementary-algebra-2e"


def authors_sections(book: Path) -> dict[str, set[str]]:
    """The URLs of the sections that each exercise assesses, by its URL."""
    with tempfile.TemporaryFile() as file:
        pack_folder(book, file)
        catalog = read_book(file, book.name)
    url, sections = {row.key: row.url for row in catalog.resources}, defaultdict(set)
    lesson = {link.target: link.source for link in catalog.links if link.relation == "teaches"}
    for link in catalog.links:
        if link.relation == "assesses" and "-sections/" in link.target:
            sections[url[link.source]].add(url[lesson[link.target]])
    return sections


def report(client: Client, book: str, shown: int) -> None:
    truth = authors_sections(servers.DATA / "books" / book)
    lists = client.recommendations_batch([*truth], "explanation")
    first = sum(bool(one.items) and one.items[0].node.url in truth[one.url] for one in lists)
    among = sum(any(item.node.url in truth[one.url] for item in one.items) for one in lists)
    home = next(iter(truth)).partition("/pages/")[0]
    across = sum(any(not item.node.url.startswith(home) for item in one.items) for one in lists)
    print(
        f"  {book}: {len(lists):,} exercises; first {first / len(lists):.3f}, among five {among / len(lists):.3f};"
        f" another book in {across / len(lists):.2f} of the lists",
        flush=True,
    )
    for one in random.Random(0).sample(lists, shown):
        print(f"    {next(client.resources.list(url=one.url)).text!r:.150}")
        for item in one.items:
            print(
                f"      {item.score:.2f} {item.node.url.split('/')[4][:10]} {item.node.title:.70} | {item.reason}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--books", nargs="+", default=BOOKS)
    parser.add_argument("--placement", nargs="+", choices=["yes", "no"], default=["yes", "no"])
    parser.add_argument("--show", type=int, default=0, help="Print this many lists of each book.")
    arguments = parser.parse_args()
    for placement in arguments.placement:
        with (
            tempfile.TemporaryDirectory() as folder,
            serving("embedded", Path(folder)) as server,
            Client(server.url, servers.ADMIN_KEY) as client,
        ):
            for book in arguments.books:
                client.import_file(
                    servers.DATA / "books" / book, without_placement=placement == "no", wait=True
                )
            started = time.perf_counter()
            print(servers.linkify("link", url=server.url).stdout)
            print(f"Placement: {placement}. Linked in {time.perf_counter() - started:.0f} s.", flush=True)
            for book in arguments.books:
                report(client, book, arguments.show)


if __name__ == "__main__":
    main()
