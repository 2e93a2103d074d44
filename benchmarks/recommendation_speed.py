"""Recommendations among a million resources, beside Datasette's one query.

python -m benchmarks.recommendation_speed [--resources N] [--linked N] [--database ...] [--backup FILE]

Two algebra books are imported and linked, and their resources are then copied in SQL until there are enough. The
copies share the books' concepts, so every concept grows with the install. The peer is as in `benchmarks.load`.
"""

import argparse
import itertools
import random
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import get_args
from urllib.parse import quote

import httpx
import numpy as np
import sqlalchemy as sa

from benchmarks import load
from benchmarks.harness import serving
from linkify.schemas.recommendations import Want
from linkify_api.backups import service as backups
from linkify_api.db.database import Database
from linkify_api.db.migrate import migrate
from linkify_api.db.tables import addresses, collections, members, nodes, scopes, votes
from linkify_api.related.queries import accepted
from testkit import servers

BOOKS = "prealgebra-2e", "elementary-algebra-2e"
LIMIT, TARGET_MS, ALONE = 5, 10, 1_000
IS_RESOURCE = nodes.c.vocabulary.is_(None) & (nodes.c.status == "live")


def linked_books(folder: Path) -> Path:
    """A backup of an install with the books."""
    with serving("embedded", folder) as server:
        for book in BOOKS:
            servers.linkify("import", servers.DATA / "books" / book, url=server.url)
        servers.linkify("link", url=server.url)
    servers.linkify("backup", folder / "books.zip", "--data", folder / "data")
    return folder / "books.zip"


def add_copy(conn: sa.Connection, number: int, span: int, linked: bool) -> None:
    """The resources with ids up to `span` again, in collections of their own.

    A copy has the accepted tags. One that is `linked` also has the texts, and every vote that starts from it.
    """
    shift = number * span

    def insert(table: sa.Table, *where: sa.ColumnElement[bool], **changed: object) -> None:
        columns = (changed.get(column.name, column) for column in table.c)
        conn.execute(table.insert().from_select(table.c.keys(), sa.select(*columns).where(*where)))

    originals = sa.select(nodes.c.id).where(IS_RESOURCE, nodes.c.id <= span)
    insert(
        nodes,
        nodes.c.id.in_(originals.correlate(None)),
        id=nodes.c.id + shift,
        url=f"https://copy{number:03}.example.org/" + sa.cast(nodes.c.id, sa.Text),
        title=nodes.c.title + f" ({number})",
        work=nodes.c.work + f"-{number}",
        **dict.fromkeys(("key", "markup") if linked else ("key", "markup", "text", "details"), sa.null()),
        **dict.fromkeys(("words", "name_words"), sa.literal("")),
    )
    copied = nodes.c.id.between(shift + 1, shift + span)
    insert(addresses, copied, address=nodes.c.url, node_id=nodes.c.id, borrowed=sa.false())
    insert(
        collections,
        collections.c.id <= span,
        id=collections.c.id + shift,
        name=collections.c.name + f"-{number}",
    )
    insert(
        members,
        members.c.collection_id <= span,
        members.c.node_id.in_(originals),
        collection_id=members.c.collection_id + shift,
        node_id=members.c.node_id + shift,
    )
    tags = sa.select(scopes.c.id).where(scopes.c.vocabulary.is_not(None))
    insert(
        votes,
        votes.c.scope_id.in_(sa.select(scopes.c.id) if linked else tags),
        votes.c.source_id <= span,
        (votes.c.source_id + 0).in_(originals),
        votes.c.removed.is_(None) if linked else accepted(),
        source_id=votes.c.source_id + shift,
        target_id=votes.c.target_id + sa.case((votes.c.target_id.in_(originals), shift), else_=0),
    )


