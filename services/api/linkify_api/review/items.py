"""What the queue shows of a resource or a whole: its candidates, and a whole's samples."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from linkify.schemas.assessment import Candidate, OfferedWhole, QueueItem, Reason
from linkify.schemas.nodes import Node
from linkify_api.alignments import service as alignments
from linkify_api.caller import Caller
from linkify_api.db.bulk import among
from linkify_api.db.tables import CONSENSUS_ID, nodes, scopes, votes
from linkify_api.ledger import reasons
from linkify_api.ledger.siblings import REVIEWERS
from linkify_api.ledger.tables import VOTES
from linkify_api.nodes.reading import SearchFilter, briefs, search
from linkify_api.review import reworded, sets, wholes

CANDIDATES = 9
"""One for each number key."""
_POLLED = 40
"""The most parts whose candidates make up those of their whole."""
_BY_TITLE = 3
"""The most candidates that a whole's title adds."""


@dataclass(frozen=True)
class Waiting:
    resource: int
    reason: Reason
    concept: int | None = None
    whole: wholes.Whole | None = None

    @property
    def nodes(self) -> set[int]:
        """What its reviewer holds."""
        return {self.resource, *(self.whole.parts if self.whole else ())}


def items(conn: sa.Connection, caller: Caller, scope_id: int, some: list[Waiting]) -> list[QueueItem]:
    singles = iter(_of_resources(conn, caller, scope_id, [one for one in some if not one.whole]))
    return [_of_whole(conn, caller, scope_id, one.whole) if one.whole else next(singles) for one in some]


def _of_whole(conn: sa.Connection, caller: Caller, scope_id: int, whole: wholes.Whole) -> QueueItem:
    """A candidate's probability is its mean over the parts, and it is accepted if most of them have it."""
    polled = [Waiting(part, "doubtful") for part in wholes.spread(whole.parts, _POLLED)]
    by_concept = defaultdict(list)
    for item in _of_resources(conn, caller, scope_id, polled):
        for one in item.candidates:
            by_concept[one.concept.id].append(one)
    candidates = [
        Candidate(
            concept=same[0].concept,
            probability=round(sum(one.probability for one in same) / len(polled), 4),
            accepted=2 * sum(one.accepted for one in same) > len(polled),
            reasons=max(same, key=lambda one: one.probability).reasons,
        )
        for same in by_concept.values()
    ]
    candidates.sort(key=lambda one: (-one.probability, -len(by_concept[one.concept.id]), one.concept.id))
    samples = wholes.samples(conn, whole)
    others = [part for part in whole.parts if part not in samples][: sets.MOST_MEMBERS]
    shown = briefs(conn, caller, [whole.node, *samples, *others])
    if whole.field == "whole":
        listed = {one.concept.id for one in candidates[: CANDIDATES - _BY_TITLE]}
        named = _named_by(conn, caller, scope_id, shown[whole.node].title, samples[0])
        voted = {one.concept.id: one for one in candidates}
        added = [
            voted.get(one.id) or Candidate(concept=one, probability=0, accepted=False)
            for one in named
            if one.id not in listed
        ][:_BY_TITLE]
        rest, room = [one for one in candidates if one not in added], CANDIDATES - len(added)
        candidates = [*rest[:room], *added, *rest[room:]]
    return QueueItem(
        resource=shown[whole.node],
        reason="whole",
        candidates=[one for at, one in enumerate(candidates) if at < CANDIDATES or one.accepted],
        whole=OfferedWhole(
            kind=whole.kind,
            field=whole.field,
            size=len(whole.parts),
            samples=[shown[part] for part in samples],
            others=[shown[part] for part in others],
        ),
    )


def _named_by(conn: sa.Connection, caller: Caller, scope_id: int, title: str, part: int) -> list[Node]:
    """The concepts within a part's grades or strands that have every word of its whole's title.

    Exercises such as `62 × 87` give the taggers few words, where "Multiply whole numbers" names the standard.
    """
    vocabulary = conn.execute(sa.select(scopes.c.vocabulary).where(scopes.c.id == scope_id)).scalar_one()
    wanted = SearchFilter(q=title[:500], vocabulary=vocabulary, limit=CANDIDATES)
    if not (title.strip() and search(conn, caller, wanted).items):  # Quicker than finding what is inside.
        return []
    inside = alignments.concepts_for_resource(conn, part, vocabulary)
    return [one for one in search(conn, caller, wanted, inside).items if one.id in inside]


def _of_resources(conn: sa.Connection, caller: Caller, scope_id: int, some: list[Waiting]) -> list[QueueItem]:
    ids = [one.resource for one in some]
    read = VOTES.read(
        conn,
        scope_id,
        among(conn, votes.c.source_id, ids),
        (votes.c.actor_id + 0).in_([CONSENSUS_ID, caller.id]),
    )
    offered: dict[int, dict[int, dict[str, Any]]] = {resource: {} for resource in ids}
    for source, target, actor, yes, score in zip(
        *(column.tolist() for column in (*read.key, read.yes, read.score)), strict=True
    ):
        said = {"probability": score, "accepted": yes} if actor == CONSENSUS_ID else {"own": yes}
        offered[source].setdefault(target, {"probability": 0.0, "accepted": False}).update(said)
    if any(one.reason == "reworded" for one in some):
        for resource, successor in reworded.resources(conn, scope_id, REVIEWERS).items():
            if resource in offered:
                offered[resource].setdefault(successor, {"probability": 0.0, "accepted": False})["new"] = True
    targets = sorted({target for tags in offered.values() for target in tags})
    retired = sa.select(nodes.c.id).where(among(conn, nodes.c.id, targets), nodes.c.status == "retired")
    gone = set(conn.execute(retired).scalars())
    for resource, tags in offered.items():
        # A review rules out all that it does not name, so nothing that stands may be left off the card.
        ranked = enumerate(sorted(tags.items(), key=lambda tag: (-tag[1]["probability"], tag[0])))
        offered[resource] = {
            target: tag
            for at, (target, tag) in ranked
            if target not in gone
            and (tag.pop("new", False) or at < CANDIDATES or tag["accepted"] or tag.get("own"))
        }
    shown = briefs(conn, caller, [*ids, *(target for tags in offered.values() for target in tags)])
    given = reasons.by_link(conn, scope_id, ids)
    return [
        QueueItem(
            resource=shown[one.resource],
            reason=one.reason,
            candidates=[
                Candidate(concept=shown[target], reasons=given[one.resource, target], **tag)
                for target, tag in offered[one.resource].items()
            ],
        )
        for one in some
    ]
