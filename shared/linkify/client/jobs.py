"""The calls on jobs, those of a worker included."""

import builtins
import time
from collections.abc import Callable
from typing import Any

from linkify.client.crud import Listing
from linkify.client.session import Session, checked, path
from linkify.client.waiting import wait_until
from linkify.errors import ApiError, JobError, UnreachableError, is_transient
from linkify.schemas.jobs import (
    UNFINISHED,
    Job,
    JobLease,
    JobOutcome,
    JobProgress,
    NewJob,
    Retraining,
    WaitingJobs,
)

_OUTAGE = 60.0
"""Seconds for which a wait outlasts an API that does not answer."""


class Jobs(Listing[Job]):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "jobs", Job)

    def start(self, kind: str, /, **parameters: Any) -> Job:
        body = checked(NewJob, kind=kind, parameters=parameters)
        return self._session.call(Job, "POST", "jobs", json=body, repeatable=False)

    def retrain(self, **parameters: Any) -> None:
        """Have a `tag` job started after each round of reviews. With `taggers=[]`, none is started any more."""
        self._session.send("PUT", "jobs/retraining", json=checked(Retraining, **parameters))

    def cancel(self, job: int) -> Job:
        return self._session.call(Job, "POST", path("jobs", job, "cancel"))

    def retry(self, job: int) -> Job:
        return self._session.call(Job, "POST", path("jobs", job, "retry"), repeatable=False)

    def file(self, job: int) -> bytes:
        """What a finished export wrote."""
        return self._session.send("GET", path("jobs", job, "file"), slow=True).content

    def wait(self, job: int, timeout: float = 300, say: Callable[[str], object] | None = None) -> Job:
        """The job once it is done. `timeout` counts only the seconds in which it is queued, and `say` is told
        its progress. An import or export that the API refuses raises the `ApiError` of the direct call."""
        last, answered = self.get(job), time.monotonic()

        def read() -> Job:
            nonlocal last, answered
            try:
                now = self.get(job)
            except (ApiError, UnreachableError) as error:
                if not is_transient(error):
                    raise
                if time.monotonic() - answered > _OUTAGE:
                    raise JobError(f"job {job} is stored and will go on, but: {error}") from error
                return last
            if say and now.progress and now.progress != last.progress:
                say(now.progress)
            last, answered = now, time.monotonic()
            return now

        ended = wait_until(
            read, lambda one: one.state not in UNFINISHED, lambda one: one.state == "running", timeout
        )
        if ended.state == "done":
            return ended
        if ended.state == "queued":
            raise JobError(f"job {job} is stored, but no worker took it up in {timeout:g} s; is one free?")
        if ended.state == "cancelled" or not ended.error:
            raise JobError(f"job {job} was cancelled")
        if ended.error.status:
            raise ApiError(ended.error.status, ended.error.model_dump(exclude_none=True))
        raise JobError(f"job {job} failed: {ended.error.detail}")

    def waiting(self) -> builtins.list[int]:
        return self._session.call(WaitingJobs, "GET", "jobs/waiting").ids

    def lease(self, job: int) -> JobLease:
        return self._session.call(JobLease, "POST", path("jobs", job, "leases"))

    def renew(self, lease: JobLease, progress: str | None = None) -> None:
        where = path("jobs", lease.job.id, "leases", lease.token)
        self._session.send("PUT", where, json=checked(JobProgress, progress=progress))

    def release(self, lease: JobLease, outcome: JobOutcome) -> None:
        where = path("jobs", lease.job.id, "leases", lease.token, "release")
        self._session.send("POST", where, json=outcome.model_dump())
