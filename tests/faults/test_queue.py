"""The combiner's end of the queue, when it is interrupted in the middle of a job."""

import asyncio
import logging
import signal
from contextlib import asynccontextmanager

import pytest

from linkify.runtime import queue


@asynccontextmanager
async def answering(redis, caplog):
    """Gives a function that enqueues, and returns the scope whose endless job then begins."""
    begun = asyncio.Queue()

    async def recombine(scope):
        begun.put_nowait(scope)
        await asyncio.Event().wait()

    async def enqueue(scope):
        producer = queue.Producer(redis.url)
        await producer.enqueue(scope, "1")
        await producer.close()
        return await begun.get()

    async with asyncio.timeout(60):
        task = asyncio.create_task(queue.answer(redis.url, recombine, 2))
        yield enqueue
        task.cancel()
        await asyncio.wait([task])
    assert [record for record in caplog.records if record.levelno >= logging.ERROR] == []


def test_a_job_in_hand_leaves_no_traceback_when_redis_restarts_or_the_combiner_stops(redis, caplog):
    async def scene():
        async with answering(redis, caplog) as enqueue:
            assert await enqueue("before") == "before"
            redis.close()
            redis.start()
            assert await enqueue("after") == "after"

    asyncio.run(scene())


def test_a_combiner_that_has_just_lost_redis_stops_with_no_traceback(redis, caplog):
    async def scene():
        async with answering(redis, caplog) as enqueue:
            await enqueue("scope")
            redis.process.send_signal(signal.SIGSTOP)
            while "Cannot reach Redis" not in caplog.text:
                await asyncio.sleep(0)

    asyncio.run(scene())


@pytest.mark.parametrize("end", ["API", "combiner"])
def test_a_stop_is_heeded_at_whatever_moment_it_comes(redis, end):
    async def ring_for_ever():
        producer = queue.Producer(redis.url)
        try:
            while True:
                await producer.enqueue("scope", "1")
        finally:
            await producer.close()

    async def scene():
        for turns in range(150):
            task = asyncio.create_task(ring_for_ever() if end == "API" else queue.answer(redis.url, None, 1))
            for _ in range(turns):
                await asyncio.sleep(0)
            task.cancel()
            await asyncio.wait([task], timeout=10)
            assert task.cancelled()

    asyncio.run(scene())
