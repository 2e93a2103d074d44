"""Tagging runs that are repeated as jobs once people have reviewed, so that the taggers learn from the reviews."""

import time

import sqlalchemy as sa

from linkify.schemas.jobs import Retraining
from linkify_api.caller import Caller
from linkify_api.collections import service as collection_service
from linkify_api.db.database import Database
from linkify_api.db.tables import actors, batches, collections, jobs, keys, retrainings, scopes, whole_answers
from linkify_api.jobs.service import IS_UNFINISHED
from linkify_api.problems import ForbiddenError
from linkify_api.vocabularies import service as vocabularies

QUIET_SECONDS = 60
"""A job starts once nobody has reviewed for this long."""
LONGEST_WAIT_SECONDS = 600
"""Or, if the reviews go on, once the first of them has waited this long."""


def put(conn: sa.Connection, caller: Caller, wanted: Retraining) -> None:
    """In a write that runs alone. It replaces the caller's runs that could tag the same collection, and takes over
    the taggers of its own forerunner. With no taggers it only ends those runs."""
    if not caller.key or caller.lease:
        raise ForbiddenError("Retraining needs an API key that does not end with a job.")
    vocabularies.row(conn, wanted.vocabulary)
    c = retrainings.c
    collection_id = collection_service.row(conn, wanted.collection)["id"] if wanted.collection else None
    own = (c.creator_id == caller.id) & (c.vocabulary == wanted.vocabulary)
    before = conn.execute(sa.select(c.parameters).where(own, c.collection_id == collection_id)).scalar()
    overlapping = (
        (c.collection_id == collection_id) | c.collection_id.is_(None) if collection_id else sa.true()
    )
    conn.execute(retrainings.delete().where(own, overlapping))
    if wanted.taggers:
        parameters = wanted.model_dump(exclude={"vocabulary", "collection"})
        parameters["taggers"] = list(dict.fromkeys([*wanted.taggers, *(before["taggers"] if before else [])]))
        conn.execute(
            retrainings.insert().values(
                creator_id=caller.id,
                vocabulary=wanted.vocabulary,
                collection_id=collection_id,
                key_id=caller.key,
                origin=caller.origin,
                parameters=parameters,
                trained_at=time.time(),
            )
        )


def start_due(db: Database, now: float | None = None) -> None:
    for row in db.read_now(_due, now or time.time()):
        db.write_now(_start, row)


def _due(conn: sa.Connection, now: float) -> list[sa.RowMapping]:
    c = retrainings.c
    query = (
        sa.select(retrainings, collections.c.name.label("collection"))
        .outerjoin(collections)
        .where(sa.exists().where(keys.c.id == c.key_id, keys.c.revoked_at.is_(None)))
        .where(~sa.exists().where(jobs.c.id == c.job_id, IS_UNFINISHED))
    )
    return [
        row
        for row in conn.execute(query).mappings().all()
        if (times := _review_times(conn, row))
        and (max(times) < now - QUIET_SECONDS or min(times) < now - LONGEST_WAIT_SECONDS)
    ]


def _review_times(conn: sa.Connection, row: sa.RowMapping) -> list[float]:
    """The first and the last of people's votes, and of their answers for wholes, since the taggers last learnt."""
    people = sa.select(actors.c.id).where(actors.c.kind == "person", ~actors.c.muted)
    its_scopes = sa.select(scopes.c.id).where(scopes.c.vocabulary == row["vocabulary"])
    return [
        at
        for c in (batches.c, whole_answers.c)
        for at in conn.execute(
            sa.select(sa.func.min(c.at), sa.func.max(c.at)).where(
                c.actor_id.in_(people), c.scope_id.in_(its_scopes), c.at > row["trained_at"]
            )
        ).one()
        if at
    ]


def _start(conn: sa.Connection, row: sa.RowMapping) -> None:
    """Of several APIs that find a run due, only the first changes its row."""
    c, now = retrainings.c, time.time()
    update = retrainings.update().where(c.id == row["id"])
    if conn.execute(update.where(c.trained_at == row["trained_at"]).values(trained_at=now)).rowcount:
        insert = jobs.insert().values(
            kind="tag",
            parameters=row["parameters"] | {name: row[name] for name in ("vocabulary", "collection")},
            **{name: row[name] for name in ("creator_id", "key_id", "origin")},
            in_api=False,
            state="queued",
            created_at=now,
        )
        conn.execute(update.values(job_id=conn.execute(insert.returning(jobs.c.id)).scalar_one()))
