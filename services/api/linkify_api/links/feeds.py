"""Everything that one actor recorded, as the API shows it."""

import sqlalchemy as sa
from pydantic import Field

from linkify.schemas.base import Request
from linkify.schemas.links import CoverageChange, Feed, VoteChange
from linkify_api.actors import service as actors
from linkify_api.caller import Caller
from linkify_api.db.bulk import among
from linkify_api.db.tables import links, scopes
from linkify_api.ledger import history, reasons
from linkify_api.ledger.tables import COVERAGE, VOTES
from linkify_api.links.service import score_of
from linkify_api.nodes.reading import briefs
from linkify_api.paging import Cursor, Limit


class FeedPlace(Request):
    since: Cursor | None = Field(
        default=None, description="The `cursor` of an earlier answer. Without it, everything that stands now."
    )
    limit: Limit = 100


def votes_of(conn: sa.Connection, caller: Caller, name: str, place: FeedPlace) -> Feed[VoteChange]:
    found = history.events(conn, VOTES, actors.row(conn, name), place.since, place.limit)
    ends = briefs(conn, caller, (row[end] for row in found.rows for end in VOTES.ends))
    query = sa.select(links.c.scope_id, links.c.source_id, links.c.target_id, links.c.id, scopes.c.relation)
    query = query.join_from(links, scopes, scopes.c.id == links.c.scope_id).where(
        among(conn, links.c.source_id, sorted({row["source_id"] for row in found.rows})),
        among(conn, links.c.target_id + 0, sorted({row["target_id"] for row in found.rows})),
    )
    known = {tuple(link[:3]): link for link in conn.execute(query)}
    texts = reasons.load(conn, [row["reason_id"] for row in found.rows if row["reason_id"]])
    items = []
    for row in found.rows:
        link, stands = known[row["scope_id"], row["source_id"], row["target_id"]], not row["retracted"]
        change = VoteChange(
            link=link.id,
            source=ends[row["source_id"]],
            relation=link.relation,
            target=ends[row["target_id"]],
            vote=row["yes"] if stands else None,
            score=score_of(row["score"]) if stands else None,
            reason=texts.get(row["reason_id"]) if stands else None,
            retracted=not stands,
            at=row["at"],
        )
        items.append(change)
    return Feed(items=items, cursor=found.cursor, next=found.cursor if found.more else None)


def coverage_of(conn: sa.Connection, caller: Caller, name: str, place: FeedPlace) -> Feed[CoverageChange]:
    found = history.events(conn, COVERAGE, actors.row(conn, name), place.since, place.limit)
    resources = briefs(conn, caller, (row["source_id"] for row in found.rows))
    names = dict(conn.execute(sa.select(scopes.c.id, scopes.c.name)).all())
    items = CoverageChange.from_rows(
        {**row, "resource": resources[row["source_id"]], "scope": names[row["scope_id"]]}
        for row in found.rows
    )
    return Feed(items=items, cursor=found.cursor, next=found.cursor if found.more else None)
