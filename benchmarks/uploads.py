"""An upload through the CLI, beside the bare driver's upsert of the same rows into the same tables.

python -m benchmarks.uploads [--votes N ...] [--stack ...]
"""

import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

import psycopg

from benchmarks.harness import SITE, each_install, gap, peak_megabytes, serving, write_votes
from linkify import Client
from linkify_api.db.database import Database
from testkit import servers

TABLES = ("nodes", "addresses", "links", "votes")
Rows = dict[str, list[Any]]


def upload(server: servers.Server, file: Path) -> float:
    """Meanwhile a site reads, and casts single votes."""
    slowest = {"read": 0.0, "vote": 0.0}
    with Client(server.url, servers.ADMIN_KEY) as client, ThreadPoolExecutor() as pool:
        first, second = (client.resources.create(url=SITE + name, title=name).url for name in "ab")
        calls = {
            "read": lambda: client.related(first),
            "vote": lambda: client.links.create(first, second, relation="related_to"),
        }
        started = time.perf_counter()
        options = ("--vocabulary", "topics", "--create", "--base-url", SITE)
        running = pool.submit(servers.linkify, "upload", file, *options, url=server.url)
        while not running.done():
            for name, call in calls.items():
                asked = time.perf_counter()
                call()
                slowest[name] = max(slowest[name], time.perf_counter() - asked)
            time.sleep(0.1)
        running.result()
        taken = time.perf_counter() - started
    print(f"  CLI {taken:.1f} s; the API's memory at its peak {peak_megabytes(server.process.pid)} MB")
    print(*(f"  slowest {name} {1000 * most:.0f} ms" for name, most in slowest.items()))
    return taken


def upsert_sqlite(path: str, rows: Rows) -> None:
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("PRAGMA cache_size = -262144")
        for table, some in rows.items():
            db.executemany(
                f"INSERT INTO {table} VALUES ({','.join('?' * len(some[0]))}) ON CONFLICT DO NOTHING", some
            )


def upsert_postgres(url: str, rows: Rows) -> None:
    """By way of COPY, which is several times as quick as `executemany`."""
    with psycopg.connect(url) as db, db.cursor() as cursor:
        for table, some in rows.items():
            cursor.execute(f"CREATE TEMP TABLE new_{table} (LIKE {table})")
            with cursor.copy(f"COPY new_{table} FROM STDIN") as copy:
                for row in some:
                    copy.write_row(row)
            cursor.execute(f"INSERT INTO {table} SELECT * FROM new_{table} ON CONFLICT DO NOTHING")


def bare(url: str) -> float:
    """Empties the tables, and fills them again in one transaction with rows that are ready and in order."""
    rows, engine = {}, Database(url).backend.engine
    with engine.connect() as conn:
        for table in TABLES:
            rows[table] = [
                tuple(row) for row in conn.exec_driver_sql(f"SELECT * FROM {table} ORDER BY 1, 2, 3")
            ]
            conn.exec_driver_sql(
                f"DELETE FROM {table}" if url.startswith("sqlite") else f"TRUNCATE {table} CASCADE"
            )
    engine.dispose()
    started = time.perf_counter()
    if url.startswith("sqlite"):
        upsert_sqlite(url.removeprefix("sqlite:///"), rows)
    else:
        upsert_postgres(url, rows)
    return time.perf_counter() - started


def main() -> None:
    for votes, stack, folder in each_install(__doc__, [1_000_000, 10_000_000]):
        write_votes(folder / "votes.csv", votes)
        with serving(stack, folder, "api") as server:
            own = upload(server, folder / "votes.csv")
            server.close()
            driver = bare(server.database_url)
        print(f"  bare driver {driver:.1f} s: the CLI has {driver / own:.2f} of its rate")
        gap("upload, against half of the bare driver's rate", own / driver / 2)


if __name__ == "__main__":
    main()
