"""1EdTech CASE packages: 1.1, 1.0 and the shape before it. Few pass the schema, so any usable value is taken."""

import re
from collections.abc import Sequence
from typing import Any

from linkify import limits
from linkify.errors import InputError, LimitError
from linkify.formats.catalog import OUTSIDE, Catalog, ConceptRow, Details
from linkify.formats.standards.case_shapes import (
    RELATIONS,
    TIME,
    TYPES,
    fingerprint,
    listed,
    number,
    strict,
    unknown_fields,
)
from linkify.formats.standards.codes import as_grades, natural
from linkify.formats.standards.draft import Draft, compact, is_address
from linkify.formats.standards.text import ANY_UUID, as_uri, as_uuid, clean, label_of, plain, uri_of
from linkify.tables.header import fold

_OLD_NAMES = {"educationalLevel": "educationLevel", "subjectURL": "subjectURI", "licenceUri": "licenseURI"}
_REDUNDANT = {"CFDocumentURI", "CFPackageURI", "CFItemAssociationURI"}
_TYPES = {fold(name): name for name in (*TYPES, "isTranslationOf")}


def is_case(parsed: object) -> bool:
    return isinstance(parsed, dict) and not parsed.keys().isdisjoint(("CFDocument", "CFItems", "CFPackage"))


def read_case(parsed: dict[str, Any], name: str, vocabulary: str | None = None) -> Catalog:
    level: list[Any] = [parsed]
    for _ in range(limits.NESTING):
        inner = (value for one in level for value in (one.values() if isinstance(one, dict) else one))
        level = [value for value in inner if isinstance(value, dict | list)]
    if level:
        raise LimitError(f"the JSON is nested over {limits.NESTING} deep", name)
    package = parsed["CFPackage"] if isinstance(parsed.get("CFPackage"), dict) else parsed
    return PackageReader(Draft(name, "CASE")).read(package, vocabulary)


