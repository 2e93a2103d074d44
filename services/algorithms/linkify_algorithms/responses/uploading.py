"""All that passes between the models and a server.

Questions are matched to the server's resources here, on the caller's machine. Only the server's own URLs are sent
back, so not even a file with its students in the wrong column gives one away.
"""

import io
from collections.abc import Iterable, Sequence

import numpy as np

from linkify.client import Client
from linkify.errors import InputError
from linkify.schemas.consensus import CONSENSUS
from linkify.schemas.nodes import Resource
from linkify.schemas.uploads import Counts
from linkify.tables.cells import shown
from linkify_algorithms.responses.answers import Tags
from linkify_algorithms.responses.matching import spellings
from linkify_algorithms.responses.reading import read_tags
from linkify_algorithms.responses.sparfa import Checked, Found
from linkify_algorithms.taggers.keys import acting_as

SPARFA, IRT = "sparfa", "irt"
_ABOUT_SPARFA = "Judges tags by students' answers."


class Course:
    """The server's resources for the questions of a file."""

    def __init__(self, client: Client, questions: Sequence[str], base_url: str | None = None) -> None:
        self.client = client
        known = {name: one for one in client.resources.list() for name in (one.key, one.url) if name}
        self.resources: dict[str, Resource] = {}
        for question in questions:
            if found := next((known[name] for name in spellings(question, base_url) if name in known), None):
                self.resources[question] = found
        if not self.resources:
            raise InputError(
                f"the server has none of the questions, such as {shown(questions[0])}; import them, "
                "or turn their ids into URLs with --base-url"
            )
        self.unknown = [question for question in questions if question not in self.resources]

    def tags(self, scope: str, actor: str = CONSENSUS) -> Tags:
        """An actor's tags, with questions named as the file names them."""
        names = {resource.url: question for question, resource in self.resources.items()}
        exported = read_tags(io.BytesIO(self.client.scopes.export_tags(scope, actor)))
        return Tags.of((names[url], concept) for url, concept in exported.pairs if url in names)

    def texts(self, questions: Sequence[str]) -> list[str]:
        from linkify_algorithms.taggers.reading import text_of

        return [text_of(self.resources[one]) if one in self.resources else "" for one in questions]

    def busiest(self, scope: str, most: int) -> list[str]:
        """The actors with most yeses on these questions."""
        tensor = self.client.scopes.tensor(scope)
        ours = np.isin(tensor.resources, [resource.url for resource in self.resources.values()])
        yeses = np.bincount(tensor.votes.actor[tensor.votes.yes & ours[tensor.votes.resource]])
        return [tensor.actors[at].name for at in np.argsort(-yeses, kind="stable")[:most] if yeses[at]]

    def upload_checked(
        self, checked: Checked, vocabulary: str, relation: str | None = None, *, derived: bool = True
    ) -> Counts:
        """Votes on the tags of which the answers speak. `derived` keeps them out of the consensus."""
        ids = {concept.key: concept.id for concept in self.client.concepts.list(vocabulary=vocabulary)}
        if ids.keys().isdisjoint(checked.concepts):
            raise InputError(
                f"{vocabulary!r} has none of the tags' concepts, such as {shown(checked.concepts[0])}"
            )
        votes = (
            (one.resource, one.concept, yes, one.probability if yes else 1 - one.probability)
            for one in checked.findings()
            if one.verdict != "open" and one.concept in ids
            for yes in [one.verdict != "contradicted"]
        )
        ours = {resource.url: resource.id for resource in self.resources.values()}
        links = [(ours[url], ids[key], *vote) for (url, key), vote in self._by_resource(votes).items()]
        relation = self.client.scopes.name(vocabulary, relation).partition(":")[0]
        with acting_as(self.client, SPARFA, _ABOUT_SPARFA) as own:
            # Another quiz's questions keep their votes.
            receipt = own.links.replace(
                relation, links, sources=ours.values(), targets=ids.values(), derived=derived
            )
        self.client.scopes.wait_for(receipt.versions)
        return receipt.counts["votes"]

    def upload_found(self, found: Found, vocabulary: str, keywords: Sequence[Sequence[str]]) -> Counts:
        """Makes the vocabulary if need be, and describes each concept by its keywords."""
        from linkify_algorithms.taggers.reading import KEYWORDS

        exists = any(one.name == vocabulary for one in self.client.vocabularies.list())
        stored = {one.key: one for one in self.client.concepts.list(vocabulary=vocabulary)} if exists else {}
        if any(not str(key).startswith("factor-") for key in stored):
            raise InputError(
                f"{vocabulary!r} has concepts of its own; name a new vocabulary for unnamed ones"
            )
        with acting_as(self.client, SPARFA, _ABOUT_SPARFA) as own:
            if not exists:
                own.vocabularies.create(name=vocabulary, relation="assesses")
            for key, words in zip(found.concepts, keywords, strict=True):
                concept = stored.get(key) or own.concepts.create(vocabulary=vocabulary, key=key)
                if words and (concept.description or KEYWORDS).startswith(KEYWORDS):
                    own.concepts.update(concept.id, description=KEYWORDS + ", ".join(words))
            resources, concepts, scores = found.columns().values()
            votes = zip(resources, concepts, [True] * len(scores), scores.tolist(), strict=True)
            rows = [
                {"resource": url, "concept": concept, "vote": yes, "score": score}
                for (url, concept), (yes, score) in self._by_resource(votes).items()
            ]
            return own.upload(rows, vocabulary, replace=True, force=True, wait=True).counts["votes"]

    def _by_resource(
        self, votes: Iterable[tuple[str, str, bool, float]]
    ) -> dict[tuple[str, str], tuple[bool, float]]:
        """Two questions of the file may be one resource, which gets one vote."""
        return {
            (self.resources[question].url, concept): (yes, round(score, 2))
            for question, concept, yes, score in votes
            if question in self.resources
        }

    def upload_order(self, links: Iterable[tuple[str, str, float]], tags: Tags) -> Counts:
        """Makes these the actor's `easier_than` votes among those of the file's questions that have tags."""
        ids = {
            question: self.resources[question].id for question, _ in tags.pairs if question in self.resources
        }
        votes = [
            (ids[easier], ids[harder], True, score)
            for easier, harder, score in links
            if easier in ids and harder in ids and ids[easier] != ids[harder]
        ]
        with acting_as(self.client, IRT, "Orders questions by students' answers.") as own:
            receipt = own.links.replace("easier_than", votes, sources=ids.values(), targets=ids.values())
        self.client.scopes.wait_for(receipt.versions)
        return receipt.counts["votes"]
