"""What a review card says of the work that is left, in the collection that is being reviewed."""

from dataclasses import dataclass

import numpy as np
import sqlalchemy as sa

from linkify_api.caller import Caller
from linkify_api.collections import service as collections
from linkify_api.inheritance import resolving
from linkify_api.review import checks, holds
from linkify_api.scopes import findings
from linkify_api.scopes import service as scopes


@dataclass(frozen=True)
class ReviewProgress:
    waiting: set[int]
    """The resources that a collection's page counts, less those that were reviewed since the last run."""
    checked: int
    """The random checks that count so far."""
    skipped_checks: list[int]

    @property
    def has_paused_checks(self) -> bool:
        return len(self.skipped_checks) >= checks.MOST_SKIPPED


def of(conn: sa.Connection, me: Caller, scope: str, collection: str | None) -> ReviewProgress | None:
    scope_id = scopes.find(conn, scope)["id"]
    if (assessment := findings.assessment(conn, scope_id)) is None:
        return None
    waiting, checked = assessment.unresolved.resource, assessment.report.quality.audited
    if collection:
        waiting = waiting[np.isin(waiting, collections.member_ids(conn, collection))]
        if len(own := checks.unchecked(conn, assessment, collection)):
            checked = int(own.audited.max())
    return ReviewProgress(
        set(waiting.tolist()) - resolving.reviewed(conn, [scope_id]),
        checked,
        checks.skipped(conn, scope_id, collection, holds.read(conn, scope_id, me.id)),
    )
