"""A collection's page: where it stands, its next step, and its coverage of the standards."""

import re
from itertools import groupby
from typing import Any

import sqlalchemy as sa
from fastapi import APIRouter, Request, Response

from linkify.formats.catalog import COURSE
from linkify.formats.standards import within as limiting
from linkify.schemas.base import Key, Slug
from linkify.schemas.correlation import CorrelationOptions
from linkify.schemas.jobs import Job
from linkify_api.auth.permissions import Reader
from linkify_api.collections import service as collections
from linkify_api.concepts import service as concepts
from linkify_api.concepts import tree
from linkify_api.correlation import service as correlation
from linkify_api.correlation import wording
from linkify_api.db.tables import nodes, vocabularies
from linkify_api.http.context import Db
from linkify_api.scopes.titles import vocabulary_titles
from linkify_api.web import progress
from linkify_api.web.overview import ChosenVocabulary
from linkify_api.web.rendering import page_in_thread

router = APIRouter(prefix="/collections")
MOST_DRAWN = 1500
"""Standards in the picture of coverage."""


def _tagger_turn(job: Job | None) -> tuple[int, int] | None:
    """Which tagger is running, and of how many, if that is what the job last said."""
    found = re.match(r"\[(\d{1,4})/(\d{1,4})\]", job.progress or "") if job else None
    return (int(found[1]), int(found[2])) if found else None


def _limits_to_offer(conn: sa.Connection, vocabulary: str, stored: list[str]) -> dict[str, str]:
    """The label of each grade or strand. Stored limits are among them, so that saving loses none."""
    items = tree.outline(conn, vocabulary).items
    labels = {item.key: item.label for item in items}
    offered = {one: labels.get(one) or limiting.grades_heading(one) for one in limiting.choices(items)}
    return offered | {one: labels.get(one, one) for one in stored if one not in offered}


def _standards(conn: sa.Connection) -> list[str]:
    """The vocabularies that did not come with a book or a course, as its sections, objectives or tags do."""
    work = sa.select(nodes.c.work).where(nodes.c.vocabulary == vocabularies.c.name, nodes.c.status == "live")
    found = conn.execute(sa.select(vocabularies.c.name, work.limit(1).scalar_subquery()))
    # The courses of a collection share its tags, so those belong to no one work.
    tags = {f"{name}-tags" for name in collections.titles(conn)}
    return [
        name for name, work in found if name not in tags and not (work or "").startswith(("book:", COURSE))
    ]


@router.get("/{name}")
async def collection(
    request: Request, db: Db, me: Reader, name: Slug, vocabulary: ChosenVocabulary = "", choose: bool = False
) -> Response:
    """With `choose`, or a vocabulary that the collection is not aligned to, it asks for standards and grades."""

    def read(conn: sa.Connection) -> dict[str, Any]:
        shown = collections.get(conn, name)
        aligned = progress.of(conn, shown)
        wanted = vocabulary or (aligned[0].vocabulary if aligned and not choose else "")
        current = next((one for one in aligned if one.vocabulary == wanted), None)
        values = {
            "collection": shown,
            "title": collections.titles(conn)[name],
            "work": collections.work_of(conn, name),
            "aligned": aligned,
            "current": current,
            "choosing": choose or not current,
        }
        if not values["choosing"]:
            return values | {"turn": _tagger_turn(current.job if current else None)}
        offered = _limits_to_offer(conn, wanted, current.limits if current else []) if wanted else {}
        return values | {
            "titles": vocabulary_titles(conn),
            "standards": _standards(conn),
            "chosen": wanted,
            "offered": offered,
        }

    return await page_in_thread(request, "collection", me, **await db.read(read))


@router.get("/{name}/coverage")
async def coverage(
    request: Request, db: Db, me: Reader, name: Slug, vocabulary: Slug, standard: Key | None = None
) -> Response:
    """A fragment: the picture or, with `standard`, where that one is taught and assessed."""
    if standard:
        concept = await db.read(concepts.by_key, me, vocabulary, standard)
        found = await db.read(correlation.locations_of, me, name, vocabulary, concept.id)
        return await page_in_thread(request, "coverage_places", me, found=found, wording=wording)
    wanted = CorrelationOptions(vocabulary=vocabulary)
    report = await db.read(correlation.build, me, name, wanted, with_locations=False)
    rows = {key: list(own) for key, own in groupby(report.standards, lambda row: (row.grade, row.strand))}
    return await page_in_thread(
        request, "coverage", me, report=report, rows=rows, wording=wording, most=MOST_DRAWN
    )
