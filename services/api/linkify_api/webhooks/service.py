import base64
import secrets
import time

import sqlalchemy as sa

from linkify.errors import LimitError
from linkify.names.urls import normalise_url
from linkify.schemas.base import Page
from linkify.schemas.operations import IssuedWebhook, NewWebhook, Webhook
from linkify_api.db.tables import deliveries, scopes, webhooks
from linkify_api.paging import Paging, page_of
from linkify_api.problems import NotFoundError
from linkify_api.scopes import service as scope_service

MOST = 100
SECRET_PREFIX = "whsec_"


def create(conn: sa.Connection, new: NewWebhook) -> IssuedWebhook:
    """Add a webhook. It is called only for changes that come after its creation."""
    normalise_url(new.url)
    if new.scope:
        scope_service.find(conn, new.scope)
    if conn.execute(sa.select(sa.func.count()).select_from(webhooks)).scalar_one() >= MOST:
        raise LimitError(f"there may be {MOST} webhooks")
    secret = SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
    insert = webhooks.insert().values(**new.model_dump(), secret=secret, created_at=time.time())
    made = IssuedWebhook(**conn.execute(insert.returning(webhooks)).mappings().one())
    told = sa.select(sa.literal(made.id), scopes.c.id, scopes.c.revision)
    conn.execute(deliveries.insert().from_select(["webhook_id", "scope_id", "revision"], told))
    return made


def listing(conn: sa.Connection, paging: Paging) -> Page[Webhook]:
    return page_of(conn, sa.select(webhooks), paging, [webhooks.c.id], Webhook.from_rows)


def delete(conn: sa.Connection, webhook_id: int) -> None:
    if not conn.execute(webhooks.delete().where(webhooks.c.id == webhook_id)).rowcount:
        raise NotFoundError(f"No webhook has the id {webhook_id}.")
