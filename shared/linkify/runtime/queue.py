"""The queues from the API to the combiners and to the workers. Nothing else knows of arq or Redis."""

import asyncio
import logging
import re
import secrets
import ssl
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qs, urlsplit

import orjson
from arq.connections import ArqRedis
from arq.worker import Worker, func
from redis import Redis
from redis.asyncio import ConnectionPool
from redis.exceptions import AuthenticationError, RedisError, ResponseError

from linkify.errors import InputError

log = logging.getLogger(__name__)

SCOPES, JOBS = "linkify:recombine", "linkify:jobs"
"""The combiners' queue holds the names of scopes, and the workers' the ids of jobs."""
_POLL_SECONDS = {SCOPES: 0.02, JOBS: 0.25}
_FUNCTION = "run"
_JOB_LIFE = 60  # Seconds. The API enqueues again for as long as the work is undone.
_TIMEOUT = 2  # Seconds. A frozen Redis accepts a connection and never answers.


def _serialise(job: dict[str, Any]) -> bytes:
    return orjson.dumps(job, default=repr)


def check_url(url: str) -> None:
    """Without connecting. The error does not repeat the URL, which may hold a password."""
    try:
        pool = ConnectionPool.from_url(url)
        pool.connection_class(**pool.connection_kwargs)  # Only this meets an unknown option.
        parts = urlsplit(url)
        # redis-py would take a missing host for localhost, and what is no number for 0.
        sound = (
            parts.path if parts.scheme == "unix" else parts.hostname and re.fullmatch(r"/?\d*/?", parts.path)
        )
    except (ValueError, TypeError, RedisError):
        sound = None
    if not sound:
        raise InputError(
            "LINKIFY_REDIS_URL must be redis://[:PASSWORD@]HOST:PORT/NUMBER, rediss://… or unix://…"
        )


def check_server(url: str) -> None:
    """Refuse a Redis that can never serve. One that is down passes, since it may start later."""
    check_url(url)
    try:
        with Redis.from_url(url, **_options(url)) as redis:
            # A job's keys are in different hash slots, as these two are. Unlike INFO, this needs no further right.
            redis.exists(SCOPES, f"{SCOPES}:health")
    except (RedisError, OSError) as error:
        if re.search("CROSSSLOT|CLUSTERDOWN|MOVED|cluster mode|same slot", repr(error), re.IGNORECASE):
            raise InputError(
                "LINKIFY_REDIS_URL names a Redis Cluster, which the queue cannot use; "
                "give a Redis with cluster mode off"
            ) from None


def describe(error: BaseException) -> str:
    """What went wrong with Redis, for a log."""
    if isinstance(error, AuthenticationError):
        return f"Redis refuses the user or password ({error})"
    if isinstance(error, ResponseError):
        return f"Redis refuses a command ({error})"
    if isinstance(error.__context__, ssl.SSLCertVerificationError):
        return f"Redis's certificate is not trusted ({error})"
    return f"Cannot reach Redis ({error})"


def _options(url: str) -> dict[str, Any]:
    """Defaults, which the URL's own query overrides."""
    options = {"socket_timeout": _TIMEOUT, "socket_connect_timeout": _TIMEOUT}
    parts = urlsplit(url)
    if parts.scheme == "rediss" and parse_qs(parts.query).get("ssl_cert_reqs") != ["none"]:
        options["ssl_check_hostname"] = True  # redis-py 5 would accept a certificate for any name.
    return options


def _connect(url: str) -> ArqRedis:
    check_url(url)
    pool = ConnectionPool.from_url(url, **_options(url))
    return ArqRedis(pool, job_serializer=_serialise, job_deserializer=orjson.loads)


async def _stoppable(work: Awaitable[object]) -> None:
    """On Python 3.11 a call to Redis swallows a cancellation that comes just as it has sent its command."""
    task = asyncio.ensure_future(work)
    try:
        await asyncio.wait([task])
    finally:
        while task.cancel():
            await asyncio.wait([task], timeout=0.1)
        error = None if task.cancelled() else task.exception()
    if error:
        raise error


class Producer:
    """The API's end."""

    def __init__(self, url: str) -> None:
        self._redis = _connect(url)

    async def enqueue(self, item: str, attempt: str, queue: str = SCOPES) -> None:
        """Calls with the same item and attempt make one entry."""
        entry = f"{queue}:{item}:{attempt}"
        await _stoppable(
            self._redis.enqueue_job(_FUNCTION, item, _job_id=entry, _queue_name=queue, _expires=_JOB_LIFE)
        )
        # With nobody answering, expired entries would stay listed for ever.
        await _stoppable(self._redis.zremrangebyscore(queue, 0, (time.time() - _JOB_LIFE) * 1000))

    async def close(self) -> None:
        await self._redis.connection_pool.disconnect()


async def answer(url: str, handle: Callable[[str], Awaitable[None]], jobs: int, queue: str = SCOPES) -> None:
    """The other end: handle up to `jobs` items at once until cancelled, through any restart of Redis."""

    async def job(ctx: dict[Any, Any], *args: Any, **kwargs: Any) -> None:
        # Cancelling a job would have arq log a traceback, so it ends by itself when its worker does.
        run = asyncio.ensure_future(handle(args[0]))
        await asyncio.wait([run, ctx["ended"]], return_when=asyncio.FIRST_COMPLETED)
        run.cancel()

    warned = float("-inf")
    while True:
        redis, ended = _connect(url), asyncio.get_running_loop().create_future()
        worker = Worker(
            [func(job, name=_FUNCTION)],
            queue_name=queue,
            redis_pool=redis,
            ctx={"ended": ended},
            handle_signals=False,
            max_jobs=jobs,
            job_timeout=86_400,
            keep_result=0,  # A kept result would block its job id.
            poll_delay=_POLL_SECONDS[queue],
            retry_jobs=False,
            health_check_interval=10,
            health_check_key=f"{queue}:health:{secrets.token_hex(8)}",
            job_serializer=_serialise,
            job_deserializer=orjson.loads,
        )
        try:
            await _stoppable(_poll(worker))
        except (RedisError, OSError) as error:
            if time.monotonic() - warned > 30:
                log.warning("%s; trying again.", describe(error))
                warned = time.monotonic()
        finally:
            ended.set_result(None)
            closing = asyncio.create_task(_close(worker, redis))
            try:
                await asyncio.shield(closing)
            finally:  # A stop may come just after Redis has gone, as when `linkify serve` is killed.
                await closing
        await asyncio.sleep(0.5)


async def _poll(worker: Worker) -> None:
    """arq's `Worker.main` without its opening INFO and DBSIZE, which hosted servers and ACLs often forbid."""
    while True:
        await worker._poll_iteration()
        await asyncio.sleep(worker.poll_delay_s)


async def _close(worker: Worker, redis: ArqRedis) -> None:
    await asyncio.gather(*worker.tasks.values(), return_exceptions=True)
    with suppress(RedisError, OSError):
        await redis.connection_pool.disconnect()
