"""What a restore keeps of the database that it replaces: who can get in, and the audit log.

A restore rolls content back. It must neither revive access that was revoked, nor break keys and passwords that
work.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, Self
from urllib.parse import unquote

import sqlalchemy as sa

from linkify.schemas.actors import ActorChange
from linkify_api.actors import first_keys
from linkify_api.actors import service as actor_service
from linkify_api.actors.sessions import end_sign_in
from linkify_api.db.tables import CONSENSUS_ID, actors, audit, invitations, keys, sessions

Row = dict[str, Any]


def _rows(conn: sa.Connection, table: sa.Table) -> list[Row]:
    return [dict(row) for row in conn.execute(sa.select(table).order_by(*table.primary_key)).mappings()]


def _without_id(row: Row) -> Row:
    return {name: value for name, value in row.items() if name != "id"}


@dataclass(frozen=True)
class Access:
    """The rows from before the restore."""

    rows: dict[sa.Table, list[Row]]

    @classmethod
    def read(cls, conn: sa.Connection) -> Self:
        return cls({table: _rows(conn, table) for table in (actors, keys, sessions, invitations, audit)})

    def carry_over(self, conn: sa.Connection) -> None:
        restored = {actor["name"]: actor for actor in _rows(conn, actors)}
        logged = set(conn.execute(sa.select(audit.c.at)).scalars())
        # A backup with entries that this log lacks is another install's, or is newer than this database.
        is_earlier = logged <= {entry["at"] for entry in self.rows[audit]}
        ids, same, added = {CONSENSUS_ID: CONSENSUS_ID}, set[int](), set[int]()
        for actor in self.rows[actors]:
            namesake = restored.get(actor["name"])
            if namesake and namesake["created_at"] == actor["created_at"]:
                ids[actor["id"]] = namesake["id"]
                same.add(namesake["id"])
            elif namesake and actor["admin"] and namesake["admin"]:
                ids[actor["id"]] = namesake["id"]
            elif actor["admin"] and not namesake:
                insert = actors.insert().values(_without_id(actor) | {"owner_id": None})
                ids[actor["id"]] = conn.execute(insert.returning(actors.c.id)).scalar_one()
                added.add(ids[actor["id"]])
        self._end_deleted(conn, [actor for actor in restored.values() if actor["id"] not in same])
        self._carry_sign_ins(conn, ids, added | same if is_earlier else added)
        self._carry_keys(conn, ids)
        if later := [_without_id(entry) for entry in self.rows[audit] if entry["at"] not in logged]:
            conn.execute(audit.insert(), sorted(later, key=itemgetter("at")))
        conn.execute(audit.insert().values(at=time.time(), actor="", action="restore", path=""))

    def _end_deleted(self, conn: sa.Connection, absent: Sequence[Row]) -> None:
        """Revoke the access of restored actors that the audit log shows as deleted since. Their votes stay."""
        deleted_at = {
            unquote(entry["path"].partition("?")[0].rpartition("/")[2]): entry["at"]
            for entry in self.rows[audit]
            if entry["action"] == "delete_actor" and entry["status"] in (204, None)
        }
        for actor in absent:
            if (at := deleted_at.get(actor["name"], 0)) > actor["created_at"]:
                working = keys.update().where(keys.c.actor_id == actor["id"], keys.c.revoked_at.is_(None))
                conn.execute(working.values(revoked_at=at))
                end_sign_in(conn, actor["id"])

    def _carry_sign_ins(self, conn: sa.Connection, ids: dict[int, int], chosen: set[int]) -> None:
        for actor in self.rows[actors]:
            if (actor_id := ids.get(actor["id"], 0)) in chosen:
                end_sign_in(conn, actor_id)
                rights = {"password": actor["password"], "admin": actor["admin"]}
                rights["owner_id"] = ids.get(actor["owner_id"])  # An owner may make the actor's keys.
                conn.execute(actors.update().where(actors.c.id == actor_id).values(rights))
                if actor_id != CONSENSUS_ID:  # Through the service, which makes the actor's scopes stale.
                    change = ActorChange(expert=actor["expert"], muted=actor["muted"])
                    actor_service.update(conn, actor["name"], change)
        for table in (sessions, invitations):
            for row in self.rows[table]:
                if ids.get(row["actor_id"]) in chosen:
                    _put(conn, table, row, ids)

    def _carry_keys(self, conn: sa.Connection, ids: dict[int, int]) -> None:
        restored = {key["digest"] for key in _rows(conn, keys)}
        for key in self.rows[keys]:
            if key["digest"] not in restored and key["actor_id"] in ids:
                # A configured key replaces the backup's at once, except a combiner's. Combiners of either install may
                # be running, so their key is replaced only at the next start.
                if not (key["hint"] or key["revoked_at"] or key["actor_id"] == CONSENSUS_ID):
                    first_keys.revoke_configured(conn, ids[key["actor_id"]], but=key["digest"])
                _put(conn, keys, key, ids)
            elif key["revoked_at"]:
                conn.execute(
                    keys.update().where(keys.c.digest == key["digest"]).values(revoked_at=key["revoked_at"])
                )
            elif key["actor_id"] == CONSENSUS_ID:  # A running combiner has renewed this key since the backup.
                _put(conn, keys, key, ids)


def _put(conn: sa.Connection, table: sa.Table, row: Row, ids: dict[int, int]) -> None:
    """Store a key, session or link under the ids that its actors have now."""
    renumbered = {name: ids.get(row[name]) for name in ("actor_id", "issuer_id") if name in row}
    conn.execute(table.delete().where(table.c.digest == row["digest"]))
    conn.execute(table.insert().values(_without_id(row) | renumbered))
