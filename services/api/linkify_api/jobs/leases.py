"""Whoever runs a job holds its lease, and renews it. If the holder dies the lease lapses, and the job is run again."""

import secrets
import time
from typing import Any

import orjson
import sqlalchemy as sa

from linkify import limits
from linkify.errors import InputError
from linkify.schemas.actors import NewKey
from linkify.schemas.jobs import Job, JobFailure, JobLease, JobOutcome
from linkify_api.actors import keys as key_service
from linkify_api.auth.job_access import creator_has_access
from linkify_api.db.tables import jobs
from linkify_api.jobs.service import change, end, row
from linkify_api.problems import ConflictError

SECONDS = 15.0
_STOPPED = JobFailure(detail="The process that ran it stopped without finishing it.")
_NO_ACCESS = JobFailure(detail="The key or the sign-in that started it has ended. Its creator can retry it.")


def take(conn: sa.Connection, job_id: int, *, in_api: bool) -> sa.RowMapping | None:
    """The job under a new lease; None if it has ended, is held, or may not run again."""
    job, now = row(conn, job_id, lock=True), time.time()
    if job["in_api"] != in_api or job["ended_at"] or job["held_until"] > now:
        return None
    error = _STOPPED.model_dump() if job["lease"] else job["error"]
    if not _has_access(conn, job):
        end(conn, job, "failed", error=_NO_ACCESS.model_dump())
        return None
    if job["attempts"] >= limits.JOB_ATTEMPTS:
        end(conn, job, "failed", error=error)
        return None
    held = {"lease": secrets.token_hex(16), "held_until": now + SECONDS, "attempts": job["attempts"] + 1}
    change(conn, job, state="running", started_at=now, progress=None, error=error, **held)
    return row(conn, job_id)


def take_for_worker(conn: sa.Connection, job_id: int) -> JobLease | None:
    if (job := take(conn, job_id, in_api=False)) is None:
        return None
    key = key_service.store(conn, job["creator_id"], NewKey(label=f"Job {job_id}"), lease=job["lease"])
    return JobLease(token=job["lease"], seconds=SECONDS, job=Job(**job), key=key.key)


def check(conn: sa.Connection, job_id: int, token: str, *, lock: bool = False) -> sa.RowMapping:
    """The job, if this lease may go on. One that has lapsed may, until someone else takes the job."""
    job = row(conn, job_id, lock=lock)
    if job["lease"] != token:
        raise ConflictError("The job has ended, or its lease has passed to another process.", "leased")
    if not _has_access(conn, job):
        raise ConflictError(_NO_ACCESS.detail, "no-access")
    return job


def renew(conn: sa.Connection, job_id: int, token: str, progress: str | None = None) -> None:
    job = check(conn, job_id, token, lock=True)
    values = {"held_until": time.time() + SECONDS, "progress": progress or job["progress"]}
    conn.execute(jobs.update().where(jobs.c.id == job_id).values(values))


def succeed(
    conn: sa.Connection, job_id: int, token: str, result: dict[str, Any], file: str | None = None
) -> None:
    job = check(conn, job_id, token, lock=True)
    end(conn, job, "done", result=result, file=file, error=None, progress=None)


def fail(conn: sa.Connection, job_id: int, token: str, failure: JobFailure, *, transient: bool) -> None:
    """After a transient failure the job is queued again, with a pause that doubles each time."""
    if (job := row(conn, job_id, lock=True))["lease"] != token:
        return
    if not _has_access(conn, job):
        end(conn, job, "failed", error=_NO_ACCESS.model_dump())
    elif transient and job["attempts"] < limits.JOB_ATTEMPTS:
        not_before = time.time() + 2 ** (job["attempts"] - 1)
        change(conn, job, state="queued", error=failure.model_dump(), held_until=not_before)
    else:
        end(conn, job, "failed", error=failure.model_dump())


def give_back(conn: sa.Connection, job_id: int, token: str) -> None:
    """For a process that is told to stop. The attempt does not count."""
    if (job := row(conn, job_id, lock=True))["lease"] == token:
        change(conn, job, state="queued", attempts=job["attempts"] - 1)


def release(conn: sa.Connection, job_id: int, token: str, outcome: JobOutcome) -> None:
    """A worker's last call on a job. Repeating it changes nothing."""
    if outcome.error is not None:
        fail(conn, job_id, token, JobFailure(detail=outcome.error), transient=outcome.transient)
    elif outcome.result is None:
        give_back(conn, job_id, token)
    elif row(conn, job_id, lock=True)["lease"] == token:
        succeed(conn, job_id, token, _json_object(outcome.result))


def _json_object(text: str) -> dict[str, Any]:
    try:
        value = orjson.loads(text)
        orjson.dumps(value)  # It refuses nesting that is too deep to be served again.
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        value = None
    if not isinstance(value, dict):
        raise InputError("a job's result is a JSON object")
    return value


def _has_access(conn: sa.Connection, job: sa.RowMapping) -> bool:
    query = sa.select(jobs.c.id).where(jobs.c.id == job["id"], creator_has_access(time.time()))
    return conn.execute(query).first() is not None
