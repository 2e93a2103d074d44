"""A hierarchy in tree order, and a stored vocabulary as every writer needs it."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import TypeVar

from linkify.errors import InputError
from linkify.formats.catalog import OUTSIDE, Catalog, ConceptRow, VocabularyRow, concept_path
from linkify.formats.standards.text import as_uri, clean

T = TypeVar("T", bound=Hashable)

SYMMETRIC = ("related_to", "same_as")
RELATIONS = ("part_of", "prerequisite_of", *SYMMETRIC)

End = int | str
"""A concept's place in its outline, or the URI of one outside it."""


def tree_order(nodes: Sequence[T], children: Mapping[T, Sequence[T]]) -> dict[T, T | None]:
    """Every node once, depth first, with the parent under which it was met. A cycle is opened at one node."""
    above = {child: parent for parent in reversed(nodes) for child in children.get(parent, ())}
    placed: dict[T, T | None] = {}
    for top in [*(node for node in nodes if node not in above), *nodes]:
        if top in placed:
            continue
        climbed = set()
        while top in above and top not in climbed:
            climbed.add(top)
            top = above[top]
        stack: list[tuple[T, T | None]] = [(top, None)]
        while stack:
            node, parent = stack.pop()
            if node not in placed:
                placed[node] = parent
                stack += [(child, node) for child in reversed(children.get(node, ()))]
    return placed


def concept_uri(concept: ConceptRow, vocabulary: VocabularyRow, origin: str) -> str:
    if concept.uri and as_uri(concept.uri):
        return concept.uri
    return origin.rstrip("/") + concept_path(vocabulary.name, concept.key)


def vocabulary_uri(vocabulary: VocabularyRow, origin: str) -> str:
    uri: str = (vocabulary.details or {}).get("uri", "")
    return uri if as_uri(uri) else f"{origin.rstrip('/')}/vocabularies/{vocabulary.name}"


def label(concept: ConceptRow) -> str:
    return clean(concept.label) or concept.key


def title(vocabulary: VocabularyRow) -> str:
    return clean(vocabulary.title) or vocabulary.name


class Outline:
    """Concepts are named by their place in `concepts`."""

    def __init__(self, catalog: Catalog, origin: str) -> None:
        if len(catalog.vocabularies) != 1:
            raise InputError(f"expected one vocabulary to write, found {len(catalog.vocabularies)}")
        self.vocabulary, self.concepts = catalog.vocabularies[0], catalog.concepts
        self.origin = origin.rstrip("/")
        paths = [concept_path(self.vocabulary.name, concept.key) for concept in self.concepts]
        self.places: dict[str, int] = {}
        for at, concept in enumerate(self.concepts):
            uri = concept_uri(concept, self.vocabulary, origin)
            self.places[self.origin + paths[at] if uri in self.places else uri] = at
        self.uris = list(self.places)
        self._paths = {path: at for at, path in enumerate(paths)}
        self.links = self._links(catalog)
        self.parents: dict[int, list[int]] = defaultdict(list)
        self.children: dict[int, list[int]] = defaultdict(list)
        for child, parent in sorted(self.inner("part_of")):
            self.parents[child].append(parent)
            self.children[parent].append(child)
        self.tree = tree_order(range(len(paths)), self.children)

    def inner(self, relation: str) -> list[tuple[int, int]]:
        """The links of a relation that have both ends in the vocabulary."""
        pairs = [(source, target) for source, name, target in self.links if name == relation]
        return [(a, b) for a, b in pairs if isinstance(a, int) and isinstance(b, int)]

    def uri(self, end: End) -> str:
        return self.uris[end] if isinstance(end, int) else end

    def _links(self, catalog: Catalog) -> list[tuple[End, str, End]]:
        given = [(link.source, link.relation, link.target) for link in catalog.links if link.vote]
        # A link to a concept that the server does not have is known only from the details.
        for path, at in self._paths.items():
            for source, name, target in (self.concepts[at].details or {}).get("outside", []):
                given.append((source or path, name, target or path))
        links: dict[tuple[End, str, End], None] = {}
        for source, relation, target in given:
            a, b = self._end(source), self._end(target)
            if a is None or b is None or a == b or relation not in RELATIONS:
                continue
            if relation not in SYMMETRIC or (b, relation, a) not in links:
                links[a, relation, b] = None
        return sorted(links, key=lambda link: [(isinstance(part, str), part) for part in link])

    def _end(self, end: str) -> End | None:
        if end.startswith(OUTSIDE):
            uri = end.removeprefix(OUTSIDE)
            return self.places.get(uri, uri if as_uri(uri) else None)
        if end.startswith("/concepts/") and not end.startswith(f"/concepts/{self.vocabulary.name}/"):
            return self.origin + end
        return self._paths.get(end)
