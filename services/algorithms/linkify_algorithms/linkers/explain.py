"""Links from a resource to the lessons and the worked example that explain it, in its collection and in others."""

from collections.abc import Iterator

from linkify.schemas.recommendations import EXPLAINED_BY
from linkify.schemas.relations import NewRelation
from linkify_algorithms.linkers.lessons import by_lesson, matches
from linkify_algorithms.linkers.library import Library, Linker, Proposal

RELATION = NewRelation(
    name=EXPLAINED_BY,
    label="is explained by",
    inverse_label="explains",
    description="The target teaches what the source is about.",
    source="resource",
    target="resource",
)
_RUNNER_UP = 0.5
"""A second lesson needs this share of the best one's score."""
_ELSEWHERE = 0.6
"""Other collections' lessons score below this, and the resource's own collection's above."""
_EXAMPLE = 0.9
"""The factor on a worked example, which follows its lesson."""


def propose(library: Library) -> Iterator[Proposal]:
    for match in library.once(matches):
        lessons = by_lesson(match.topics)[:2]
        best = lessons[0][1]
        for lesson, share in [] if match.is_placed else lessons:
            if share >= _RUNNER_UP * best:
                score = _score(share, match.is_own)
                yield Proposal(match.resource, EXPLAINED_BY, lesson, score, "Its wording is the closest.")
        if match.example:
            score = _EXAMPLE * _score(best, match.is_own)
            yield Proposal(match.resource, EXPLAINED_BY, match.example, score, "It works a similar problem.")


def _score(share: float, is_own: bool) -> float:
    return min(_ELSEWHERE + (1 - _ELSEWHERE) * share if is_own else _ELSEWHERE * share, 1)


LINKER = Linker(
    "explanation-linker", "Links resources to the lessons that explain them.", [RELATION], propose
)
