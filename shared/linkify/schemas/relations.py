"""Relations: the types of link."""

from typing import Literal

from pydantic import Field

from linkify.schemas.base import Change, Request, Response, Slug, Text, Title, example

End = Literal["resource", "concept", "any"]


class NewRelation(Request):
    model_config = example(
        name="translates", inverse_label="is translated by", source="resource", target="resource"
    )
    name: Slug
    label: Title | None = None
    inverse_label: Title | None = Field(default=None, description="How the link reads from its target.")
    description: Text | None = None
    symmetric: bool = False
    source: End = "any"
    target: End = "any"


class RelationChange(Change):
    """`symmetric`, `source` and `target` can change only while the relation has never had a link."""

    model_config = example(inverse_label="has a translation in")
    label: Title | None = None
    inverse_label: Title | None = None
    description: Text | None = None
    symmetric: bool | None = None
    source: End | None = None
    target: End | None = None


class Relation(Response):
    name: str
    label: str
    inverse_label: str
    description: str | None
    symmetric: bool
    source: End
    target: End
    built_in: bool
