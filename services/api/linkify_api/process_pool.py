"""Processes for searches and integer programs, so that a solve never holds up other requests."""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from multiprocessing.connection import wait
from typing import TypeVar

T = TypeVar("T")

PROCESSES = 2


class Workers:
    """They start with the first solve."""

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None
        self._free = asyncio.Semaphore(PROCESSES)

    async def run(self, work: Callable[[], T], patience: float) -> T | None:
        """None if every process stays busy for that long, or one dies."""
        try:
            async with asyncio.timeout(patience):
                await self._free.acquire()
        except TimeoutError:
            return None
        try:
            self._pool = self._pool or ProcessPoolExecutor(
                PROCESSES, multiprocessing.get_context("spawn"), _start
            )
            return await asyncio.wrap_future(self._pool.submit(work))
        except BrokenExecutor:
            self.close()
            return None
        finally:
            self._free.release()

    def close(self) -> None:
        if pool := self._pool:
            self._pool = None
            pool.shutdown(cancel_futures=True)


def _start() -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            wait([parent.sentinel])
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(5)
    threading.Thread(target=end_with_parent, daemon=True).start()
