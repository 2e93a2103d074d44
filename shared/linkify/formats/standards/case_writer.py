"""A vocabulary as CASE objects that pass the schemas of 1.0 and 1.1."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from linkify.formats.catalog import Catalog, ConceptRow, Details, VocabularyRow
from linkify.formats.standards.case_shapes import (
    RELATIONS,
    TIME,
    TYPES,
    Version,
    fingerprint,
    is_extension,
    strict,
)
from linkify.formats.standards.codes import make_keys, short_codes
from linkify.formats.standards.draft import compact
from linkify.formats.standards.outline import (
    SYMMETRIC,
    End,
    Outline,
    concept_uri,
    label,
    title,
    vocabulary_uri,
)
from linkify.formats.standards.text import ANY_UUID, as_statement, as_uuid, clean, label_of

_TYPE_OF = {relation: kind for kind, relation in reversed(RELATIONS.items())}

_Link = tuple[End | None, str, End | None]
"""An end of an association. None stands for the document."""


def case_package(catalog: Catalog, origin: str, version: Version) -> Details:
    outline = Outline(catalog, origin)
    vocabulary, order = outline.vocabulary, list(outline.tree)
    document = _document(vocabulary, origin, version)
    items = {at: _item(outline.concepts[at], vocabulary, outline.uris[at], version) for at in order}
    if version == "1.0" and not _keys_survive(outline, items):
        for at, item in items.items():
            item["humanCodingScheme"] = outline.concepts[at].key
    return {
        "CFDocument": document,
        "CFItems": list(items.values()),
        "CFAssociations": list(_Associations(outline, document, items, version)),
        **strict("package", (vocabulary.details or {}).get("package"), version),
    }


def case_document(vocabulary: VocabularyRow, origin: str, version: Version) -> Details:
    document = _document(vocabulary, origin, version)
    return document | {"CFPackageURI": _endpoint(document, "CFPackages", origin, version)}


def case_item(concept: ConceptRow, vocabulary: VocabularyRow, origin: str, version: Version) -> Details:
    item = _item(concept, vocabulary, concept_uri(concept, vocabulary, origin), version)
    document = _document(vocabulary, origin, version)
    return item | {"CFDocumentURI": _endpoint(document, "CFDocuments", origin, version)}


def _endpoint(document: Details, name: str, origin: str, version: Version) -> Details:
    uri = f"{origin.rstrip('/')}/ims/case/v{version.replace('.', 'p')}/{name}/{document['identifier']}"
    return {"title": document["title"], "identifier": document["identifier"], "uri": uri}


def _document(vocabulary: VocabularyRow, origin: str, version: Version) -> Details:
    details, uri = vocabulary.details or {}, vocabulary_uri(vocabulary, origin)
    fields = {name: details.get(name) for name in ("language", "publisher", "notes")} | {
        "identifier": vocabulary.identifier or uri,
        "uri": uri,
        "title": title(vocabulary),
        "description": vocabulary.description,
        "creator": details.get("creator") or details.get("publisher") or "Unknown",
        "caseVersion": "1.1",
        TIME: details.get("changed"),
    }
    return strict("document", details.get("case", {}) | fields, version)


def _item(concept: ConceptRow, vocabulary: VocabularyRow, uri: str, version: Version) -> Details:
    details = concept.details or {}
    kept, made = details.get("case", {}), details.get("made", {})
    name, description = label(concept), clean(concept.description)
    code = made["code"] if made.get("key") == concept.key else concept.key
    derived = short_codes(concept.key)
    ours = {
        "key": None if code == concept.key else concept.key,
        "aliases": concept.aliases,
        "codes": [other for other in concept.codes or [] if other not in derived],
        "labels": details.get("labels"),
    }
    short = kept.get("abbreviatedStatement")
    unedited = kept.get("fingerprint") == fingerprint(concept)
    changed = details.get("changed") or (vocabulary.details or {}).get("changed")
    fields = {
        "identifier": concept.identifier or uri,
        "uri": uri,
        "fullStatement": as_statement(description or name, kept.get("fullStatement")),
        # The two are equal for a concept that has a label and no description.
        "abbreviatedStatement": as_statement(name, short) if short or name != label_of(description) else None,
        "humanCodingScheme": code,
        "educationLevel": concept.grades,
        "language": details.get("language"),
        "notes": details.get("notes"),
        "extensions": kept.get("extensions", {}) | compact({"linkify": compact(ours)}),
        TIME: kept[TIME] if unedited else changed,
    }
    if name == description and not short and name != label_of(name):
        fields["abbreviatedStatement"] = fields["fullStatement"]
    return strict("item", kept | fields, version)


def _keys_survive(outline: Outline, items: dict[int, Details]) -> bool:
    """Whether a reader makes the same keys for the items that have no code. 1.0 has no place to say them."""
    concepts = [outline.concepts[at] for at in items]
    places: dict[int | None, int] = {at: place for place, at in enumerate(items)}
    codes = [item.get("humanCodingScheme", "") for item in items.values()]
    keys = make_keys(codes, list(map(label, concepts)), list(map(places.get, outline.tree.values())))
    return keys == [concept.key for concept in concepts]


class _Associations:
    """An association for each link, in its imported form if it has one; then imported ones that are no link."""

    def __init__(
        self, outline: Outline, document: Details, items: dict[int, Details], version: Version
    ) -> None:
        self._outline, self._document, self._items, self._version = outline, document, items, version
        self._read: dict[_Link, list[Details]] = defaultdict(list)
        self._others: list[tuple[_Link, Details]] = []
        for details in (*(outline.concepts[at].details for at in items), outline.vocabulary.details):
            for kept in (details or {}).get("associations", []):
                source, target, kind = self._end(kept["from"]), self._end(kept["to"]), kept["associationType"]
                relation = RELATIONS.get(kind)
                inner = isinstance(source, int) and (isinstance(target, int) or relation == "part_of")
                gone = any(isinstance(kept[f], str) and kept[f] not in outline.places for f in ("from", "to"))
                if relation and (inner or gone or None not in (source, target)):
                    if isinstance(source, str) and isinstance(target, str) and not gone:
                        self._others.append(((source, kind, target), kept))
                    self._read[source, relation, target].append(kept)
                else:
                    self._others.append(((source, kind, target), kept))

    def __iter__(self) -> Iterator[Details]:
        outline = self._outline
        tops = [at for at, parent in outline.tree.items() if parent is None]
        places: dict[_Link, int] = {}
        for parent, siblings in ((None, tops), *outline.children.items()):
            links: list[_Link] = [(child, "part_of", parent) for child in siblings]
            read = [self._read.get(link, [{}])[0] for link in links]
            numbers = [kept["sequenceNumber"] for kept in read if "sequenceNumber" in kept]
            if len(numbers) < len(links) or any(a >= b for a, b in pairwise(numbers)):
                numbers = list(range(1, len(links) + 1))
            places.update(zip(links, numbers, strict=True))
        written = {(source, RELATIONS.get(kind), target) for (source, kind, target), _ in self._others}
        links = [*((top, "part_of", None) for top in tops), *outline.links]
        for link in links:
            source, relation, target = link
            found = [(source, kept, target) for kept in self._read.get(link, [])]
            if relation in SYMMETRIC:
                found += [(target, kept, source) for kept in self._read.get((target, relation, source), [])]
            if link not in written:
                for a, kept, b in found or [(source, {}, target)]:
                    place = {"sequenceNumber": places[link]} if link in places else {}
                    yield self._association(
                        (a, kept.get("associationType", _TYPE_OF[relation]), b), kept | place
                    )
        for link, kept in self._others:
            newer = link[1] == "isTranslationOf" or is_extension(link[1])
            if link[1] in TYPES or (newer and self._version == "1.1"):
                yield self._association(link, kept)

    def _end(self, kept: Details | str | None) -> End | None:
        if kept is None:
            return None
        uri: str = kept["uri"] if isinstance(kept, dict) else kept
        return self._outline.places.get(uri, uri)

    def _node(self, end: End | None, kept: Details | str | None) -> Details:
        if isinstance(end, str):
            uuids = ANY_UUID.findall(end)
            return (
                kept
                if isinstance(kept, dict)
                else {"title": end, "identifier": [end, *uuids][-1], "uri": end}
            )
        node = self._document if end is None else self._items[end]
        name = node["title"] if end is None else label(self._outline.concepts[end])
        return {"title": name, "identifier": node["identifier"], "uri": node["uri"]}

    def _association(self, link: _Link, kept: Details) -> Details:
        source, kind, target = (
            self._node(link[0], kept.get("from")),
            link[1],
            self._node(link[2], kept.get("to")),
        )
        made = {
            "identifier": as_uuid(f"{source['identifier']} {kind} {target['identifier']}"),
            TIME: self._document[TIME],
        }
        ends = {"originNodeURI": source, "associationType": kind, "destinationNodeURI": target}
        return strict("association", made | kept | ends, self._version)
