"""The last runs of the combiners on a scope."""

import time
from typing import Any

import sqlalchemy as sa

from linkify.schemas.base import Page
from linkify.schemas.scopes import PastRun
from linkify_api.db.tables import runs
from linkify_api.paging import Paging, page_of
from linkify_api.scopes import service

KEPT = 100


def note(conn: sa.Connection, scope_id: int, version: int, **outcome: Any) -> None:
    conn.execute(runs.insert().values(scope_id=scope_id, version=version, at=time.time(), **outcome))
    oldest = (
        sa.select(runs.c.id)
        .where(runs.c.scope_id == scope_id)
        .order_by(runs.c.id.desc())
        .offset(KEPT)
        .limit(1)
    )
    conn.execute(
        runs.delete().where(
            runs.c.scope_id == scope_id, runs.c.id <= oldest.correlate(None).scalar_subquery()
        )
    )


def listing(conn: sa.Connection, name: str, paging: Paging) -> Page[PastRun]:
    """The newest first."""
    query = sa.select(runs).where(runs.c.scope_id == service.find(conn, name)["id"])
    return page_of(conn, query, paging, [runs.c.id], PastRun.from_rows, newest_first=True)
