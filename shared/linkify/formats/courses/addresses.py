"""The URL of each part of a course."""

import re
from collections.abc import Callable
from urllib.parse import quote

from linkify.formats.catalog import part_path
from linkify.formats.courses.outline import Entry, web_url
from linkify.names.urls import join_url, normalise_url

_DOCUMENT = re.compile(r"//[^/]+/[^?#]*\.(?:html?|md|pdf|docx|ipynb)(?:[?#]|$)", re.IGNORECASE)
_START = re.compile(r"[#?&](t=[0-9][0-9.,:hms]*)")


def give_urls(
    entries: list[Entry],
    name: str,
    given_base: str | None,
    own_base: str | None,
    renamed: tuple[str, str] = ("", ""),
) -> None:
    """`given_base` is the user's base URL, and `own_base` the files'. Two entries may get the same URL.

    `renamed` is a file's name and the one that it was first imported under, which its URL keeps. Both lack endings.
    """
    now, first = (quote(stem) + "." for stem in renamed)
    files = {(part.path or "").partition("#")[0] for entry in entries for part in entry.parts} - {""}
    base = normalise_url(given_base) if given_base else web_url(own_base)
    for entry in entries:
        path = entry.parts[0].path if entry.parts else None
        if path and len(files) == 1:
            if base and _DOCUMENT.search(base):  # The base URL is that of the one file.
                path = "".join(path.partition("#")[1:])
            elif path.startswith(now):
                path = first + path.removeprefix(now)
        url = entry.own_url or (web_url(_under(base, path)) if base and path is not None else None)
        if not url and base and entry.wholes:
            whole = entry.wholes[0]
            if whole.parts and (whole.own_url or whole.parts[0].path is not None):
                url = whole.url if not whole.url.startswith("/") else None
        if not url and given_base:
            url = join_url(given_base, entry.key) if entry.parts else base
        start = _START.search(path or "") if entry.kind == "clip" else None
        entry.url = url or part_path(name, entry.key) + (f"#{start[1]}" if start else "")


def keep_apart(entries: list[Entry], name: str, is_taken: Callable[[Entry], bool] = lambda _: False) -> None:
    """Mark each URL that an earlier entry has, or that `is_taken`, so that it still opens the same page."""
    used = set()
    for entry in [*entries[1:], entries[0]]:  # The root comes last, so that a lone page keeps the base URL.
        if entry.url in used or is_taken(entry):
            page, _, anchor = entry.url.partition("#")
            mark = f"{name}:{entry.key}"
            marked = f"{page}{'&' if '?' in page else '?'}key={mark}#{anchor}" if anchor else f"{page}#{mark}"
            url = web_url(marked)
            entry.url = url if url and mark in url else part_path(name, entry.key)
        used.add(entry.url)


def _under(base: str, path: str) -> str:
    page = base.partition("#")[0]
    file, mark, anchor = path.partition("#")
    if not file or page.endswith(f"/{file.replace(' ', '%20')}"):  # The base URL is that of the file itself.
        return page + mark + anchor
    if path.startswith(("?", "&")):
        return f"{page}{'&' if '?' in page else '?'}{path[1:]}"
    return page + path if page.endswith("=") else f"{page.rstrip('/')}/{path.lstrip('/')}"
