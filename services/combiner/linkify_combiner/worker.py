"""The combiner's process. It holds no state, and reaches data only through the public API."""

import asyncio
import logging
import signal
import threading
from concurrent.futures import Future
from contextlib import suppress

from linkify.client import Client
from linkify.errors import ApiError, InputError, UnreachableError
from linkify.runtime import queue
from linkify.schemas.consensus import CONSENSUS
from linkify_combiner.job import Jobs

log = logging.getLogger(__name__)


def work(client: Client, redis_url: str, jobs_at_once: int) -> None:
    """Answer the queue until SIGINT or SIGTERM."""
    jobs = Jobs(client)
    # The queue forgets its jobs when Redis restarts, while their runs go on and keep their memory.
    places = threading.Semaphore(jobs_at_once)

    async def recombine(scope: str) -> None:
        # A daemon thread: the loop stays free, a restart of Redis does not cut the run short, and a stop
        # does not wait for it.
        done: Future[None] = Future()
        done.set_running_or_notify_cancel()

        def run() -> None:
            with places:
                jobs.recombine(scope)
            done.set_result(None)

        threading.Thread(target=run, daemon=True).start()
        await asyncio.wrap_future(done)

    async def main() -> None:
        task = asyncio.current_task()
        assert task
        with suppress(NotImplementedError):  # Windows has no such handlers.
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        await _check_key(client)
        log.info("The combiner is waiting for work.")
        await queue.answer(redis_url, recombine, jobs_at_once)

    with suppress(asyncio.CancelledError, KeyboardInterrupt):
        asyncio.run(main())
    jobs.give_up()


async def _check_key(client: Client) -> None:
    """Wait for the API, which may start later, and stop at once on a key that could never work."""
    while True:
        try:
            name = (await asyncio.to_thread(client.me)).name
        except (UnreachableError, ApiError) as error:
            if isinstance(error, ApiError) and error.status < 500:
                raise
            log.warning("Waiting for the API: %s", error)
            await asyncio.sleep(1)
        else:
            if name != CONSENSUS:
                raise InputError(
                    f"the key is {name!r}'s; make one for the combiner with `linkify actor key {CONSENSUS}`"
                )
            return
