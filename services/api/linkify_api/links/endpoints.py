from typing import Annotated

from fastapi import APIRouter, Query, Response

from linkify.schemas.base import ActorName, Page
from linkify.schemas.links import CoverageChange, Feed, Link, NewLink, NewVote, Vote, VoteChange
from linkify_api.auth.permissions import Reader, Writer
from linkify_api.http.context import Db, PathId
from linkify_api.links import feeds, service, voting
from linkify_api.paging import Paging

router = APIRouter(tags=["links"])
Place = Annotated[feeds.FeedPlace, Query()]


@router.get("/links")
async def list_links(db: Db, caller: Reader, wanted: Annotated[service.LinkFilter, Query()]) -> Page[Link]:
    """Every link that has a vote, accepted or not."""
    return await db.read(service.listing, caller, wanted)


@router.post(
    "/links", status_code=201, responses={200: {"model": Link, "description": "It had votes already."}}
)
async def create_link(db: Db, caller: Writer, new: NewLink, response: Response) -> Link:
    """Vote on a link by its ends, which creates it if need be. The vote is a yes unless `vote` is false."""
    link, is_new = await db.write(voting.create, caller, new)
    response.status_code = 201 if is_new else 200
    return link


@router.get("/links/{id}")
async def get_link(db: Db, caller: Reader, id: PathId) -> Link:
    return await db.read(service.get, caller, id)


@router.delete("/links/{id}", status_code=204)
async def delete_link(db: Db, caller: Writer, id: PathId, force: bool = False) -> None:
    """Retract every vote on it. If others have voted, this takes an admin and `force`."""
    await db.write_alone(voting.delete, caller, id, force)


@router.put("/links/{id}/vote")
async def vote(db: Db, caller: Writer, id: PathId, new: NewVote) -> Link:
    """Agree or disagree, in place of the caller's earlier vote."""
    return await db.write(voting.vote, caller, id, new)


@router.delete("/links/{id}/vote", status_code=204)
async def retract_vote(db: Db, caller: Writer, id: PathId) -> None:
    await db.write(voting.retract, caller, id)


@router.get("/links/{id}/votes")
async def list_votes(db: Db, caller: Reader, id: PathId, paging: Annotated[Paging, Query()]) -> Page[Vote]:
    return await db.read(service.votes_on, id, paging)


@router.get("/actors/{name}/links")
async def follow_votes(db: Db, caller: Reader, name: ActorName, place: Place) -> Feed[VoteChange]:
    """An actor's votes, oldest first; after a cursor, its new votes and retractions. 410 if that has expired."""
    return await db.read(feeds.votes_of, caller, name, place)


@router.get("/actors/{name}/coverage")
async def follow_coverage(db: Db, caller: Reader, name: ActorName, place: Place) -> Feed[CoverageChange]:
    """The resources that an actor has looked at, oldest first; after a cursor, what has changed."""
    return await db.read(feeds.coverage_of, caller, name, place)
