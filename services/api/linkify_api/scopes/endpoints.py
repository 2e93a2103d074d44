from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response

from linkify.columnar import packing
from linkify.schemas.base import ActorName, Page, Slug
from linkify.schemas.consensus import CONSENSUS, Skill
from linkify.schemas.scopes import (
    TABLE_MEDIA_TYPES,
    Lease,
    PastRun,
    Release,
    Scope,
    SettingsChange,
    TableFormat,
)
from linkify_api.auth.permissions import Admin, AnyKey, Combiner, CombinerOrAdmin, Reader
from linkify_api.http.bodies import PACKED_ANSWER, file_body, spooled
from linkify_api.http.context import Db, Stager
from linkify_api.paging import Paging
from linkify_api.scopes import changes, consensus, findings, leases, runs, service, tensors

router = APIRouter(prefix="/scopes", tags=["scopes"])

SCOPE_NAME = r"^[A-Za-z0-9_.-]+(:[A-Za-z0-9_.-]+)?$"
ScopeName = Annotated[
    str,
    Path(
        pattern=SCOPE_NAME,
        max_length=201,
        description="`RELATION:VOCABULARY` for tags, `RELATION` for other links.",
        examples=["about:arithmetic"],
    ),
]


@router.get("")
async def list_scopes(db: Db, caller: AnyKey, wanted: Annotated[service.ScopeFilter, Query()]) -> Page[Scope]:
    return await db.read(service.listing, wanted)


@router.get("/{scope}")
async def get_scope(db: Db, caller: AnyKey, scope: ScopeName) -> Scope:
    return await db.read(service.get, scope)


@router.patch("/{scope}")
async def configure_scope(db: Db, caller: Admin, scope: ScopeName, change: SettingsChange) -> Scope:
    return await db.write(service.configure, scope, change)


@router.post("/{scope}/recombine", status_code=202)
async def recombine(db: Db, caller: CombinerOrAdmin, scope: ScopeName) -> Scope:
    """Raise the version, so that a combiner runs again."""
    return await db.write(service.recombine, scope)


@router.get("/{scope}/runs")
async def list_runs(
    db: Db, caller: Reader, scope: ScopeName, paging: Annotated[Paging, Query()]
) -> Page[PastRun]:
    """The last hundred runs, newest first."""
    return await db.read(runs.listing, scope, paging)


@router.get("/{scope}/actors")
async def list_skills(
    db: Db, caller: Reader, scope: ScopeName, paging: Annotated[Paging, Query()]
) -> Page[Skill]:
    """Each actor's estimated error rates, from the last run."""
    return await db.read(findings.skills, scope, paging)


@router.get(
    "/{scope}/tags",
    response_class=Response,
    responses={200: {"content": {media: {} for media in TABLE_MEDIA_TYPES.values()}}},
)
async def export_tags(
    db: Db,
    caller: Reader,
    scope: ScopeName,
    actor: ActorName = CONSENSUS,
    format: TableFormat = "csv",
    matrix: bool = False,
    collection: Slug | None = None,
    labels: bool = False,
) -> Response:
    """One actor's tags as `resource,concept,probability,accepted`, or with `matrix` as a Q-matrix.
    `labels` adds `resource_title,concept_title`."""
    return Response(
        await db.read(tensors.tags_table, scope, actor, format, matrix, collection, caller.origin, labels),
        media_type=TABLE_MEDIA_TYPES[format],
    )


@router.get("/{scope}/tensor", response_class=Response, responses=PACKED_ANSWER, tags=["combining"])
async def get_tensor(db: Db, caller: AnyKey, scope: ScopeName, collection: Slug | None = None) -> Response:
    """The scope's votes and coverage from one snapshot, as a safetensors file."""
    data = await db.read(
        lambda conn: tensors.build(conn, scope, collection=collection, origin=caller.origin).to_bytes()
    )
    return Response(data, media_type=packing.MEDIA_TYPE)


@router.get("/{scope}/consensus", response_class=Response, responses=PACKED_ANSWER, tags=["combining"])
async def get_consensus(db: Db, caller: AnyKey, scope: ScopeName) -> Response:
    """The published consensus and its revision, the base of the next delta."""
    data = await db.read(lambda conn: consensus.read(conn, scope).to_bytes())
    return Response(data, media_type=packing.MEDIA_TYPE)


@router.put("/{scope}/consensus", openapi_extra=file_body(), tags=["combining"])
async def publish_consensus(stager: Stager, caller: Combiner, scope: ScopeName, request: Request) -> Scope:
    """Publish a delta. Readers see all of it or none. 409 if its base or its version is outdated."""
    async with spooled(request) as file:
        return await stager.publish(consensus.publish, scope, file)


@router.get("/{scope}/changes", response_class=Response, responses=PACKED_ANSWER, tags=["combining"])
async def get_changes(db: Db, caller: Combiner, scope: ScopeName) -> Response:
    """The links that small writes have touched since the last result, with what is needed to rescore them."""
    data = await db.read(lambda conn: changes.read(conn, scope, caller.origin).to_bytes())
    return Response(data, media_type=packing.MEDIA_TYPE)


@router.put("/{scope}/changes", openapi_extra=file_body(), tags=["combining"])
async def publish_rescored(stager: Stager, caller: Combiner, scope: ScopeName, request: Request) -> Scope:
    """Publish a delta of provisional results. The scope stays stale. 409 if its base or its version is outdated."""
    async with spooled(request) as file:
        return await stager.publish(consensus.publish_rescored, scope, file)


@router.post("/{scope}/leases", status_code=201, tags=["combining"])
async def take_lease(db: Db, caller: Combiner, scope: ScopeName) -> Lease:
    """409 if the scope is up to date or another combiner has it."""
    return await db.write(leases.take, scope)


@router.put("/{scope}/leases/{token}", tags=["combining"])
async def renew_lease(db: Db, caller: Combiner, scope: ScopeName, token: str) -> Lease:
    return await db.write(leases.renew, scope, token)


@router.post("/{scope}/leases/{token}/release", status_code=204, tags=["combining"])
async def release_lease(
    db: Db, caller: Combiner, scope: ScopeName, token: str, outcome: Release | None = None
) -> None:
    await db.write(leases.release, scope, token, outcome or Release())
