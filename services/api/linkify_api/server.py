"""Starting the API: the database, the first keys, the socket and uvicorn."""

import gc
import logging
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import uvicorn

from linkify.errors import InputError
from linkify.schemas.actors import NewInvitation
from linkify_api.actors import first_keys, passing_keys
from linkify_api.app import create_app
from linkify_api.auth import sessions
from linkify_api.db.database import Database
from linkify_api.db.migrate import migrate
from linkify_api.settings import ApiSettings

log = logging.getLogger(__name__)


def prepare(settings: ApiSettings) -> tuple[Database, str | None]:
    """The migrated database, and the first admin key if one has just been made."""
    db = Database(settings.database())
    migrate(db)
    return db, db.write_alone_now(first_keys.provide, settings)


def first_link(db: Database, origin: str) -> str:
    return db.write_now(sessions.invite, origin.rstrip("/"), NewInvitation(name=first_keys.ADMIN)).url


def listen(host: str, port: int, *others: int) -> socket.socket:
    """A socket on the first of the ports that is free."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        if others:
            return listen(host, *others)
        raise InputError(
            f"cannot listen on {host}:{port} ({error.strerror}); see --host and --port"
        ) from None


def url_of(listener: socket.socket) -> str:
    """Where this machine reaches the server."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@contextmanager
def passing_combiner_key(db: Database, every: float = passing_keys.RENEWAL) -> Iterator[str]:
    """A key for a combiner that lives as long as this server, and is known to nobody else."""
    key = passing_keys.new_secret()

    def tend() -> None:
        # In this order, or after an outage or a night's sleep the server would take its own key for lapsed.
        db.write_now(passing_keys.renew, key)
        passing_keys.delete_lapsed(db)

    try:
        with _repeating(tend, every):
            yield key
    finally:
        db.write_now(passing_keys.delete, key)
        db.backend.engine.dispose()


@contextmanager
def deleting_lapsed_keys(db: Database, every: float = passing_keys.RENEWAL) -> Iterator[None]:
    """Those of servers that were killed, for an API with no such key of its own."""
    try:
        with _repeating(lambda: passing_keys.delete_lapsed(db), every):
            yield
    finally:
        db.backend.engine.dispose()


@contextmanager
def _repeating(chore: Callable[[], None], seconds: float) -> Iterator[None]:
    """Once now, and then in a thread."""
    stopping = threading.Event()

    def repeat() -> None:
        while not stopping.wait(seconds):
            try:
                chore()
            except Exception as error:
                log.warning("Housekeeping failed, and will be tried again: %r", getattr(error, "orig", error))

    chore()
    (thread := threading.Thread(target=repeat, daemon=True)).start()
    try:
        yield
    finally:
        stopping.set()
        thread.join(5)  # A frozen database must not hold up the stop.


def server_for(settings: ApiSettings, db: Database) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(settings, db),
        log_config=None,
        access_log=False,
        server_header=False,
        forwarded_allow_ips=settings.trusted_proxies,
        ws="none",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=20,
    )
    gc.freeze()  # A full collection would otherwise walk all that start-up made, and stall a request for 0.1 s.
    return uvicorn.Server(config)
