"""The "Why?" of a link, in a teacher's words."""

import sqlalchemy as sa
from fastapi import APIRouter, Request, Response

from linkify.schemas.assessment import Why
from linkify_api.auth.permissions import Reader
from linkify_api.db.tables import actors
from linkify_api.http.context import Db, PathId
from linkify_api.review import why
from linkify_api.web.rendering import page

router = APIRouter()


@router.get("/links/{id}/why")
async def explain(request: Request, db: Db, me: Reader, id: PathId) -> Response:
    def read(conn: sa.Connection) -> Response:
        found = why.of_link(conn, me, id)
        query = sa.select(actors.c.name, actors.c.description).where(
            actors.c.kind == "algorithm", actors.c.name.in_([push.actor for push in found.pushes])
        )
        algorithms = dict(conn.execute(query).all())
        sentence = _sentence(found, set(algorithms))
        return page(request, "why", me, why=found, sentence=sentence, algorithms=algorithms)

    return await db.read(read)


def _sentence(found: Why, algorithms: set[str]) -> str:
    """Algorithms' names mean nothing to a teacher, so where only algorithms have voted they are counted."""
    counted = [push for push in found.pushes if push.role != "muted"]
    if (
        not counted
        or found.inherited
        or found.settled_by
        or any(one.actor not in algorithms for one in counted)
    ):
        return found.summary
    yes, total = sum(push.vote == "yes" for push in counted), len(counted)
    if total == 1:
        votes = "One algorithm chose it" if yes else "The one algorithm that looked did not choose it"
    else:
        share = "All" if yes == total else f"{yes or 'None'} of the"
        votes = f"{share} {total} algorithms that looked chose it"
    return f"{votes}, and no person has checked it."
