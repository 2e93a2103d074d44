"""Retracts everyone's votes and coverage on something that is being deleted."""

import sqlalchemy as sa

from linkify_api.caller import Caller
from linkify_api.db.database import Query
from linkify_api.db.tables import CONSENSUS_ID, actors, coverage, links, scopes, votes
from linkify_api.ledger.edits import Edit, apply_now
from linkify_api.ledger.linkers import IS_LINKER
from linkify_api.ledger.staging import wait_for_uploads
from linkify_api.ledger.tables import COVERAGE, VOTES, Entries
from linkify_api.problems import ConflictError, ForbiddenError


def on_links(conn: sa.Connection, which: sa.ColumnElement[bool]) -> list[Edit]:
    """The edits that retract all votes on the links that meet a condition."""
    edits = []
    for scope_id in conn.execute(sa.select(links.c.scope_id).where(which).distinct()).scalars().all():
        chosen = sa.select(links.c.source_id, links.c.target_id).where(which, links.c.scope_id == scope_id)
        old = VOTES.read(conn, scope_id, sa.tuple_(votes.c.source_id, votes.c.target_id).in_(chosen))
        edits.append(Edit.between(VOTES, scope_id, old, Entries.none(), swept=True))
    return edits


def on_nodes(conn: sa.Connection, ids: Query) -> list[Edit]:
    """The edits that retract all votes and coverage on these nodes."""
    edits = on_links(conn, links.c.source_id.in_(ids) | links.c.target_id.in_(ids))
    covered = sa.exists().where(coverage.c.scope_id == scopes.c.id, coverage.c.source_id.in_(ids))
    for scope_id in conn.execute(sa.select(scopes.c.id).where(covered)).scalars().all():
        old = COVERAGE.read(conn, scope_id, coverage.c.source_id.in_(ids))
        edits.append(Edit.between(COVERAGE, scope_id, old, Entries.none(), swept=True))
    return edits


def in_scopes(conn: sa.Connection, which: sa.ColumnElement[bool]) -> list[Edit]:
    """The edits that retract all votes and coverage in the scopes that meet a condition."""
    return [
        Edit.between(ledger, scope_id, ledger.read(conn, scope_id), Entries.none(), swept=True)
        for scope_id in conn.execute(sa.select(scopes.c.id).where(which)).scalars().all()
        for ledger in (VOTES, COVERAGE)
    ]


def automatic_actors(conn: sa.Connection) -> list[int]:
    """The consensus and the linkers, whose votes are no reason to keep anything."""
    return [CONSENSUS_ID, *conn.execute(sa.select(actors.c.id).where(IS_LINKER)).scalars()]


def retract_all(conn: sa.Connection, caller: Caller, edits: list[Edit], what: str, force: bool) -> None:
    """Apply retracting edits, in a write that runs alone. Removing other actors' votes takes an admin and `force`."""
    others = {int(actor) for edit in edits for actor in edit.actors()} - {caller.id, *automatic_actors(conn)}
    if others and not (caller.admin and force):
        have = "1 other actor has" if len(others) == 1 else f"{len(others)} other actors have"
        if not caller.admin:
            raise ForbiddenError(f"{have} voted on {what}, so only an admin may delete it.")
        raise ConflictError(
            f"{have} voted on {what}. Pass `force=true` to delete their votes too.", "needs-force"
        )
    wait_for_uploads(conn)
    apply_now(conn, edits)
