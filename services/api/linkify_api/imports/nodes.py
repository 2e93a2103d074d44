"""The concepts and resources of an import: new ones are staged, and known ones get the fields that it gives."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from linkify.catalog import Catalog, ConceptRow, ResourceRow
from linkify.errors import InputError
from linkify.schemas.uploads import Counts, ImportOptions
from linkify.urls import is_url
from linkify_api.auth.caller import Caller
from linkify_api.db.bulk import among, chunks
from linkify_api.db.tables import nodes
from linkify_api.ledger.staging import Staging
from linkify_api.nodes.addresses import candidates, concept_path, key_address, look_up
from linkify_api.nodes.store import Draft
from linkify_api.problems import ConflictError, ForbiddenError
from linkify_api.uploads import making


@contextmanager
def at_line(catalog: Catalog, line: int) -> Iterator[None]:
    """Makes a refusal name the file and the line."""
    try:
        yield
    except (InputError, ConflictError) as error:
        raise InputError(getattr(error, "cause", str(error)), catalog.source, line) from None
    except ForbiddenError as error:
        raise ForbiddenError(str(InputError(str(error), catalog.source, line))) from None


@dataclass(slots=True)
class _Wish:
    """What one row asks for."""

    line: int
    addresses: list[str]
    """Where its node may be, best first."""
    blank: Draft | None
    """The node before the row's fields are set, if there is enough to make it."""
    given: dict[str, Any]


@dataclass
class NodeImport:
    staging: Staging
    caller: Caller
    catalog: Catalog
    options: ImportOptions
    counts: dict[str, Counts] = field(default_factory=dict)
    edits: dict[int, tuple[Draft, Draft]] = field(default_factory=dict)
    """Changes to known nodes, which cannot be staged and wait for the flip."""

    def run(self) -> None:
        self._save("concepts", [self._concept(row) for row in self.catalog.concepts])
        self._save("resources", [self._resource(row) for row in self.catalog.resources])

    def _concept(self, row: ConceptRow) -> _Wish:
        vocabulary = self.options.vocabulary or row.vocabulary or ""
        given = {"title": row.label, "text": row.description, "aliases": row.aliases, "uri": row.uri}
        with at_line(self.catalog, row.line):
            return _Wish(
                row.line, [concept_path(vocabulary, row.key)], Draft.concept(vocabulary, row.key), _set(given)
            )

    def _resource(self, row: ResourceRow) -> _Wish:
        given = {
            "title": row.title,
            "kind": row.kind,
            "text": row.text,
            "minutes": row.minutes,
            "key": row.key,
        }
        with at_line(self.catalog, row.line):
            places = candidates(row.url, "resource", base_url=self.options.base_url)
        url = places[0] if is_url(row.url) else places[-1] if self.options.base_url else None
        if row.key:  # The key is the stabler name: a new URL beside a known key is a move.
            places.insert(0, key_address(row.key))
            given["url"] = url if is_url(row.url) else None
        return _Wish(
            row.line,
            places,
            Draft("resource", url, url if is_url(row.url) else row.url) if url else None,
            _set(given),
        )

    def _save(self, things: str, wishes: list[_Wish]) -> None:
        if not wishes:
            return
        self.staging.hold_catalog()
        new = self.staging.db.read_now(self._sort_out, things, wishes)
        making.nodes(self.staging, self.caller, new)

    def _sort_out(self, conn: sa.Connection, things: str, wishes: list[_Wish]) -> list[Draft]:
        """Notes the edits to known nodes, and returns the new ones in the order of the file."""
        found = look_up(conn, {address for wish in wishes for address in wish.addresses})
        stored: dict[int, tuple[Draft, int]] = {}
        ids = sorted({node.id for node in found.values()})
        for part in chunks(len(ids)):
            for row in conn.execute(sa.select(nodes).where(among(conn, nodes.c.id, ids[part]))).mappings():
                stored[row["id"]] = Draft.stored(row), row["creator_id"]
        new: list[Draft] = []
        counts = self.counts[things] = Counts()
        seen: dict[int | str, tuple[int, Draft]] = {}
        for wish in wishes:
            with at_line(self.catalog, wish.line):
                hits = list(dict.fromkeys(found[address] for address in wish.addresses if address in found))
                if len(hits) > 1 and "url" in wish.given:
                    raise InputError("the key and the URL belong to two different resources")
                old, creator = stored[hits[0].id] if hits else (wish.blank, None)
                if old is None:
                    raise InputError(
                        "the resource is neither a URL nor a known key; give --base-url to make it a URL"
                    )
                draft = old.changed(**wish.given)
                if _is_repeat(seen, [hits[0].id] if hits else [], wish.line, draft):
                    continue
                if not hits:
                    self.caller.must_add(things)
                    new.append(draft)
                elif draft == old:
                    counts.unchanged += 1
                else:
                    self.caller.must_own(creator, f"this {things[:-1]}")
                    self.edits[hits[0].id] = old, draft
                    counts.changed += 1
        counts.added = len(new)
        return new


def _set(given: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in given.items() if value is not None}


def _is_repeat(seen: dict[int | str, tuple[int, Draft]], ids: list[int], line: int, draft: Draft) -> bool:
    """Whether an earlier row said the same of the same node. If it said something else, that is an error."""
    names: list[int | str] = [*ids, *draft.addresses()]
    for name in names:
        if name in seen:
            if seen[name][1] != draft:
                raise InputError(f"line {seen[name][0]} has the same URL or key with other values; keep one")
            return True
    seen.update(dict.fromkeys(names, (line, draft)))
    return False
