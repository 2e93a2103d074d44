"""The review queue: the combiner's order, less what experts have done since."""

from collections.abc import Collection, Iterator
from itertools import chain, islice

import numpy as np
import sqlalchemy as sa
from pydantic import Field

from linkify.assessment import REASONS, Assessment, Gains, audits_due
from linkify.columnar.arrays import Ints, distinct_rows
from linkify.schemas.assessment import Dispute, QueueGroup, QueueItem, QueueOrder
from linkify.schemas.base import Address, Page, Slug
from linkify_api.caller import Caller
from linkify_api.collections import service as collections
from linkify_api.db.bulk import among, chunks
from linkify_api.db.tables import CONSENSUS_ID, coverage, nodes, votes
from linkify_api.inheritance import resolving
from linkify_api.ledger.siblings import REVIEWERS
from linkify_api.ledger.tables import COVERAGE, ONE, VOTES, counts_now, on_link
from linkify_api.nodes.addresses import find
from linkify_api.nodes.reading import briefs
from linkify_api.paging import Limit, Paging, page_of_list
from linkify_api.review import holds, reworded, wholes
from linkify_api.review.items import Waiting, items
from linkify_api.scopes import findings
from linkify_api.scopes import service as scopes

_CONTRADICTED, _EVERY = 200, 4


class CollectionFilter(Paging):
    collection: Slug | None = Field(default=None, description="Only this collection's resources.")


class QueueFilter(CollectionFilter):
    limit: Limit = 20
    order: QueueOrder = Field(
        default="helpful",
        description="`helpful`: what teaches most, with the audit mixed in. `finish`: what is unresolved, by "
        "concept. `wholes`: like `helpful`, but with the objectives, sections, categories, groups and near copies "
        "that one answer settles.",
    )
    concept: Address | None = Field(
        default=None, description="Only the batch of this concept's key or URL, in the finishing order."
    )


def listing(conn: sa.Connection, caller: Caller, name: str, wanted: QueueFilter) -> Page[QueueItem]:
    scope = scopes.for_tags(conn, name)
    concept = find(conn, wanted.concept, "concept", scope["vocabulary"]).id if wanted.concept else None
    order = waiting(
        conn,
        scope,
        "finish" if concept else wanted.order,
        concept,
        answered_by=caller.id,
        collection=wanted.collection,
    )
    taken = holds.read(conn, scope["id"], caller.id).others
    free = (one for one in order if taken.isdisjoint(one.nodes))
    return page_of_list(free, wanted, lambda some: items(conn, caller, scope["id"], some))


