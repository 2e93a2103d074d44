"""Experts' answers for wholes, which their parts inherit."""

from collections.abc import Sequence

from linkify.client.session import Session, checked, path
from linkify.schemas.scopes import Scope
from linkify.schemas.wholes import NewWholeAnswer, Part, WholeAnswer

Name = int | str


class Wholes:
    def __init__(self, session: Session) -> None:
        self._session = session

    def answer(
        self,
        scope: str,
        concepts: Sequence[Name],
        *,
        whole: Name | None = None,
        group: Name | None = None,
        parts: Sequence[Name] | None = None,
        excepted: Sequence[Name] = (),
    ) -> WholeAnswer:
        """These tags and no others, for the parts of a resource or concept, of an exercise's group, or as listed."""
        body = checked(
            NewWholeAnswer,
            whole=whole,
            group=group,
            parts=None if parts is None else _listed(parts),
            concepts=_listed(concepts),
            **{"except": _listed(excepted)},
        )
        return self._session.call(WholeAnswer, "POST", path("scopes", scope, "answers"), json=body)

    def answers(self, scope: str) -> list[WholeAnswer]:
        """The newest first."""
        return list(self._session.pages(WholeAnswer, path("scopes", scope, "answers"), {}))

    def withdraw(self, scope: str, answer: int) -> Scope:
        return self._session.call(Scope, "DELETE", path("scopes", scope, "answers", answer))

    def parts(self, scope: str, whole: str | None = None, *, group: str | None = None) -> list[Part]:
        return list(
            self._session.pages(Part, path("scopes", scope, "parts"), {"whole": whole, "group": group})
        )


def _listed(names: Sequence[Name]) -> list[Name]:
    return [names] if isinstance(names, str) else list(names)
