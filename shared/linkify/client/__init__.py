"""The typed client of the public API."""

import io
import os
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Literal, Self, Unpack

from linkify import limits
from linkify.client.collections import Collections
from linkify.client.concept_names import concept_names
from linkify.client.crud import Actors, Crud, Keys, Links, Webhooks
from linkify.client.files import Progress, opened, pieces, send_file
from linkify.client.jobs import Jobs
from linkify.client.options import (
    CourseSettings,
    FileSettings,
    ImportSettings,
    RelatedFilters,
    SimilarFilters,
    UploadSettings,
)
from linkify.client.paths import Paths
from linkify.client.reports import Reports
from linkify.client.reviews import Reviews
from linkify.client.scopes import Scopes
from linkify.client.session import Session, checked, path
from linkify.client.wholes import Wholes
from linkify.schemas.actors import Actor
from linkify.schemas.assessment import Why
from linkify.schemas.exports import CourseExport, CourseExportOptions
from linkify.schemas.formats import FileFormat
from linkify.schemas.nodes import (
    Concept,
    ConceptChange,
    Merge,
    NewConcept,
    NewResource,
    Node,
    Resource,
    ResourceChange,
    Twins,
)
from linkify.schemas.operations import AuditEntry
from linkify.schemas.outline import Outline
from linkify.schemas.recommendations import (
    Recommendation,
    RecommendationBatch,
    RecommendationLists,
    Recommendations,
    RecommendationsOf,
    Want,
)
from linkify.schemas.related import Related, RelatedBatch, RelatedOf, RelatedPages, Similar
from linkify.schemas.relations import NewRelation, Relation, RelationChange
from linkify.schemas.uploads import ImportOptions, PastUpload, Receipt, UploadOptions
from linkify.schemas.vocabularies import Cut, NewVocabulary, Vocabulary, VocabularyChange
from linkify.text import assuming

if TYPE_CHECKING:
    from linkify.votes.sources import VoteSource

__all__ = [
    "Client",
    "CourseSettings",
    "FileSettings",
    "ImportSettings",
    "Progress",
    "RelatedFilters",
    "SimilarFilters",
    "UploadSettings",
]


