"""Vocabularies: controlled sets of concepts."""

from linkify.schemas.base import Request, Response, Slug, Text, Title, example


class NewVocabulary(Request):
    model_config = example(name="bloom", title="Bloom's levels", one_of=True)
    name: Slug
    """Part of its concepts' URLs, so it never changes."""
    title: Title | None = None
    description: Text | None = None
    one_of: bool = False
    """Exactly one concept applies to a resource."""
    relation: Slug = "about"
    """The relation of its tags when a call names none."""


class VocabularyChange(Request):
    model_config = example(relation="assesses")
    title: Title | None = None
    description: Text | None = None
    one_of: bool | None = None
    relation: Slug | None = None


class Vocabulary(Response):
    name: str
    title: str
    description: str | None
    one_of: bool
    relation: str
    concepts: int
    """How many live concepts it has."""
