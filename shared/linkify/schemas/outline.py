"""A vocabulary's hierarchy, with what in it is a tag and what only a heading."""

from typing import Annotated

from pydantic import Field

from linkify.schemas.base import Key, Response

Within = Annotated[list[Key], Field(max_length=200)]
"""Keys, codes or grades, such as `6.RP` or `grade 7`."""


class OutlineItem(Response):
    id: int
    key: str
    label: str
    codes: list[str]
    grades: list[str] = Field(description="Its own, those that its code tells, or else its parent's.")
    parents: list[int] = Field(description="The ids of the concepts that it is part of.")
    leaf: bool = Field(description="No concept of the vocabulary is part of it.")
    heading: bool = Field(description="It only groups others, as a grade, a domain or a cluster does.")
    taggable: bool = Field(
        description="Taggers may choose it: it is a leaf, or it is no heading and people have tagged with it."
    )
    inside: bool = Field(default=True, description="It lies within the limit that was asked for.")


class Outline(Response):
    standard: bool = Field(description="It came as CASE, or most of its keys are a standard's codes.")
    items: list[OutlineItem] = Field(description="Every live concept, in the vocabulary's order.")
