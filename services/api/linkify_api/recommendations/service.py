"""Recommendations. Like related search, it runs on the bare driver and builds plain dictionaries."""

from collections.abc import Awaitable, Callable

from linkify.schemas.recommendations import RecommendationFilter, Want
from linkify_api.caller import Caller
from linkify_api.db.database import Database
from linkify_api.nodes.reading import public_url
from linkify_api.recommendations import explanation, practice, prerequisites
from linkify_api.recommendations.question import Pick, Question
from linkify_api.related.service import Json

_WANTS: dict[Want, Callable[[Question], Awaitable[list[Pick]]]] = {
    "practice": practice.recommend,
    "explanation": explanation.recommend,
    "prerequisites": prerequisites.recommend,
}


async def recommend(db: Database, caller: Caller, node_id: int, wanted: RecommendationFilter) -> list[Json]:
    """The items of `Recommendations`: each node once, and never the asked one."""
    picks: dict[int, Pick] = {}
    for pick in await _WANTS[wanted.want](Question(db, node_id, wanted.collection, wanted.limit)):
        picks.setdefault(pick.node[0], pick)
    picks.pop(node_id, None)
    return [_item(caller, pick) for pick in list(picks.values())[: wanted.limit]]


def _item(caller: Caller, pick: Pick) -> Json:
    node_id, url, title, kind, key, vocabulary = pick.node
    node = {
        "id": node_id,
        "url": public_url(caller, url),
        "title": title,
        "kind": kind,
        "key": key if caller.id else None,
        "vocabulary": vocabulary,
    }
    return {"node": node, "score": round(float(pick.score), 6), "reason": pick.reason}
