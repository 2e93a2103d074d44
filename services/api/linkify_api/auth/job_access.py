"""A job acts for its creator, and only for as long as the key or session that started it works."""

import sqlalchemy as sa

from linkify_api.db.database import Query
from linkify_api.db.tables import jobs, keys, sessions


def creator_has_access(now: float | sa.BindParameter[float]) -> sa.ColumnElement[bool]:
    """A condition on a row of `jobs`."""
    by_key = sa.exists().where(keys.c.id == jobs.c.key_id, keys.c.revoked_at.is_(None))
    return by_key | sa.exists().where(sessions.c.id == jobs.c.session_id, sessions.c.expires_at > now)


def live_lease() -> Query:
    """Gives a row if the keys that belong to a lease still work."""
    now: sa.BindParameter[float] = sa.bindparam("now", 0.0)
    return sa.select(jobs.c.id).where(
        jobs.c.lease == sa.bindparam("lease", ""), jobs.c.held_until > now, creator_has_access(now)
    )
