"""The linkers by name, and a run of them from reading to the consensus."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from linkify import limits
from linkify.client import Client
from linkify.errors import InputError
from linkify.schemas.actors import LINKER_MARK, MARK
from linkify.schemas.relations import NewRelation, Relation
from linkify.schemas.uploads import Counts, Receipt
from linkify_algorithms.linkers import alike, explain, prerequisites, same_as, tags
from linkify_algorithms.linkers.library import Library, Linker, Proposal
from linkify_algorithms.linkers.reading import read_library
from linkify_algorithms.taggers.keys import acting_as

LINKERS: list[Linker] = [same_as.LINKER, tags.LINKER, explain.LINKER, alike.LINKER, prerequisites.LINKER]
"""In the order in which they run. Each sees what the earlier ones have proposed."""


@dataclass(frozen=True)
class Outcome:
    linker: str
    links: int
    votes: Counts

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"votes": self.votes.model_dump()}


def link(
    client: Client,
    collections: Sequence[str] = (),
    say: Callable[[str], object] = lambda message: None,
    linkers: Sequence[Linker] = LINKERS,
) -> list[Outcome]:
    """Replace the linkers' votes, and return once the consensus includes them. If a linker fails, none has voted.

    With `collections`, only the links that start from their resources and concepts are replaced.
    """
    for name in collections:
        client.collections.get(name)
    mark = LINKER_MARK.removeprefix(MARK)
    with ExitStack() as keys:
        own = [
            keys.enter_context(acting_as(client, one.name, mark + one.description, one.family))
            for one in linkers
        ]
        relations = [[_relation(client, wanted) for wanted in one.relations] for one in linkers]
        say("Reading the resources and their links.")
        library, found = read_library(client, {one.name for one in LINKERS}), []
        for at, linker in enumerate(linkers, 1):
            say(f"[{at}/{len(linkers)}] {linker.name}")
            found.append(list(linker.propose(library)))
            library.proposed.extend(found[-1])
        say("Uploading, and waiting for the consensus.")
        sources, outcomes, versions = _nodes_of(library, collections), [], dict[str, int]()
        for linker, actor, its_relations, proposals in zip(linkers, own, relations, found, strict=True):
            votes, links = Counts(), 0
            for relation in its_relations:
                by_node = _by_node(proposals, relation, sources)
                links += len({one for some in by_node.values() for one in some})
                for receipt in _replace(actor, relation, by_node):
                    versions |= receipt.versions
                    votes += receipt.counts["votes"]
            outcomes.append(Outcome(linker.name, links, votes))
    client.scopes.wait_for(versions)
    return outcomes


def _relation(client: Client, wanted: str | NewRelation) -> Relation:
    if isinstance(wanted, str):
        return client.relations.get(wanted)
    if not (found := next((one for one in client.relations.list() if one.name == wanted.name), None)):
        return client.relations.create(**wanted.model_dump())
    if (found.symmetric, found.source, found.target) != (wanted.symmetric, wanted.source, wanted.target):
        raise InputError(f"the linkers need the relation {wanted.name!r}, and this install's has other ends")
    return found


def _nodes_of(library: Library, collections: Sequence[str]) -> list[int]:
    """The collections' resources, and the concepts of the vocabularies that those teach. By default, every node."""
    if not collections:
        return [*library.resources, *library.concepts]
    resources = dict.fromkeys(id for name in collections for id in library.collections.get(name, ()))
    taught = {
        library.concepts[target].vocabulary
        for source, target in library.links.get("teaches", ())
        if source in resources
    }
    return [*resources, *(id for id, concept in library.concepts.items() if concept.vocabulary in taught)]


def _by_node(
    proposals: Iterable[Proposal], relation: Relation, sources: Collection[int]
) -> dict[int, list[Proposal]]:
    """The links that start from each source; a symmetric one starts from both its ends. Of repeats, the best stays."""
    best: dict[tuple[int, ...], Proposal] = {}
    for one in sorted((one for one in proposals if one.relation == relation.name), key=lambda one: one.score):
        ends: tuple[int, ...] = one.source, one.target
        best[tuple(sorted(ends)) if relation.symmetric else ends] = one
    found = defaultdict(list)
    for ends, one in best.items():
        for node in ends[: 1 + relation.symmetric]:
            found[node].append(one)
    return {node: found.get(node, []) for node in sources}


def _replace(own: Client, relation: Relation, by_node: dict[int, list[Proposal]]) -> Iterator[Receipt]:
    for sources, proposals in _chunks(by_node):
        links = [(one.source, one.target, True, round(float(one.score), 3)) for one in proposals]
        reasons = [one.reason and one.reason[: limits.REASON_LENGTH] for one in proposals]
        yield own.links.replace(relation.name, links, sources=sources, reasons=reasons)


def _chunks(by_node: dict[int, list[Proposal]]) -> Iterator[tuple[list[int], list[Proposal]]]:
    """As many nodes at a time as one call can take, each with all its links."""
    nodes, links, reasons = list[int](), dict[Proposal, None](), set[str | None]()
    for node, own in by_node.items():
        is_full = max(len(nodes) + 1, len(links) + len(own)) > limits.REPLACED_LINKS
        if nodes and (is_full or len(reasons) + len(own) > limits.REPLACED_REASONS):
            yield nodes, [*links]
            nodes, links, reasons = [], {}, set()
        nodes.append(node)
        links |= dict.fromkeys(own)
        reasons.update(one.reason for one in own)
    if nodes:
        yield nodes, [*links]
