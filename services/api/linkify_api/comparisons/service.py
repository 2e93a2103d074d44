"""What changed between two versions of a tagger, and which is better on the reviews."""

from typing import Literal

import numpy as np
import sqlalchemy as sa

from linkify.columnar.arrays import Bools, Floats, distinct, distinct_rows, find_rows
from linkify.errors import InputError
from linkify.paired import f1_difference
from linkify.schemas.comparisons import ChangedResource, Comparison, ComparisonOptions, TaggerVersion
from linkify.schemas.nodes import Node
from linkify.votes.ballots import Ballots
from linkify_api.actors import service as actor_service
from linkify_api.caller import Caller
from linkify_api.collections import service as collections
from linkify_api.comparisons import versions
from linkify_api.comparisons.reviews import Reviews
from linkify_api.comparisons.versions import Version
from linkify_api.db.bulk import among, read_columns
from linkify_api.db.tables import nodes
from linkify_api.nodes.reading import briefs
from linkify_api.scopes import service as scopes


def compare(
    conn: sa.Connection, caller: Caller, name: str, wanted: ComparisonOptions, file: Ballots | None = None
) -> Comparison:
    scope = scopes.for_tags(conn, name)
    old, new = _versions(conn, scope, wanted, file)
    both = among(conn, nodes.c.id, np.intersect1d(old.looked, new.looked)) & (nodes.c.status == "live")
    (shared,) = read_columns(
        conn, sa.select(nodes.c.id).where(both, collections.holds(conn, wanted.collection))
    )
    live = (nodes.c.vocabulary == scope["vocabulary"]) & (nodes.c.status == "live")
    (concepts,) = read_columns(conn, sa.select(nodes.c.id).where(live))
    # An expert who is compared does not mark their own work.
    reviews = Reviews.read(conn, scope, without=[wanted.actor, wanted.other or wanted.actor])

    said = reviews.cast[reviews.cast.yes]
    resource = np.concatenate([old.resource, new.resource, said.source])
    concept = np.concatenate([old.concept, new.concept, said.target])
    rows = distinct_rows(resource, concept)
    rows = rows[np.isin(resource[rows], shared) & np.isin(concept[rows], concepts)]
    resource, concept = resource[rows], concept[rows]
    in_old, in_new = (find_rows((resource, concept), (one.resource, one.concept)) >= 0 for one in (old, new))
    reviewed = np.intersect1d(shared, reviews.resources)
    ruling, on_review = np.zeros(len(resource), np.int64), np.isin(resource, reviewed)
    ruling[on_review] = reviews.rulings(resource[on_review], concept[on_review])
    true, judged = ruling > 0, ruling != 0

    groups = reviews.groups(conn, reviewed)
    counted = np.column_stack([true, in_old, in_old & true, in_new, in_new & true])[judged]
    tallies = np.zeros((len(distinct(groups)), 5))
    np.add.at(tallies, groups[np.searchsorted(reviewed, resource[judged])], counted)
    totals, difference = tallies.sum(axis=0), f1_difference(tallies)

    changed = distinct(resource[in_old != in_new])
    listed = changed[np.argsort(~np.isin(changed, reviewed), kind="stable")][: wanted.examples]
    shown = np.isin(resource, listed)
    names = briefs(conn, caller, [*listed.tolist(), *concept[shown].tolist()])
    shown_resource, shown_concept = resource[shown], concept[shown]
    added, removed, right = (which[shown] for which in (in_new & ~in_old, in_old & ~in_new, true))

    def tags(one: int, which: Bools) -> list[Node]:
        return [names[tag] for tag in shown_concept[which & (shown_resource == one)].tolist()]

    better: Literal["old", "new", "same", "unknown"] = (
        "unknown" if len(changed) or not len(shared) else "same"
    )
    if difference and (difference.low > 0 or difference.high < 0):
        better = "new" if difference.low > 0 else "old"
    return Comparison(
        old=_scored(old, in_old, totals[[0, 1, 2]]),
        new=_scored(new, in_new, totals[[0, 3, 4]]),
        shared=len(shared),
        changed=len(changed),
        added=int((in_new & ~in_old).sum()),
        removed=int((in_old & ~in_new).sum()),
        reviewed=len(reviewed),
        groups=len(tallies),
        f1_difference=difference,
        better=better,
        examples=[
            ChangedResource(
                resource=names[one],
                added=tags(one, added),
                removed=tags(one, removed),
                reviewed=tags(one, right) if one in reviewed else None,
            )
            for one in listed.tolist()
        ],
    )


def _versions(
    conn: sa.Connection, scope: scopes.Row, wanted: ComparisonOptions, file: Ballots | None
) -> tuple[Version, Version]:
    if file is not None and wanted.other:
        raise InputError("the new version is either another actor or a votes file, not both")
    actor = actor_service.row(conn, wanted.actor)
    if file is not None:
        new = versions.of_ballots(conn, file, wanted.actor, scope["vocabulary"], wanted.base_url)
    else:
        new = versions.current(conn, scope["id"], actor_service.row(conn, wanted.other or wanted.actor))
    if wanted.upload or (file is None and not wanted.other):
        return versions.earlier(conn, scope["id"], actor, wanted.upload), new
    return versions.current(conn, scope["id"], actor), new


def _scored(version: Version, yeses: Bools, totals: Floats) -> TaggerVersion:
    true, said, right = totals.tolist()
    return TaggerVersion(
        name=version.name,
        resources=len(version.looked),
        tags=int(yeses.sum()),
        precision=round(right / said, 4) if said else None,
        recall=round(right / true, 4) if true else None,
        f1=round(2 * right / (said + true), 4) if said + true else None,
    )
