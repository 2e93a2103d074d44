"""The random checks that a reviewer has skipped.

A check that took a skipped one's place would fill the audit with what is easy to judge, and flatter the precision. So
a skipped check keeps its place in the audit, and a reviewer who has skipped several is asked for no more.
"""

from collections.abc import Collection, Iterator
from itertools import takewhile

import numpy as np
import sqlalchemy as sa

from linkify.assessment import Assessment, Gains
from linkify_api.collections import service as collections
from linkify_api.inheritance import resolving
from linkify_api.review.holds import Holds
from linkify_api.review.items import Waiting
from linkify_api.scopes import findings

MOST_SKIPPED = 3


def unchecked(conn: sa.Connection, assessment: Assessment, collection: str | None) -> Gains:
    """The resources without a review, in the order in which they are checked."""
    gains = assessment.gains
    return gains[np.isin(gains.resource, collections.member_ids(conn, collection))] if collection else gains


def skipped(conn: sa.Connection, scope_id: int, collection: str | None, held: Holds) -> list[int]:
    """Those of a reviewer's skips that the audit waits for."""
    if not (held.skipped and (assessment := findings.assessment(conn, scope_id))):
        return []
    asked = held.skipped | held.own | held.others | resolving.reviewed(conn, [scope_id])
    order = unchecked(conn, assessment, collection).resource.tolist()
    return [one for one in takewhile(asked.__contains__, order) if one in held.skipped]


def put_last(order: Iterator[Waiting], held: Collection[int]) -> Iterator[Waiting]:
    """The same queue with its random checks at the end, except one that the reviewer has begun."""
    checks = []
    for one in order:
        if one.reason == "audit" and one.resource not in held:
            checks.append(one)
        else:
            yield one
    yield from checks
