from functools import partial

import sqlalchemy as sa
from pydantic import Field

from linkify import kinds
from linkify.schemas.base import Address, Page, Slug
from linkify.schemas.links import NewLink
from linkify.schemas.nodes import NewResource, Resource, ResourceChange, Suggestion
from linkify_api.caller import Caller
from linkify_api.collections import service as collections
from linkify_api.db.tables import members, nodes
from linkify_api.links import voting
from linkify_api.nodes import reading, store, suggestions
from linkify_api.nodes import service as node_service
from linkify_api.nodes.addresses import candidates, find, look_up
from linkify_api.nodes.draft import Draft
from linkify_api.problems import ConflictError


class ResourceFilter(reading.NodeFilter):
    url: Address | None = Field(
        default=None, description="Only the resource with this URL, in any spelling, or key."
    )
    kind: Slug | None = None
    collection: Slug | None = Field(default=None, description="Only this collection's, in its order.")


def render(caller: Caller, row: sa.RowMapping) -> Resource:
    url = reading.public_url(caller, row["url"])
    return Resource.model_validate({**row, "url": url, "details": Draft.stored(row).details})


def listing(conn: sa.Connection, caller: Caller, wanted: ResourceFilter) -> Page[Resource]:
    query = reading.WHOLE.where(~reading.IS_CONCEPT)
    if wanted.kind:
        query = query.where(reading.of_kind(wanted.kind))
    if wanted.url:
        found = look_up(conn, candidates(wanted.url, "resource")).values()
        query = query.where(nodes.c.id.in_([node.id for node in found]))
    if not wanted.collection:
        return reading.listing(conn, query, wanted, partial(render, caller))
    its = members.c.collection_id == collections.row(conn, wanted.collection)["id"]
    query = query.join(members, its & (members.c.node_id == nodes.c.id))
    return reading.listing(conn, query, wanted, partial(render, caller), order=[members.c.position])


def get(conn: sa.Connection, caller: Caller, resource_id: int) -> Resource:
    return render(caller, reading.whole(conn, resource_id, "resource"))


def by_key(conn: sa.Connection, caller: Caller, key: str) -> Resource:
    return get(conn, caller, find(conn, key, "resource").id)


def create(conn: sa.Connection, caller: Caller, new: NewResource) -> tuple[Resource, bool]:
    row, is_new = node_service.create(
        conn, caller, "resource", Draft.resource(**new.model_dump(exclude_none=True))
    )
    return render(caller, row), is_new


def update(conn: sa.Connection, caller: Caller, resource_id: int, change: ResourceChange) -> Resource:
    changes = change.changes("text", "minutes", "key")
    return render(caller, node_service.update(conn, caller, "resource", resource_id, changes))


def get_many(conn: sa.Connection, caller: Caller, ids: list[int]) -> dict[int, Resource]:
    return {
        row["id"]: render(caller, row)
        for row in conn.execute(reading.WHOLE.where(nodes.c.id.in_(ids))).mappings()
    }


def suggest(conn: sa.Connection, caller: Caller, wanted: Suggestion) -> Resource:
    """It stays out of searches and tensors until an admin makes it live."""
    draft = Draft.resource(**wanted.model_dump(exclude_none=True, exclude={"concept", "relation", "key"}))
    is_new = False
    if caller.may_add("resources"):
        resource_id = node_service.create(conn, caller, "resource", draft)[0]["id"]
    elif found := look_up(conn, [draft.url]):
        resource_id = found[draft.url].id
    else:
        suggestions.check_content(draft)
        (resource_id,), is_new = store.add(conn, [draft.changed(status="proposed")], caller), True
    resource = get(conn, caller, resource_id)
    if resource.status == "retired":
        raise ConflictError(
            "The resource at this address was retired. An admin can make it live on its page."
        )
    if wanted.concept:
        relation = wanted.relation or kinds.relation_for(resource.kind, "teaches")
        voting.create(conn, caller, NewLink(source=resource_id, target=wanted.concept, relation=relation))
    if is_new:
        suggestions.check_quota(conn, caller)
    return resource
