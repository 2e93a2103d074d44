"""The main loop of a combiner or a worker: a process with no state that answers one queue."""

import asyncio
import logging
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress

from linkify.errors import ApiError, UnreachableError
from linkify.runtime import queue

log = logging.getLogger(__name__)


def answer_until_stopped(
    role: str,
    redis_url: str,
    queue_name: str,
    *,
    check_key: Callable[[], object],
    handle: Callable[[str], None],
    at_once: int,
) -> None:
    """Call `handle`, which must not raise, with each item of the queue until SIGINT or SIGTERM."""
    # The queue forgets its items when Redis restarts, while their runs go on and keep their memory.
    places = threading.Semaphore(at_once)

    async def in_thread(item: str) -> None:
        # A daemon thread: the loop stays free, a restart of Redis does not cut the run short, and a stop
        # does not wait for it.
        done: Future[None] = Future()
        done.set_running_or_notify_cancel()

        def run() -> None:
            with places:
                handle(item)
            done.set_result(None)

        threading.Thread(target=run, daemon=True).start()
        await asyncio.wrap_future(done)

    async def main() -> None:
        task = asyncio.current_task()
        assert task
        with suppress(NotImplementedError):  # Windows has no such handlers.
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        await _wait_for_api(check_key)
        log.info("The %s is waiting for work.", role)
        await queue.answer(redis_url, in_thread, at_once, queue_name)

    with suppress(asyncio.CancelledError, KeyboardInterrupt):
        asyncio.run(main())


async def _wait_for_api(check_key: Callable[[], object]) -> None:
    """The API may start later. A key that could never work stops the process at once."""
    while True:
        try:
            await asyncio.to_thread(check_key)
            return
        except (UnreachableError, ApiError) as error:
            if isinstance(error, ApiError) and error.status < 500:
                raise
            log.warning("Waiting for the API: %s", error)
            await asyncio.sleep(1)
