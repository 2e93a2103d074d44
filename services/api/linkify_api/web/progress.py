"""Where a collection stands on its way from an import to a report, and what to do next."""

from dataclasses import dataclass
from math import inf
from typing import Literal

import numpy as np
import sqlalchemy as sa

from linkify import kinds
from linkify.schemas.collections import Collection
from linkify.schemas.jobs import UNFINISHED, Job
from linkify.schemas.scopes import Scope
from linkify_api.alignments import service as alignments
from linkify_api.collections import service as collections
from linkify_api.db.bulk import among
from linkify_api.db.dialects.lateral import one_of
from linkify_api.db.tables import actors, batches, coverage, jobs, links, members, nodes
from linkify_api.db.tables import scopes as scope_table
from linkify_api.ledger.tables import counts_now
from linkify_api.scopes import findings
from linkify_api.scopes import service as scopes
from linkify_api.vocabularies import service as vocabularies

Step = Literal["tag", "review", "download"]
_NEWEST = 500
"""How many of a collection's newest resources are checked for one that nobody has tried to tag."""


@dataclass(frozen=True)
class Progress:
    """A collection's progress with one vocabulary."""

    vocabulary: str
    title: str
    limits: list[str]
    job: Job | None
    """The latest run of the taggers."""
    was_tagged: bool
    """Whether algorithms have tagged it, in a job or not."""
    has_new_limits: bool
    """Whether its grades or strands have changed since then."""
    has_untried: bool
    unresolved: list[tuple[Scope, int]]
    """Each of the vocabulary's scopes, with how many of the collection's resources wait for a review in it. The
    scope with the most comes first."""

    @property
    def is_tagging(self) -> bool:
        return self.job is not None and self.job.state in UNFINISHED

    @property
    def is_combining(self) -> bool:
        return any(scope.assessed_version < scope.version for scope, _ in self.unresolved)

    @property
    def left(self) -> int:
        return sum(count for _, count in self.unresolved)

    @property
    def step(self) -> Step:
        if self.has_untried or self.has_new_limits or self.is_tagging:
            return "tag"
        return "review" if self.left or self.is_combining else "download"


def of(conn: sa.Connection, collection: Collection) -> list[Progress]:
    """One for each vocabulary that it is aligned to or, if there is none, that algorithms have tagged it with."""
    newest = _newest(conn, collection)
    votes_at = _algorithms_votes(conn, newest)
    chosen = alignments.stored(conn, collection.name) or dict.fromkeys(sorted(votes_at), alignments.UNLIMITED)
    return [
        _progress(conn, collection, vocabulary, limits, newest, votes_at.get(vocabulary, 0))
        for vocabulary, limits in chosen.items()
    ]


def _progress(
    conn: sa.Connection,
    collection: Collection,
    vocabulary: str,
    limits: alignments.Limits,
    newest: sa.Subquery,
    votes_at: float,
) -> Progress:
    its_scopes = scopes.listing(conn, scopes.ScopeFilter(vocabulary=vocabulary)).items
    scope_ids = [scopes.find(conn, scope.name)["id"] for scope in its_scopes]
    member_ids = collections.member_ids(conn, collection.name)
    unresolved = []
    for scope, scope_id in zip(its_scopes, scope_ids, strict=True):
        found = findings.assessment(conn, scope_id)
        unresolved.append((scope, int(np.isin(member_ids, found.unresolved.resource).sum()) if found else 0))

    job = _latest_tagging(conn, collection.name, vocabulary)
    tagged_at = votes_at
    if job:
        # The votes of a job that was cancelled or failed are not a whole run.
        is_its_own = (
            job.created_at.timestamp() <= votes_at <= (job.ended_at.timestamp() if job.ended_at else inf)
        )
        done = job if job.state == "done" else _latest_tagging(conn, collection.name, vocabulary, "done")
        tagged_at = max(0 if is_its_own else votes_at, done.created_at.timestamp() if done else 0)
    return Progress(
        vocabulary=vocabulary,
        title=vocabularies.row(conn, vocabulary)["title"],
        limits=limits.within,
        job=job,
        was_tagged=bool(votes_at),
        has_new_limits=0 < tagged_at < (limits.changed_at or 0),
        # A run has passed over what it could not tag, such as an exercise without text.
        has_untried=_has_untried(conn, newest, scope_ids, tagged_at),
        unresolved=sorted(unresolved, key=lambda one: -one[1]),
    )


def _latest_tagging(
    conn: sa.Connection, collection: str, vocabulary: str, state: str | None = None
) -> Job | None:
    """Whoever started it."""
    given = {"collection": collection, "vocabulary": vocabulary}
    query = sa.select(jobs, actors.c.name.label("creator")).join_from(jobs, actors)
    query = query.where(
        jobs.c.kind == "tag", *(jobs.c.parameters[name].as_string() == value for name, value in given.items())
    )
    query = query.where(jobs.c.state == state) if state else query
    found = conn.execute(query.order_by(jobs.c.id.desc()).limit(1)).mappings().first()
    return Job(**found) if found else None


def _newest(conn: sa.Connection, collection: Collection) -> sa.Subquery:
    """Its newest exercises or, if it has none, resources of any kind."""
    exercises = sorted(kinds.ASSESSING & collection.kinds.keys())
    return (
        sa.select(nodes.c.id, nodes.c.created_at)
        .join_from(members, nodes, nodes.c.id == members.c.node_id)
        .where(members.c.collection_id == collections.row(conn, collection.name)["id"])
        .where(nodes.c.status == "live", nodes.c.kind.in_(exercises) if exercises else sa.true())
        .order_by(members.c.node_id.desc())
        .limit(_NEWEST)
        .subquery()
    )


def _algorithms_votes(conn: sa.Connection, resources: sa.Subquery) -> dict[str, float]:
    """By vocabulary, when an algorithm last looked at one of these resources."""
    of_tags = sa.select(scope_table.c.id).where(scope_table.c.vocabulary.is_not(None), scopes.EXISTING)
    found = sa.select(coverage.c.added).where(
        one_of(coverage.c.scope_id, of_tags),
        one_of(coverage.c.source_id, sa.select(resources.c.id)),
        counts_now(coverage),
    )
    added = conn.execute(found.distinct()).scalars().all()
    query = sa.select(scope_table.c.vocabulary, sa.func.max(batches.c.at)).join_from(batches, scope_table)
    query = query.join(actors, actors.c.id == batches.c.actor_id).where(
        among(conn, batches.c.id, list(added)), actors.c.kind == "algorithm"
    )
    return dict(conn.execute(query.group_by(scope_table.c.vocabulary)).all())


def _has_untried(conn: sa.Connection, resources: sa.Subquery, scope_ids: list[int], since: float) -> bool:
    """Whether one of these resources came after `since`, has no tag, and nobody has looked at it."""
    untried = sa.select(resources.c.id).where(
        resources.c.created_at > since,
        *(
            ~sa.exists().where(c.source_id == resources.c.id, c.scope_id.in_(scope_ids))
            for c in (links.c, coverage.c)
        ),
    )
    return conn.execute(untried.limit(1)).first() is not None
