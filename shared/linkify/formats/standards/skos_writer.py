"""A vocabulary as a SKOS concept scheme. The order of the concepts is the order of the file."""

from collections import defaultdict
from collections.abc import Iterator

from linkify.formats.catalog import ConceptRow, Details
from linkify.formats.standards import rdf
from linkify.formats.standards.codes import short_codes
from linkify.formats.standards.outline import SYMMETRIC, End, Outline, label, title, vocabulary_uri
from linkify.formats.standards.rdf import DCT, LABELS, SKOS, TYPE, XKOS, Term, Text
from linkify.formats.standards.skos import Syntax
from linkify.formats.standards.skos_reader import MATCHES, code_in

_Said = Iterator[tuple[str, Term]]

_PREDICATES = {
    "part_of": (SKOS + "broader", SKOS + "narrower"),
    "prerequisite_of": (XKOS + "precedes", XKOS + "succeeds"),
    "related_to": (SKOS + "related", SKOS + "related"),
    "same_as": (SKOS + "exactMatch", SKOS + "exactMatch"),
}
"""For each relation, its predicate from the source and its predicate from the target."""


def write(outline: Outline, syntax: Syntax) -> bytes:
    return rdf.serialise(_triples(outline), syntax)


def _triples(outline: Outline) -> Iterator[tuple[str, str, Term]]:
    vocabulary, scheme = outline.vocabulary, vocabulary_uri(outline.vocabulary, outline.origin)
    details = vocabulary.details or {}
    language = details.get("language", "")
    fields = details | {"title": title(vocabulary), "description": vocabulary.description}
    own: list[tuple[str, Term]] = [
        (TYPE, SKOS + "ConceptScheme"),
        *_texts(fields, rdf.SCHEME_TEXTS, language),
    ]
    own += _kept(details.get("rdf", []))
    own += [(SKOS + "hasTopConcept", outline.uris[at]) for at, up in outline.tree.items() if up is None]
    yield from ((scheme, *said) for said in own)
    links = _links(outline)
    for at, parent in outline.tree.items():
        uri = outline.uris[at]
        yield from ((uri, *said) for said in _concept(outline.concepts[at], uri))
        yield uri, SKOS + "inScheme", scheme
        if parent is None:
            yield uri, SKOS + "topConceptOf", scheme
        yield from ((uri, *said) for said in sorted(links[at]))
    for subject, statements in details.get("subjects", []):
        yield from ((subject, *said) for said in _kept(statements))


def _links(outline: Outline) -> dict[End, list[tuple[str, str]]]:
    # A close match was read as `related_to`, and is written as what it was.
    matched = {
        (frozenset((at, outline.places.get(value, value))), MATCHES[predicate])
        for at, concept in enumerate(outline.concepts)
        for predicate, value, *_ in (concept.details or {}).get("rdf", [])
        if predicate in MATCHES
    }
    links = defaultdict(list)
    for source, relation, target in outline.links:
        if relation not in SYMMETRIC or (frozenset((source, target)), relation) not in matched:
            forward, backward = _PREDICATES[relation]
            links[source].append((forward, outline.uri(target)))
            links[target].append((backward, outline.uri(source)))
    return links


def _concept(concept: ConceptRow, uri: str) -> _Said:
    details = concept.details or {}
    name, language = label(concept), details.get("language", "")
    yield TYPE, SKOS + "Concept"
    yield SKOS + "prefLabel", Text(name, language)
    aliases = defaultdict(list)
    for one in details.get("labels", []):
        said = SKOS + (one["kind"] if one.get("kind") in LABELS else "altLabel")
        aliases[None if one.get("spare") else one["text"]].append(
            (said, Text(one["text"], one.get("language", "")))
        )
    for alias in (*(concept.aliases or []), None):
        if alias in aliases:
            yield from aliases[alias]
        elif alias and alias != name:
            yield SKOS + "altLabel", Text(alias, language)
    notations = {text: Text(text, *rest) for text, *rest in details.get("notations", [])}
    derived = short_codes(concept.key)
    codes = [*notations, *(code for code in concept.codes or [] if code not in derived)]
    if codes or concept.key != code_in(uri):
        yield from ((SKOS + "notation", notations.get(code, Text(code))) for code in (concept.key, *codes))
    yield from _texts(details | {"description": concept.description}, rdf.CONCEPT_TEXTS, language)
    yield from ((DCT + "educationLevel", Text(grade)) for grade in concept.grades or [])
    yield from _kept(details.get("rdf", []))


def _texts(fields: Details, places: dict[str, list[str]], language: str) -> _Said:
    for field, predicates in places.items():
        if fields.get(field):
            predicate, *tags = fields.get("places", {}).get(field, [predicates[0], language])
            yield predicate, Text(fields[field], *tags)


def _kept(statements: list[list[str]]) -> _Said:
    for predicate, value, *tags in statements:
        yield predicate, Text(value, *tags) if tags else value