def waiting(
    conn: sa.Connection,
    scope: resolving.Scope,
    order: QueueOrder,
    concept: int | None = None,
    *,
    answered_by: int = 0,
    held: Collection[int] = (),
    collection: str | None = None,
    skipped: Collection[int] = (),
) -> Iterator[Waiting]:
    """In order, and read from the database only as far as it is consumed. What experts have done is left
    out, and so is what the actor `answered_by` has. A `held` resource or whole comes first."""
    scope_id = scope["id"]
    members = set(collections.member_ids(conn, collection).tolist()) if collection else None
    if (assessment := findings.assessment(conn, scope_id)) is None:
        return
    planned = _finishing(assessment, concept) if order == "finish" else _helpful(conn, scope_id, assessment)
    stranded = reworded.resources(conn, scope_id, REVIEWERS, answered_by) if concept is None else {}
    if stranded:
        again = [Waiting(resource, "reworded") for resource in stranded]
        planned = chain(again, (one for one in planned if one.resource not in stranded))
    answers = resolving.standing(conn, scope)
    heirs = resolving.bequests(conn, scope, answers=answers)
    if members is not None and order != "finish":
        # The helpful order is cut off at a length, and a collection's resources may all lie beyond it.
        planned = chain(
            planned, (Waiting(one, "unresolved") for one in assessment.unresolved.resource.tolist())
        )
    gains, reviewed_count = assessment.gains, assessment.report.reviewed
    if members is not None and order != "finish":
        gains = gains[np.isin(gains.resource, list(members))]
        reviewed_count = len(members & resolving.reviewed(conn, [scope_id]) - set(gains.resource.tolist()))
        planned = _with_own_audit(_once_each(planned, members), gains, reviewed_count)
    offered = []
    if order == "wholes":
        # An exception is asked by itself.
        closed = {part for part, bequest in heirs.items() if bequest.settles or not bequest.answers}
        closed |= resolving.reviewed(conn, [scope_id])
        if members is not None:
            closed |= set(assessment.gains.resource.tolist()) - members
        offered = wholes.open_wholes(
            conn, scope, assessment, closed, {*skipped, *(one.key for one in answers)}
        )
        planned = _with_wholes(planned, offered, gains, reviewed_count, len(answers), closed)
    first = next(iter(held)) if len(held) == 1 else None
    if kept := next((whole for whole in offered if whole.node in held), None):
        planned = chain([_asking(kept)], planned)
    elif first in stranded:
        planned = chain([Waiting(first or 0, "reworded")], planned)
    elif first and order == "wholes" and first not in assessment.gains.resource:
        pass  # A whole that has been answered since.
    elif first:
        reason = assessment.queue.reason[assessment.queue.resource == first]
        planned = chain([Waiting(first, REASONS[reason[0]] if len(reason) else "unresolved")], planned)
    if members is not None:
        planned = _once_each(planned, members)
    while some := list(islice(planned, 50)):
        ids = [one.resource for one in some]
        live = set(
            conn.execute(
                sa.select(nodes.c.id).where(among(conn, nodes.c.id, ids), nodes.c.status == "live")
            ).scalars()
        )
        looked, cast = (
            book.read(
                conn,
                scope_id,
                among(conn, c.source_id, ids),
                (c.actor_id + 0).in_(REVIEWERS) | (c.actor_id + 0 == answered_by),
            )
            for book in (COVERAGE, VOTES)
            for c in [book.table.c]
        )
        reviewed, own = set(looked.source.tolist()), set(looked.source[looked.actor == answered_by].tolist())
        voted = set(zip(cast.source.tolist(), cast.target.tolist(), strict=True))
        for one in some:
            # A dispute has reviews, and waits for another expert's.
            done = (
                one.resource in (own if one.reason == "disputed" else reviewed)
                or (one.resource, one.concept) in voted
            )
            if one.resource in heirs and one.reason in ("doubtful", "unresolved"):
                done = done or heirs[one.resource].settles
            if one.resource in live and (one.whole or not done or one.reason == "reworded"):
                yield one


def _asking(whole: wholes.Whole) -> Waiting:
    return Waiting(whole.node, "whole", whole=whole)


def _with_own_audit(planned: Iterator[Waiting], gains: Gains, reviewed: int) -> Iterator[Waiting]:
    """One collection's queue, with an audit of its resources, which are those of `gains`, in place of the scope's."""
    to_audit = iter(gains.resource.tolist())
    audited, asked = int(gains.audited.max(initial=0)), set[int]()
    for one in planned:
        while one.reason not in ("reworded", "disputed") and audited < audits_due(reviewed + len(asked)):
            if (resource := next(to_audit, None)) is None:
                break
            audited += 1
            if resource not in asked:
                asked.add(resource)
                yield Waiting(resource, "audit")
        if one.resource not in asked:
            asked.add(one.resource)
            yield Waiting(one.resource, "unresolved") if one.reason == "audit" else one


def _with_wholes(
    singles: Iterator[Waiting],
    offered: list[wholes.Whole],
    gains: Gains,
    reviewed: int,
    answers: int,
    closed: Collection[int],
) -> Iterator[Waiting]:
    """First the wholes that gain more than any one resource, with the audit mixed in. Then the order of `singles`,
    in which a doubtful part stands for its whole."""
    whole_of = {part: whole for whole in reversed(offered) for part in whole.parts}
    best = gains.gain[~np.isin(gains.resource, [*whole_of, *closed])].max(initial=0)
    asked, audited = set[int](), set[int]()
    for one in singles:
        if one.reason not in ("reworded", "disputed"):
            singles = chain([one], singles)
            break
        yield one
    to_audit = iter(gains.resource.tolist())
    for whole in offered:
        if whole.kind == "objective" or whole.gain >= best:
            while (done := reviewed + len(audited)) < audits_due(done + answers + len(asked)):
                if (resource := next(to_audit, None)) is None:
                    break
                audited.add(resource)
                yield Waiting(resource, "audit")
            asked.add(whole.node)
            yield _asking(whole)
    for one in singles:
        if one.reason in ("doubtful", "unresolved") and (its := whole_of.get(one.resource)):
            if its.node not in asked:
                asked.add(its.node)
                yield _asking(its)
        elif one.resource not in audited:
            yield one


