"""One actor's votes on a list of links, sorted into the scopes that they fall in."""

from collections import defaultdict

import numpy as np

from linkify.columnar.arrays import Ints
from linkify.errors import InputError
from linkify.schemas.relations import Relation
from linkify_api.ledger.edits import Edit
from linkify_api.ledger.staging import Staging
from linkify_api.ledger.statements import Statement
from linkify_api.ledger.tables import Entries
from linkify_api.nodes.addresses import Found
from linkify_api.relations import service as relations

ScopeKey = tuple[str, str | None]
"""A relation and a vocabulary."""


class LinkVotes:
    def __init__(self) -> None:
        self._votes: dict[ScopeKey, dict[tuple[int, int], tuple[bool, float, int]]] = defaultdict(dict)

    def add(
        self,
        relation: Relation,
        source: Found,
        target: Found,
        yes: bool,
        score: float | None,
        reason_id: int = 0,
    ) -> None:
        """A link that is listed twice gets its higher score."""
        source_id, target_id, vocabulary = relations.orient(relation, source, target)
        votes, score = self._votes[relation.name, vocabulary], np.nan if score is None else score
        if earlier := votes.get((source_id, target_id)):
            if earlier[0] != yes:
                raise InputError("an earlier row votes the other way on this link; keep one")
            score = float(np.fmax(score, earlier[1]))
        votes[source_id, target_id] = yes, score, reason_id

    def by_scope(self, actor_id: int, *, derived: bool = False) -> dict[ScopeKey, Entries]:
        found = {}
        for scope, votes in self._votes.items():
            source, target = np.array(list(votes)).T
            yes, score, reason_ids = np.array(list(votes.values()), np.float64).T
            entries = Entries.of_votes(source, target, actor_id, yes == 1, score, derived)
            found[scope] = entries.with_reasons(reason_ids.astype(np.int64))
        return found


def stage_statement(
    staging: Staging, scope_id: int, statement: Statement, old: Entries, *editions: Ints
) -> Edit:
    """Journal a statement that has no coverage, and stage its changes to the `old` votes."""
    staging.record(scope_id, statement)
    edit, _ = statement.edits(staging.step, scope_id, old, Entries.none(), *editions)
    staging.stage(edit)
    return edit
