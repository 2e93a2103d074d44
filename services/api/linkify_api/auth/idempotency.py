"""Makes a write safe to repeat. Calls with the same `Idempotency-Key` are carried out once, and get the same reply.

The key is claimed before the write, and the reply is stored before it is sent. So a crash between the two leaves a
claim without a reply: the outcome is then unknown, but nothing is done twice.

A reply may hold a new API key or a sign-in link. It is encrypted with a secret that is made of the caller's own
credential, which the database does not have.
"""

import base64
import hmac
import re
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass

import orjson
import sqlalchemy as sa
from cryptography.fernet import Fernet
from fastapi import Request, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from linkify.errors import InputError
from linkify_api.auth.tokens import COOKIE
from linkify_api.db.database import Database
from linkify_api.db.tables import replies
from linkify_api.http.context import context_of
from linkify_api.problems import BusyError, ConflictError

KEPT_SECONDS = 86_400
_KEY = re.compile(r"[!-~]{1,255}")
_CLAIM = "linkify.idempotency_claim"


@dataclass(frozen=True)
class _Claim:
    secret: bytes
    at: float

    def digest(self, data: bytes) -> str:
        return hmac.digest(self.secret, data, "sha256").hex()

    @property
    def id(self) -> str:
        return self.digest(b"id")

    @property
    def cipher(self) -> Fernet:
        return Fernet(base64.urlsafe_b64encode(bytes.fromhex(self.digest(b"reply"))))


class _RepeatedError(Exception):
    """Carries the first call's reply past the endpoint."""

    def __init__(self, reply: bytes) -> None:
        head, _, body = reply.partition(b"\n")
        status, headers = orjson.loads(head)
        self.response = Response(body, status, headers | {"idempotent-replayed": "true"})


async def claim(request: Request) -> None:
    """Let a permitted write go ahead, unless its key has been used. Each API key and session has keys of its own."""
    if (key := request.headers.get("idempotency-key")) is None:
        return
    if not _KEY.fullmatch(key):
        raise InputError("an Idempotency-Key has 1 to 255 visible ASCII characters")
    credential = request.headers.get("authorization") or request.cookies[COOKIE]
    mine = _Claim(hmac.digest(credential.encode(), key.encode(), "sha256"), time.time())
    # A file has not been read yet, so its length stands for it.
    is_read = request.scope["route"].body_field is not None
    body = await request.body() if is_read else request.headers.get("content-length", "").encode()
    parts = (request.method.encode(), request.scope["raw_path"], request.scope["query_string"], body)
    fingerprint = mine.digest(b" ".join(parts))
    first = await context_of(request).db.write(_first_call, mine, fingerprint)
    if first is None:
        request.scope[_CLAIM] = mine
    elif first["fingerprint"] != fingerprint:
        raise InputError("this Idempotency-Key was used for a different call")
    elif first["reply"] is None:
        raise ConflictError(
            "The first call with this Idempotency-Key is still running, or broke off.", "unfinished"
        )
    else:
        raise _RepeatedError(zlib.decompress(mine.cipher.decrypt(bytes(first["reply"]))))


def _first_call(conn: sa.Connection, mine: _Claim, fingerprint: str) -> sa.RowMapping | None:
    """The earlier call with this key. If there is none, this call is recorded as the first."""
    first = conn.execute(sa.select(replies).where(replies.c.id == mine.id)).mappings().first()
    if first is None:
        conn.execute(replies.insert().values(id=mine.id, at=mine.at, fingerprint=fingerprint))
    return first


def _conclude(conn: sa.Connection, mine: _Claim, start: Message, body: bytes) -> None:
    """Store the reply. A refused call has changed nothing, so its key is free again."""
    if start["status"] >= 400:
        conn.execute(replies.delete().where(replies.c.id == mine.id))
        return
    headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in start["headers"]}
    reply = mine.cipher.encrypt(zlib.compress(orjson.dumps([start["status"], headers]) + b"\n" + body))
    conn.execute(replies.update().where(replies.c.id == mine.id).values(reply=reply))


def forget(db: Database) -> None:
    db.write_now(lambda conn: conn.execute(replies.delete().where(replies.c.at < time.time() - KEPT_SECONDS)))


class Idempotency:
    """Stores the reply of a call that has claimed a key, and sends it again for a repeat."""

    def __init__(self, app: ASGIApp, db: Database) -> None:
        self.app, self.db = app, db

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        held: list[Message] = []

        async def storing(message: Message) -> None:
            if _CLAIM not in scope:
                await send(message)
                return
            held.append(message)
            if message["type"] == "http.response.body" and not message.get("more_body"):
                body = b"".join(part.get("body", b"") for part in held[1:])
                # The caller should learn the outcome even if it cannot be stored.
                with suppress(sa.exc.SQLAlchemyError, BusyError):
                    await self.db.write(_conclude, scope[_CLAIM], held[0], body)
                for part in held:
                    await send(part)

        try:
            await self.app(scope, receive, storing)
        except _RepeatedError as repeated:
            await repeated.response(scope, receive, send)
