"""Times every page of the web app, on real books with a million votes and a review under way.

python -m benchmarks.pages [--stack embedded|production] [--backup FILE]

Three books are imported, tagged and linked, and a scripted expert answers the first cards of one. `--backup` keeps that
install in a file, or takes it from there. Each page is timed on its first view, at rest, and on its next view
after a review.
"""

import argparse
import re
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx

from benchmarks.harness import serving
from linkify import Client
from linkify_api.backups import service as backups
from linkify_api.db.database import Database
from testkit import servers

BOOK, STANDARD = "prealgebra-2e", "ccss"
SCOPE = f"assesses:{STANDARD}"
ANSWERS, TARGET_MS, TURNS = 230, 100, 7
Ask = Callable[[], httpx.Response]


def answer_next(expert: Client) -> None:
    """Give the next card its likeliest candidate."""
    item = expert.reviews.next(SCOPE, "wholes", collection=BOOK)
    assert item
    expert.reviews.answer(SCOPE, item, [one.concept.id for one in item.candidates[:1]])


def build(folder: Path, backup: Path) -> None:
    with serving("embedded", folder) as server, Client(server.url, servers.ADMIN_KEY) as admin:

        def run(*arguments: object) -> None:
            print(" ", *arguments, flush=True)
            servers.linkify(*arguments, url=server.url)

        run("import", servers.DATA / "vocabularies" / "ccss-math-2017.json", "--vocabulary", STANDARD)
        run("import", servers.DATA / "graphs" / "common-core" / "links.csv", "--vocabulary", STANDARD)
        books = {
            BOOK: ("5", "6", "7", "8"),
            "elementary-algebra-2e": ("all",),
            "college-physics-2e": ("all",),
        }
        for book, grades in books.items():
            run("import", servers.DATA / "books" / book)
            run("tag", "all", "--once", "--vocabulary", STANDARD, "--collection", book, "--within", *grades)
            for own in ("glossary", "objectives"):
                run("tag", "all", "--once", "--vocabulary", f"{book}-{own}", "--collection", book)
        run("link")
        with Client(server.url, admin.actors.create("teacher", "person", expert=True).key) as expert:
            for _ in range(ANSWERS):
                answer_next(expert)
        wait_for_rest(admin)
    servers.linkify("backup", backup, "--data", folder / "data")


def wait_for_rest(admin: Client) -> None:
    while stale := list(admin.scopes.list(stale=True)):
        admin.scopes.wait(stale[0].name)
    for scope in admin.scopes.list():
        admin.reviews.settle(scope.name)


@contextmanager
def restored(stack: str, folder: Path, backup: Path) -> Iterator[servers.Server]:
    with serving(stack, folder, rate_limit=10**6) as server:
        backups.restore(Database(server.database_url), backup, lambda *_: None, force=True)
        yield server


def pages(admin: Client, http: httpx.Client) -> dict[str, Ask]:
    exercise = admin.reviews.queue(SCOPE, collection=BOOK, limit=1)[0].resource
    busiest = admin.reviews.batches(SCOPE, BOOK)[0].concept
    link = admin.related(busiest.url)[0].link
    section = next(one for one in admin.collections.resources(BOOK) if one.kind == "section")
    scope, mine = f"scope={SCOPE}", f"scope={SCOPE}&collection={BOOK}"
    paths = [
        *("/", f"/collections/{BOOK}", f"/collections/{BOOK}?choose=true&vocabulary={STANDARD}"),
        *(f"/collections/{book}/coverage?vocabulary={STANDARD}" for book in (BOOK, "elementary-algebra-2e")),
        f"/collections/{BOOK}/coverage?vocabulary={STANDARD}&standard={busiest.key}",
        *("/review", f"/review?{mine}", f"/review?{mine}&single=true", f"/review/disputes?{scope}"),
        *(f"/review/batches?{mine}", f"/review/batches?{mine}&concept={busiest.key}"),
        *("/browse", "/browse?q=solve", "/browse?q=s", "/browse?q=x²%2B6x", f"/browse?collection={BOOK}"),
        f"/matches?q=ra&vocabulary={STANDARD}&for_resource={exercise.id}&limit=8",
        *(
            f"/vocabularies/{name}"
            for name in (STANDARD, f"{BOOK}-objectives", "college-physics-2e-glossary")
        ),
        *(f"/resources/{exercise.id}", f"/resources/{exercise.id}/similar", f"/resources/{section.id}"),
        *(f"/concepts/{STANDARD}/{busiest.key}", f"/links/{link}/why"),
        *(f"/actors?{scope}", f"/actors/lexical?{scope}", "/actors/teacher"),
        *(f"/gaps?vocabulary={STANDARD}&collection={BOOK}&gap={gap}" for gap in ("teaches", "untagged")),
        *(f"/gaps?vocabulary={STANDARD}", "/paths", "/export", "/sites", "/admin", f"/admin/scopes?{scope}"),
        *(
            f"/admin/{name}"
            for name in ("import", "history", "vocabularies", "cycles", "suggestions", "relations")
        ),
        f"/admin/twins?vocabulary={STANDARD}",
    ]
    asks: dict[str, Ask] = {path: lambda path=path: http.get(path) for path in paths}
    goal = {"vocabulary": STANDARD, "goals": ["8.EE.C.7"]}
    return asks | {"a path": lambda: http.post("/paths/drawing", json=goal)}


