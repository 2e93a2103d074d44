"""The correlation report, and the comparison of two versions of a tagger."""

import io
from collections.abc import Sequence
from typing import TYPE_CHECKING, BinaryIO

from linkify.client.concept_names import concept_names
from linkify.client.session import Session, checked, path
from linkify.schemas.comparisons import Comparison, ComparisonOptions
from linkify.schemas.correlation import Correlation, CorrelationFormat, CorrelationSummary
from linkify.schemas.exports import SUMMARY_HEADER

if TYPE_CHECKING:
    from linkify.votes.sources import VoteSource


class Reports:
    def __init__(self, session: Session) -> None:
        self._session = session

    def correlation(
        self, collection: str, vocabulary: str, *, within: Sequence[str] = (), confirmed: bool = False
    ) -> Correlation:
        """Where a collection teaches and assesses each standard. `within` defaults to the collection's alignment."""
        out = io.BytesIO()
        self.export_correlation(collection, vocabulary, out, "json", within=within, confirmed=confirmed)
        return Correlation.model_validate_json(out.getvalue())

    def export_correlation(
        self,
        collection: str,
        vocabulary: str,
        out: BinaryIO,
        format: CorrelationFormat = "csv",
        *,
        within: Sequence[str] = (),
        confirmed: bool = False,
    ) -> CorrelationSummary:
        """Write the same to an open file, as a workbook, a table or a printable page."""
        limit = [within] if isinstance(within, str) else list(within)
        params = {"vocabulary": vocabulary, "format": format, "within": limit, "confirmed": confirmed}
        answer = self._session.send("GET", path("collections", collection, "correlation"), params, slow=True)
        out.write(answer.content)
        return CorrelationSummary.model_validate_json(answer.headers[SUMMARY_HEADER])

    def compare(
        self,
        scope: str,
        actor: str,
        other: str | None = None,
        *,
        upload: int | None = None,
        votes: "VoteSource | None" = None,
        collection: str | None = None,
        base_url: str | None = None,
        examples: int = 10,
    ) -> Comparison:
        """What changed from an actor's votes to another's, or to `votes`, which are not stored; and which is better.

        With neither, the actor is compared with itself: as `upload` left it, or else before its last change.
        """
        params = checked(
            ComparisonOptions,
            actor=actor,
            other=other,
            upload=upload,
            collection=collection,
            base_url=base_url,
            examples=examples,
        )
        where = path("scopes", scope, "comparison")
        if votes is None:
            return self._session.call(Comparison, "GET", where, params, slow=True)
        from linkify.votes.sources import ballots_from

        ballots = ballots_from(votes, lambda: concept_names(self._session, scope.partition(":")[2]))
        return self._session.call(Comparison, "POST", where, params, body=ballots.to_bytes, slow=True)
