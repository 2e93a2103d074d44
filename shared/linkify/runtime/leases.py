"""Keeping a lease while its work goes on."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress


@contextmanager
def renewing(seconds: float, renew: Callable[[], object]) -> Iterator[None]:
    """Renew a lease of this length four times in each. A failed renewal is ignored: the next may succeed, and the
    API checks for itself whatever depends on the lease."""
    done = threading.Event()

    def repeat() -> None:
        while not done.wait(seconds / 4):
            with suppress(Exception):
                renew()

    threading.Thread(target=repeat, daemon=True).start()
    try:
        yield
    finally:
        done.set()
