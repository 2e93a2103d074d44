"""Signing in and out, invitations, and a person's own page."""

import re
import secrets
from typing import Annotated
from urllib.parse import urlsplit

import anyio.to_thread
import sqlalchemy as sa
from fastapi import APIRouter, Depends, Form, Request, Response
from fastapi.responses import RedirectResponse

from linkify.errors import InputError
from linkify.schemas.base import Request as Schema
from linkify_api.actors import passwords, sessions
from linkify_api.actors import service as actors
from linkify_api.auth.permissions import Reader, Writer
from linkify_api.auth.tokens import COOKIE
from linkify_api.http.context import Db, PathId, origin_of
from linkify_api.problems import ForbiddenError, TooManyError, UnauthorizedError
from linkify_api.web.rendering import page, root_of

router = APIRouter()
Field = Annotated[str, Form(max_length=2000)]
# Browsers read `//` as the start of another host, and `..` would climb out of the path prefix.
_OWN_PAGE = re.compile(r"(?![^?#]*[/\\](\.|%2[eE]){2}([/\\?#]|$))/(?![/\\])[!-~]*")
_BROWSER_COOKIE = "linkify_welcome"
"""A random value that tells the browser in which a sign-in link was opened from all others."""


async def _from_own_page(request: Request) -> None:
    """Before there is a session there is no token, so the browser's word on the sender must do."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    ours = {request.headers.get("host"), urlsplit(origin_of(request)).netloc}
    if site not in ("same-origin", "none") if site else origin and origin.partition("://")[2] not in ours:
        raise ForbiddenError("This form was sent from another site.")


OwnPage = Depends(_from_own_page)


def _address(request: Request) -> str:
    return request.client.host if request.client else ""


def _with_cookie(
    request: Request, response: Response, name: str, value: str, seconds: int, path: str = ""
) -> Response:
    secure, path = origin_of(request).startswith("https:"), root_of(request) + path or "/"
    response.set_cookie(name, value, seconds, path=path, secure=secure, httponly=True, samesite="lax")
    return response


def _with_session(request: Request, response: Response, secret: str) -> Response:
    return _with_cookie(request, response, COOKIE, secret, sessions.SESSION_SECONDS if secret else 0)


def _browser(request: Request) -> str:
    return request.cookies.get(_BROWSER_COOKIE) or secrets.token_urlsafe(32)


def _enter(request: Request, secret: str, where: str = "/") -> Response:
    return _with_session(
        request,
        RedirectResponse(root_of(request) + (where if _OWN_PAGE.fullmatch(where) else "/"), 303),
        secret,
    )


@router.get("/sign-in")
async def sign_in_page(request: Request, next: str = "/") -> Response:
    return page(request, "sign_in", None, next=next, name="", error=None)


@router.post("/sign-in", dependencies=[OwnPage])
async def sign_in(
    request: Request, db: Db, name: Field = "", password: Field = "", next: Field = "/"
) -> Response:
    try:
        actor_id = await anyio.to_thread.run_sync(
            passwords.check, db, name.strip(), password, _address(request)
        )
    except (UnauthorizedError, TooManyError) as error:
        return page(request, "sign_in", None, error.status, next=next, name=name, error=str(error))
    return _enter(
        request, await db.write(sessions.start, actor_id, request.headers.get("user-agent", "")), next
    )


@router.get("/welcome")
async def welcome_page(request: Request, db: Db, token: str = "") -> Response:
    """Opening the link does not use it up, since mail scanners open links too."""
    browser = _browser(request)
    name = (await db.read(sessions.invited, token, browser)).name
    form = page(request, "welcome", None, token=token, name=name, error=None)
    return _with_cookie(request, form, _BROWSER_COOKIE, browser, sessions.INVITATION_SECONDS, "/welcome")


@router.post("/welcome", dependencies=[OwnPage])
async def welcome(
    request: Request, db: Db, token: Field = "", password: Field = "", later: Field = ""
) -> Response:
    browser, agent = _browser(request), request.headers.get("user-agent", "")
    name = (await db.read(sessions.invited, token, browser)).name
    try:
        hashed = None if later else await anyio.to_thread.run_sync(passwords.hashed, password)
    except InputError as error:
        return page(request, "welcome", None, 422, token=token, name=name, error=str(error))
    return _enter(request, await db.write_alone(sessions.accept, token, browser, hashed, agent))


@router.get("/account")
async def account(request: Request, db: Db, me: Reader) -> Response:
    def read(conn: sa.Connection) -> Response:
        owned = actors.listing(conn, actors.ActorFilter(owner=me.name, limit=1000)).items
        return page(
            request,
            "account",
            me,
            sessions=sessions.listing(conn, me.id),
            owned=owned,
            has_password=bool(actors.row(conn, me.name)["password"]),
        )

    return await db.read(read)


class NewPassword(Schema):
    current: str = ""
    password: str


@router.put("/account/password")
async def change_password(request: Request, db: Db, me: Writer, wanted: NewPassword) -> Response:
    if not me.session:
        raise ForbiddenError("A password is set by a person who has signed in, not with an API key.")
    if (await db.read(actors.row, me.name))["password"]:
        try:
            await anyio.to_thread.run_sync(passwords.check, db, me.name, wanted.current, _address(request))
        except UnauthorizedError:
            raise InputError("The current password is wrong.") from None
    await db.write(
        sessions.set_password, me.id, await anyio.to_thread.run_sync(passwords.hashed, wanted.password)
    )
    return _with_session(
        request,
        Response(status_code=204),
        await db.write(sessions.start, me.id, request.headers.get("user-agent", "")),
    )


@router.delete("/account/sessions/{id}")
async def end_session(request: Request, db: Db, me: Writer, id: PathId) -> Response:
    await db.write(sessions.end, me.id, id)
    return (
        _with_session(request, Response(status_code=204), "")
        if id == me.session
        else Response(status_code=204)
    )
