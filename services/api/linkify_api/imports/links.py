"""The links of an import, as the caller's votes in each scope that they fall in."""

from collections import defaultdict
from functools import cache

import numpy as np
import sqlalchemy as sa

from linkify.catalog import Catalog
from linkify.errors import InputError
from linkify.schemas.relations import End, Relation
from linkify.schemas.uploads import ImportOptions
from linkify_api.imports.nodes import at_line
from linkify_api.ledger.books import Entries, vote_values
from linkify_api.nodes.addresses import Found, candidates, choose, look_up
from linkify_api.problems import NotFoundError
from linkify_api.relations import service as relations
from linkify_api.vocabularies import service as vocabularies

ScopeKey = tuple[str, str | None]
"""A relation and a vocabulary."""


def resolve(
    conn: sa.Connection, catalog: Catalog, options: ImportOptions, actor_id: int, staged: bool
) -> dict[ScopeKey, Entries]:
    @cache
    def relation_named(name: str) -> Relation:
        try:
            return relations.get(conn, name)
        except NotFoundError as error:
            raise InputError(str(error)) from None

    @cache
    def default_of(vocabulary: str) -> str:
        return str(vocabularies.row(conn, vocabulary)["relation"])

    places: dict[tuple[str, End], list[str]] = {}
    plans = []
    for row in catalog.links:
        with at_line(catalog, row.line):
            name = row.relation or options.relation
            relation = relation_named(name) if name else None
            sorts: tuple[End, End] = (relation.source, relation.target) if relation else ("any", "any")
            ends = list(zip((row.source, row.target), sorts, strict=True))
            for end in ends:
                if end not in places:
                    places[end] = candidates(*end, options.vocabulary, options.base_url)
            plans.append((relation, ends))
    found = look_up(conn, {address for some in places.values() for address in some}, staged=staged)

    @cache
    def node(name: str, sort: End) -> Found:
        if hit := choose(name, places[name, sort], found):
            return hit
        hint = (
            "import it first"
            if options.vocabulary or sort == "resource"
            else "for concepts' keys, give --vocabulary"
        )
        raise InputError(f"unknown {'resource or concept' if sort == 'any' else sort} {name!r}; {hint}")

    cast: dict[ScopeKey, dict[tuple[int, int], tuple[bool, float]]] = defaultdict(dict)
    for row, (relation, ends) in zip(catalog.links, plans, strict=True):
        with at_line(catalog, row.line):
            source, target = (node(*end) for end in ends)
            if relation is None and (source.vocabulary or not target.vocabulary):
                raise InputError("the link has no relation; add a `relation` column, or give --relation")
            relation = relation or relation_named(default_of(target.vocabulary))
            source_id, target_id, vocabulary = relations.orient(relation, source, target)
            votes, score = cast[relation.name, vocabulary], np.nan if row.score is None else row.score
            if earlier := votes.get((source_id, target_id)):
                if earlier[0] != row.vote:
                    raise InputError("an earlier row votes the other way on this link; keep one")
                score = np.fmax(score, earlier[1])
            votes[source_id, target_id] = row.vote, score
    return {scope: _entries(votes, actor_id) for scope, votes in cast.items()}


def _entries(votes: dict[tuple[int, int], tuple[bool, float]], actor_id: int) -> Entries:
    source, target = np.array(list(votes)).T
    yes, score = np.array(list(votes.values()), np.float64).T
    return Entries.of(source, target, actor_id, vote_values(yes == 1, score))
