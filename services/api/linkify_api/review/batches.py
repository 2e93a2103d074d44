"""A batch: the unresolved resources of one concept, handed out and confirmed a page at a time."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice

import numpy as np
import sqlalchemy as sa

from linkify.schemas.assessment import QueueItem
from linkify_api.caller import Caller
from linkify_api.ledger import journal
from linkify_api.ledger.batches import claim
from linkify_api.ledger.statements import Statement
from linkify_api.ledger.tables import VOTES, Entries
from linkify_api.review import answers, holds, queue
from linkify_api.review.items import Waiting, items
from linkify_api.scopes import service as scopes

PAGE_SIZE = 25


@dataclass(frozen=True)
class BatchPage:
    items: list[QueueItem]
    withheld: int
    """How many resources were passed over, because another reviewer has them or the caller has skipped them."""


@dataclass(frozen=True)
class Confirmed:
    position: int | None
    """For `answers.undo`. None if nothing was saved."""
    yes: int
    no: int


def take(conn: sa.Connection, caller: Caller, name: str, concept: int, collection: str | None) -> BatchPage:
    """The first page that no other reviewer has. A caller who can answer it holds it for ten minutes."""
    scope = scopes.for_tags(conn, name)
    if not caller.read_only:
        scopes.locked(conn, name)
    held = holds.read(conn, scope["id"], caller.id)
    away = held.others | held.skipped
    order = queue.waiting(conn, scope, "finish", concept, answered_by=caller.id, collection=collection)
    seen = list(islice(order, PAGE_SIZE + len(away)))
    free = [one for one in seen if one.resource not in away]
    return _hand(conn, caller, scope["id"], free[:PAGE_SIZE], len(seen) - len(free))


def take_again(
    conn: sa.Connection, caller: Caller, name: str, resources: list[int], shown: float
) -> BatchPage:
    """An earlier page, less what another reviewer holds or has answered since it was `shown`."""
    scope, resources = scopes.locked(conn, name), answers.resources_named(conn, resources)
    away = holds.read(conn, scope["id"], caller.id).others
    away |= holds.answered_since(conn, scope, caller.id, resources, shown)
    free = [Waiting(one, "unresolved") for one in resources if one not in away]
    return _hand(conn, caller, scope["id"], free, len(resources) - len(free))


def confirm(
    conn: sa.Connection,
    caller: Caller,
    name: str,
    concept: int,
    resources: list[int],
    ticked: Collection[int],
    shown: float,
) -> Confirmed:
    """A yes on the concept for each ticked resource and a no for the rest.

    Those that another expert has answered since the page was `shown` are left as they are.
    """
    scope = scopes.locked(conn, name, with_siblings=True)
    claim(conn, {(scope["id"], caller.id)})
    said = dict(
        zip(answers.resources_named(conn, resources), (one in ticked for one in resources), strict=True)
    )
    for resource in holds.answered_since(conn, scope, caller.id, list(said), shown):
        del said[resource]
    if not said:
        return Confirmed(None, 0, 0)
    actor, yes = np.array([caller.id]), sum(said.values())
    votes = Entries.of_votes(list(said), concept, caller.id, list(said.values()), np.nan)
    old = VOTES.read_of(conn, scope["id"], actor, votes.source)
    position, _ = journal.say(conn, scope["id"], Statement(actor, votes), old, Entries.none())
    return Confirmed(position, yes, len(said) - yes)


def _hand(
    conn: sa.Connection, caller: Caller, scope_id: int, some: list[Waiting], withheld: int
) -> BatchPage:
    if not caller.read_only:
        holds.hold(conn, scope_id, caller.id, [one.resource for one in some])
    return BatchPage(items(conn, caller, scope_id, some), withheld)
