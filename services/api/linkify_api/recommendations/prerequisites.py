"""What to learn before the asked resource."""

from linkify_api.recommendations.question import Pick, Question


async def recommend(question: Question) -> list[Pick]:
    return []
