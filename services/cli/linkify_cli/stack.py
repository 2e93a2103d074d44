"""Wires the API, the queue, a combiner and a worker together."""

import logging
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from pydantic import SecretStr, ValidationError

from linkify.errors import InputError
from linkify_api import server
from linkify_api.db.database import Database
from linkify_api.db.migrate import migrate
from linkify_api.settings import ApiSettings
from linkify_cli import processes
from linkify_cli.common import say


def settings(data: Path | None, **fixed: Any) -> ApiSettings:
    if data:
        fixed["data_dir"] = data
    try:
        return ApiSettings(**fixed)
    except ValidationError as error:
        first = error.errors()[0]
        cause = "it must have 32 characters or more" if first["type"].endswith("too_short") else first["msg"]
        raise InputError(f"LINKIFY_{str(first['loc'][0]).upper()}: {cause}") from None


@contextmanager
def database(data: Path | None, *, must_exist: bool = False) -> Iterator[Database]:
    """The migrated database, for a command that works on it directly."""
    chosen = settings(data)
    if must_exist and not chosen.database_url and not chosen.sqlite_file.exists():
        raise InputError(
            f"there is no database in {chosen.data_dir}; give --data, or set LINKIFY_DATABASE_URL"
        )
    db = Database(chosen.database())
    try:
        migrate(db)
        yield db
    finally:
        db.backend.engine.dispose()


def run(
    chosen: ApiSettings,
    host: str,
    *ports: int,
    with_combiner: bool,
    when_ready: Callable[[str], None] | None = None,
) -> None:
    """Serve on the first of the ports that is free, until SIGINT or SIGTERM."""
    log_format = processes.start_logging("text" if with_combiner else "json")
    tell = logging.getLogger("linkify_api").info if log_format == "json" else say
    # uvicorn raises the signal again once it has stopped; as an exception it lets everything else stop too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    failures: list[Exception] = []
    with suppress(KeyboardInterrupt), ExitStack() as parts:
        listener = parts.enter_context(server.listen(host, *ports))
        url = server.url_of(listener)
        db, first_key = server.prepare(chosen)
        if first_key:
            say(f"The first admin key, shown this once:\n\n    export LINKIFY_API_KEY={first_key}\n")
        # Whoever sets the admin key can make a link with it, and wants no secret in the log.
        if not chosen.admin_key and (link := server.first_link(db, str(chosen.public_url or url))):
            say(f"Sign in, once, at {link}\n")
        if with_combiner:
            redis_url = chosen.redis_url or SecretStr(parts.enter_context(_embedded_queue()))
            chosen = chosen.model_copy(update={"redis_url": redis_url})
            for role in ("combiner", "worker"):
                key = parts.enter_context(server.passing_combiner_key(db, for_worker=role == "worker"))
                parts.enter_context(
                    processes.keep_running(role, url, redis_url.get_secret_value(), key, log_format)
                )
        elif not chosen.redis_url:
            tell("LINKIFY_REDIS_URL is not set, so no combiner is told of new votes, and no worker of jobs.")
        api = server.server_for(chosen, db)

        def greet() -> None:
            try:
                assert when_ready
                when_ready(url)
            except Exception as error:
                if not api.should_exit:
                    failures.append(error)
                    api.should_exit = True

        tell(f"Linkify is at {url}, and its API's docs at {url}/docs. Ctrl-C stops it.")
        if when_ready:
            threading.Thread(target=greet, daemon=True).start()
        api.run([listener])
    if failures:
        raise failures[0]


@contextmanager
def _embedded_queue() -> Iterator[str]:
    from fakeredis import TcpFakeServer

    class Queue(TcpFakeServer):
        def get_request(self) -> tuple[socket.socket, Any]:
            connection, address = super().get_request()
            connection.setsockopt(
                socket.IPPROTO_TCP, socket.TCP_NODELAY, 1
            )  # Else each enqueueing takes 44 ms.
            return connection, address

        def handle_error(self, request: Any, client_address: Any) -> None:
            """A combiner that is killed drops its connections, which needs no traceback."""

    with Queue(("127.0.0.1", 0)) as queue:
        queue.daemon_threads = True
        threading.Thread(target=queue.serve_forever, args=(0.1,), daemon=True).start()
        try:
            yield f"redis://127.0.0.1:{queue.server_address[1]}"
        finally:
            queue.shutdown()
