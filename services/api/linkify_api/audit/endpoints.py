from typing import Annotated

from fastapi import APIRouter, Query

from linkify.schemas.base import Page
from linkify.schemas.operations import AuditEntry
from linkify_api.auth import audit_log
from linkify_api.auth.permissions import AdminReader
from linkify_api.http.context import Db
from linkify_api.paging import Paging

router = APIRouter(tags=["operations"])


@router.get("/audit")
async def list_audit_log(db: Db, caller: AdminReader, paging: Annotated[Paging, Query()]) -> Page[AuditEntry]:
    """What admins have done, and every change of a key or password. The newest first."""
    return await db.read(audit_log.listing, paging)
