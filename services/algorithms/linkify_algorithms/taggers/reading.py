"""From a server's content to a corpus, its examples, and the resources to tag."""

import hashlib
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import orjson
from scipy.sparse import csr_array

from linkify.client import Client
from linkify.columnar.arrays import Ints
from linkify.errors import InputError, LimitError
from linkify.formats.catalog import COURSE, concept_path
from linkify.kinds import assesses
from linkify.names.urls import is_url, normalise_url
from linkify.schemas.nodes import Concept, Resource
from linkify.schemas.relations import Relation
from linkify.schemas.scopes import scope_name
from linkify_algorithms.taggers.corpus import NAME, PASSAGE, TAGGED, Corpus, Examples
from linkify_algorithms.taggers.graph import implied
from linkify_algorithms.taggers.passages import passages
from linkify_algorithms.taggers.people import Links, People
from linkify_algorithms.terms import counted, shares

MOST_CONCEPTS = 10_000
FOLDS = 5
NO_FOLD = -1
KEYWORDS = "Keywords: "
"""Starts a description that was worked out from the consensus, and so is nothing to learn from."""
_NUMBERING = re.compile(
    r"(?:q|ex|no|question|exercise|problem|item|task)?[\s.#_-]*\d[\d.-]*[a-z]?", re.IGNORECASE
)
"""A title such as Q5 says nothing of the subject."""


@dataclass(frozen=True)
class Task:
    vocabulary: str
    relation: str
    corpus: Corpus
    examples: Examples
    wanted: dict[str, int]
    """The resources to tag: the position of each one's text, by its URL."""
    fold: Ints
    """For each text, when it is held out; `NO_FOLD` if nothing of its group is both learnt and tagged."""
    work: Ints | None = None
    """For each text, a number for the book or course that it came with, or 0."""

    @property
    def scope(self) -> str:
        return scope_name(self.relation, self.vocabulary)

    def digest(self) -> bytes:
        """It changes with anything that a tagger could see."""
        corpus, examples = self.corpus, self.examples
        matrices = corpus.placed, corpus.carried, examples.labels, examples.refused
        parts = [
            [one.key for one in corpus.concepts],
            corpus.texts,
            corpus.context,
            self.wanted,
            examples.rows,
            self.fold,
            corpus.group,
        ]
        parts += [array for matrix in matrices for array in (matrix.indptr, matrix.indices)]
        return hashlib.sha256(orjson.dumps(parts, option=orjson.OPT_SERIALIZE_NUMPY)).digest()


def text_of(resource: Resource) -> str:
    title = "" if resource.title == resource.url or _NUMBERING.fullmatch(resource.title) else resource.title
    text = resource.text or ""
    if (resource.work or "").startswith(COURSE):
        repeats = " ".join(text[:200].split()).startswith(title[:30].rstrip("… "))
    else:  # A book's exercise has the start of its text for a title.
        repeats = "type" in (resource.details or {})
    return text if text and repeats else f"{title}\n{text}".strip()


def words_of(concept: Concept) -> str:
    description = concept.description or ""
    return "\n".join(
        [concept.label, *concept.aliases, description * (not description.startswith(KEYWORDS))]
    ).strip()


def concepts_of(client: Client, vocabulary: str) -> list[Concept]:
    if not (count := client.vocabularies.get(vocabulary).concepts):
        raise InputError(f"the vocabulary {vocabulary!r} has no concepts")
    if count > MOST_CONCEPTS:
        raise LimitError(f"{vocabulary!r} has over {MOST_CONCEPTS:,} concepts; cut a part of it for tagging")
    return sorted(client.concepts.list(vocabulary=vocabulary), key=lambda concept: concept.key)


def taggable(
    client: Client, vocabulary: str, within: Sequence[str], *, headings: bool
) -> tuple[list[Concept], list[list[str]]]:
    """The concepts that taggers may choose, and for each the wording of its ancestors, nearest first."""
    concepts = {concept.id: concept for concept in concepts_of(client, vocabulary)}
    items = {item.id: item for item in client.outline(vocabulary, within).items if item.id in concepts}

    def context(concept: Concept) -> list[str]:
        line = [concept.id]
        for one in line:
            line += [up for up in items[one].parents if up in items and up not in line]
        return [words_of(concepts[one]) for one in line[1:]]

    allowed = {one for one, item in items.items() if item.inside and (item.taggable or headings)}
    if not (kept := [concept for concept in concepts.values() if concept.id in allowed]):
        raise InputError(f"{vocabulary!r} has only headings there; give --headings to tag with those")
    return kept, [*map(context, kept)]


def chosen(
    resources: Sequence[Resource],
    teachers: Collection[str],
    kinds: Collection[str],
    under: str | None,
    members: Collection[int] | None = None,
    role: str | None = None,
) -> list[Resource]:
    """The resources to tag. By default those are a book's exercises, and other resources that do not teach the
    concepts. If anything teaches the concepts, books that teach none are skipped, unless the caller has narrowed
    the choice to a URL prefix or to the ids of a collection's `members`. The `role` `assesses` keeps only
    exercises and the like, and `teaches` only the others: of a book, its sections."""
    narrowed = bool(under) or members is not None
    teaching = {one.work for one in resources if one.url in teachers}

    def is_wanted(one: Resource) -> bool:
        in_book, in_course = ((one.work or "").startswith(start) for start in ("book:", COURSE))
        if not one.url.startswith(under or "") or (members is not None and one.id not in members):
            return False
        if in_book and teaching and one.work not in teaching and not narrowed:
            return False
        if role and assesses(one.kind) != (role == "assesses"):
            return False
        if kinds:
            return one.kind in kinds
        if in_course and not one.text and one.kind not in ("link", "video"):  # It only holds other parts.
            return False
        if in_book:
            return one.kind == ("section" if role == "teaches" else "exercise") and bool(one.text)
        return role == "teaches" or one.url not in teachers

    return [one for one in resources if is_wanted(one)]


