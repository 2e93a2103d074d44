"""Actors and their API keys."""

from datetime import datetime

from pydantic import Field

from linkify.schemas.base import ActorKind, ActorName, Change, Request, Response, Text, Title, example


class NewActor(Request):
    model_config = example(name="svm", kind="algorithm")
    name: ActorName
    kind: ActorKind
    description: Text | None = None
    admin: bool = False
    expert: bool = Field(default=False, description="Its votes settle links, and its coverage is a review.")
    muted: bool = Field(default=False, description="It is scored, but has no weight.")


class ActorChange(Change):
    model_config = example(muted=True)
    kind: ActorKind | None = None
    description: Text | None = None
    admin: bool | None = None
    expert: bool | None = None
    muted: bool | None = None


class Actor(Response):
    name: str
    kind: ActorKind
    description: str | None
    admin: bool
    expert: bool
    muted: bool
    created_at: datetime


class NewKey(Request):
    model_config = example(label="course site", read_only=True)
    label: Title | None = None
    read_only: bool = False


class KeyChange(Change):
    model_config = example(label="old course site")
    label: Title | None = None


class ApiKey(Response):
    id: int
    actor: str
    label: str | None
    hint: str = Field(description="The key's first characters, to tell keys apart.")
    read_only: bool
    created_at: datetime
    revoked_at: datetime | None


class IssuedKey(ApiKey):
    key: str = Field(description="Shown this once. The server keeps only its hash.")


class IssuedActor(Actor):
    key: str = Field(description="The actor's first key, shown this once.")
