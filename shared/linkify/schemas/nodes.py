"""Resources and concepts, the two sorts of node."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from linkify import limits
from linkify.schemas.base import Address, Change, Id, Key, Request, Response, Slug, Text, Title, example

Status = Literal["proposed", "live", "retired", "merged"]
Minutes = Annotated[float, Field(ge=0, le=1e6, allow_inf_nan=False)]
Aliases = Annotated[list[Title], Field(max_length=limits.ALIASES)]


class Node(Response):
    """A resource or a concept, in brief."""

    model_config = example(
        id=12, url="https://example.org/fractions", title="Adding fractions", kind="video", key=None
    )
    id: int
    url: str
    title: str = Field(description="A resource's title or a concept's label.")
    kind: str = Field(description="`concept`, or the resource's kind.")
    key: str | None = None
    vocabulary: str | None = None


class NewResource(Request):
    model_config = example(url="https://youtu.be/5juto2ze8Lg", title="Adding fractions", kind="video")
    url: Address
    title: Title | None = Field(default=None, description="The URL, if left out.")
    kind: Slug = Field(
        default="resource", description="Any word but `concept`: `exercise`, `section`, `video` and so on."
    )
    text: Text | None = None
    minutes: Minutes | None = None
    key: Key | None = Field(
        default=None, description="A stable name such as `module#id`, accepted wherever the URL is."
    )


class ResourceChange(Change):
    """Fields that are left out stay. A former URL or key keeps finding the resource."""

    model_config = example(title="Adding unlike fractions", minutes=8)
    url: Address | None = None
    title: Title | None = None
    kind: Slug | None = None
    text: Text | None = None
    minutes: Minutes | None = None
    key: Key | None = None
    status: Literal["live", "retired"] | None = None


class Resource(Node):
    text: str | None = None
    markup: str | None = Field(
        default=None,
        description="The text as HTML with MathML, as it was imported. Sanitise it before you show it.",
    )
    details: dict[str, Any] | None = None
    minutes: float | None = None
    work: str | None = Field(default=None, description="The import that it came with, such as `book:SLUG`.")
    status: Status
    creator: str | None
    created_at: datetime


class NewConcept(Request):
    model_config = example(vocabulary="arithmetic", key="fractions", label="Fractions")
    vocabulary: Slug
    key: Key
    label: Title | None = Field(default=None, description="The key, if left out.")
    aliases: Aliases = Field(default_factory=list)
    description: Text | None = None
    uri: Address | None = Field(default=None, description="Its identifier outside Linkify.")


class ConceptChange(Change):
    """Fields that are left out stay. A former key, and its URL, keep finding the concept."""

    model_config = example(label="Common fractions", aliases=["vulgar fractions"])
    key: Key | None = None
    label: Title | None = None
    aliases: Aliases | None = None
    description: Text | None = None
    uri: Address | None = None
    status: Literal["live", "retired"] | None = None


class Concept(Node):
    key: str
    vocabulary: str
    label: str
    aliases: list[str]
    codes: list[str] = Field(description="Other keys that find it.")
    grades: list[str]
    description: str | None = None
    uri: str | None = None
    status: Status
    creator: str | None
    created_at: datetime


class Merge(Request):
    """Each is a node's id (a number), URL or key."""

    model_config = example(node="forces", into="force", vocabulary="physics")
    node: Id | Address
    into: Id | Address
    vocabulary: Slug | None = Field(default=None, description="Where concepts' keys are looked up.")


class Twins(Response):
    first: Node
    second: Node
    reason: str


class Branch(Node):
    has_parts: bool


class Suggestion(NewResource):
    """An outside resource for an admin to approve, with the caller's vote on one tag."""

    model_config = example(url="https://youtu.be/5juto2ze8Lg", title="Adding fractions", kind="video")
    concept: Id | Address | None = None
    relation: Slug | None = Field(
        default=None, description="The default is `teaches`, or `assesses` for a kind such as `exercise`."
    )