def _fold(group: str) -> int:
    return int.from_bytes(hashlib.sha256(group.encode()).digest()[:4]) % FOLDS


def _tag_relation(client: Client, vocabulary: str, name: str | None) -> str:
    own = client.vocabularies.get(vocabulary).relation
    if not name or (relation := client.relations.get(name)).name == own:
        return own
    if not _makes_tags(relation):
        others = sorted({own, *(one.name for one in client.relations.list() if _makes_tags(one))})
        raise InputError(
            f"the relation {relation.name!r} does not tag a resource with a concept; choose from {', '.join(others)}"
        )
    return relation.name


def _makes_tags(relation: Relation) -> bool:
    """The built-in relations that take any ends, such as `part_of`, join like with like."""
    open_ends = () if relation.built_in or relation.symmetric else ("any",)
    return relation.source in ("resource", *open_ends) and relation.target in ("concept", *open_ends)


def stored_limits(client: Client, vocabulary: str, collection: str | None) -> list[str]:
    for one in client.collections.alignments(collection) if collection else ():
        if one.vocabulary == vocabulary:
            if one.lost and not one.within:
                raise InputError(
                    f"{collection} is aligned within {', '.join(one.lost)}, which {vocabulary} no longer has;"
                    " give --within"
                )
            return one.within
    return []


def read_task(
    client: Client,
    vocabulary: str,
    relation: str | None = None,
    *,
    kinds: Collection[str] = (),
    under: str | None = None,
    collection: str | None = None,
    within: Sequence[str] = (),
    headings: bool = False,
    by_kind: bool = False,
    unstored: Sequence[str] = (),
) -> Task:
    """Without `within`, the collection's stored limits apply. `by_kind` tags only the kinds of resource that suit the
    relation. `unstored` texts come last in the corpus."""
    within = within or stored_limits(client, vocabulary, collection)
    relation = _tag_relation(client, vocabulary, relation)
    scope = scope_name(relation, vocabulary)
    concepts, context = taggable(client, vocabulary, within, headings=headings)
    people = People(client)
    column = {concept_path(vocabulary, concept.key): at for at, concept in enumerate(concepts)}
    said = people.said(scope)
    teachers = {url: of for url, of in people.said(scope_name("teaches", vocabulary)).yes.items() if of}
    stored = sorted(client.resources.list(), key=lambda resource: resource.url)
    kinds = {kind.lower() for kind in ([kinds] if isinstance(kinds, str) else kinds)}
    under = normalise_url(under) if under and is_url(under) else under
    members = {one.id for one in client.collections.resources(collection)} if collection else None
    wanted = {
        one.url for one in chosen(stored, teachers, kinds, under, members, relation if by_kind else None)
    }
    judged = said.yes.keys() | said.no.keys()
    used = [one for one in stored if one.url in wanted or one.url in judged]
    row = {one.url: len(concepts) + at for at, one in enumerate(used)}
    texts = [*map(words_of, concepts), *map(text_of, used)]
    sources: list[Resource | None] = [*[None] * len(concepts), *used]

    def columns(paths: Iterable[str]) -> list[int]:
        return sorted(column[path] for path in paths if path in column)

    found = [(at, NAME, [at], list[int]()) for at in range(len(concepts))]
    for one in stored:
        if taught := columns(teachers.get(one.url, ())):
            for passage, heading in passages(text_of(one), [concepts[at].label for at in taught]):
                found.append((len(texts), PASSAGE, taught if heading is None else [taught[heading]], []))
                texts.append(passage)
                sources.append(one)
        if one.url in judged and not (relation == "teaches" and one.url in teachers):
            yes, no = (columns(side.get(one.url, ())) for side in (said.yes, said.no))
            if yes or not said.yes.get(
                one.url
            ):  # A tag on a heading alone does not mean that no leaf applies.
                found.append((row[one.url], TAGGED, yes, no))
    texts += unstored
    sources += [None] * len(unstored)

    def matrix(rows: Iterable[tuple[int, list[int]]], height: int) -> csr_array:
        cells = np.array([(at, one) for at, ones in rows for one in ones], np.int64).reshape(-1, 2)
        return counted(cells[:, 0], cells[:, 1], (height, len(concepts)))

    def by_text(links: Links) -> csr_array:
        return matrix(((row[url], columns(paths)) for url, paths in links.items() if url in row), len(texts))

    rows, sorts, yeses, noes = zip(*found, strict=True)
    labels, refused = (matrix(enumerate(side), len(found)) for side in (yeses, noes))
    # A passage bears on some of what its resource teaches, where a person's every tag holds in full.
    of_passages = (np.array(sorts) == PASSAGE).repeat(np.diff(labels.indptr))
    labels.data[of_passages] = shares(labels).data[of_passages]
    groups = [one and str((one.details or {}).get("group") or one.url) for one in sources]
    held = {groups[at] for at in rows} & {groups[row[url]] for url in wanted}
    first: dict[object, int] = {}
    numbers = np.array([first.setdefault(group or at, at) for at, group in enumerate(groups)])
    placed, carried = map(by_text, implied(people, relation, vocabulary, column))
    return Task(
        vocabulary,
        relation,
        Corpus(concepts, texts, np.array(list(row.values()), np.int64), numbers, placed, carried, context),
        Examples(np.array(rows), labels, np.array(sorts), refused),
        {url: at for url, at in row.items() if url in wanted},
        np.array([_fold(group) if group and group in held else NO_FOLD for group in groups]),
        np.unique([(one and one.work) or "" for one in sources], return_inverse=True)[1],
    )
