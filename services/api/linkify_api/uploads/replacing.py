"""An actor replaces its votes on the links between two sets of nodes, all at once and undoably."""

from collections.abc import Sequence

import numpy as np
import sqlalchemy as sa

from linkify.columnar.arrays import Bools, Ints, distinct, find_rows
from linkify.errors import InputError
from linkify.schemas.links import LinkReplacement
from linkify.schemas.relations import Relation
from linkify.schemas.uploads import Counts, FileOptions, Receipt
from linkify_api.caller import Caller
from linkify_api.db.tables import batches, scopes, votes
from linkify_api.ledger import reasons
from linkify_api.ledger.catalog_log import CatalogLog
from linkify_api.ledger.staging import Staging
from linkify_api.ledger.statements import Statement
from linkify_api.ledger.tables import VOTES, Entries
from linkify_api.nodes.addresses import Found, by_ids
from linkify_api.relations import service as relations
from linkify_api.scopes.service import EXISTING
from linkify_api.uploads import creating
from linkify_api.uploads.link_votes import LinkVotes, stage_statement


def replace_links(staging: Staging, caller: Caller, new: LinkReplacement) -> Receipt:
    db, actor = staging.db, np.array([caller.id])
    relation = db.read_now(relations.get, new.relation)
    named = [*new.links.source, *new.links.target] if new.targets is None else new.targets
    nodes = db.read_now(by_ids, [*new.sources, *named])
    sources, targets = _ids(nodes, new.sources), None if new.targets is None else _ids(nodes, new.targets)
    given = _votes(new, relation, nodes, staging.step(reasons.save, new.reasons).tolist())
    cast = {
        creating.scope(staging, *scope): entries
        for scope, entries in given.by_scope(caller.id, derived=new.derived).items()
    }
    vocabularies = None if targets is None else {None, *(found.vocabulary for found in nodes.values())}
    cast = dict.fromkeys(db.read_now(_voted_in, caller.id, relation, vocabularies), Entries.none()) | cast
    staging.claim({(scope_id, caller.id) for scope_id in cast})
    counts, concerned = Counts(), []
    for scope_id, entries in cast.items():
        if targets is None and relation.symmetric:  # A link may be stored under its other end.
            old = db.read_now(VOTES.read, scope_id, votes.c.actor_id == caller.id)
        else:
            ends = sources if targets is None else np.concatenate([sources, targets])
            old = db.read_now(VOTES.read_of, scope_id, actor, distinct(ends))
        between = _leads(old.source, old.target, sources, targets)
        if relation.symmetric:
            between |= _leads(old.target, old.source, sources, targets)
        retracted = old[between & (find_rows(old.key, entries.key) < 0)]
        if len(entries) or len(retracted):
            statement = Statement(actor, entries, retracted=retracted)
            counts += stage_statement(staging, scope_id, statement, old).counts()
            concerned.append(scope_id)
    receipt, options = Receipt(counts={"votes": counts}), FileOptions(filename=f"“{relation.label}” links")
    return creating.finish(
        staging, caller, receipt, lambda conn: creating.versions(conn, concerned), options, CatalogLog()
    )


def _ids(nodes: dict[int, Found], given: Sequence[int]) -> Ints:
    return np.array([nodes[one].id for one in given], np.int64)


def _leads(source: Ints, target: Ints, sources: Ints, targets: Ints | None) -> Bools:
    return np.isin(source, sources) & (targets is None or np.isin(target, targets))


def _votes(
    new: LinkReplacement, relation: Relation, nodes: dict[int, Found], reason_ids: list[int]
) -> LinkVotes:
    found, sources, targets = (
        LinkVotes(),
        set(new.sources),
        set(nodes if new.targets is None else new.targets),
    )
    given = [0 if at is None else reason_ids[at] for at in new.links.reason or [None] * len(new.links.source)]
    for at, (source, target, yes, score) in enumerate(new.links.rows(), 1):
        try:
            is_reversed = relation.symmetric and source in targets and target in sources
            if not (is_reversed or (source in sources and target in targets)):
                raise InputError("it does not lead from one of `sources` to one of `targets`")
            if nodes[source].id != nodes[target].id or source == target:  # Merged nodes need no link.
                found.add(relation, nodes[source], nodes[target], yes, score, given[at - 1])
        except InputError as error:
            raise InputError(f"link {at}, from {source} to {target}: {error.cause}") from None
    return found


def _voted_in(
    conn: sa.Connection, actor_id: int, relation: Relation, vocabularies: set[str | None] | None
) -> list[int]:
    """The relation's scopes, of these vocabularies or of any, that the actor has written to."""
    query = sa.select(scopes.c.id, scopes.c.vocabulary).where(
        EXISTING,
        scopes.c.relation == relation.name,
        scopes.c.id.in_(sa.select(batches.c.scope_id).where(batches.c.actor_id == actor_id)),
    )
    return [
        scope_id
        for scope_id, vocabulary in conn.execute(query)
        if not vocabularies or vocabulary in vocabularies
    ]
