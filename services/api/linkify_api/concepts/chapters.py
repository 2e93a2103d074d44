"""The chapters into which the concepts of a book's vocabulary fall."""

from typing import NamedTuple

import orjson
import sqlalchemy as sa

from linkify_api.db.tables import nodes


class Chapter(NamedTuple):
    title: str
    concepts: list[int]


def chapters(conn: sa.Connection, vocabulary: str) -> dict[str, Chapter]:
    """By number, in the book's order. Empty if the vocabulary did not come with a book."""
    live = (nodes.c.vocabulary == vocabulary) & (nodes.c.status == "live")
    first = sa.select(nodes.c.work).where(live).order_by(nodes.c.position, nodes.c.id).limit(1)
    work = conn.execute(first).scalar()
    if not (work and work.startswith("book:")):
        return {}
    query = sa.select(nodes.c.title, nodes.c.details).order_by(nodes.c.position)
    query = query.where(nodes.c.work == work, nodes.c.kind == "chapter", nodes.c.status == "live")
    found = {_detail(details, "number"): Chapter(title, []) for title, details in conn.execute(query)}
    for concept, details in conn.execute(
        sa.select(nodes.c.id, nodes.c.details).where(live).order_by(nodes.c.id)
    ):
        if chapter := found.get(_detail(details, "section").partition(".")[0]):
            chapter.concepts.append(concept)
    return {number: chapter for number, chapter in found.items() if number and chapter.concepts}


def _detail(details: str | None, name: str) -> str:
    return str(orjson.loads(details or "{}").get(name, ""))
