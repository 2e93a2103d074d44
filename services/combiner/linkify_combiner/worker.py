"""The combiner's process. It holds no state, and reaches data only through the public API."""

from linkify.client import Client
from linkify.errors import InputError
from linkify.runtime import queue
from linkify.runtime.process import answer_until_stopped
from linkify.schemas.consensus import CONSENSUS
from linkify_combiner.job import Jobs


def work(client: Client, redis_url: str, jobs_at_once: int) -> None:
    """Answer the queue until SIGINT or SIGTERM."""

    def check_key() -> None:
        if (name := client.me().name) != CONSENSUS:
            raise InputError(
                f"the key is {name!r}'s; make one for the combiner with `linkify actor key {CONSENSUS}`"
            )

    jobs = Jobs(client)
    answer_until_stopped(
        "combiner", redis_url, queue.SCOPES, check_key=check_key, handle=jobs.recombine, at_once=jobs_at_once
    )
    jobs.give_up()
