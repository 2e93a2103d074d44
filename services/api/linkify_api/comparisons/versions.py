"""A version of a tagger: an actor's votes now, its votes at an earlier time, or a votes file."""

from dataclasses import dataclass, replace
from typing import BinaryIO

import numpy as np
import sqlalchemy as sa

from linkify.columnar.arrays import Ints, distinct
from linkify.columnar.packing import is_packed
from linkify.consensus.tensor import Coverage, Votes
from linkify.errors import InputError
from linkify.names.actors import stored_spellings
from linkify.schemas.relations import End
from linkify.votes.ballots import Axis, Ballots, read_blocks
from linkify.votes.reshaping import Known
from linkify.votes_file import read_votes
from linkify_api.db.tables import CONSENSUS_ID, batches, journal
from linkify_api.ledger.tables import TABLES, Entries
from linkify_api.problems import GoneError, NotFoundError
from linkify_api.uploads.resolving import resolve


@dataclass(frozen=True)
class Version:
    name: str
    looked: Ints
    """The ids of the resources that it has covered or voted on, in ascending order."""
    resource: Ints
    concept: Ints
    """With `resource`, the ids of the ends of its yeses."""


def _of_entries(name: str, cast: Entries, looked: Entries) -> Version:
    resources = distinct(np.concatenate([cast.source, looked.source]))
    return Version(name, resources, cast.source[cast.yes], cast.target[cast.yes])


def current(conn: sa.Connection, scope_id: int, actor: sa.RowMapping) -> Version:
    read = (ledger.read(conn, scope_id, ledger.table.c.actor_id == actor["id"]) for ledger in TABLES)
    version = _of_entries(actor["name"], *read)
    if not len(version.looked):
        raise InputError(f"{actor['name']!r} has no votes in this scope")
    return version


def earlier(conn: sa.Connection, scope_id: int, actor: sa.RowMapping, upload: int | None) -> Version:
    """The actor's votes as an upload left them or, with none, before their last change."""
    name = actor["name"]
    if actor["id"] == CONSENSUS_ID:
        raise InputError("earlier results of the consensus are not kept; compare it with another actor")
    theirs = sa.select(sa.func.max(batches.c.id)).where(
        batches.c.actor_id == actor["id"], batches.c.scope_id == scope_id, batches.c.number.is_not(None)
    )
    if upload:
        # An upload that changed nothing has no batch, but the journal has its place.
        place = sa.select(sa.func.max(journal.c.position)).where(
            journal.c.staging_id == upload, journal.c.scope_id == scope_id
        )
        last = conn.scalar(theirs.where(batches.c.staging_id == upload)) or conn.scalar(place)
        if last is None:
            raise NotFoundError(f"No upload {upload} to this scope is known.")
    else:
        changes = (
            sa.exists().where(column == batches.c.id, column.is_not(None))
            for ledger in TABLES
            for column in (ledger.table.c.added, ledger.table.c.removed)
        )
        last = (conn.scalar(theirs.where(sa.or_(*changes))) or 1) - 1
    reached = sa.select(sa.func.max(batches.c.number)).where(
        batches.c.actor_id == actor["id"], batches.c.id <= last
    )
    if (conn.scalar(reached) or 0) < actor["forgotten"]:
        raise GoneError(f"The votes that {name!r} had then are older than the history that is kept.")
    read = (
        ledger.read(
            conn,
            scope_id,
            c.actor_id == actor["id"],
            c.added <= last,
            c.removed.is_(None) | (c.removed > last),
            ever=True,
        )
        for ledger in TABLES
        for c in [ledger.table.c]
    )
    when = f"as of upload {upload}" if upload else "before its last change"
    version = _of_entries(f"{name} {when}", *read)
    if not len(version.looked):
        raise InputError(
            f"{name!r} had no votes in this scope {when}; name another actor, or give a votes file"
        )
    return version


def read_ballots(file: BinaryIO, known: Known) -> Ballots:
    """A votes file, or the packed ballots that the client sends."""
    packed = is_packed(file.read(9))
    file.seek(0)
    if not packed:
        return read_votes(file, "the file", known=known)
    blocks = [block for _, block in read_blocks(file)]
    lines = blocks[0].lines
    return replace(
        blocks[0],
        resources=[name for block in blocks for name in block.resources],
        votes=Votes.joined([block.votes for block in blocks]),
        coverage=Coverage.joined([block.coverage for block in blocks]),
        lines=lines and lines | {"resources": np.concatenate([block.lines["resources"] for block in blocks])},
    )


def of_ballots(
    conn: sa.Connection, ballots: Ballots, actor: str, vocabulary: str, base_url: str | None
) -> Version:
    """Of a file with several actors, only this one's rows count."""
    spelt = stored_spellings(ballots.actors, [actor])
    several = len(set(spelt)) > 1
    if several and actor not in spelt:
        raise InputError(f"the file has several actors, and none is {actor!r}", ballots.source)
    chosen = np.array([-1 if several and name != actor else 0 for name in spelt], np.int64)

    def ids(axis: Axis, sort: End, holder: str | None) -> Ints:
        names = getattr(ballots, axis)
        found = resolve(
            conn, names, sort, vocabulary, base_url, error_at=lambda cause, at: ballots.error(cause, axis, at)
        ).nodes
        for at, node in enumerate(found):
            if node is None or node.vocabulary != holder:
                raise ballots.error(f"the {sort} {names[at]!r} is unknown", axis, at)
        return np.array([node.id for node in found if node], np.int64)

    cast, looked = ballots.resolved(
        chosen, ids("resources", "resource", None), ids("concepts", "concept", vocabulary)
    )
    resources = distinct(np.concatenate([cast.resource, looked.resource]))
    return Version(ballots.source or "the file", resources, cast.resource[cast.yes], cast.concept[cast.yes])
