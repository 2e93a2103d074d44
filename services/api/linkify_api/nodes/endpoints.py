from fastapi import APIRouter

from linkify.schemas.nodes import Merge, Node
from linkify_api.auth.permissions import Admin
from linkify_api.http.context import Db
from linkify_api.nodes import merging

router = APIRouter()


@router.post("/merges", tags=["concepts", "resources"])
async def merge(db: Db, caller: Admin, wanted: Merge) -> Node:
    """Merge a concept or a resource into another, for good. Votes and coverage move, and where an actor voted
    on both, a yes beats a no. The old URL, key and id then find the survivor."""
    return await db.write_alone(merging.merge_named, caller, wanted)
