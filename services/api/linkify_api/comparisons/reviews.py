"""The experts' word, against which two versions are scored."""

from dataclasses import dataclass

import numpy as np
import sqlalchemy as sa

from linkify.columnar.arrays import Ints, distinct, find_rows
from linkify_api.db.bulk import among
from linkify_api.db.tables import actors, coverage, nodes, votes
from linkify_api.inheritance import resolving
from linkify_api.inheritance.stored import Answer, group_key
from linkify_api.ledger import spans
from linkify_api.ledger.siblings import REVIEWERS
from linkify_api.ledger.tables import COVERAGE, VOTES, Entries
from linkify_api.nodes.merging import follow_merges
from linkify_api.scopes import service as scopes
from linkify_api.vocabularies import service as vocabularies


@dataclass(frozen=True)
class Reviews:
    """What experts have said of whole resources. In a `one-of` vocabulary an expert's pick is a review."""

    cast: Entries
    looked: Entries
    spanned: dict[int, Ints]
    one_of: bool
    inherited: dict[int, tuple[Answer, ...]]
    """The resources that have no review of their own, and whose tags these answers for wholes give in full."""

    @classmethod
    def read(cls, conn: sa.Connection, scope: scopes.Row, without: list[str]) -> "Reviews":
        experts = REVIEWERS.where(actors.c.name.not_in(without))
        cast = VOTES.read(conn, scope["id"], (votes.c.actor_id + 0).in_(experts), votes.c.derived == 0)
        looked = COVERAGE.read(conn, scope["id"], (coverage.c.actor_id + 0).in_(experts))
        bequests, heard = resolving.bequests(conn, scope), set(conn.scalars(experts))
        inherited = {
            part: bequests[part].answers
            for part in resolving.settled(conn, scope) - {*looked.source.tolist(), *cast.source.tolist()}
            if all(one.actor_id in heard for one in bequests[part].answers)
        }
        # What a resource inherits is read as the review of one more expert, with the id 0.
        tags = [(part, concept) for part in inherited for concept in bequests[part].shares]
        parts, concepts = np.array(tags, np.int64).reshape(-1, 2).T
        cast = Entries.joined([cast, Entries.of_votes(parts, concepts, 0, True, np.nan)])
        span_ids = [answers[0].span_id for answers in inherited.values()]
        looked = Entries.joined([looked, Entries.of(list(inherited), 0, 0, span_ids)])
        spanned = follow_merges(conn, scope["vocabulary"], spans.load(conn, distinct(looked.value)))
        return cls(cast, looked, spanned, vocabularies.row(conn, scope["vocabulary"])["one_of"], inherited)

    @property
    def resources(self) -> Ints:
        return distinct(np.concatenate([self.looked.source, self.cast.source[self.cast.yes & self.one_of]]))

    def rulings(self, resource: Ints, concept: Ints) -> Ints:
        """For distinct pairs: 1 if most of the experts who judged it say yes, -1 if no, and 0 for a tie or none."""
        margin, cast = np.zeros(len(resource), np.int64), self.cast
        for expert in distinct(np.concatenate([cast.actor, self.looked.actor])):
            own, looked = cast[cast.actor == expert], self.looked[self.looked.actor == expert]
            span = np.append(looked.value, 0)[find_rows((resource,), (looked.source,))]
            silent = np.isin(resource, own.source[own.yes & self.one_of])
            for span_id in distinct(looked.value):
                silent |= (span == span_id) & np.isin(concept, self.spanned[int(span_id)])
            vote = np.append(np.where(own.yes, 1, -1), 0)[
                find_rows((resource, concept), (own.source, own.target))
            ]
            margin += np.where(vote != 0, vote, -silent.astype(np.int64))
        return np.sign(margin)

    def groups(self, conn: sa.Connection, resources: Ints) -> Ints:
        """A number for each of these resources, in ascending order of id. Those that inherit the same answers
        share one, as do those under one instruction."""
        query = sa.select(nodes.c.id, nodes.c.work, nodes.c.details).where(among(conn, nodes.c.id, resources))
        numbers: dict[object, int] = {}
        names = (
            tuple(answer.id for answer in self.inherited.get(one, ())) or group_key(work, details) or one
            for one, work, details in conn.execute(query.order_by(nodes.c.id))
        )
        return np.array([numbers.setdefault(name, len(numbers)) for name in names], np.int64)
