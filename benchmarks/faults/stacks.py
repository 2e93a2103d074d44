"""The two stacks as real processes, and a look into their database."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from benchmarks.faults.disk import Disk
from linkify import Client
from linkify_api.db.database import Database
from testkit.servers import ADMIN_KEY, COMBINER_KEY, WORKER_KEY, Postgres, Process, Redis, Server, eventually

STACKS = ("embedded", "production")


@dataclass
class Stack:
    disk: Disk
    db: Database
    apis: list[Server]
    admin: Client
    combiners: list[Process] = field(default_factory=list)
    """None in the embedded stack, whose server keeps its own."""
    workers: list[Process] = field(default_factory=list)
    """Likewise."""
    postgres: Postgres | None = None
    redis: Redis | None = None

    def rows(self, query: str) -> list[Any]:
        return self.db.read_now(lambda conn: list(conn.execute(sa.text(query))))


@contextmanager
def running(name: str, logs: Path, *, mount: bool = True) -> Iterator[Stack]:
    with ExitStack() as parts:

        def own(part: Any) -> Any:
            return parts.enter_context(closing(part))

        disk, postgres, redis, combiners, workers = own(Disk(mount=mount)), None, None, [], []
        if name == "embedded":
            url = f"sqlite:///{disk.folder / 'linkify.db'}"
            apis = [own(Server("serve", logs, database_url=url))]
        else:
            postgres, redis = own(Postgres(durable=True, within=disk.folder)), own(Redis())
            url = postgres.new_database()
            shared = {"redis_url": redis.url, "combiner_key": COMBINER_KEY, "worker_key": WORKER_KEY}
            apis = [own(Server("api", logs, database_url=url, **shared)) for _ in range(2)]
            combiners, workers = (
                [
                    own(Process(role, log=logs / f"{role}{at}.log", url=api.url, **shared))
                    for at, api in enumerate(apis)
                ]
                for role in ("combiner", "worker")
            )
        for api in apis:
            api.wait_until_ready()
        for part in (*combiners, *workers):
            eventually(lambda log=part.log: "waiting for work" in log.read_text())
        db = Database(url)
        parts.callback(db.backend.engine.dispose)
        yield Stack(
            disk,
            db,
            apis,
            own(Client(apis[0].url, ADMIN_KEY, retries=6)),
            combiners,
            workers,
            postgres,
            redis,
        )
