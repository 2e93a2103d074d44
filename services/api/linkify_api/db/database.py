"""Transactions. A service is a plain function of a connection; endpoints run it here, off the event loop."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Concatenate, ParamSpec, TypeVar

import anyio
import anyio.to_thread
import sqlalchemy as sa

from linkify_api.db.dialects import backend_for
from linkify_api.db.dialects.base import HotRead, Rows, Transaction
from linkify_api.problems import BusyError, RaceError

P = ParamSpec("P")
T = TypeVar("T")
Service = Callable[Concatenate[sa.Connection, P], T]
Query = sa.Select[*tuple[Any, ...]]

TIMEOUT = 20.0
"""Seconds for which a write is retried while an upload holds a lock that it needs."""


class Database:
    def __init__(self, url: str) -> None:
        self.backend = backend_for(url)
        self.after_write: Callable[[], None] = lambda: None
        self._hot_reads: dict[tuple[Any, ...], HotRead] = {}
        # Writers that queue for their turn must not use up the threads of readers.
        self._writers = anyio.CapacityLimiter(8)

    async def read(self, service: Service[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await anyio.to_thread.run_sync(partial(self.read_now, service, *args, **kwargs))

    async def write(self, service: Service[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._retry_while_busy(partial(self.write_now, service, *args, **kwargs))

    async def write_alone(self, service: Service[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._retry_while_busy(partial(self.write_alone_now, service, *args, **kwargs))

    def read_now(self, service: Service[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a service on one consistent snapshot."""
        with self._transaction("read") as conn:
            return service(conn, *args, **kwargs)

    def write_now(self, service: Service[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a service in one transaction. It is retried after a race, so it must have no other side effect."""
        return self._commit("write", lambda conn: service(conn, *args, **kwargs))

    def write_alone_now(self, service: Service[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Like `write_now`, but with no concurrent write. For changes that reach across scopes."""
        return self._commit("write alone", lambda conn: service(conn, *args, **kwargs))

    async def fetch(self, build: Callable[..., Query], *shape: Any, **values: Any) -> Rows:
        """Run a frequent read: `build(*shape)` is compiled once, and run on the bare driver with these values."""
        key = (build, *shape)
        if key not in self._hot_reads:
            if len(self._hot_reads) >= 1000:
                self._hot_reads.clear()
            self._hot_reads[key] = self.backend.hot_read(build(*shape))
        return await self._hot_reads[key](values)

    async def _retry_while_busy(self, attempt: Callable[[], T]) -> T:
        deadline = time.monotonic() + TIMEOUT
        while True:
            try:
                return await anyio.to_thread.run_sync(attempt, limiter=self._writers)
            except BusyError:
                if time.monotonic() > deadline:
                    raise
                await anyio.sleep(0.05)

    def _commit(self, kind: Transaction, work: Callable[[sa.Connection], T]) -> T:
        tries = 0
        while True:
            try:
                with self.backend.write_turn(), self._transaction(kind) as conn:
                    result = work(conn)
            except (sa.exc.DBAPIError, RaceError) as error:
                tries += 1
                if tries == 5 or not (isinstance(error, RaceError) or self.backend.is_race(error)):
                    raise
            else:
                self.after_write()
                return result

    @contextmanager
    def _transaction(self, kind: Transaction) -> Iterator[sa.Connection]:
        with self.backend.engine.begin() as conn:
            self.backend.begin(conn, kind)
            yield conn
