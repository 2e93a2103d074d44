"""Sends webhooks, signed as the Standard Webhooks specification lays out.

What is due is a fact in the database: a scope's revision is past the last one delivered. So nothing is lost in a
restart, changes in a row make one call, and any API may send it.
"""

import asyncio
import base64
import hmac
import ipaddress
import logging
import socket
import time
from collections.abc import Sequence
from datetime import UTC, datetime

import orjson
import sqlalchemy as sa

from linkify_api.db.database import Database, Query
from linkify_api.db.dialects import upsert
from linkify_api.db.tables import deliveries, scopes, webhooks
from linkify_api.scopes.service import EXISTING
from linkify_api.webhooks.service import SECRET_PREFIX

log = logging.getLogger(__name__)

TIMEOUT, LONGEST_PAUSE, _AT_ONCE = 10, 3_600, 50


def _due() -> Query:
    wanted = EXISTING & (webhooks.c.scope.is_(None) | (webhooks.c.scope == scopes.c.name))
    return (
        sa.select(
            webhooks.c.id,
            webhooks.c.url,
            webhooks.c.secret,
            scopes.c.id.label("scope_id"),
            scopes.c.name,
            scopes.c.revision,
            scopes.c.combined_version,
            sa.func.coalesce(deliveries.c.failures, 0).label("failures"),
        )
        .join_from(webhooks, scopes, wanted)
        .outerjoin(
            deliveries, (deliveries.c.webhook_id == webhooks.c.id) & (deliveries.c.scope_id == scopes.c.id)
        )
        .where(
            scopes.c.revision > sa.func.coalesce(deliveries.c.revision, 0),
            sa.func.coalesce(deliveries.c.not_before, 0) < sa.bindparam("now", 0.0),
        )
        .limit(_AT_ONCE)
    )


async def send_forever(db: Database, *, to_private: bool) -> None:
    sending: set[asyncio.Task[None]] = set()
    try:
        while True:
            try:
                if await db.fetch(_due, now=time.time()):
                    for call in await db.write_alone(_claim):
                        sending.add(task := asyncio.create_task(_deliver(db, call, to_private)))
                        task.add_done_callback(sending.discard)
            except sa.exc.SQLAlchemyError:
                await asyncio.sleep(2)  # The sweeper and /readyz report a database outage.
            await asyncio.sleep(0.5)
    finally:
        for task in sending:
            task.cancel()


def _claim(conn: sa.Connection) -> Sequence[sa.RowMapping]:
    """Claim the deliveries that are due, so that no other API process sends them until this one has timed out."""
    due = conn.execute(_due(), {"now": time.time()}).mappings().all()
    for call in due:
        held = {"not_before": time.time() + 2 * TIMEOUT}
        insert = upsert(conn, deliveries).values(webhook_id=call["id"], scope_id=call["scope_id"], **held)
        conn.execute(insert.on_conflict_do_update(index_elements=list(deliveries.primary_key), set_=held))
    return due


async def _deliver(db: Database, call: sa.RowMapping, to_private: bool) -> None:
    try:
        async with asyncio.timeout(TIMEOUT):
            error = await _post(call, to_private)
    except Exception as failure:  # Whatever the receiving server does, only this delivery fails.
        error = f"{type(failure).__name__}: {failure}"[:500]

    def record(conn: sa.Connection) -> None:
        later = {
            "failures": call["failures"] + 1,
            "not_before": time.time() + min(2 ** min(call["failures"], 20), LONGEST_PAUSE),
        }
        this = (deliveries.c.webhook_id == call["id"]) & (deliveries.c.scope_id == call["scope_id"])
        conn.execute(
            deliveries.update()
            .where(this)
            .values(later if error else {"revision": call["revision"], "failures": 0, "not_before": 0})
        )
        conn.execute(webhooks.update().where(webhooks.c.id == call["id"]).values(last_error=error))

    try:
        await db.write(record)
    except sa.exc.SQLAlchemyError:
        log.warning("Webhook %s will be sent again, since its delivery could not be recorded.", call["id"])


async def _post(call: sa.RowMapping, to_private: bool) -> str | None:
    import httpx

    url = httpx.URL(call["url"])
    found = await asyncio.get_running_loop().getaddrinfo(url.raw_host, url.port, type=socket.SOCK_STREAM)
    addresses = sorted(
        {ipaddress.ip_address(str(one[4][0])) for one in found},
        key=lambda address: (address.version, address),
    )
    if not (to_private or all(address.is_global and not address.is_multicast for address in addresses)):
        return "the address is not a public one; LINKIFY_WEBHOOKS_TO_PRIVATE allows that"
    data = {"scope": call["name"], "revision": call["revision"], "version": call["combined_version"]}
    body = orjson.dumps({"type": "consensus.changed", "timestamp": datetime.now(UTC), "data": data})
    name, now = f"msg_{call['id']}_{call['scope_id']}_{call['revision']}", str(int(time.time()))
    signature = hmac.digest(
        base64.b64decode(call["secret"].removeprefix(SECRET_PREFIX)),
        f"{name}.{now}.".encode() + body,
        "sha256",
    )
    headers = {
        "Host": url.netloc.decode(),
        "Content-Type": "application/json",
        "webhook-id": name,
        "webhook-timestamp": now,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
    # Connect to the address that was checked, so that a second DNS look-up cannot lead elsewhere.
    pinned, named = url.copy_with(host=str(addresses[0])), {"sni_hostname": url.raw_host.decode()}
    client = await asyncio.to_thread(
        httpx.AsyncClient, trust_env=False, timeout=TIMEOUT
    )  # The client is made in a thread, since it reads certificates from disk.
    async with (
        client,
        client.stream("POST", pinned, content=body, headers=headers, extensions=named) as answer,
    ):
        return None if answer.is_success else f"it answered {answer.status_code}"
