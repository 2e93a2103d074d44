"""The naming model on a server: keywords for concepts, and `same_as` links for people to vote on."""

import numpy as np
from scipy.sparse import block_diag, csr_array

from linkify.client import Client
from linkify.columnar.arrays import Ints
from linkify.errors import InputError
from linkify.schemas.nodes import Concept
from linkify.schemas.scopes import scope_name
from linkify_algorithms.naming import distinction, keywords
from linkify_algorithms.taggers.keys import acting_as
from linkify_algorithms.taggers.reading import KEYWORDS, concepts_of, read_task, text_of
from linkify_algorithms.terms import Terms, counted, tf_idf, unit_rows

ALIGNER = "aligner"
LEAST_LIKENESS = 0.3

Pair = tuple[Concept, Concept, float]


def named_concepts(
    client: Client, vocabulary: str, relation: str | None = None, top: int = 10
) -> list[tuple[Concept, list[str]]]:
    """Each concept's keywords, from the resources on which the consensus accepts it or that teach it."""
    concepts = concepts_of(client, vocabulary)
    column = {concept.id: at for at, concept in enumerate(concepts)}
    scopes = {client.scopes.name(vocabulary, relation), scope_name("teaches", vocabulary)}
    tags = set()
    for scope in scopes & {scope.name for scope in client.scopes.list()}:
        pairs = client.scopes.consensus(scope).pairs
        tags |= set(
            zip(pairs.resource[pairs.accepted].tolist(), pairs.concept[pairs.accepted].tolist(), strict=True)
        )
    tagged = {resource for resource, _ in tags}
    resources = [one for one in client.resources.list() if one.id in tagged]
    row = {one.id: at for at, one in enumerate(resources)}
    cells = np.array([(row[r], column[c]) for r, c in tags if r in row and c in column], np.int64).reshape(
        -1, 2
    )
    membership = counted(cells[:, 0], cells[:, 1], (len(resources), len(concepts)))
    return list(zip(concepts, keywords([*map(text_of, resources)], membership, top), strict=True))


def describe(client: Client, found: list[tuple[Concept, list[str]]]) -> int:
    """Store keywords as the description of each concept that has no label and no description that a person wrote."""
    changed = 0
    for concept, words in found:
        unnamed = concept.label == concept.key and (concept.description or KEYWORDS).startswith(KEYWORDS)
        if unnamed and words and concept.description != (description := KEYWORDS + ", ".join(words)):
            client.concepts.update(concept.id, description=description)
            changed += 1
    return changed


def alike(client: Client, first: str, second: str) -> list[Pair]:
    """Pairs of concepts that are each other's best match, by their own words and by their examples' keywords."""
    if first == second:
        raise InputError("give two different vocabularies; `linkify vocabulary twins` looks within one")
    tasks = [read_task(client, name, headings=True) for name in (first, second)]
    examples = [task.examples for task in tasks]
    terms = Terms([text for task in tasks for text in task.corpus.read(task.examples.rows)])
    ours, theirs = (task.corpus.concepts for task in tasks)
    # Each vocabulary's examples begin with its concepts' own words.
    names = np.r_[: len(ours), len(examples[0].rows) + np.arange(len(theirs))]
    membership = csr_array(block_diag([one.labels for one in examples], format="csr"))
    vectors = profiles(terms, names, membership)
    found = best_matches(vectors[: len(ours)], vectors[len(ours) :])
    return [(ours[one], theirs[other], likeness) for one, other, likeness in found]


def profiles(terms: Terms, names: Ints, membership: csr_array) -> csr_array:
    """A unit vector for each concept, from its own words (the texts at `names`) and its examples' keywords."""
    return unit_rows(
        unit_rows(tf_idf(terms.counts)[names]) + unit_rows(distinction(terms.counts, membership))
    )


def best_matches(ours: csr_array, theirs: csr_array) -> list[tuple[int, int, float]]:
    """The positions of the profiles that are each other's best match, and their cosine."""
    likeness = (ours @ theirs.T).toarray()
    return [
        (at, int(best), round(min(float(likeness[at, best]), 1), 3))
        for at, best in enumerate(likeness.argmax(axis=1))
        if likeness[at, best] >= max(LEAST_LIKENESS, likeness[:, best].max())
    ]


def propose(client: Client, first: str, second: str, pairs: list[Pair]) -> None:
    """Replace the aligner's `same_as` votes between the two vocabularies with these pairs."""
    sources, targets = ([one.id for one in concepts_of(client, name)] for name in (first, second))
    links = [(one.id, other.id, True, score) for one, other, score in pairs]
    with acting_as(client, ALIGNER, "Proposes same_as links between vocabularies.") as own:
        receipt = own.links.replace("same_as", links, sources=sources, targets=targets)
    client.scopes.wait_for(receipt.versions)