def grow(db: Database, resources: int, linked: int) -> None:
    with db.backend.engine.connect() as conn:
        span = conn.execute(sa.select(sa.func.max(nodes.c.id))).scalar_one()
        each = conn.execute(sa.select(sa.func.count()).where(IS_RESOURCE)).scalar_one()
    for number in range(1, -(-resources // each)):
        db.write_now(add_copy, number, span, number * each < linked)
    db.backend.refresh_statistics("nodes, addresses, votes, members, collections")


def describe(conn: sa.Connection, linked: int) -> tuple[list[str], str]:
    """The URLs of the linked resources, and the name of a collection."""
    resources = conn.execute(sa.select(sa.func.count()).where(IS_RESOURCE)).scalar_one()
    links = conn.execute(sa.select(sa.func.count()).select_from(votes).where(accepted())).scalar_one()
    print(f"  {resources:,} resources, {links:,} accepted links", flush=True)
    urls = conn.scalars(sa.select(nodes.c.url).where(IS_RESOURCE).order_by(nodes.c.id).limit(linked)).all()
    return list(urls), conn.execute(sa.select(collections.c.name).order_by("id").limit(1)).scalar_one()


def processor_seconds(pids: list[int]) -> float:
    total = 0
    for pid in pids:
        for thread in Path(f"/proc/{pid}/task").glob("*/schedstat"):
            with suppress(FileNotFoundError, ProcessLookupError):
                total += int(thread.read_text().split()[0])
    return total / 1e9


def one_at_a_time(name: str, port: int, path: Callable[[], str], pids: Callable[[], list[int]]) -> None:
    """Each request's processor time in the API and the database. Other work on the machine changes it little."""
    key = {"Authorization": f"Bearer {servers.ADMIN_KEY}"}
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=key, timeout=60) as http:
        for _ in range(50):
            http.get(path())
        watched, items = pids(), 0
        used = [processor_seconds(watched)]
        for _ in range(ALONE):
            items += http.get(path()).raise_for_status().text.count('"score"')
            used.append(processor_seconds(watched))
    median, p99 = 1000 * np.quantile(np.diff(used), [0.5, 0.99])
    print(
        f"  {name:32}{items / ALONE:4.1f} items; processor: median {median:.2f} ms, p99 {p99:.2f} ms",
        flush=True,
    )


def measure(database_url: str, folder: Path, linked: int, database_pids: Callable[[], list[int]]) -> None:
    urls, collection = Database(database_url).read_now(describe, linked)
    random.Random(0).shuffle(urls)
    unasked = itertools.cycle(urls)

    def asking(query: str) -> Callable[[], str]:
        return lambda: f"/api/v1/recommendations?{query}&limit={LIMIT}&url={quote(next(unasked), safe='')}"

    with ExitStack() as running:
        server = running.enter_context(
            serving("embedded", folder, "api", database_url=database_url, rate_limit=10**6)
        )
        load.warm(load.at_rest(database_url))
        port = int(server.url.rpartition(":")[2])
        contenders = {want: (port, asking(f"want={want}")) for want in get_args(Want)}
        filtered = {
            f"{want}, one book": asking(f"want={want}&collection={collection}") for want in contenders
        }
        for name, path in ({want: path for want, (_, path) in contenders.items()} | filtered).items():
            one_at_a_time(name, port, path, lambda: [server.process.pid, *database_pids()])
        if program := shutil.which("datasette"):
            rows = load.make_links(load.BASE)
            port = running.enter_context(load.datasette(program, folder, rows, LIMIT))
            contenders["Datasette"] = port, load.random_urls(rows, "/peer/related.json?_shape=array&url=")
        rates = load.measure(contenders, "recommendations", TARGET_MS, items=None)
    for want in get_args(Want) if program else ():
        print(f"  {want}: {np.median(np.divide(rates[want], rates['Datasette'])):.2f} times Datasette's rate")


@contextmanager
def empty_database(kind: str, folder: Path) -> Iterator[tuple[str, Callable[[], list[int]]]]:
    """Its URL, and a function that lists its processes."""
    if kind == "sqlite":
        yield f"sqlite:///{folder}/grown.db", list
    else:
        with closing(servers.Postgres()) as postgres:
            yield postgres.new_database(), postgres.pids


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--resources", type=int, default=1_000_000)
    parser.add_argument("--linked", type=int, help="How many have all their links, and are asked about.")
    parser.add_argument(
        "--database", nargs="+", choices=["sqlite", "postgresql"], default=["sqlite", "postgresql"]
    )
    parser.add_argument("--backup", type=Path, help="Copy this install, in place of the books.")
    given = parser.parse_args()
    linked = given.linked or given.resources
    with tempfile.TemporaryDirectory() as scratch:
        backup = given.backup or linked_books(Path(scratch))
        for kind in given.database:
            print(kind, flush=True)
            (folder := Path(scratch, kind)).mkdir()
            with empty_database(kind, folder) as (url, pids):
                migrate(db := Database(url))
                backups.restore(db, backup, lambda *_: None, force=True)
                grow(db, given.resources, linked)
                measure(url, folder, linked, pids)


if __name__ == "__main__":
    main()
