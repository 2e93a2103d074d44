"""The combiner and the worker as child processes that end with their parent, and logging."""

import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from linkify.errors import InputError
from linkify.runtime.logs import log_to_stderr

log = logging.getLogger(__name__)

_FOR_TAGGERS = ("LINKIFY_EMBEDDING_MODEL", "LINKIFY_CACHE", "LINKIFY_LLM_")


def start_logging(default: str) -> str:
    """Returns the format: JSON for the parts of a production install, unless they run in a terminal."""
    form = os.environ.get("LINKIFY_LOG_FORMAT", "").lower() or ("text" if sys.stderr.isatty() else default)
    if form not in ("json", "text"):
        raise InputError("LINKIFY_LOG_FORMAT must be `json` or `text`")
    log_to_stderr(form)
    return form


def end_with_parent() -> None:
    """The parent holds the other end of stdin, which closes however the parent dies."""

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def keep_running(role: str, api_url: str, redis_url: str, key: str, log_format: str) -> Iterator[None]:
    """Keep a `combiner` or a `worker` running. It is told nothing of the database or of other keys."""
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("LINKIFY_") or (role == "worker" and name.startswith(_FOR_TAGGERS))
    }
    env |= {
        "LINKIFY_URL": api_url,
        "LINKIFY_REDIS_URL": redis_url,
        f"LINKIFY_{role.upper()}_KEY": key,
        "LINKIFY_LOG_FORMAT": log_format,
        "no_proxy": "*",
    }
    # -P keeps the working folder off the module path. In a session of its own, Ctrl-C reaches only the parent.
    command = [sys.executable, "-P", "-m", "linkify_cli", role, "--until-stdin-closes"]
    stopping = threading.Event()

    def keep() -> None:
        while not stopping.is_set():
            with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, start_new_session=True) as child:
                while child.poll() is None and not stopping.wait(0.2):
                    pass
                if stopping.is_set():
                    child.kill()  # It holds no state, and the API that it would say goodbye to has stopped.
                else:
                    log.warning("The %s ended with status %s; starting another.", role, child.returncode)
            stopping.wait(0.5)

    keeper = threading.Thread(target=keep, daemon=True)
    keeper.start()
    try:
        yield
    finally:
        stopping.set()
        keeper.join()
