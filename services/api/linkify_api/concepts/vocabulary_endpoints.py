"""Views of a vocabulary's concepts: its twins and its tree."""

from typing import Annotated

from fastapi import APIRouter, Query

from linkify.schemas.base import Page, Slug
from linkify.schemas.nodes import Branch, Twins
from linkify.schemas.outline import Outline, Within
from linkify_api.auth.permissions import Reader
from linkify_api.concepts import tree, twins
from linkify_api.http.context import Db
from linkify_api.paging import Paging

router = APIRouter(prefix="/vocabularies", tags=["vocabularies"])


@router.get("/{name}/twins")
async def list_twins(db: Db, caller: Reader, name: Slug, paging: Annotated[Paging, Query()]) -> Page[Twins]:
    """Concepts that may mean the same. Merge two, or vote no on `same_as` between them."""
    return await db.read(twins.listing, caller, name, paging)


@router.get("/{name}/tree")
async def list_branches(
    db: Db, caller: Reader, name: Slug, wanted: Annotated[tree.Level, Query()]
) -> Page[Branch]:
    """One level of its hierarchy, in the vocabulary's own order."""
    return await db.read(tree.level, caller, name, wanted)


@router.get("/{name}/outline")
async def get_outline(db: Db, caller: Reader, name: Slug, within: Annotated[Within, Query()] = []) -> Outline:  # noqa: B006
    """The whole hierarchy, with its leaves and headings. `within` takes keys, codes and grades."""
    return await db.read(tree.outline, name, within)
