"""The links of an import, as one actor's votes in each scope that they fall in."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import islice
from typing import NoReturn
from urllib.parse import unquote

import sqlalchemy as sa

from linkify.errors import InputError
from linkify.formats.catalog import OUTSIDE, Catalog
from linkify.schemas.relations import End, Relation
from linkify.schemas.uploads import ImportOptions
from linkify.tables.cells import shown
from linkify_api.db.dialects import given_rows
from linkify_api.db.tables import nodes
from linkify_api.imports.matching import at_line
from linkify_api.ledger.tables import Entries
from linkify_api.nodes.addresses import Found
from linkify_api.problems import NotFoundError
from linkify_api.relations import service as relations
from linkify_api.uploads.link_votes import LinkVotes, ScopeKey
from linkify_api.uploads.resolving import resolve
from linkify_api.vocabularies import service as vocabularies


@dataclass
class LinkImport:
    catalog: Catalog
    options: ImportOptions
    named: dict[str, Found]
    """The nodes of the import's own rows."""
    unlinked: set[str] = field(default_factory=set)
    """Outside URIs that no concept has."""
    unknown: dict[str, int] = field(default_factory=dict)
    """The unknown ends of optional links, each with its first line."""
    _relations: dict[str, Relation] = field(default_factory=dict)

    def resolve(self, conn: sa.Connection, actor_id: int) -> dict[ScopeKey, Entries]:
        plans = []
        lines: dict[End, dict[str, int]] = defaultdict(
            dict
        )  # The first line of each name, by the sort it must be.
        for row in self.catalog.links:
            with at_line(self.catalog, row.line):
                name = row.relation or self.options.relation
                relation = self._relation(conn, name) if name else None
            sorts: tuple[End, End] = (relation.source, relation.target) if relation else ("any", "any")
            ends = list(zip((row.source, row.target), sorts, strict=True))
            for name, sort in ends:
                lines[sort].setdefault(name, row.line)
            plans.append((row, relation, ends))
        found = {sort: self._nodes(conn, sort, some) for sort, some in lines.items()}
        outside = self._outside(
            conn, [name for some in lines.values() for name in some if name.startswith(OUTSIDE)]
        )

        votes = LinkVotes()
        for row, relation, ends in plans:
            if missing := {name for name, _ in ends if name in outside and not outside[name]}:
                self.unlinked |= missing
                continue
            if row.optional and (lacking := [name for name, sort in ends if not found[sort].get(name)]):
                self.unknown.setdefault(lacking[0], row.line)
                continue
            with at_line(self.catalog, row.line):
                source, target = (
                    outside.get(name) or found[sort].get(name) or self._unknown(name, sort)
                    for name, sort in ends
                )
                if source.id != target.id or row.source == row.target:  # Two names of one node need no link.
                    relation = relation or self._default_relation(conn, source, target)
                    votes.add(relation, source, target, row.vote, row.score)
        return votes.by_scope(actor_id)

    def notes(self) -> list[str]:
        """What `resolve` left out."""
        notes = []
        if self.unlinked:
            count = len(self.unlinked)
            notes.append(
                f"{count:,} outside concepts that it names are not here; import them, then this again."
            )
        if self.unknown:
            named = [
                f"{shown(unquote(name.rpartition('/')[2]) if name.startswith('/concepts/') else name)} (line {line})"
                for name, line in islice(self.unknown.items(), 10)
            ]
            listed = ", ".join(named) + (", …" if len(self.unknown) > len(named) else "")
            notes.append(f"Links to {len(self.unknown):,} unknown concepts are left out: {listed}")
        return notes

    def _default_relation(self, conn: sa.Connection, source: Found, target: Found) -> Relation:
        if source.vocabulary or not target.vocabulary:
            raise InputError("the link has no relation; add a `relation` column, or give --relation")
        return self._relation(conn, f":{target.vocabulary}")

    def _relation(self, conn: sa.Connection, name: str) -> Relation:
        """By its name; after a colon, a vocabulary's default."""
        if name not in self._relations:
            try:
                self._relations[name] = relations.get(
                    conn, vocabularies.row(conn, name[1:])["relation"] if name[0] == ":" else name
                )
            except NotFoundError as error:
                raise InputError(str(error)) from None
        return self._relations[name]

    def _nodes(self, conn: sa.Connection, sort: End, lines: dict[str, int]) -> dict[str, Found | None]:
        names = [name for name in lines if not name.startswith(OUTSIDE)]
        resolved = resolve(
            conn,
            names,
            sort,
            None if self.catalog.work else self.options.vocabulary,
            self.options.base_url,
            error_at=lambda cause, at: InputError(cause, self.catalog.source, lines[names[at]]),
            own=self.named,
        )
        return dict(zip(names, resolved.nodes, strict=True))

    def _unknown(self, name: str, sort: End) -> NoReturn:
        is_findable = self.options.vocabulary or sort == "resource"
        hint = "import it first" if is_findable else "for concepts' keys, give --vocabulary"
        raise InputError(f"unknown {'resource or concept' if sort == 'any' else sort} {name!r}; {hint}")

    def _outside(self, conn: sa.Connection, names: list[str]) -> dict[str, Found | None]:
        """For each outside URI, the oldest live concept that has it, outside this import."""
        given = given_rows(conn, [(name.removeprefix(OUTSIDE),) for name in names], uri=sa.Text)
        query = sa.select(nodes.c.uri, nodes.c.id, nodes.c.vocabulary).where(
            nodes.c.uri.in_(sa.select(given.c.uri)), nodes.c.uri.is_not(None), nodes.c.status == "live"
        )
        own = {found.id for found in self.named.values()}
        rows = conn.execute(query.order_by(nodes.c.id.desc()))
        found = {
            OUTSIDE + uri: Found(node_id, vocabulary, "live")
            for uri, node_id, vocabulary in rows
            if node_id not in own
        }
        return {name: found.get(name) for name in names}
