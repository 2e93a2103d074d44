"""The names that a vocabulary has already. A reader of votes asks for them before it splits a cell."""

from collections.abc import Iterator

from linkify.client.session import Session
from linkify.errors import ApiError
from linkify.schemas.nodes import Concept


def concept_names(session: Session, vocabulary: str) -> Iterator[str]:
    try:
        for concept in session.pages(Concept, "concepts", {"vocabulary": vocabulary}):
            yield from (concept.key, concept.label, *concept.aliases, *concept.codes)
    except ApiError as error:
        if error.status != 404:  # An upload may be about to create the vocabulary.
            raise
