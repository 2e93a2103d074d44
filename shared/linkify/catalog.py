"""Concepts, resources and links as a file gave them: the input of an import.

A field that is None was not given, and an import leaves it as it is.
"""

from dataclasses import dataclass, field


@dataclass(slots=True)
class ConceptRow:
    line: int
    key: str
    vocabulary: str | None = None
    label: str | None = None
    description: str | None = None
    aliases: list[str] | None = None
    uri: str | None = None


@dataclass(slots=True)
class ResourceRow:
    line: int
    url: str
    """As typed: a URL, a key or a bare id."""
    title: str | None = None
    kind: str | None = None
    text: str | None = None
    minutes: float | None = None
    key: str | None = None


@dataclass(slots=True)
class LinkRow:
    line: int
    source: str
    target: str
    relation: str | None = None
    vote: bool = True
    score: float | None = None


@dataclass(slots=True)
class Catalog:
    source: str | None = None
    """The name of the file, for messages."""
    concepts: list[ConceptRow] = field(default_factory=list)
    resources: list[ResourceRow] = field(default_factory=list)
    links: list[LinkRow] = field(default_factory=list)
