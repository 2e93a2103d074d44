"""SKOS concept schemes. Statements are taken out of the graph as they are understood; the rest is kept."""

import re
from collections import Counter
from typing import Any
from urllib.parse import unquote

from linkify.formats.catalog import OUTSIDE, Catalog, ConceptRow, Details
from linkify.formats.standards import rdf
from linkify.formats.standards.codes import as_grades
from linkify.formats.standards.draft import Draft, compact, usable_aliases, vocabulary_name
from linkify.formats.standards.rdf import DCT, LABELS, OWL, RDFS, SKOS, TYPE, XKOS, XL, Graph, Term, Text
from linkify.formats.standards.skos import Syntax
from linkify.formats.standards.text import ANY_UUID, clean, label_of

_LINKS = {
    SKOS + "broader": ("part_of", False),
    SKOS + "narrower": ("part_of", True),
    SKOS + "related": ("related_to", False),
    SKOS + "exactMatch": ("same_as", False),
    XKOS + "precedes": ("prerequisite_of", False),
    XKOS + "succeeds": ("prerequisite_of", True),
}
"""The relation, and whether the statement runs against it."""
MATCHES = {
    SKOS + "relatedMatch": "related_to",
    SKOS + "closeMatch": "related_to",
    OWL + "sameAs": "same_as",
}
"""Predicates that their relation does not express exactly, so they are also kept as statements."""
_NOT_CONCEPTS = {SKOS + name for name in ("ConceptScheme", "Collection", "OrderedCollection")}
_PLACED = {SKOS + name for name in ("inScheme", "topConceptOf", "broader", "narrower")}


def read(data: bytes, name: str, vocabulary: str | None, syntax: Syntax) -> Catalog:
    base = f"linkify:/{vocabulary_name(vocabulary, '', name)}/"
    return _Reader(rdf.parse(data, name, syntax, base), Draft(name, "SKOS")).read(vocabulary)


def code_in(uri: str) -> str:
    """The code of a concept without a notation: the end of its URI, unless that says nothing to a reader."""
    end = clean(unquote(re.split("[/#:]", uri.rstrip("/#"))[-1]))
    return "" if uri.startswith("_:") or ANY_UUID.search(end) else end


