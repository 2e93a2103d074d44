"""Learning paths."""

from collections.abc import Sequence
from typing import Any, Literal, TypedDict, Unpack

from linkify.client.session import Session, checked, path
from linkify.schemas.paths import Cycle, LeadsTo, Learner, LearningPath, PathMethod, PathQuery, Ready


class LearnerOptions(TypedDict, total=False):
    trust: str | Sequence[str] | None
    exclude: Sequence[str]
    exclude_kinds: Sequence[str]


class PathOptions(LearnerOptions, total=False):
    cost: Literal["minutes", "count"]
    method: PathMethod
    seconds: float | None


class Paths:
    def __init__(self, session: Session) -> None:
        self._session = session

    def find(
        self, vocabulary: str, goals: Sequence[str], known: Sequence[str] = (), **options: Unpack[PathOptions]
    ) -> LearningPath:
        """The cheapest sound way from what is known to the goals. The server stores none of it."""
        body = checked(PathQuery, vocabulary=vocabulary, **_given(goals=goals, known=known, **options))
        return self._session.call(LearningPath, "POST", "paths", json=body, slow=True)

    def ready(self, vocabulary: str, known: Sequence[str] = (), **options: Unpack[LearnerOptions]) -> Ready:
        body = checked(Learner, vocabulary=vocabulary, **_given(known=known, **options))
        return self._session.call(Ready, "POST", "paths/ready", json=body)

    def leads_to(self, vocabulary: str, concept: str, *, trust: str | Sequence[str] | None = None) -> LeadsTo:
        return self._session.call(
            LeadsTo, "GET", "paths/leads-to", {"vocabulary": vocabulary, "concept": concept, "trust": trust}
        )

    def cycles(self, vocabulary: str) -> list[Cycle]:
        return list(self._session.pages(Cycle, path("vocabularies", vocabulary, "cycles"), {}))


def _given(**fields: Any) -> dict[str, Any]:
    """One name stands for a list of one."""
    lists = ("goals", "known", "exclude")
    return {
        name: [value] if name in lists and isinstance(value, str) else value
        for name, value in fields.items()
        if value is not None
    }
