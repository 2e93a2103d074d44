"""Waiting for work that goes on in another process."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def wait_until(
    read: Callable[[], T],
    is_final: Callable[[T], bool],
    is_active: Callable[[T], bool] = lambda status: True,
    timeout: float = float("inf"),
) -> T:
    """Read a status until it is final, or has not been active for `timeout` seconds. Returns the last one read.

    The pause between reads is a twentieth of the time waited so far, from 10 ms up to a second.
    """
    started = active = time.monotonic()
    while not is_final(status := read()):
        now = time.monotonic()
        if is_active(status):
            active = now
        if now - active > timeout:
            break
        time.sleep(min(0.01 + (now - started) / 20, 1))
    return status