class _Reader:
    def __init__(self, graph: Graph, draft: Draft) -> None:
        self.graph, self.draft = graph, draft
        self.concepts = self._concepts()
        self.scheme = self._scheme()
        self.language = self._language()

    def read(self, vocabulary: str | None) -> Catalog:
        draft = self.draft
        for subject in self.concepts:
            draft.add(subject, self._entry(subject))
        for subject in self.concepts:
            self._read_links(subject)
            draft.entries[subject].details["rdf"] = _statements(self.graph.pop(subject))
        own = self.graph.pop(self.scheme, {})
        draft.details = self._texts(own, rdf.SCHEME_TEXTS)
        draft.title, draft.description = draft.details.pop("title", ""), draft.details.pop("description", "")
        _drop(own, TYPE, SKOS + "ConceptScheme")
        own[SKOS + "hasTopConcept"] = [
            top for top in own.get(SKOS + "hasTopConcept", []) if top not in self.concepts
        ]
        for subject, said in self.graph.items():
            if _NOT_CONCEPTS.intersection(said.get(TYPE, [])):
                draft.note("collections and further schemes, kept only for export as SKOS", subject)
        draft.details |= {
            "uri": self.scheme,
            "language": self.language,
            "rdf": _statements(own),
            "subjects": [[subject, _statements(said)] for subject, said in self.graph.items()],
        }
        return draft.catalog(vocabulary)

    def _concepts(self) -> dict[str, None]:
        """Those typed as concepts, and those that have a label and a place in a scheme."""
        labelled = [
            subject
            for subject, said in self.graph.items()
            if SKOS + "Concept" in said.get(TYPE, [])
            or (
                (SKOS + "prefLabel" in said or XL + "prefLabel" in said)
                and not _PLACED.isdisjoint(said)
                and SKOS + "member" not in said
                and _NOT_CONCEPTS.isdisjoint(said.get(TYPE, []))
            )
        ]
        concepts: dict[str, None] = {}
        for subject in labelled:
            if any(flag.text in ("true", "1") for flag in _literals(self.graph[subject], OWL + "deprecated")):
                self.draft.note("deprecated concepts, kept only for export as SKOS", subject)
            else:
                concepts[subject] = None
        return concepts

    def _scheme(self) -> str:
        """The scheme that most concepts are in."""
        uses: Counter[Term] = Counter(
            subject for subject, said in self.graph.items() if SKOS + "ConceptScheme" in said.get(TYPE, [])
        )
        for subject in self.concepts:
            uses.update(self.graph[subject].get(SKOS + "inScheme", []))
        named = (scheme for scheme, _ in uses.most_common() if isinstance(scheme, str))
        return next((scheme for scheme in named if scheme not in self.concepts), "")

    def _language(self) -> str:
        """English if half the concepts have it, and otherwise the language that most have."""
        uses = Counter(
            one.language for subject in self.concepts for one in self._labels(subject, "prefLabel")
        )
        english = [tag for tag, _ in uses.most_common() if tag.partition("-")[0] == "en"]
        if 2 * sum(uses[tag] for tag in english) >= len(self.concepts) > 0:
            return english[0]
        return min(uses, key=lambda tag: (-uses[tag], tag), default="")

    def _rank(self, text: Text) -> tuple[bool, bool, bool]:
        same = text.language.partition("-")[0] == self.language.partition("-")[0]
        return text.language != self.language, not same, bool(text.language)

    def _labels(self, subject: str, kind: str) -> list[Text]:
        said = self.graph[subject]
        nodes = [self.graph.get(node, {}) for node in said.get(XL + kind, []) if isinstance(node, str)]
        forms = [form for node in nodes for form in _literals(node, XL + "literalForm")]
        return list(dict.fromkeys([*_literals(said, SKOS + kind), *forms]))

    def _texts(self, said: dict[str, list[Term]], places: dict[str, list[str]]) -> Details:
        """Takes the best text for each field, and records where it stood and in what language."""
        found: Details = {"places": {}}
        for field, predicates in places.items():
            texts = [(predicate, text) for predicate in predicates for text in _literals(said, predicate)]
            if texts:
                predicate, text = min(texts, key=lambda pair: self._rank(pair[1]))
                said[predicate].remove(text)
                found[field], found["places"][field] = text.text, [predicate, *text[1:]]
        return found

    def _entry(self, subject: str) -> ConceptRow:
        said = self.graph[subject]
        labels = [(kind, text) for kind in LABELS for text in self._labels(subject, kind)]
        preferred = [text for kind, text in labels if kind == "prefLabel"]
        preferred = preferred or _literals(said, RDFS + "label") or _literals(said, DCT + "title")
        details = self._texts(said, rdf.CONCEPT_TEXTS)
        description = details.pop("description", "")
        notations = _literals(said, SKOS + "notation")
        code = notations[0].text if notations else code_in(subject)
        name = min(preferred, key=self._rank, default=Text(label_of(description) or code))
        others = [(kind, text) for kind, text in labels if (kind, text) != ("prefLabel", name)]
        aliases = [text.text for _, text in others]
        usable = set(usable_aliases(aliases, name.text))
        details |= {
            "language": name.language,
            "notations": [list(text) for text in notations],
            # A spare label is no alias, so its absence from the aliases is not an edit.
            "labels": [
                compact(
                    {"text": text, "language": tag, "kind": kind, "spare": "" if text in usable else "yes"}
                )
                for kind, (text, tag, _) in others
            ],
        }
        grades = as_grades(text.text for text in _literals(said, DCT + "educationLevel"))
        for predicate in (*(SKOS + kind for kind in (*LABELS, "notation")), DCT + "educationLevel"):
            said[predicate] = [value for value in said.get(predicate, []) if isinstance(value, str)]
        _drop(said, TYPE, SKOS + "Concept")
        _drop(said, SKOS + "inScheme", self.scheme)
        _drop(said, SKOS + "topConceptOf", self.scheme)
        uri = "" if subject.startswith("_:") else subject
        codes = [text.text for text in notations[1:]]
        return ConceptRow(0, code, None, name.text, description, aliases, uri, codes, grades, details=details)

    def _read_links(self, subject: str) -> None:
        said = self.graph[subject]
        for predicate, values in list(said.items()):
            relation, against = _LINKS.get(predicate) or (MATCHES.get(predicate), False)
            if relation is None:
                continue
            ends = [
                one for one in values if isinstance(one, str) and (one in self.concepts or one[:2] != "_:")
            ]
            for end in ends:
                other = end if end in self.concepts else OUTSIDE + end
                self.draft.links.append((other, relation, subject) if against else (subject, relation, other))
            if predicate in _LINKS:
                taken: set[Term] = set(ends)
                said[predicate] = [value for value in values if value not in taken]


def _literals(said: dict[str, list[Term]], predicate: str) -> list[Text]:
    return [value for value in said.get(predicate, []) if isinstance(value, Text) and value.text]


def _drop(said: dict[str, list[Term]], predicate: str, value: str) -> None:
    if value in said.get(predicate, []):
        said[predicate].remove(value)


def _statements(said: dict[str, list[Term]]) -> list[list[Any]]:
    """A predicate and an IRI, or a predicate and a literal's text, language and datatype."""
    return [
        [predicate, value] if isinstance(value, str) else [predicate, *value]
        for predicate, values in said.items()
        for value in values
    ]
