"""An actor replaces its votes on the links between two sets of nodes, all at once and undoably."""

from collections.abc import Sequence

import numpy as np
import sqlalchemy as sa

from linkify.columnar.arrays import Ints, distinct, find_rows
from linkify.errors import InputError
from linkify.schemas.links import LinkReplacement
from linkify.schemas.relations import Relation
from linkify.schemas.uploads import Counts, FileOptions, Receipt
from linkify_api.caller import Caller
from linkify_api.db.tables import batches, scopes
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
    nodes = db.read_now(by_ids, [*new.sources, *new.targets])
    sources, targets = (_ids(nodes, given) for given in (new.sources, new.targets))
    cast = {
        creating.scope(staging, *scope): entries
        for scope, entries in _votes(new, relation, nodes).by_scope(caller.id, derived=new.derived).items()
    }
    vocabularies = {found.vocabulary for found in nodes.values()}
    cast = dict.fromkeys(db.read_now(_voted_in, caller.id, relation, vocabularies), Entries.none()) | cast
    staging.claim({(scope_id, caller.id) for scope_id in cast})
    counts, concerned = Counts(), []
    for scope_id, entries in cast.items():
        old = db.read_now(VOTES.read_of, scope_id, actor, distinct(np.concatenate([sources, targets])))
        between = np.isin(old.source, sources) & np.isin(old.target, targets)
        if relation.symmetric:
            between |= np.isin(old.source, targets) & np.isin(old.target, sources)
        retracted = old[between & (find_rows(old.key, entries.key) < 0)]
        if len(entries) or len(retracted):
            statement = Statement(actor, entries, retracted=retracted)
            counts += stage_statement(staging, scope_id, statement, old).counts()
            concerned.append(scope_id)
    receipt, options = Receipt(counts={"votes": counts}), FileOptions(filename=f"{relation.name} links")
    return creating.finish(
        staging, caller, receipt, lambda conn: creating.versions(conn, concerned), options, CatalogLog()
    )


def _ids(nodes: dict[int, Found], given: Sequence[int]) -> Ints:
    return np.array([nodes[one].id for one in given], np.int64)


def _votes(new: LinkReplacement, relation: Relation, nodes: dict[int, Found]) -> LinkVotes:
    votes, sources, targets = LinkVotes(), set(new.sources), set(new.targets)
    for at, (source, target, yes, score) in enumerate(new.links.rows(), 1):
        try:
            is_reversed = relation.symmetric and source in targets and target in sources
            if not (is_reversed or (source in sources and target in targets)):
                raise InputError("it does not lead from one of `sources` to one of `targets`")
            if nodes[source].id != nodes[target].id or source == target:  # Merged nodes need no link.
                votes.add(relation, nodes[source], nodes[target], yes, score)
        except InputError as error:
            raise InputError(f"link {at}, from {source} to {target}: {error.cause}") from None
    return votes


def _voted_in(
    conn: sa.Connection, actor_id: int, relation: Relation, vocabularies: set[str | None]
) -> list[int]:
    """The relation's scopes, of these vocabularies or of none, that the actor has written to."""
    query = sa.select(scopes.c.id, scopes.c.vocabulary).where(
        EXISTING,
        scopes.c.relation == relation.name,
        scopes.c.id.in_(sa.select(batches.c.scope_id).where(batches.c.actor_id == actor_id)),
    )
    return [scope_id for scope_id, vocabulary in conn.execute(query) if vocabulary in {None, *vocabularies}]
