"""Housekeeping that goes on for as long as a server runs."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

log = logging.getLogger(__name__)

_TIMEOUT = 3.0


@contextmanager
def repeating(*tasks: tuple[float, Callable[[], object]]) -> Iterator[None]:
    """Do each now, and again after its seconds, in a thread that a frozen database cannot make the stop wait for."""
    stopping = threading.Event()

    def repeat(seconds: float, task: Callable[[], object]) -> None:
        while True:
            _attempt(task)
            if stopping.wait(seconds):
                return

    threads = [_started(partial(repeat, *one)) for one in tasks]
    try:
        yield
    finally:
        stopping.set()
        deadline = time.monotonic() + _TIMEOUT
        for thread in threads:
            thread.join(max(deadline - time.monotonic(), 0))


def briefly(task: Callable[[], object]) -> None:
    """Do it once, and do not wait long for it."""
    _started(partial(_attempt, task)).join(_TIMEOUT)


def _started(work: Callable[[], None]) -> threading.Thread:
    (thread := threading.Thread(target=work, daemon=True)).start()
    return thread


def _attempt(task: Callable[[], object]) -> None:
    try:
        task()
    except Exception as error:
        log.warning("Housekeeping failed: %r", getattr(error, "orig", error))
