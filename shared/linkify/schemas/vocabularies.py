"""Vocabularies: controlled sets of concepts."""

from pydantic import Field

from linkify.schemas.base import Change, Key, Request, Response, Slug, Text, Title, example


class NewVocabulary(Request):
    model_config = example(name="bloom", title="Bloom's levels", one_of=True)
    name: Slug = Field(description="Part of its concepts' URLs, so it never changes.")
    title: Title | None = None
    description: Text | None = None
    one_of: bool = Field(default=False, description="Exactly one concept applies to a resource.")
    relation: Slug = Field(default="about", description="The relation of its tags when a call names none.")


class VocabularyChange(Change):
    model_config = example(relation="assesses")
    title: Title | None = None
    description: Text | None = None
    one_of: bool | None = None
    relation: Slug | None = None
    published: bool | None = Field(
        default=None, description="Whether the CASE endpoints serve it without a key."
    )


class Vocabulary(Response):
    name: str
    title: str
    description: str | None
    one_of: bool
    relation: str
    concepts: int = Field(description="How many live concepts it has.")
    identifier: str = Field(description="The UUID by which the CASE endpoints know it.")
    published: bool = Field(default=False, description="They serve it without a key.")


class Cut(Request):
    model_config = example(name="grade-3", grade="3", leaves=True)
    name: Slug = Field(description="Of the smaller vocabulary.")
    subtree: Key | None = None
    grade: Key | None = None
    leaves: bool = False
    force: bool = Field(
        default=False, description="Let it retire more than half of what that vocabulary had."
    )
