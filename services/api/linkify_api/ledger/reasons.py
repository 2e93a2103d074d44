"""The texts of votes' reasons, each stored once. A vote holds the id of its reason as a part of its value."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import sqlalchemy as sa

from linkify.columnar.arrays import Ints
from linkify.schemas.assessment import GivenReason
from linkify_api.db.bulk import CHUNK, among
from linkify_api.db.dialects import given_rows, upsert
from linkify_api.db.tables import actors, reasons, votes
from linkify_api.ledger.tables import counts_now

_SHOWN = 3
_GRACE_SECONDS = 3_600
"""An upload saves its reasons before its votes, so a reason that no vote has yet is kept for this long."""

TEXT = sa.select(reasons.c.text).where(reasons.c.id == votes.c.reason_id).scalar_subquery().label("reason")
"""A column for queries of `votes`."""


def save(conn: sa.Connection, texts: Sequence[str | None]) -> Ints:
    """The id of each text, stored if new, or 0 for an empty one."""
    digests = {text: hashlib.sha256(text.encode()).hexdigest() for text in set(texts) if text}
    ids: dict[str, int] = {}
    if digests:
        wanted = given_rows(conn, [(digest,) for digest in digests.values()], digest=sa.Text)
        touch = reasons.update().where(reasons.c.digest.in_(sa.select(wanted.c.digest)))
        named, now = (reasons.c.digest, reasons.c.id), time.time()
        ids = dict(conn.execute(touch.values(at=now).returning(*named)).all())
        if new := sorted((digest, text) for text, digest in digests.items() if digest not in ids):
            given = given_rows(conn, new, digest=sa.Text, text=sa.Text)
            rows = sa.select(*given.c, sa.literal(now)).where(sa.true())
            insert = upsert(conn, reasons).from_select(["digest", "text", "at"], rows)
            insert = insert.on_conflict_do_update(index_elements=["digest"], set_={"at": now})
            ids |= dict(conn.execute(insert.returning(*named)).all())
    return np.array([ids[digests[text]] if text else 0 for text in texts], np.int64)


def load(conn: sa.Connection, ids: list[int]) -> dict[int, str]:
    return dict(
        conn.execute(sa.select(reasons.c.id, reasons.c.text).where(among(conn, reasons.c.id, ids))).all()
    )


def given_on(conn: sa.Connection, scope_id: int, sources: list[int]) -> Sequence[sa.RowMapping]:
    """The current votes on these nodes that have a reason, experts' first."""
    query = (
        sa.select(
            votes.c.source_id,
            votes.c.target_id,
            actors.c.name.label("actor"),
            actors.c.muted,
            votes.c.yes.label("vote"),
            TEXT,
        )
        .join_from(votes, actors, actors.c.id == votes.c.actor_id)
        .where(votes.c.scope_id == scope_id, among(conn, votes.c.source_id, sources))
        .where(
            (votes.c.reason_id + 0).is_not(None), counts_now(votes)
        )  # `+ 0`: search by source, not by reason.
        .order_by(actors.c.expert.desc(), actors.c.name)
    )
    return conn.execute(query).mappings().all()


def by_link(
    conn: sa.Connection, scope_id: int, sources: list[int]
) -> defaultdict[tuple[int, int], list[GivenReason]]:
    """For a reviewer: the first few reasons of unmuted actors on each link from these nodes."""
    found = defaultdict[tuple[int, int], list[GivenReason]](list)
    for row in given_on(conn, scope_id, sources):
        if not row["muted"] and len(shown := found[row["source_id"], row["target_id"]]) < _SHOWN:
            shown.append(GivenReason.model_validate(dict(row)))
    return found


def forgetting() -> sa.Delete:
    """Purges reasons whose votes are gone from the history too. Repeat it until it finds none."""
    used = sa.exists().where(votes.c.reason_id == reasons.c.id, votes.c.reason_id.is_not(None))
    old = reasons.c.at < time.time() - _GRACE_SECONDS
    some = sa.select(reasons.c.id).where(old, ~used).limit(CHUNK).correlate(None)
    return reasons.delete().where(reasons.c.id.in_(some), old)
