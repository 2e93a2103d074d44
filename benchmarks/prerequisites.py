"""Prerequisites from end to end: import OpenStax books, run their linker, and ask as a site would.

python -m benchmarks.prerequisites [links] [notes] [paths]

links   recall in five of the authors' "Be Prepared" links, with the links taken out of the books
notes   the same with the whole notes taken out, their questions too
paths   four learning paths through the unchanged books, and what a student who knows nothing is ready for
"""

import re
import sys
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from benchmarks.harness import serving
from linkify.client import Client
from linkify.formats.openstax import read_book
from linkify_algorithms.linkers import prerequisites, running
from testkit.servers import ADMIN_KEY, DATA, linkify

ALGEBRA, PREALGEBRA, PHYSICS = "elementary-algebra-2e", "prealgebra-2e", "college-physics-2e"
PATHS = (
    (ALGEBRA, "10.3", "Completing the Square"),
    (PREALGEBRA, "6.3", "Understand Percent"),
    (PHYSICS, "21.3", "Ohm’s Law"),
    (PHYSICS, "10.4", "Kinetic Energy and the Work-Energy Theorem"),
)
NOTE = re.compile(r'<note\b[^>]*class="be-prepared".*?</note>', re.S)
LINK = re.compile(r"<link\b[^>]*?(?:/>|>.*?</link>)", re.S)


def zipped(book: str, folder: Path, hidden: str) -> Path:
    source, path = DATA / "books" / book, folder / f"{book}-{hidden}.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for file in source.rglob("*xml"):
            text = file.read_text()
            if hidden != "nothing":
                text = NOTE.sub(lambda note: "" if hidden == "notes" else LINK.sub("", note[0]), text)
            archive.writestr(str(file.relative_to(source)), text)
    return path


def linked(url: str, archives: Iterable[Path]) -> Client:
    for archive in archives:
        linkify("import", archive, "--wait", url=url)
    client = Client(url, ADMIN_KEY)
    running.link(client, linkers=[prerequisites.LINKER])
    return client


def authors_links(book: str, folder: Path) -> dict[str, set[str]]:
    """By each section's key, the keys of the earlier sections that its "Be Prepared" notes name."""
    with zipped(book, folder, "nothing").open("rb") as file:
        sections = [row.key for row in read_book(file, book).resources if row.kind == "section"]
    found = defaultdict(set)
    for key in sections:
        for note in NOTE.findall((DATA / "books" / book / "modules" / key / "index.cnxml").read_text()):
            found[key].update(set(re.findall(r'document="(\w+)"', note)) & set(sections) - {key})
    return {key: named for key, named in found.items() if named}


def recall(url: str, folder: Path, hidden: str) -> None:
    client = linked(url, (zipped(book, folder, hidden) for book in (ALGEBRA, PREALGEBRA)))
    for book in (ALGEBRA, PREALGEBRA):
        truth, hits = authors_links(book, folder), {}
        for key, named in truth.items():
            items = client.recommendations(key, want="prerequisites", limit=5)
            hits[key] = len(named & {item.node.key for item in items})
        total = sum(map(len, truth.values()))
        mean = sum(hits[key] / len(truth[key]) for key in truth) / len(truth)
        print(
            f"{book}, {hidden} hidden: {sum(hits.values()) / total:.3f} of {total} links; {mean:.3f} by section"
        )


def paths(url: str, folder: Path) -> None:
    client = linked(url, (zipped(book, folder, "nothing") for book in (ALGEBRA, PREALGEBRA, PHYSICS)))
    for book, goal, needed in PATHS:
        titles = [step.resource.title for step in client.paths.find(f"{book}-sections", goal).steps]
        verdict = "holds" if any(needed in title for title in titles[:-1]) else "LACKS"
        print(f"{titles[-1]}: {len(titles)} steps; {verdict} {needed}")
    print("Ready in physics:", *(one.title for one in client.paths.ready(f"{PHYSICS}-sections").resources))


if __name__ == "__main__":
    for part in sys.argv[1:] or ("links", "notes", "paths"):
        with tempfile.TemporaryDirectory() as name, serving("embedded", Path(name)) as server:
            paths(server.url, Path(name)) if part == "paths" else recall(server.url, Path(name), part)
