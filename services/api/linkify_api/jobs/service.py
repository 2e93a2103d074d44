"""Starting, reading, cancelling and retrying jobs."""

import time
from typing import Any

import sqlalchemy as sa

from linkify import limits
from linkify.schemas.base import Page, Slug
from linkify.schemas.jobs import UNFINISHED, Job, JobState, NewJob
from linkify_api.caller import Caller
from linkify_api.db.database import Query
from linkify_api.db.tables import actors, jobs, keys
from linkify_api.paging import Paging, page_of
from linkify_api.problems import ConflictError, ForbiddenError, NotFoundError

IS_UNFINISHED: sa.ColumnElement[bool] = jobs.c.ended_at.is_(None)
_JOBS = sa.select(jobs, actors.c.name.label("creator")).join_from(jobs, actors)


class JobFilter(Paging):
    state: JobState | None = None
    kind: Slug | None = None


def due(*, in_api: bool) -> Query:
    """The oldest jobs that can be leased at the time `now`: those queued, and those whose lease has lapsed."""
    query: Query = sa.select(jobs.c.id, jobs.c.turn).where(
        IS_UNFINISHED,
        jobs.c.in_api if in_api else ~jobs.c.in_api,
        jobs.c.held_until < sa.bindparam("now", 0.0),
    )
    return query.order_by(jobs.c.id).limit(sa.literal_column("100"))


def due_ids(conn: sa.Connection, *, in_api: bool) -> list[int]:
    return list(conn.execute(due(in_api=in_api), {"now": time.time()}).scalars())


def row(conn: sa.Connection, job_id: int, *, lock: bool = False) -> sa.RowMapping:
    query = _JOBS.where(jobs.c.id == job_id)
    if (found := conn.execute(query.with_for_update(of=jobs) if lock else query).mappings().first()) is None:
        raise NotFoundError(f"No job has the id {job_id}.")
    return found


def own_row(conn: sa.Connection, caller: Caller, job_id: int, *, lock: bool = False) -> sa.RowMapping:
    found = row(conn, job_id, lock=lock)
    if not caller.admin and found["creator_id"] != caller.id:
        raise ForbiddenError("A job is open only to its creator and to admins.")
    return found


def get(conn: sa.Connection, caller: Caller, job_id: int) -> Job:
    return Job(**own_row(conn, caller, job_id))


def listing(conn: sa.Connection, caller: Caller, wanted: JobFilter) -> Page[Job]:
    given = {"state": wanted.state, "kind": wanted.kind, "creator_id": None if caller.admin else caller.id}
    query = _JOBS.where(*(jobs.c[name] == value for name, value in given.items() if value))
    return page_of(conn, query, wanted, [jobs.c.id], Job.from_rows, newest_first=True)


def check_may_start(conn: sa.Connection, caller: Caller) -> None:
    if caller.lease:
        raise ForbiddenError("A job cannot start another job.")
    unfinished = sa.select(sa.func.count()).where(jobs.c.creator_id == caller.id, IS_UNFINISHED)
    if conn.execute(unfinished).scalar_one() >= limits.UNFINISHED_JOBS:
        raise ConflictError(
            f"An actor has at most {limits.UNFINISHED_JOBS} unfinished jobs. Wait for one, or cancel one.",
            "too-many-jobs",
        )


def create(conn: sa.Connection, caller: Caller, new: NewJob, *, in_api: bool, file: str | None = None) -> Job:
    check_may_start(conn, caller)
    insert = jobs.insert().values(
        **new.model_dump(),
        **_access(caller),
        in_api=in_api,
        creator_id=caller.id,
        state="queued",
        file=file,
        created_at=time.time(),
    )
    return get(conn, caller, conn.execute(insert.returning(jobs.c.id)).scalar_one())


def cancel(conn: sa.Connection, caller: Caller, job_id: int) -> Job:
    found = own_row(conn, caller, job_id, lock=True)
    if found["state"] in UNFINISHED:
        end(conn, found, "cancelled")
    elif found["state"] != "cancelled":
        raise ConflictError(f"Job {job_id} has already ended: {found['state']}.")
    return get(conn, caller, job_id)


def retry(conn: sa.Connection, caller: Caller, job_id: int) -> Job:
    """It runs as its creator, whoever retries it."""
    found = own_row(conn, caller, job_id, lock=True)
    if found["state"] not in ("failed", "cancelled"):
        raise ConflictError(f"Job {job_id} is {found['state']}; only a failed or cancelled job is retried.")
    if found["kind"] == "import" and not found["file"]:
        raise ConflictError(f"The file of job {job_id} is no longer kept. Import it again.")
    check_may_start(conn, caller)
    access = _access(caller) if caller.id == found["creator_id"] else {}
    blank = dict.fromkeys(("error", "progress", "started_at", "ended_at"))
    change(conn, found, state="queued", attempts=0, **blank, **access)
    return get(conn, caller, job_id)


def change(conn: sa.Connection, job: sa.RowMapping, **values: Any) -> None:
    """Change a locked job's state. Its lease ends, and the keys that belong to the lease with it."""
    if job["lease"]:
        conn.execute(keys.delete().where(keys.c.lease == job["lease"]))
    released = {"lease": None, "held_until": 0, "turn": job["turn"] + 1}
    conn.execute(jobs.update().where(jobs.c.id == job["id"]).values(released | values))


def end(conn: sa.Connection, job: sa.RowMapping, state: JobState, **values: Any) -> None:
    change(conn, job, state=state, ended_at=time.time(), **values)


def _access(caller: Caller) -> dict[str, Any]:
    return {"key_id": caller.key or None, "session_id": caller.session or None, "origin": caller.origin}