def _finishing(assessment: Assessment, concept: int | None) -> Iterator[Waiting]:
    rows = (
        assessment.unresolved
        if concept is None
        else assessment.unresolved[assessment.unresolved.concept == concept]
    )
    for part in chunks(len(rows), 1000):
        for resource, likeliest in zip(
            rows.resource[part].tolist(), rows.concept[part].tolist(), strict=True
        ):
            yield Waiting(resource, "unresolved", likeliest)


def _once_each(planned: Iterator[Waiting], members: set[int]) -> Iterator[Waiting]:
    """The first entry of each of these resources."""
    left = set(members)
    for one in planned:
        if one.whole:
            yield one
        elif one.resource in left:
            left.remove(one.resource)
            yield one


def _helpful(conn: sa.Connection, scope_id: int, assessment: Assessment) -> Iterator[Waiting]:
    """Derived votes are in no tensor, so the resources on which they contradict the consensus join here."""
    contradicted, seen = iter(_contradicted(conn, scope_id)), set()
    queue, done = assessment.queue, assessment.report.reviewed
    for at, (resource, reason) in enumerate(zip(queue.resource.tolist(), queue.reason.tolist(), strict=True)):
        extra = [Waiting(other, "contradicted") for other in islice(contradicted, (done + at) % _EVERY == 0)]
        for one in (*extra, Waiting(resource, REASONS[reason])):
            if one.resource not in seen:
                seen.add(one.resource)
                yield one


def _contradicted(conn: sa.Connection, scope_id: int) -> list[int]:
    consensus = votes.alias()
    verdict = sa.select(consensus.c.yes).where(
        on_link(consensus, votes), consensus.c.actor_id == CONSENSUS_ID, counts_now(consensus)
    )
    reviewed = sa.exists().where(
        coverage.c.scope_id == scope_id,
        coverage.c.source_id == votes.c.source_id,
        (coverage.c.actor_id + 0).in_(REVIEWERS),
        counts_now(coverage),
    )
    query = sa.select(votes.c.source_id).where(
        votes.c.scope_id + 0 == scope_id,  # Or SQLite reads the whole scope, not the index of derived votes.
        votes.c.derived == ONE,
        counts_now(votes),
        sa.func.coalesce(verdict.scalar_subquery(), 0) != votes.c.yes,
        ~reviewed,
    )
    surest = query.order_by(sa.func.coalesce(votes.c.score, 0).desc(), votes.c.source_id).limit(_CONTRADICTED)
    return list(conn.execute(surest).scalars())


def groups(conn: sa.Connection, caller: Caller, name: str, wanted: CollectionFilter) -> Page[QueueGroup]:
    """The largest first. What another reviewer holds, or the caller has skipped, is not counted."""
    scope_id = scopes.for_tags(conn, name)["id"]
    members = collections.member_ids(conn, wanted.collection) if wanted.collection else None
    concepts: Ints = np.empty(0, np.int64)
    if assessment := findings.assessment(conn, scope_id):
        held, resources = holds.read(conn, scope_id, caller.id), assessment.unresolved.resource
        free = ~np.isin(resources, [*held.others, *held.skipped])
        if members is not None:
            free &= np.isin(resources, members)
        concepts = assessment.unresolved.concept[free]
    starts = np.sort(distinct_rows(concepts))
    sizes = zip(concepts[starts].tolist(), np.diff(starts, append=len(concepts)).tolist(), strict=True)

    def render(some: list[tuple[int, int]]) -> list[QueueGroup]:
        shown = briefs(conn, caller, (concept for concept, _ in some))
        return [QueueGroup(concept=shown[concept], resources=size) for concept, size in some]

    return page_of_list(sorted(sizes, key=lambda group: -group[1]), wanted, render)


def disputes(conn: sa.Connection, caller: Caller, name: str, wanted: CollectionFilter) -> Page[Dispute]:
    """Ties first."""
    assessment = findings.assessment(conn, scopes.find(conn, name)["id"])
    columns = [column.tolist() for column in assessment.disputes.columns().values()] if assessment else []

    def render(some: list[tuple[int, ...]]) -> list[Dispute]:
        shown = briefs(conn, caller, (end for row in some for end in row[:2]))
        return [
            Dispute(source=shown[source], target=shown[target], yes=yes, no=no, held=yes + no == 0)
            for source, target, yes, no in some
        ]

    rows = list(zip(*columns, strict=True))
    if wanted.collection:
        members = set(collections.member_ids(conn, wanted.collection).tolist())
        rows = [row for row in rows if not members.isdisjoint(row[:2])]
    return page_of_list(rows, wanted, render)
