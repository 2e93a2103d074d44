"""The combiner's end of the queue, when it is interrupted in the middle of a job."""

import asyncio
import logging

from linkify import queue


def test_a_job_in_hand_leaves_no_traceback_when_redis_dies_or_the_combiner_stops(redis, caplog):
    async def scene():
        begun, seen = asyncio.Semaphore(0), []

        async def recombine(scope):
            seen.append(scope)
            begun.release()
            await asyncio.Event().wait()

        async def ring(scope):
            doorbell = queue.Doorbell(redis.url)
            await doorbell.ring(scope, "1")
            await doorbell.close()
            await begun.acquire()

        async with asyncio.timeout(60):
            answering = asyncio.create_task(queue.answer(redis.url, recombine, 2))
            await ring("before")
            redis.close()
            redis.start()
            await ring("after")
            answering.cancel()
            await asyncio.wait([answering])
        return seen

    assert asyncio.run(scene()) == ["before", "after"]
    assert [record for record in caplog.records if record.levelno >= logging.ERROR] == []
