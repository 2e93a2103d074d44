"""A job's input or output file. It is kept in the database, in chunks, so that every API can read it."""

import secrets
import time
from collections.abc import Iterator
from typing import BinaryIO

import sqlalchemy as sa

from linkify import limits
from linkify_api.db.database import Database
from linkify_api.db.tables import job_files, jobs
from linkify_api.problems import NotFoundError

_CHUNK, _DELETED_AT_ONCE = 2**20, 16
_UNCLAIMED_SECONDS = 3600
"""After this long, chunks that no job names cannot be those of a file that is still being stored."""


def store(db: Database, file: BinaryIO) -> str:
    """In a transaction for each chunk, so that other writes go on. Returns the name for a job's `file`."""
    name, position = secrets.token_hex(16), 0
    while True:
        data = file.read(_CHUNK)
        db.write_now(_add, name, position, data)
        if len(data) < _CHUNK:  # The last chunk is short, even if that makes it empty.
            return name
        position += 1


def chunks(db: Database, name: str) -> Iterator[bytes]:
    position = 0
    while True:
        yield (data := db.read_now(_chunk, name, position))
        if len(data) < _CHUNK:
            return
        position += 1


def delete(db: Database, name: str) -> None:
    # No pass follows the last chunks, which a restore may have brought back by then.
    while db.write_now(_delete_some, name) == _DELETED_AT_ONCE:
        pass


def forget(db: Database, history_days: float) -> None:
    """Delete old jobs, and the files that are no longer kept."""
    now, later = time.time(), jobs.alias()
    newer_files = sa.select(sa.func.count()).where(
        later.c.creator_id == jobs.c.creator_id, later.c.ended_at > jobs.c.ended_at, later.c.file.is_not(None)
    )
    expired = jobs.c.file.is_not(None) & (
        (jobs.c.ended_at < now - limits.JOB_FILE_SECONDS)
        | (newer_files.scalar_subquery() >= limits.UNFINISHED_JOBS)
    )
    old = jobs.c.ended_at < now - max(history_days * 86_400, limits.JOB_FILE_SECONDS)
    unclaimed = sa.select(job_files.c.name).group_by(job_files.c.name)
    unclaimed = unclaimed.where(~sa.exists().where(jobs.c.file == job_files.c.name))
    unclaimed = unclaimed.having(sa.func.max(job_files.c.at) < now - _UNCLAIMED_SECONDS)

    def expire(conn: sa.Connection) -> list[str]:
        names = list(conn.execute(sa.select(jobs.c.file).where(expired).with_for_update()).scalars())
        conn.execute(jobs.update().where(jobs.c.file.in_(names)).values(file=None))
        conn.execute(jobs.delete().where(old))
        return names

    is_due = db.read_now(
        lambda conn: conn.execute(sa.select(jobs.c.id).where(expired | old).limit(1)).first()
    )
    names = db.write_now(expire) if is_due else []
    for name in {*names, *db.read_now(lambda conn: conn.execute(unclaimed).scalars().all())}:
        delete(db, name)


def _add(conn: sa.Connection, name: str, position: int, data: bytes) -> None:
    conn.execute(job_files.insert().values(name=name, position=position, at=time.time(), data=data))


def _chunk(conn: sa.Connection, name: str, position: int) -> bytes:
    query = sa.select(job_files.c.data).where(job_files.c.name == name, job_files.c.position == position)
    if (data := conn.execute(query).scalar()) is None:
        raise NotFoundError("The job's file is no longer kept.")
    return bytes(data)


def _delete_some(conn: sa.Connection, name: str) -> int:
    of_file = job_files.c.name == name
    some = sa.select(job_files.c.position).where(of_file).limit(_DELETED_AT_ONCE).correlate(None)
    return conn.execute(job_files.delete().where(of_file, job_files.c.position.in_(some))).rowcount
