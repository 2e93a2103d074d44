"""An expert's answer for a whole, which its parts inherit."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from linkify import limits
from linkify.schemas.base import Address, Id, Request, Response, example
from linkify.schemas.nodes import Node

WholeKind = Literal["node", "group", "list"]
Names = Annotated[list[Id | Address], Field(max_length=limits.PAGE_SIZE)]


class NewWholeAnswer(Request):
    """The tags of all the parts of a whole: these and no others. Give one of `whole`, `group` and `parts`."""

    model_config = example(whole="https://example.org/fractions", concepts=["fractions"]) | ConfigDict(
        serialize_by_alias=True
    )
    whole: Id | Address | None = Field(
        default=None,
        description="A resource with parts, such as a section or a category, or a concept of another "
        "vocabulary, such as an objective.",
    )
    group: Id | Address | None = Field(
        default=None, description="Any exercise of a group under one instruction."
    )
    parts: Names | None = Field(default=None, min_length=1, description="Resources, such as near copies.")
    concepts: Names
    excepted: Names = Field(default_factory=list, alias="except", description="Parts that do not inherit it.")

    @model_validator(mode="after")
    def _one_whole(self) -> Self:
        if sum(given is not None for given in (self.whole, self.group, self.parts)) != 1:
            raise ValueError("give exactly one of `whole`, `group` and `parts`")
        return self


class Whole(Response):
    kind: WholeKind
    node: Node = Field(description="The whole itself, or one part of a group or a list.")


class WholeAnswer(Response):
    id: int
    whole: Whole
    actor: str
    at: datetime
    concepts: list[Node]
    excepted: list[Node] = Field(serialization_alias="except", validation_alias="except")
    parts: int = Field(description="How many resources take their tags from it now.")


class Part(Response):
    resource: Node
    state: Literal["open", "inherits", "excepted", "reviewed"]


class Inheritance(Response):
    """An answer from which a resource inherits."""

    answer: int
    actor: str
    whole: Whole
