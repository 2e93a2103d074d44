"""What one running API holds, and how endpoints reach it."""

from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Path, Request

from linkify.schemas.base import Id
from linkify_api.db.database import Database
from linkify_api.http.rates import Rates
from linkify_api.ledger.staging import Stagings
from linkify_api.process_pool import Workers
from linkify_api.settings import ApiSettings


@dataclass(frozen=True)
class Context:
    settings: ApiSettings
    db: Database
    stagings: Stagings
    rates: Rates = field(default_factory=Rates)
    workers: Workers = field(default_factory=Workers)


def context_of(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


async def _db(request: Request) -> Database:
    return context_of(request).db


async def _stagings(request: Request) -> Stagings:
    return context_of(request).stagings


Db = Annotated[Database, Depends(_db)]
Stager = Annotated[Stagings, Depends(_stagings)]
PathId = Annotated[Id, Path()]


def origin_of(request: Request) -> str:
    """The server's public address."""
    return str(context_of(request).settings.public_url or request.base_url).rstrip("/")
