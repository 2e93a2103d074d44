"""One spelling for each URL, so that one resource is one node. docs/reference/files.md lists the rules."""

import re
from functools import lru_cache
from ipaddress import IPv6Address
from urllib.parse import quote

from linkify import limits
from linkify.errors import InputError, LimitError

_UNRESERVED = r"A-Za-z0-9._~\-"
_PLAIN = _UNRESERVED + r"!$&'()*+,;=:@"
_CLEAN = re.compile(
    rf"https?://[a-z0-9-]++(?:\.[a-z0-9-]++)*+(?:/(?!\.)[{_PLAIN}]*+)++"
    rf"(?P<query>\?[{_PLAIN}/?]++)?(?:#[{_PLAIN}/?]++)?"
)
_SCHEME = re.compile(r"\s*https?://", re.IGNORECASE | re.ASCII)
_PARTS = re.compile(r"([^:]*)://([^/?#]*)([^?#]*)\??([^#]*)#?(.*)")
_AUTHORITY = re.compile(r"(\[[0-9A-Fa-f:.]+\]|[^:]+)(?::([0-9]{0,9}))?")
_HOST = re.compile(r"[a-z0-9_-]+(?:\.[a-z0-9_-]+)*\.?")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_ESCAPE_OR_UNSAFE = re.compile(rf"%([0-9A-Fa-f]{{2}})|[^{_PLAIN}/?%]+|%")
_NEEDS_NO_ESCAPE = re.compile(rf"[{_UNRESERVED}]+")
_PLAIN_ID = re.compile(rf"(?!\.)[{_UNRESERVED}]+(?:#[{_UNRESERVED}]+)?")
_DEFAULT_PORTS = {"http": 80, "https": 443}

# Tracking parameters. `ref`, `source` and `si` are left out: on some sites they choose the page.
_TRACKING = re.compile(
    r"(?:^|(?<=[?&]))(?:utm_\w+|gclid|gclsrc|dclid|gbraid|wbraid|gad_source|srsltid|fbclid|msclkid|twclid"
    r"|ttclid|yclid|igshid|mc_cid|mc_eid|mkt_tok|_hsenc|_hsmi|_ga|_gl)(?:[=&]|$)",
    re.IGNORECASE,
)

_YOUTUBE = "https://www.youtube.com"
_YOUTUBE_HOST = re.compile(r"(?:(?:www|m|music)\.)?(youtube\.com|youtube-nocookie\.com|youtu\.be)")
# Two of YouTube's own page names happen to have the shape of a video's id.
_VIDEO = re.compile(r"/(?:embed|shorts|live|v)/(?!videoseries|live_stream)([\w-]{11})/?")
_START = re.compile(r"(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)(?:\.\d+)?s?)?")


def is_url(text: str) -> bool:
    """Whether the text is meant as an http(s) URL. It may still be a broken one."""
    return _SCHEME.match(text) is not None


def normalise_url(text: str) -> str:
    """The one spelling of a URL. Normalising it again changes nothing."""
    clean = _CLEAN.fullmatch(_within_limit(text))
    if clean and "youtu" not in text and not (clean["query"] and _TRACKING.search(clean["query"])):
        return text
    text = text.strip()
    if _CONTROL.search(text):
        raise InputError(f"the URL {text!r} holds a control character")
    parts = _PARTS.fullmatch(text)
    if not parts or not is_url(text):
        raise InputError(f"{text!r} is not a URL that starts with http:// or https://")
    scheme = parts[1].lower()
    host = _host_and_port(parts[2], scheme, text)
    path, query, fragment = (_ESCAPE_OR_UNSAFE.sub(_respell, part) for part in parts.group(3, 4, 5))
    path = _without_dot_segments(path)
    parameters = [parameter for parameter in query.split("&") if not _TRACKING.match(parameter)]
    if youtube := _YOUTUBE_HOST.fullmatch(host):
        return _within_limit(_youtube(youtube[1], path, parameters, fragment))
    return _within_limit(_assemble(f"{scheme}://{host}", path, parameters, fragment))


