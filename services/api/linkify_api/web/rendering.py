"""Templates, their filters, and the headers that every page has."""

import hashlib
import time
from datetime import datetime
from functools import cache
from importlib.resources import files
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

import anyio.to_thread
from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, pass_context
from jinja2.runtime import Context

from linkify import report
from linkify.formats import registry
from linkify.formats.catalog import concept_path
from linkify.schemas.nodes import Resource
from linkify_api.actors.keys import SERVE_HINT
from linkify_api.caller import Caller
from linkify_api.http.context import origin_of
from linkify_api.nodes.words import words
from linkify_api.web.markup import sanitised

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def root_of(request: Request) -> str:
    """The path prefix under which browsers reach the server."""
    return urlsplit(origin_of(request)).path


def page(
    request: Request, template: str, me: Caller | None, status: int = 200, **values: Any
) -> HTMLResponse:
    text = (
        _templates()
        .get_template(f"{template}.html")
        .render(request=request, root=root_of(request), me=me, **values)
    )
    return HTMLResponse(text, status, HEADERS)


async def page_in_thread(request: Request, template: str, me: Caller | None, **values: Any) -> HTMLResponse:
    """For a page that shows stored data, whose size would hold up the event loop."""
    return await anyio.to_thread.run_sync(lambda: page(request, template, me, **values))


def wants_page(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "") and not request.scope["path"].startswith(
        ("/api/", "/ims/")
    )


def error_page(request: Request, status: int, detail: str) -> Response:
    if status == 401 and request.method == "GET":
        here = quote(request.scope["path"]) + (f"?{request.url.query}" if request.url.query else "")
        return RedirectResponse(f"{root_of(request)}/sign-in?{urlencode({'next': here})}", 303)
    return page(request, "error", None, status, detail=detail, code=status)


async def plots_css() -> Response:
    return Response(_plots_css(), media_type="text/css", headers={"Cache-Control": "max-age=3600"})


@cache
def _plots_css() -> bytes:
    return (files(report) / "templates" / "plots.css").read_bytes()


@cache
def _templates() -> Environment:
    jinja = report.environment(PackageLoader("linkify_api.web"))
    jinja.filters |= {
        "href": _href,
        "ago": _ago,
        "repeats": _repeats,
        "repeats_title": _repeats_title,
        "sanitised": sanitised,
        "segment": lambda part: quote(str(part), safe=":"),
    }
    assets = sorted((files("linkify_api.web") / "static").iterdir(), key=lambda asset: asset.name)
    stamp = hashlib.sha256(b"".join([_plots_css(), *(asset.read_bytes() for asset in assets)])).hexdigest()[
        :10
    ]
    jinja.globals["formats"] = registry
    jinja.globals |= {"stamp": stamp, "serve_hint": SERVE_HINT, "link": _link, "here": _here}
    return jinja


@pass_context
def _href(context: Context, node: Any) -> str:
    node = node if isinstance(node, dict) else dict(node)
    path = concept_path(node["vocabulary"], node["key"]) if node["vocabulary"] else f"/resources/{node['id']}"
    return f"{context['root']}{path}"


@pass_context
def _link(context: Context, path: str, /, **query: Any) -> str:
    given = {name: value for name, value in query.items() if value not in (None, "", False)}
    return f"{context['root']}{path}" + (f"?{urlencode(given, safe=':')}" if given else "")


@pass_context
def _here(context: Context, **changes: Any) -> str:
    """This page with some of its query changed."""
    request = context["request"]
    return _link(context, quote(request.scope["path"]), **dict(request.query_params) | changes)


def _repeats(description: str | None, label: str) -> bool:
    """Whether a concept's label is only the start of its description, as a standard's is."""
    start = words(label)[:12]
    return description == label or (
        len(start) > 3 and words((description or "")[:600])[: len(start)] == start
    )


def _repeats_title(resource: Resource) -> bool:
    """Whether the title is only a piece of the text, as an exercise's is."""
    return (
        " ".join(words(resource.title)[1:-1][-4:]) in " ".join(words((resource.text or "")[:600]))
        and len(words(resource.title)) > 4
    )


def _ago(moment: datetime | float) -> str:
    seconds = time.time() - (moment.timestamp() if isinstance(moment, datetime) else moment)
    for unit, length in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if (count := int(seconds // length)) > 0:
            return f"{count} {unit}{'s' * (count > 1)} ago"
    return "just now"