class PackageReader:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self._document: set[str] = set()
        self._names: dict[str, str] = {}
        """Each identifier and URI that an association may use, and the entry that it names."""
        self._sequence: dict[tuple[str | None, str], float] = {}

    def read(self, package: Details, vocabulary: str | None, lines: Sequence[int] = ()) -> Catalog:
        self._read_document(package)
        for at, item in enumerate(self._objects(package, "CFItems")):
            self._read_item(item, at, lines[at] if lines else 0)
        for association in self._objects(package, "CFAssociations"):
            self._read_association(association)
        catalog = self.draft.catalog(vocabulary, self._arrange)
        for concept in catalog.concepts:
            if TIME in concept.details.get("case", {}):
                concept.details["case"]["fingerprint"] = fingerprint(concept)
        return catalog

    def _objects(self, package: Details, name: str) -> list[Details]:
        objects = listed(package.get(name))
        for at, one in enumerate(objects, 1):
            if not isinstance(one, dict):
                raise InputError(f"entry {at} of {name} is not a JSON object", self.draft.source)
        return objects

    def _kept(self, shape: str, raw: Details, *taken: str) -> Details:
        """The object's fields for the details, without those that the catalog has a place for."""
        fields = {_OLD_NAMES.get(name, name): value for name, value in compact(raw).items()}
        for name in sorted(unknown_fields(shape, fields) - _REDUNDANT - set(taken)):
            self.draft.note("fields left out because CASE does not have them", name)
        kept = strict(shape, fields, "1.1")
        return {name: value for name, value in kept.items() if name in fields and name not in taken}

    def _read_document(self, package: Details) -> None:
        draft, document = self.draft, next(iter(self._objects(package, "CFDocument")), {})
        identifier, uri = clean(document.get("identifier")), clean(document.get("uri"))
        self._document = {identifier.lower(), uri} - {""}
        draft.title, draft.description = clean(document.get("title")), clean(document.get("description"))
        draft.identifier = as_uuid(identifier) if identifier else None
        kept = self._kept(
            "document", document, "identifier", "uri", "title", "description", "caseVersion", TIME
        )
        draft.details = {name: kept.pop(name, None) for name in ("language", "creator", "publisher", "notes")}
        rest = self._kept("package", package, "CFDocument", "CFItems", "CFAssociations")
        draft.details |= {"uri": uri, "case": kept, "package": rest}

    def _read_item(self, item: Details, at: int, line: int) -> None:
        identifier, uri = clean(item.get("identifier")), clean(item.get("uri"))
        code, source = clean(item.get("humanCodingScheme")), clean(item.get("fullStatement"))
        statement, short = plain(source), plain(clean(item.get("abbreviatedStatement")))
        if not (statement or short or code):
            self.draft.note("items left out because they have neither statement nor code", identifier or uri)
            return
        name = identifier.lower() or uri or f"item {at}"
        if not (as_uri(uri) and is_address(uri)) or self._names.get(uri, name) != name:
            uri = uri_of(identifier) if ANY_UUID.fullmatch(identifier) or as_uri(identifier) else ""
        kept = self._kept("item", item, "identifier", "uri", "fullStatement", "humanCodingScheme")
        if source != statement:
            kept["fullStatement"] = source
        ours = kept.get("extensions", {}).get("linkify")
        if isinstance(ours, dict):
            kept["extensions"] = {key: value for key, value in kept["extensions"].items() if key != "linkify"}
        else:
            ours = {}
        entry = ConceptRow(
            line,
            code,
            label=short or label_of(statement) or code,
            description="" if statement == short else statement,
            uri=uri,
            identifier=as_uuid(identifier) if identifier else None,
            aliases=list(map(clean, listed(ours["aliases"]))) if "aliases" in ours else None,
            codes=list(map(clean, listed(ours.get("codes")))),
            grades=as_grades(kept.pop("educationLevel", [])),
            details={field: kept.pop(field, None) for field in ("language", "notes")},
        )
        entry.details |= {"case": compact(kept), "labels": _labels(ours.get("labels"))}
        self.draft.add(name, entry)
        self.draft.stated_keys.setdefault(name, clean(ours.get("key")))
        self._names |= dict.fromkeys(filter(None, (name, uri)), name)

    def _end(self, association: Details, side: str) -> tuple[str | None, Details]:
        """An entry, None for the document, or `OUTSIDE` and a URI; and the node as the file has it."""
        node = association.get(f"{side}NodeURI")
        node = dict(node) if isinstance(node, dict) else {"uri": node}
        identifier = clean(node.get("identifier")) or clean(association.get(f"{side}NodeIdentifier"))
        uri = clean(node.get("uri"))
        for name in (identifier.lower(), uri, uri.rpartition("/")[2].lower() if not identifier else ""):
            if name in self._names or name in self._document:
                return self._names.get(name), {}
        if not as_uri(uri):
            if not ANY_UUID.fullmatch(identifier) and not as_uri(identifier):
                return identifier or uri, {}
            uri = uri_of(identifier)
        return OUTSIDE + uri, strict("node", node | {"identifier": identifier, "uri": uri}, "1.1")

    def _read_association(self, raw: Details) -> None:
        draft, kind = self.draft, clean(raw.get("associationType"))
        kind = _TYPES.get(fold(kind), kind)
        (source, origin), (target, destination) = self._end(raw, "origin"), self._end(raw, "destination")
        relation = RELATIONS.get(kind)
        if relation and source is not None and target is not None:
            draft.links.append((source, relation, target))
        elif relation != "part_of":
            draft.note("associations that make no link, and are kept for export as CASE", kind)
        place = number(clean(raw.get("sequenceNumber")))
        if relation == "part_of" and source is not None and place is not None:
            self._sequence.setdefault((target, source), place)
        old = ("originNodeIdentifier", "destinationNodeIdentifier", "CFAssociationGroupingIdentifier")
        kept = self._kept("association", raw, "originNodeURI", "destinationNodeURI", *old)
        kept["associationType"] = kind
        # An end inside the package is kept as its URI alone, and the document as null.
        for field, end, node in (("from", source, origin), ("to", target, destination)):
            if end is not None and not node and not (end in draft.entries and draft.entries[end].uri):
                return
            kept[field] = node or (None if end is None else draft.entries[end].uri)
        owner = draft.entries.get(source or "") or draft.entries.get(target or "") or draft
        owner.details.setdefault("associations", []).append(kept)

    def _arrange(self, parent: str | None, siblings: list[str]) -> list[str]:
        """By sequence number. Without any, by codes or list marks that count, and else as in the file."""
        if any((parent, one) in self._sequence for one in siblings):
            return sorted(siblings, key=lambda one: self._sequence.get((parent, one), float("inf")))
        entries = [self.draft.entries[one] for one in siblings]
        for marks in (
            [entry.key for entry in entries],
            [entry.details["case"].get("listEnumeration", "") for entry in entries],
        ):
            if all(re.search(r"\d|\b[A-Za-z]\W?$", mark) for mark in marks):
                return sorted(siblings, key=dict(zip(siblings, map(natural, marks), strict=True)).__getitem__)
        return siblings


def _labels(given: Any) -> list[Details]:
    labels = [one for one in listed(given) if isinstance(one, dict) and clean(one.get("text"))]
    return [
        compact({key: clean(one.get(key)) for key in ("text", "language", "kind", "spare")}) for one in labels
    ]
