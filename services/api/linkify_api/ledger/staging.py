"""A large write: staged in short transactions that nobody can see, then shown by one last one.

If its process dies, its heartbeat stops, and any API takes its rows away again (`rollback`).
"""

import logging
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from typing import Concatenate, ParamSpec, TypeVar

import anyio
import anyio.to_thread
import sqlalchemy as sa

from linkify.schemas.uploads import Receipt
from linkify_api.db.database import Database, Service
from linkify_api.db.tables import nodes, stagings
from linkify_api.ledger import journal
from linkify_api.ledger.batches import Batches, Writer, claim
from linkify_api.ledger.edits import Edit
from linkify_api.ledger.rollback import STAGED, roll_back
from linkify_api.ledger.statements import Statement
from linkify_api.problems import BusyError, RaceError

P = ParamSpec("P")
T = TypeVar("T")
log = logging.getLogger(__name__)

HEARTBEAT_TIMEOUT = 8.0
"""Seconds without a heartbeat after which a staging is taken for dead."""
WAIT_TIMEOUT = 600.0
"""Seconds for which one upload waits for another."""
_MANY = 10_000


class Staging:
    def __init__(self, db: Database, staging_id: int) -> None:
        self.db, self.id = db, staging_id
        self.holds_catalog = False
        self.written = 0
        self.has_statements = False
        self.made_nodes: list[int] = []
        self.before_step: Callable[[sa.Connection], object] = lambda conn: None
        """Runs first in each transaction. It raises to stop the staging."""
        self.on_receipt: Callable[[sa.Connection, Receipt], None] = lambda conn, receipt: None
        """Runs last in the transaction that shows an upload or an import."""
        self._batches = Batches({})
        self._used: set[Writer] = set()
        self._stale: set[int] = set()
        self._covering: set[Writer] = set()

    def step(self, service: Service[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a service in one short transaction, retrying while another upload is in the way."""

        def fenced(conn: sa.Connection) -> T:
            mine = stagings.update().where(stagings.c.id == self.id, ~stagings.c.aborted)
            if not conn.execute(mine.values(alive_at=time.time())).rowcount:
                raise TimeoutError("the upload stalled and was taken back")
            self.before_step(conn)
            return service(conn, *args, **kwargs)

        deadline = time.monotonic() + WAIT_TIMEOUT
        while True:
            try:
                return self.db.write_now(fenced)
            except BusyError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.05)

    def hold_catalog(self) -> None:
        """Become the one staging that may add nodes, so that every staged node is this one's."""

        def take(conn: sa.Connection) -> None:
            if conn.execute(sa.select(stagings.c.id).where(stagings.c.holds_catalog)).first():
                raise BusyError("Another upload is adding resources or concepts.")
            conn.execute(stagings.update().where(stagings.c.id == self.id).values(holds_catalog=True))

        if not self.holds_catalog:
            self.step(take)
            self.holds_catalog = True

    def note_made(self, conn: sa.Connection, table: sa.Table, names: list[str]) -> None:
        """Within a step, record newly created actors, vocabularies or scopes, so that a rollback deletes them."""
        mine = stagings.c.id == self.id
        made = conn.execute(sa.select(stagings.c.made).where(mine)).scalar_one()
        made[table.name] = made.get(table.name, []) + names
        conn.execute(stagings.update().where(mine).values(made=made))

    def made(self) -> dict[str, list[str]]:
        """The names that `note_made` was given, by table."""
        query = sa.select(stagings.c.made).where(stagings.c.id == self.id)
        made: dict[str, list[str]] = self.step(lambda conn: conn.execute(query).scalar_one())
        return made

    def claim(self, writers: Collection[Writer]) -> None:
        """Open batches for these writers, which locks their entries against other writes. Call it once."""

        def open_batches(conn: sa.Connection) -> Batches:
            claim(conn, writers)
            return Batches.open(conn, writers, self.id)

        self._batches = self.step(open_batches)

    def record(self, scope_id: int, statement: Statement) -> None:
        """Write the claimed actors' statement to the journal. Its edits are staged separately, by `stage`."""
        if len(statement.actors):
            entry = journal.entry_of(statement, scope_id, self._batches)
            self.step(journal.append, staging_id=self.id, **entry)
            self.has_statements = True

    def stage(self, edit: Edit) -> None:
        self._used |= {(edit.scope_id, int(actor)) for actor in edit.actors()}
        self._covering |= edit.covering()
        if edit.changes_tensor():
            self._stale.add(edit.scope_id)
        for piece in edit.pieces(self._batches):
            self.step(piece)
        self.written += len(edit.fresh) + len(edit.changed) + len(edit.dropped)

    def finish(
        self,
        also: Callable[[sa.Connection], T],
        *,
        first: Callable[[sa.Connection], None] = lambda conn: None,
    ) -> T:
        """Make everything visible in one transaction: `first` runs before any scope is locked, and `also` last."""

        def flip(conn: sa.Connection) -> tuple[int, T]:
            first(conn)
            show = nodes.update().where(STAGED).values(status="live")
            shown = conn.execute(show).rowcount if self.holds_catalog else 0
            self._batches.close(conn, self._used, self._stale, self._covering)
            conn.execute(stagings.delete().where(stagings.c.id == self.id))
            return shown, also(conn)

        if self.written > _MANY:
            self.db.backend.refresh_statistics()
        shown, result = self.step(flip)
        # With old statistics the planner takes the new nodes for staged, and starts each search from the nodes.
        if shown > _MANY / 10:
            with suppress(sa.exc.SQLAlchemyError):
                self.db.backend.refresh_statistics("nodes")
        return result

    def dry_run(self, also: Callable[[sa.Connection], object]) -> None:
        """A dry run: go through `finish`, raising any errors that it has, and roll everything back."""

        def and_back(conn: sa.Connection) -> None:
            also(conn)
            raise _RehearsedError

        with suppress(_RehearsedError):
            self.finish(and_back)
        roll_back(self.db, self.id)


class _RehearsedError(Exception):
    pass


class Stagings:
    """Runs the stagings of one process, and keeps them alive."""

    def __init__(self, db: Database) -> None:
        self.db = db
        self._running: set[int] = set()
        # Separate thread limits, so that waiting uploads cannot starve the publishing of results, nor the reverse.
        self._uploaders, self._publishers = anyio.CapacityLimiter(4), anyio.CapacityLimiter(4)

    async def upload(
        self, work: Callable[Concatenate[Staging, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        run = partial(self.run_now, work, *args, **kwargs)
        return await anyio.to_thread.run_sync(run, limiter=self._uploaders)

    async def publish(
        self, work: Callable[Concatenate[Staging, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        run = partial(self.run_now, work, *args, **kwargs)
        return await anyio.to_thread.run_sync(run, limiter=self._publishers)

    def run_now(self, work: Callable[Concatenate[Staging, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Run work that ends with `Staging.finish`. If it raises, nothing of it remains."""
        for _ in range(3):
            with suppress(RaceError):
                return self._attempt(lambda staging: work(staging, *args, **kwargs))
        return self._attempt(lambda staging: work(staging, *args, **kwargs))

    def _attempt(self, work: Callable[[Staging], T]) -> T:
        begin = (
            stagings.insert().values(alive_at=time.time(), aborted=False, made={}).returning(stagings.c.id)
        )
        staging_id: int = self.db.write_now(lambda conn: conn.execute(begin).scalar_one())
        self._running.add(staging_id)
        try:
            return work(Staging(self.db, staging_id))
        except Exception:
            try:
                roll_back(self.db, staging_id)
            except sa.exc.SQLAlchemyError as error:
                log.warning("A failed upload will be cleared away later: %s", getattr(error, "orig", error))
            raise
        finally:
            self._running.discard(staging_id)

    def beat(self) -> None:
        if running := list(self._running):
            touch = stagings.update().where(stagings.c.id.in_(running))
            self.db.write_now(lambda conn: conn.execute(touch.values(alive_at=time.time())))

    def clear_dead(self) -> None:
        timed_out = sa.select(stagings.c.id).where(stagings.c.alive_at < time.time() - HEARTBEAT_TIMEOUT)
        for staging_id in self.db.read_now(lambda conn: conn.execute(timed_out).scalars().all()):
            if staging_id not in self._running:
                log.warning("Taking back an upload whose process died.")
                roll_back(self.db, staging_id)


def wait_for_uploads(conn: sa.Connection) -> None:
    """Raise `BusyError`, so that the write is retried, while any upload is running.

    Call it in a write that runs alone, before deleting anything: an upload has already resolved its names to ids.
    """
    if conn.execute(sa.select(stagings.c.id).limit(1)).first():
        raise BusyError("An upload is still running.")
