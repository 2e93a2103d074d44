"""Housekeeping that goes on for as long as a server runs."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

log = logging.getLogger(__name__)

_PATIENCE = 3.0


@contextmanager
def repeating(*chores: tuple[float, Callable[[], object]]) -> Iterator[None]:
    """Do each now, and again after its seconds, in a thread that a frozen database cannot make the stop wait for."""
    stopping = threading.Event()

    def repeat(seconds: float, chore: Callable[[], object]) -> None:
        while True:
            _attempt(chore)
            if stopping.wait(seconds):
                return

    threads = [_started(partial(repeat, *one)) for one in chores]
    try:
        yield
    finally:
        stopping.set()
        deadline = time.monotonic() + _PATIENCE
        for thread in threads:
            thread.join(max(deadline - time.monotonic(), 0))


def briefly(chore: Callable[[], object]) -> None:
    """Do it once, and do not wait long for it."""
    _started(partial(_attempt, chore)).join(_PATIENCE)


def _started(work: Callable[[], None]) -> threading.Thread:
    (thread := threading.Thread(target=work, daemon=True)).start()
    return thread


def _attempt(chore: Callable[[], object]) -> None:
    try:
        chore()
    except Exception as error:
        log.warning("Housekeeping failed: %r", getattr(error, "orig", error))
