from typing import Annotated

from fastapi import APIRouter, Query

from linkify.schemas.base import Page
from linkify.schemas.operations import IssuedWebhook, NewWebhook, Webhook
from linkify_api.auth.permissions import Admin, AdminReader
from linkify_api.http.context import Db, PathId
from linkify_api.paging import Paging
from linkify_api.webhooks import service

router = APIRouter(prefix="/webhooks", tags=["operations"])


@router.get("")
async def list_webhooks(db: Db, caller: AdminReader, paging: Annotated[Paging, Query()]) -> Page[Webhook]:
    return await db.read(service.listing, paging)


@router.post("", status_code=201)
async def create_webhook(db: Db, caller: Admin, new: NewWebhook) -> IssuedWebhook:
    """Have a signed POST sent to a URL whenever a scope's consensus has changed."""
    return await db.write(service.create, new)


@router.delete("/{id}", status_code=204)
async def delete_webhook(db: Db, caller: Admin, id: PathId) -> None:
    await db.write(service.delete, id)
