"""Actors and their API keys."""

from datetime import datetime

from pydantic import Field

from linkify.schemas.base import ActorKind, ActorName, Change, Request, Response, Slug, Text, Title, example

MARK = "Run by Linkify: "
"""Starts the description of an actor that an included algorithm made for itself."""
LINKER_MARK = MARK + "A linker. "
"""Starts a linker's. Nobody need have asked for its votes, so they keep nothing from being deleted."""


class NewActor(Request):
    model_config = example(name="svm", kind="algorithm")
    name: ActorName
    kind: ActorKind
    description: Text | None = None
    admin: bool = False
    expert: bool = Field(default=False, description="Its votes settle links, and its coverage is a review.")
    muted: bool = Field(default=False, description="It is scored, but has no weight.")
    owner: ActorName | None = Field(default=None, description="A person who may make and revoke its keys.")
    family: Slug | None = Field(
        default=None, description="Actors of one family read the same things, and so err together."
    )


class ActorChange(Change):
    model_config = example(muted=True)
    name: ActorName | None = Field(default=None, description="Only a person can be renamed.")
    kind: ActorKind | None = None
    description: Text | None = None
    admin: bool | None = None
    expert: bool | None = None
    muted: bool | None = None
    owner: ActorName | None = None
    family: Slug | None = None


class Actor(Response):
    name: str
    kind: ActorKind
    description: str | None
    admin: bool
    expert: bool
    muted: bool
    owner: str | None
    family: str | None = None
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


class NewInvitation(Request):
    """The roles are for a person who is new."""

    model_config = example(name="teacher", expert=True)
    name: ActorName
    expert: bool = False
    admin: bool = False
    only_new: bool = Field(
        default=False,
        description="Refuse a name that is taken. Otherwise the link opens that person's account.",
    )


class Invitation(Response):
    name: str
    url: str = Field(description="Signs the person in, once, and lets them choose a password.")
    expires_at: datetime
