"""The worker's process. It holds no state, and reaches data only through the public API, as each job's creator."""

import logging
from contextlib import suppress

import orjson

from linkify import limits
from linkify.client import Client
from linkify.errors import ApiError, LinkifyError, is_transient
from linkify.runtime import queue
from linkify.runtime.leases import renewing
from linkify.runtime.process import answer_until_stopped
from linkify.schemas.jobs import JobLease, JobOutcome
from linkify_algorithms import jobs

log = logging.getLogger(__name__)


def work(client: Client, redis_url: str, jobs_at_once: int) -> None:
    """Answer the queue until SIGINT or SIGTERM."""
    worker = Worker(client)
    answer_until_stopped(
        "worker",
        redis_url,
        queue.JOBS,
        check_key=client.jobs.waiting,
        handle=lambda job: worker.run(int(job)),
        at_once=jobs_at_once,
    )
    worker.give_up()


class Worker:
    def __init__(self, client: Client) -> None:
        self._url, self._jobs = client.session.url, client.jobs
        self._held: dict[str, JobLease] = {}

    def run(self, job: int) -> None:
        """Never raises. A job whose end the API does not hear of is run again once its lease lapses."""
        try:
            lease = self._jobs.lease(job)
            self._held[lease.token] = lease
            try:
                with renewing(lease.seconds, lambda: self._jobs.renew(lease)):
                    outcome = self._attempt(lease)
            finally:
                del self._held[lease.token]
            self._jobs.release(lease, outcome)
            log.info("Job %d: %s", job, outcome.error or "done", extra={"fields": {"job": job}})
        except LinkifyError as error:
            if not (
                isinstance(error, ApiError) and error.status in (404, 409)
            ):  # Ended, or another worker's.
                log.warning("Job %d: %s", job, error)

    def give_up(self) -> None:
        """On the way out: let another worker take over at once."""
        for lease in list(self._held.values()):
            with suppress(LinkifyError):
                self._jobs.release(lease, JobOutcome())

    def _attempt(self, lease: JobLease) -> JobOutcome:
        def say(progress: str) -> None:
            """Raises once the job is cancelled, which ends the work."""
            try:
                self._jobs.renew(lease, _short(progress))
            except LinkifyError as error:
                if not is_transient(error):
                    raise

        try:
            with Client(self._url, lease.key) as creator:
                result = orjson.dumps(jobs.run(lease.job.kind, lease.job.parameters, creator, say)).decode()
            if len(result) > limits.TEXT_LENGTH:
                return JobOutcome(error=f"its result has more than {limits.TEXT_LENGTH:,} characters")
            return JobOutcome(result=result)
        except LinkifyError as error:
            lease_lapsed = isinstance(error, ApiError) and error.status == 401
            return JobOutcome(error=_short(str(error)), transient=lease_lapsed or is_transient(error))
        except (Exception, SystemExit) as error:
            log.exception("Job %d failed", lease.job.id)
            return JobOutcome(error=_short(repr(error)))


def _short(message: str) -> str:
    """As text that the API stores."""
    return message.encode(errors="replace").decode().replace("\0", "").strip()[:2000] or "(no message)"