def confirming(http: httpx.Client, **desk: Any) -> Ask:
    """Confirms the card that is showing with its first candidate, and gets the next."""
    desk |= {"scope": SCOPE, "collection": BOOK}
    card = http.get("/review", params=desk)

    def confirm() -> httpx.Response:
        nonlocal card
        data = dict(re.findall(r'data-(resource|whole|shown)="([^"]+)"', card.text))
        first = re.findall(r'name="concept" value="(\d+)"', card.text)[:1]
        card = http.post("/review/step", json=desk | data | {"action": "confirm", "concepts": first})
        return card

    return confirm


def milliseconds(ask: Ask) -> float:
    started = time.perf_counter()
    ask().raise_for_status()
    return 1000 * (time.perf_counter() - started)


def measure(server: servers.Server, only: str) -> None:
    with Client(server.url, servers.ADMIN_KEY) as admin:
        admin.actors.update("admin", expert=True)
        wait_for_rest(admin)
        votes = sum(one.votes for scope in admin.scopes.list() for one in admin.scopes.skills(scope.name))
        print(f"  {f'{votes:,} votes; milliseconds':90}{'first':>7}{'at rest':>9}{'after a review':>16}")
        headers = {"Authorization": f"Bearer {servers.ADMIN_KEY}", "Accept": "text/html"}
        with httpx.Client(base_url=server.url, headers=headers, timeout=60) as http:
            for name, ask in pages(admin, http).items():
                if not re.search(only, name):
                    continue
                first = milliseconds(ask)
                at_rest = statistics.median(milliseconds(ask) for _ in range(TURNS))
                after = []
                for _ in range(3 if at_rest > TARGET_MS / 4 else 1):
                    answer_next(admin)
                    wait_for_rest(admin)
                    after.append(milliseconds(ask))
                changed = statistics.median(after)
                over = "  over" * (max(at_rest, changed) > TARGET_MS)
                print(f"  {name:90}{first:7.0f}{at_rest:9.0f}{changed:16.0f}{over}", flush=True)
            for name, desk in (("a whole", {}), ("a resource", {"single": True})):
                confirm = confirming(http, **desk)
                taken = statistics.median(milliseconds(confirm) for _ in range(TURNS))
                print(f"  {f'Confirm {name}, while the combiner runs':90}{'':16}{taken:16.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stack", nargs="+", default=["embedded", "production"])
    parser.add_argument("--backup", type=Path)
    parser.add_argument("--only", default="", help="A pattern that chooses pages by their paths.")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        backup = given.backup or Path(scratch, "books.zip")
        if not backup.exists():
            build(Path(scratch), backup)
        for stack in given.stack:
            print(stack, flush=True)
            with tempfile.TemporaryDirectory() as folder, restored(stack, Path(folder), backup) as server:
                measure(server, given.only)


if __name__ == "__main__":
    main()
