"""All that passes between the models and a server.

Questions are matched to the server's resources here, on the caller's machine. Only the server's own URLs are sent
back, so not even a file with its students in the wrong column gives one away.
"""

import io
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from linkify.client import Client
from linkify.errors import InputError
from linkify.schemas.consensus import CONSENSUS
from linkify.schemas.links import VoteChange
from linkify.schemas.nodes import Resource
from linkify.schemas.uploads import Counts
from linkify.tables import write_table
from linkify.tables.cells import shown
from linkify_algorithms.responses.answers import Tags
from linkify_algorithms.responses.matching import spellings
from linkify_algorithms.responses.ordering import link_columns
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
        keys = {concept.key for concept in self.client.concepts.list(vocabulary=vocabulary)}
        if not keys.intersection(checked.concepts):
            raise InputError(
                f"{vocabulary!r} has none of the tags' concepts, such as {shown(checked.concepts[0])}"
            )
        votes = (
            (one.resource, one.concept, yes, one.probability if yes else 1 - one.probability)
            for one in checked.findings()
            if one.verdict != "open" and one.concept in keys
            for yes in [one.verdict != "contradicted"]
        )
        with acting_as(self.client, SPARFA, _ABOUT_SPARFA) as own:
            rows, scope = self._rows(votes), own.scopes.name(vocabulary, relation)
            counts, ours = Counts(), {resource.url for resource in self.resources.values()}
            if rows:
                counts = own.upload(rows.values(), vocabulary, relation=relation, derived=derived).counts[
                    "votes"
                ]
            # Another quiz's questions keep their votes.
            for vote in _standing(own, SPARFA, scope.partition(":")[0]):
                url, concept = vote.source.url, vote.target
                if url in ours and concept.vocabulary == vocabulary and (url, concept.key) not in rows:
                    own.links.retract(vote.link)
                    counts += Counts(removed=1)
        if rows or counts.removed:
            self.client.scopes.wait(scope)
        return counts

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
            rows = self._rows(votes).values()
            return own.upload(rows, vocabulary, replace=True, force=True, wait=True).counts["votes"]

    def _rows(
        self, votes: Iterable[tuple[str, str, bool, float]]
    ) -> dict[tuple[str, str], dict[str, object]]:
        """Two questions of the file may be one resource, which gets one vote."""
        return {
            (url, concept): {"resource": url, "concept": concept, "vote": yes, "score": round(score, 2)}
            for question, concept, yes, score in votes
            if question in self.resources
            for url in [self.resources[question].url]
        }

    def upload_order(self, links: Iterable[tuple[str, str, float]], tags: Tags) -> Counts:
        """Makes these the actor's `easier_than` votes among those of the file's questions that have tags."""
        ours = self.resources
        wanted = {
            (ours[easier].url, ours[harder].url): score
            for easier, harder, score in links
            if easier in ours and harder in ours and ours[easier].id != ours[harder].id
        }
        urls, counts = {ours[question].url for question, _ in tags.pairs if question in ours}, Counts()
        with acting_as(self.client, IRT, "Orders questions by students' answers.") as own:
            if wanted:
                counts = _import_links(own, wanted)
            for vote in _standing(own, IRT, "easier_than"):
                ends = vote.source.url, vote.target.url
                if urls.issuperset(ends) and ends not in wanted:
                    own.links.retract(vote.link)
                    counts += Counts(removed=1)
        if wanted or counts.removed:
            self.client.scopes.wait("easier_than")
        return counts


def _standing(own: Client, actor: str, relation: str) -> list[VoteChange]:
    latest = {vote.link: vote for vote in own.actors.links(actor) if vote.relation == relation}
    return [vote for vote in latest.values() if not vote.retracted]


def _import_links(own: Client, links: dict[tuple[str, str], float]) -> Counts:
    with tempfile.TemporaryDirectory() as folder:
        with (file := Path(folder, "links.csv")).open("wb") as out:
            write_table(out, link_columns([(*ends, score) for ends, score in links.items()]))
        return own.import_file(file).counts["votes"]