class Client:
    """A connection to a Linkify server, safe to share between threads.

    `url` and `key` default to LINKIFY_URL and LINKIFY_API_KEY. Lists are iterators that fetch pages as they
    go. A call that fails on the way is tried `retries` more times, where that is safe.
    """

    def __init__(
        self, url: str | None = None, key: str | None = None, *, retries: int = 4, timeout: float = 60
    ) -> None:
        self.session = session = Session(url, key, retries, timeout)
        self.resources = Crud(session, "resources", Resource, NewResource, ResourceChange)
        self.concepts = Crud(session, "concepts", Concept, NewConcept, ConceptChange)
        self.vocabularies = Crud(session, "vocabularies", Vocabulary, NewVocabulary, VocabularyChange)
        self.relations = Crud(session, "relations", Relation, NewRelation, RelationChange)
        self.collections = Collections(session)
        self.links, self.actors, self.keys = Links(session), Actors(session), Keys(session)
        self.paths, self.webhooks = Paths(session), Webhooks(session)
        self.jobs, self.reports = Jobs(session), Reports(session)
        self.scopes, self.reviews = Scopes(session), Reviews(session)
        self.wholes = Wholes(session)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.session.http.close()

    def me(self) -> Actor:
        return self.session.call(Actor, "GET", "me")

    def search(
        self,
        words: str,
        *,
        kind: str | None = None,
        vocabulary: str | None = None,
        collection: str | list[str] | None = None,
        limit: int | None = 20,
    ) -> list[Node]:
        wanted = {"q": words, "kind": kind, "vocabulary": vocabulary, "collection": collection}
        return list(self.session.pages(Node, "search", wanted, limit))

    def gaps(
        self,
        of: Literal["concepts", "resources"],
        vocabulary: str,
        *,
        relation: str | None = None,
        collection: str | None = None,
    ) -> list[Node]:
        """The concepts that nothing is tagged with, or the resources that have no tag. Only accepted tags count."""
        wanted = {"vocabulary": vocabulary, "relation": relation, "collection": collection}
        return list(self.session.pages(Node, path("gaps", of), wanted))

    def related(
        self, node: int | str, *, limit: int | None = 20, **filters: Unpack[RelatedFilters]
    ) -> list[Related]:
        """A node's links, best first. The node is an id, a URL or a key; `limit=None` gives them all."""
        return list(self.session.pages(Related, "related", {**_about(node), **filters}, limit))

    def related_batch(
        self, urls: Sequence[str], *, limit: int = 20, **filters: Unpack[RelatedFilters]
    ) -> list[RelatedOf]:
        """The best links of each of many nodes, in the order asked."""
        given: dict[str, Any] = {name: value for name, value in filters.items() if value is not None}
        results = []
        for some in _batches(urls):
            body = checked(RelatedBatch, urls=some, limit=limit, **given)
            results += self.session.call(RelatedPages, "POST", "related/batch", json=body).results
        return results

    def recommendations(
        self,
        node: int | str,
        want: Want = "practice",
        *,
        collection: str | list[str] | None = None,
        limit: int = 5,
    ) -> list[Recommendation]:
        """What a student should see next, in the order in which to show it. The node is an id, a URL or a key."""
        wanted = {**_about(node), "want": want, "collection": collection, "limit": limit}
        return self.session.call(Recommendations, "GET", "recommendations", wanted).items

    def recommendations_batch(
        self,
        urls: Sequence[str],
        want: Want = "practice",
        *,
        collection: str | list[str] | None = None,
        limit: int = 5,
    ) -> list[RecommendationsOf]:
        """The recommendations for each of many nodes, in the order asked."""
        results = []
        for some in _batches(urls):
            body = checked(
                RecommendationBatch, urls=some, want=want, collection=collection or [], limit=limit
            )
            results += self.session.call(
                RecommendationLists, "POST", "recommendations/batch", json=body
            ).results
        return results

    def similar(
        self, resource: int | str, *, limit: int | None = 20, **filters: Unpack[SimilarFilters]
    ) -> list[Similar]:
        """Other resources on the same concepts, best first."""
        return list(self.session.pages(Similar, "similar", {**_about(resource), **filters}, limit))

    def why(
        self, source: str, target: str, *, relation: str | None = None, vocabulary: str | None = None
    ) -> Why:
        """Who voted which way on a pair, given by URLs or keys, and how far each moved the result."""
        pair = {"source": source, "target": target, "relation": relation, "vocabulary": vocabulary}
        return self.session.call(Why, "GET", "why", pair)

    def suggest(
        self,
        text: str,
        vocabulary: str,
        *,
        relation: str | None = None,
        within: Sequence[str] = (),
        limit: int = 5,
    ) -> list[tuple[Concept, float]]:
        """Concepts for a text that is not stored, best first. The taggers run here, and nothing is sent."""
        from importlib.metadata import entry_points

        taggers = entry_points(group="linkify.client")["suggest"].load()
        return list(taggers(self, [text], vocabulary, relation=relation, within=within, limit=limit)[0])

    def upload(
        self,
        votes: "VoteSource",
        vocabulary: str,
        *,
        known: Sequence[str] | None = None,
        wait: bool = False,
        progress: Progress | None = None,
        **settings: Unpack[UploadSettings],
    ) -> Receipt:
        """Upload a votes file, a DataFrame with its columns, or rows: all of it or none.

        `known` limits the coverage to the concepts that the actor knows. `wait` returns once the
        consensus includes the upload.
        """
        from linkify.votes.sources import ballots_from

        params = checked(UploadOptions, vocabulary=vocabulary, **settings)
        with assuming(settings.get("encoding")):
            ballots = ballots_from(
                votes, lambda: chain(concept_names(self.session, vocabulary), _listed(known or []))
            )
        packed = (ballots if known is None else ballots.knowing(_listed(known))).to_bytes()
        return self._send_file("uploads", io.BytesIO(packed), params, wait, progress)

    def upload_matrix(
        self,
        matrix: Any,
        resources: Sequence[str],
        concepts: Sequence[str],
        vocabulary: str,
        *,
        threshold: float = 0.5,
        wait: bool = False,
        **settings: Unpack[UploadSettings],
    ) -> Receipt:
        """Upload a NumPy or SciPy matrix of resources × concepts. A value at the threshold or above is a
        yes with that score; the rest are noes. It says nothing of concepts that have no column."""
        from linkify.votes_file import votes_from_matrix

        ballots = votes_from_matrix(matrix, resources, concepts, threshold)
        return self.upload(ballots, vocabulary, known=ballots.concepts, wait=wait, **settings)

    def import_file(
        self,
        file: str | os.PathLike[str],
        vocabulary: str | None = None,
        *,
        wait: bool = False,
        progress: Progress | None = None,
        **settings: Unpack[ImportSettings],
    ) -> Receipt:
        """Import a course, a book, a standard or a table, from a file, folder or archive: all of it or none."""
        source = Path(file)
        params = checked(ImportOptions, vocabulary=vocabulary, filename=source.resolve().name, **settings)
        with opened(source) as content:
            return self._send_file("imports", content, params, wait, progress)

    def uploads(self, limit: int | None = 100) -> list[PastUpload]:
        """Those that can be undone, the newest first."""
        return list(self.session.pages(PastUpload, "uploads", {}, limit))

    def undo(self, upload: int) -> Receipt:
        """Take back an upload or an import, as if it had never been made."""
        return self.session.call(Receipt, "POST", path("uploads", upload, "undo"), slow=True)

    def audit_log(self, limit: int | None = 100) -> list[AuditEntry]:
        return list(self.session.pages(AuditEntry, "audit", {}, limit))

    def formats(self) -> list[FileFormat]:
        """The file formats that the server imports and exports."""
        return list(self.session.pages(FileFormat, "formats", {}))

    def export_vocabulary(self, vocabulary: str, format: str = "csv") -> bytes:
        return self.session.send(
            "GET", path("vocabularies", vocabulary, "export"), {"format": format}, slow=True
        ).content

    def export_course(
        self,
        source: str | os.PathLike[str],
        vocabulary: str,
        out: str | os.PathLike[str],
        *,
        progress: Progress | None = None,
        **settings: Unpack[CourseSettings],
    ) -> CourseExport:
        """Write a copy of an imported course's file, folder or archive, with the accepted tags added."""
        from linkify.client.courses import export_course

        given = Path(source)
        params = checked(
            CourseExportOptions, vocabulary=vocabulary, filename=given.resolve().name, **settings
        )
        return export_course(
            self.session, given, opened(given), Path(out), params, lambda file: pieces(file, progress)
        )

    def jsonld(self, resource: str) -> str:
        """A resource and its accepted tags as schema.org JSON-LD, safe to put in a `<script>` element."""
        return self.session.send("GET", "jsonld", {"url": resource}).text

    def cut(
        self,
        vocabulary: str,
        name: str,
        *,
        subtree: str | None = None,
        grade: str | None = None,
        leaves: bool = False,
        force: bool = False,
    ) -> Receipt:
        """Copy a part of a vocabulary into one for tagging."""
        body = checked(Cut, name=name, subtree=subtree, grade=grade, leaves=leaves, force=force)
        return self.session.call(
            Receipt, "POST", path("vocabularies", vocabulary, "cuts"), json=body, slow=True
        )

    def outline(self, vocabulary: str, within: Sequence[str] = ()) -> Outline:
        """The hierarchy, with its leaves and headings, and what lies within these keys, codes or grades."""
        where = path("vocabularies", vocabulary, "outline")
        return self.session.call(Outline, "GET", where, {"within": _listed(within)})

    def twins(self, vocabulary: str) -> list[Twins]:
        return list(self.session.pages(Twins, path("vocabularies", vocabulary, "twins"), {}))

    def merge(self, node: int | str, into: int | str, *, vocabulary: str | None = None) -> Node:
        """Merge a concept or a resource into another, for good."""
        body = checked(Merge, node=node, into=into, vocabulary=vocabulary)
        return self.session.call(Node, "POST", "merges", json=body, slow=True)

    def _send_file(
        self, where: str, file: BinaryIO, params: dict[str, Any], wait: bool, progress: Progress | None
    ) -> Receipt:
        receipt = send_file(self.session, where, file, params, progress)
        if wait:
            self.scopes.wait_for(receipt.versions)
        return receipt


def _listed(names: Sequence[str]) -> list[str]:
    """One name stands for a list of one."""
    return [names] if isinstance(names, str) else list(names)


def _batches(urls: Sequence[str]) -> list[list[str]]:
    listed = _listed(urls)
    return [listed[start : start + limits.BATCH_SIZE] for start in range(0, len(listed), limits.BATCH_SIZE)]


def _about(node: int | str) -> dict[str, int | str]:
    return {"url": node} if isinstance(node, str) else {"id": node}
