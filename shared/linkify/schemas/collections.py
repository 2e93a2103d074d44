"""Collections: named sets of resources in order."""

from datetime import datetime

from pydantic import Field

from linkify.schemas.base import Request, Response, Slug


class Collection(Response):
    name: str
    resources: int = Field(description="How many live resources it holds.")
    kinds: dict[str, int] = Field(description="The same, by kind.")
    creator: str | None
    created_at: datetime


class CollectionChange(Request):
    name: Slug