def join_url(base_url: str, id: str) -> str:
    """The normalised URL of an id under a base. Distinct ids give distinct URLs.

    The id is text, not a piece of URL: all that it keeps of URL syntax is `/` and its first `#`.
    """
    prefix = _prefix(base_url)
    if _PLAIN_ID.fullmatch(id) and "#" not in prefix:
        return normalise_url(prefix + id)
    if not id or _CONTROL.search(id):
        raise InputError(f"the id {id!r} is empty or holds a control character")
    name, _, fragment = id.partition("#")
    if not fragment or "#" in prefix:
        name, fragment = id, ""
    if "?" in prefix or "#" in prefix:
        safe = "/:@"
    elif name in (".", ".."):
        raise InputError(f"the id {id!r} cannot be part of a URL's path")
    else:
        safe = "!$&'()*+,;=:@" + ("/" if {".", ".."}.isdisjoint(name.split("/")) else "")
    return normalise_url(prefix + quote(name, safe) + (f"#{quote(fragment, '/:@=')}" if fragment else ""))


@lru_cache(maxsize=64)
def _prefix(base_url: str) -> str:
    """The base URL as a prefix that an id can be appended to."""
    normalise_url(base_url)
    prefix = base_url.strip()
    open_ended = prefix.count("/") > 2 and prefix.endswith(tuple("/=:-_"))
    if not (open_ended or "?" in prefix or "#" in prefix):
        prefix += "/"
    if normalise_url(prefix + "a") == normalise_url(prefix + "b"):
        raise InputError(f"the base URL {base_url!r} ends in a tracking parameter, which would drop the id")
    return prefix


def _within_limit(url: str) -> str:
    if len(url) > limits.URL_LENGTH:
        raise LimitError(f"the URL {url[:60]!r}... is longer than {limits.URL_LENGTH:,} characters")
    return url


def _host_and_port(authority: str, scheme: str, url: str) -> str:
    if "@" in authority:
        # The URL is left out of the message, which may reach a log.
        raise InputError("a URL may not hold a user name or password")
    parts = _AUTHORITY.fullmatch(authority)
    port = int(parts[2]) if parts and parts[2] else _DEFAULT_PORTS[scheme]
    try:
        if not parts or not 0 < port < 2**16:
            raise ValueError(authority)
        host = _host(parts[1])
    except ValueError:
        raise InputError(f"the URL {url!r} has no valid host and port") from None
    return host if port == _DEFAULT_PORTS[scheme] else f"{host}:{port}"


def _host(typed: str) -> str:
    if typed.startswith("["):
        return f"[{IPv6Address(typed[1:].removesuffix(']')).compressed}]"
    if not typed.isascii():
        import idna  # The standard library's codec is IDNA 2003, which turns faß.de into another site.

        typed = idna.encode(typed, uts46=True).decode()
    if not _HOST.fullmatch(typed.lower()):
        raise ValueError(typed)
    return typed.lower()


def _respell(found: re.Match[str]) -> str:
    if not found[1]:
        return quote(found[0], safe="")
    character = chr(int(found[1], 16))
    return character if _NEEDS_NO_ESCAPE.match(character) else found[0].upper()


def _without_dot_segments(path: str) -> str:
    kept: list[str] = []
    for segment in path.split("/")[1:]:
        if segment == "..":
            del kept[-1:]
        elif segment != ".":
            kept.append(segment)
    if path.endswith(("/.", "/..")):
        kept.append("")
    return "/" + "/".join(kept)


def _youtube(site: str, path: str, parameters: list[str], fragment: str) -> str:
    values = dict(parameter.partition("=")[::2] for parameter in parameters)
    if site == "youtu.be":
        video = _VIDEO.fullmatch(f"/v{path}")
    else:
        video = _VIDEO.fullmatch(f"/v/{values.get('v')}" if path in ("/watch", "/watch/") else path)
    if not video:
        kept = [parameter for parameter in parameters if not parameter.startswith(("si=", "feature="))]
        return _assemble(f"https://{site}" if site == "youtu.be" else _YOUTUBE, path, kept, fragment)
    start = values.get("t") or values.get("start") or ""
    if fragment.startswith("t=") and _START.fullmatch(fragment[2:]):
        start, fragment = fragment[2:], ""
    kept = [f"v={video[1]}"]
    if time := _START.fullmatch(start):
        hours, minutes, seconds = map(int, time.groups("0"))
        if total := hours * 3600 + minutes * 60 + seconds:
            kept.append(f"t={total}s")
    else:
        kept.append(f"t={start}")
    return _assemble(_YOUTUBE, "/watch", kept, fragment)


def _assemble(origin: str, path: str, parameters: list[str], fragment: str) -> str:
    query = "&".join(parameters)
    return origin + path + (f"?{query}" if query else "") + (f"#{fragment}" if fragment else "")
