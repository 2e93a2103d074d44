"""Starting the API: the database, the first keys, the socket and uvicorn."""

import gc
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from linkify.errors import InputError
from linkify.runtime import queue
from linkify.schemas.actors import NewInvitation
from linkify_api import periodic
from linkify_api.actors import first_keys, sessions, temporary_keys
from linkify_api.app import create_app
from linkify_api.db.database import Database
from linkify_api.db.migrate import migrate
from linkify_api.settings import ApiSettings


def prepare(settings: ApiSettings) -> tuple[Database, str | None]:
    """The migrated database, and the first admin key if one has just been made."""
    if settings.redis_url:
        queue.check_server(settings.redis_url.get_secret_value())
    db = Database(settings.database())
    migrate(db)
    return db, db.write_alone_now(first_keys.provide, settings)


def first_link(db: Database, origin: str) -> str | None:
    """A sign-in link, if no admin could otherwise open the pages."""
    name = db.read_now(first_keys.needing_a_link)
    return db.write_now(sessions.invite, origin.rstrip("/"), NewInvitation(name=name)).url if name else None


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
def passing_combiner_key(db: Database, *, for_worker: bool = False) -> Iterator[str]:
    """A key for a combiner or a worker that lives as long as this server, and is known to nobody else."""
    key = temporary_keys.new_secret()

    def renew() -> None:
        db.write_now(temporary_keys.renew, key, for_worker)

    renew()
    try:
        with periodic.repeating((temporary_keys.RENEWAL, renew)):
            yield key
    finally:
        periodic.briefly(lambda: db.write_now(temporary_keys.delete, key))  # Failing that, it lapses.
        db.backend.engine.dispose()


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
    # With the default of 700, a page's short-lived objects bring on full collections.
    gc.set_threshold(50_000)
    return uvicorn.Server(config)
