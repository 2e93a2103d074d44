"""What a combiner publishes beside the consensus: the model's weights, and its assessment."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import orjson
import sqlalchemy as sa

from linkify.assessment import Assessment
from linkify.errors import InputError
from linkify.schemas.assessment import Summary
from linkify.schemas.base import Page
from linkify.schemas.consensus import Skill
from linkify.weights import Weights
from linkify_api.db.dialects import upsert
from linkify_api.db.tables import findings, scopes
from linkify_api.memo import Memo
from linkify_api.paging import Paging, page_of_list
from linkify_api.problems import ConflictError, NotFoundError
from linkify_api.scopes import service

T = TypeVar("T")

# A finding's stamp is random and changes with its content.
_parsed = Memo[Any](32)


def store(conn: sa.Connection, scope_id: int, kind: str, data: bytes | None) -> None:
    if data is None:
        conn.execute(findings.delete().where(findings.c.scope_id == scope_id, findings.c.kind == kind))
        return
    values = {"stamp": secrets.token_hex(12), "data": data}
    insert = upsert(conn, findings).values(scope_id=scope_id, kind=kind, **values)
    conn.execute(
        insert.on_conflict_do_update(
            index_elements=list(findings.primary_key), set_={name: insert.excluded[name] for name in values}
        )
    )


def load(conn: sa.Connection, scope_id: int, kind: str, parse: Callable[[bytes], T]) -> T | None:
    this = (findings.c.scope_id == scope_id) & (findings.c.kind == kind)
    if (stamp := conn.execute(sa.select(findings.c.stamp).where(this)).scalar()) is None:
        return None
    data = sa.select(findings.c.data).where(this)
    found: T = _parsed.get((scope_id, kind), stamp, lambda: parse(conn.execute(data).scalar_one()))
    return found


def skills(conn: sa.Connection, name: str, paging: Paging) -> Page[Skill]:
    return page_of_list(_skill_rows(conn, service.find(conn, name)["id"]), paging, Skill.from_rows)


def all_skills(conn: sa.Connection, scope_id: int) -> list[Skill]:
    return Skill.from_rows(_skill_rows(conn, scope_id))


def votes_combined(conn: sa.Connection, scope_id: int) -> int:
    """How many votes the last full run read."""
    return sum(row["votes"] for row in _skill_rows(conn, scope_id))


def _skill_rows(conn: sa.Connection, scope_id: int) -> list[Any]:
    return load(conn, scope_id, "skills", orjson.loads) or []


def weights(conn: sa.Connection, scope_id: int) -> Weights | None:
    """None also if they are another model's. "Why" then lists the votes without their contributions."""
    with suppress(InputError):
        return load(conn, scope_id, "weights", Weights.from_bytes)
    return None


def assessment(conn: sa.Connection, scope_id: int) -> Assessment | None:
    return load(conn, scope_id, "assessment", Assessment.from_bytes)


def assessment_of(conn: sa.Connection, name: str) -> Assessment:
    if found := assessment(conn, service.find(conn, name)["id"]):
        return found
    raise NotFoundError(f"No combiner has assessed {name!r} yet.")


def publish_assessment(conn: sa.Connection, name: str, data: bytes) -> None:
    scope, report = service.locked(conn, name), Assessment.from_bytes(data).report
    version, summary = report.version, report.model_dump(mode="json", include=set(Summary.model_fields))
    if version > scope["combined_version"]:
        raise InputError(f"publish the consensus of version {version} before its assessment")
    if version < scope["assessed_version"]:
        raise ConflictError("An assessment of a newer version is published.", "outdated")
    store(conn, scope["id"], "assessment", data)
    conn.execute(
        scopes.update().where(scopes.c.id == scope["id"]).values(assessed_version=version, summary=summary)
    )
