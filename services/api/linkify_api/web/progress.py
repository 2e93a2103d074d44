"""Where a collection stands on its way from an import to a report, and what to do next."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import sqlalchemy as sa

from linkify import kinds
from linkify.schemas.collections import Collection
from linkify.schemas.jobs import UNFINISHED, Job
from linkify.schemas.scopes import Scope
from linkify_api.alignments import service as alignments
from linkify_api.collections import service as collections
from linkify_api.db.tables import actors, coverage, jobs, links, members, nodes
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
    needs_tagging: bool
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
        if self.needs_tagging or self.is_tagging:
            return "tag"
        return "review" if self.left or self.is_combining else "download"


def of(conn: sa.Connection, collection: Collection) -> list[Progress]:
    """One for each vocabulary that the collection is aligned to."""
    return [
        _progress(conn, collection, vocabulary, limits)
        for vocabulary, limits in alignments.stored_limits(conn, collection.name).items()
    ]


def _progress(conn: sa.Connection, collection: Collection, vocabulary: str, limits: list[str]) -> Progress:
    its_scopes = scopes.listing(conn, scopes.ScopeFilter(vocabulary=vocabulary)).items
    scope_ids = [scopes.find(conn, scope.name)["id"] for scope in its_scopes]
    member_ids = collections.member_ids(conn, collection.name)
    unresolved = []
    for scope, scope_id in zip(its_scopes, scope_ids, strict=True):
        found = findings.assessment(conn, scope_id)
        unresolved.append((scope, int(np.isin(member_ids, found.unresolved.resource).sum()) if found else 0))

    job = _latest_tagging(conn, collection.name, vocabulary)
    # A finished run has passed over what it could not tag, such as an exercise without text.
    tried_until = job.started_at.timestamp() if job and job.state == "done" and job.started_at else 0
    other_limits = job is not None and job.parameters.get("within", []) not in ([], limits)
    return Progress(
        vocabulary=vocabulary,
        title=vocabularies.row(conn, vocabulary)["title"],
        limits=limits,
        job=job,
        needs_tagging=other_limits or _has_untried(conn, collection, scope_ids, tried_until),
        unresolved=sorted(unresolved, key=lambda one: -one[1]),
    )


def _latest_tagging(conn: sa.Connection, collection: str, vocabulary: str) -> Job | None:
    """Whoever started it."""
    given = {"collection": collection, "vocabulary": vocabulary}
    query = sa.select(jobs, actors.c.name.label("creator")).join_from(jobs, actors)
    query = query.where(
        jobs.c.kind == "tag", *(jobs.c.parameters[name].as_string() == value for name, value in given.items())
    )
    found = conn.execute(query.order_by(jobs.c.id.desc()).limit(1)).mappings().first()
    return Job(**found) if found else None


def _has_untried(conn: sa.Connection, collection: Collection, scope_ids: list[int], since: float) -> bool:
    """Whether an exercise that came after `since` has no tag, and nobody has looked at it. In a collection without
    exercises, any resource counts."""
    exercises = sorted(kinds.ASSESSING & collection.kinds.keys())
    newest = (
        sa.select(nodes.c.id, nodes.c.created_at)
        .join_from(members, nodes, nodes.c.id == members.c.node_id)
        .where(members.c.collection_id == collections.row(conn, collection.name)["id"])
        .where(nodes.c.status == "live", nodes.c.kind.in_(exercises) if exercises else sa.true())
        .order_by(members.c.node_id.desc())
        .limit(_NEWEST)
        .subquery()
    )
    untried = sa.select(newest.c.id).where(
        newest.c.created_at > since,
        *(
            ~sa.exists().where(c.source_id == newest.c.id, c.scope_id.in_(scope_ids))
            for c in (links.c, coverage.c)
        ),
    )
    return conn.execute(untried.limit(1)).first() is not None
