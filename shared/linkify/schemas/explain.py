"""Pydantic's findings in plain words."""

from collections.abc import Iterable, Mapping
from typing import Any

from linkify.schemas import base

_PATTERNS = {
    base.SLUG: "use letters, digits, `_`, `-` and `.`, and start with a letter or digit",
    base.ACTOR_NAME: "an actor's name has no comma, slash or control character, and is more than dots",
    base.ONE_LINE: "it may not hold a line break or other control character",
    base.NO_NUL: "it may not hold a NUL character",
}


def explain(errors: Iterable[Mapping[str, Any]]) -> str:
    findings = []
    for error in list(errors)[:10]:
        place = [str(part) for part in error["loc"] if part not in ("body", "query", "path")]
        cause = _PATTERNS.get(error.get("ctx", {}).get("pattern"), error["msg"])
        if error["type"] == "extra_forbidden":
            cause = "there is no such field"
        elif error["type"] == "json_invalid":
            place, cause = [], f"the body is not JSON: {error['ctx']['error']}"
        findings.append(f"{'.'.join(place)[:200]}: {cause}" if place else cause)
    return "; ".join(findings)
