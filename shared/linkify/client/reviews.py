"""The report, the review queue and reviews."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from linkify.client.session import Session, checked, path
from linkify.client.waiting import wait_until
from linkify.client.wholes import Wholes
from linkify.errors import InputError
from linkify.schemas.assessment import (
    ConceptAccuracy,
    Dispute,
    NewReview,
    NextReview,
    QueueGroup,
    QueueItem,
    QueueOrder,
    Report,
)
from linkify.schemas.nodes import Resource
from linkify.schemas.scopes import Scope


class Reviews:
    def __init__(self, session: Session) -> None:
        self._session = session

    def settle(self, scope: str) -> None:
        """The report and the queue follow the consensus by a moment. Wait for that, if a combiner is at it."""
        read = partial(self._session.call, Scope, "GET", path("scopes", scope))
        if (first := read()).combining:
            wait_until(read, lambda now: not now.combining or now.assessed_version >= first.combined_version)

    def report(self, scope: str) -> Report:
        self.settle(scope)
        return self._session.call(Report, "GET", path("scopes", scope, "report"))

    def report_page(self, scope: str) -> str:
        """The report as HTML."""
        return self._session.send("GET", path("scopes", scope, "report.html")).text

    def by_concept(self, scope: str, actor: str) -> list[ConceptAccuracy]:
        return list(
            self._session.pages(ConceptAccuracy, path("scopes", scope, "actors", actor, "concepts"), {})
        )

    def queue(
        self,
        scope: str,
        order: QueueOrder = "helpful",
        *,
        concept: str | None = None,
        collection: str | None = None,
        limit: int | None = 20,
    ) -> list[QueueItem]:
        return list(
            self._session.pages(
                QueueItem,
                path("scopes", scope, "queue"),
                {"order": order, "concept": concept, "collection": collection},
                limit,
            )
        )

    def next(
        self,
        scope: str,
        order: QueueOrder = "helpful",
        *,
        collection: str | None = None,
        skip: int | None = None,
    ) -> QueueItem | None:
        """The next item that no other reviewer has. It is the caller's for ten minutes."""
        body = checked(NextReview, order=order, collection=collection, skip=skip)
        found = self._session.send("POST", path("scopes", scope, "queue", "next"), json=body).json()
        return found and QueueItem.model_validate(found)

    def answer(
        self, scope: str, item: QueueItem, concepts: Sequence[int | str], excepted: Sequence[int | str] = ()
    ) -> None:
        """These tags and no others for an item of the queue, whether it is a resource or a whole."""
        if not (whole := item.whole):
            if excepted:
                raise InputError("only a whole has exceptions")
            self.give(scope, item.resource.id, concepts)
            return
        parts = [one.id for one in (*whole.samples, *whole.others)]
        named: dict[str, Any] = {whole.field: parts if whole.field == "parts" else item.resource.id}
        Wholes(self._session).answer(scope, concepts, excepted=excepted, **named)

    def batches(self, scope: str, collection: str | None = None) -> list[QueueGroup]:
        """The concepts of the finishing order, with the most unresolved resources first."""
        return list(
            self._session.pages(
                QueueGroup, path("scopes", scope, "queue", "concepts"), {"collection": collection}
            )
        )

    def disputes(self, scope: str, collection: str | None = None) -> list[Dispute]:
        return list(
            self._session.pages(Dispute, path("scopes", scope, "disputes"), {"collection": collection})
        )

    def give(self, scope: str, resource: int | str, concepts: Sequence[int | str]) -> Scope:
        """These tags and no others."""
        body = checked(
            NewReview, resource=resource, concepts=[concepts] if isinstance(concepts, str) else list(concepts)
        )
        return self._session.call(Scope, "POST", path("scopes", scope, "reviews"), json=body)

    def withdraw(self, scope: str, resource: int | str) -> Scope:
        if isinstance(resource, str):
            if not (found := next(self._session.pages(Resource, "resources", {"url": resource}), None)):
                raise InputError(f"no resource has the URL or key {resource!r}")
            resource = found.id
        return self._session.call(Scope, "DELETE", path("scopes", scope, "reviews", resource))
