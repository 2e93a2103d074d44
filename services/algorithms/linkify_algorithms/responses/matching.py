"""Finding a file's questions among resources that are named by key or by URL."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from linkify.errors import InputError
from linkify.formats.catalog_file import read_catalog
from linkify.names.urls import is_url, join_url, normalise_url
from linkify_algorithms.responses.answers import Tags


def spellings(question: str, base_url: str | None) -> Iterator[str]:
    yield question
    if is_url(question):
        yield normalise_url(question)
    elif base_url:
        yield join_url(base_url, question)


def renamed(tags: Tags, questions: Sequence[str], base_url: str | None) -> Tags:
    """The tags, with their resources named as the questions are."""
    names = {
        name: question for question in dict.fromkeys(questions) for name in spellings(question, base_url)
    }
    return Tags.of(
        (next((names[name] for name in spellings(resource, base_url) if name in names), resource), concept)
        for resource, concept in tags.pairs
    )


def read_texts(file: Path, questions: Sequence[str], base_url: str | None) -> list[str]:
    """Each question's title and text in a table of resources."""
    texts = {
        name: f"{row.title or ''}\n{row.text or ''}"
        for row in read_catalog(file).resources
        for name in (*spellings(row.url, base_url), row.key)
    }
    found = [
        next((texts[name] for name in spellings(one, base_url) if name in texts), "") for one in questions
    ]
    if not any(map(str.strip, found)):
        raise InputError("expected a table of resources with the questions' titles or texts", str(file))
    return found
