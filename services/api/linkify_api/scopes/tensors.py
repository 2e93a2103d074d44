"""A scope's votes as a tensor, and one actor's tags as a table."""

import io
from dataclasses import dataclass
from typing import Self

import numpy as np
import sqlalchemy as sa

from linkify.columnar.arrays import Ints, distinct, row_keys
from linkify.consensus.result import Pairs
from linkify.consensus.tensor import Coverage, Heirs, InheritedTags, Tensor, Votes
from linkify.errors import InputError
from linkify.formats.catalog import PARTS
from linkify.formats.tags_file import label_columns, matrix_columns, tag_columns
from linkify.schemas.consensus import Settings
from linkify.schemas.scopes import TableFormat
from linkify.tables import write_table
from linkify_api.actors import service as actor_service
from linkify_api.collections import service as collections
from linkify_api.db.bulk import among, chunks, read_columns
from linkify_api.db.tables import CONSENSUS_ID, actors, coverage, nodes, votes
from linkify_api.inheritance import resolving
from linkify_api.inheritance import tensors as inheritance
from linkify_api.ledger import records, siblings, spans
from linkify_api.ledger.tables import COVERAGE, VOTES
from linkify_api.nodes.merging import follow_merges
from linkify_api.scopes import service
from linkify_api.vocabularies import service as vocabularies


@dataclass(frozen=True)
class Axis:
    """Some live nodes, in the order of their names."""

    ids: Ints
    names: list[str]
    _positions: Ints

    @classmethod
    def read(cls, conn: sa.Connection, name: sa.Column[str], *id_lists: Ints, origin: str = "") -> Self:
        """`origin` makes whole URLs of the addresses that courses' parts have on this server."""
        wanted = distinct(np.concatenate(id_lists))
        rows: list[tuple[str, int]] = []
        for part in chunks(len(wanted)):
            query = sa.select(name, nodes.c.id).where(
                among(conn, nodes.c.id, wanted[part]), nodes.c.status == "live"
            )
            rows += [(text, node_id) for text, node_id in conn.execute(query).all()]
        if origin:
            rows = [(origin + text if text.startswith(PARTS) else text, node_id) for text, node_id in rows]
        rows.sort()
        ids = np.array([node_id for _, node_id in rows], np.int64)
        positions = np.full(int(wanted.max(initial=0)) + 1, -1, np.int32)
        positions[ids] = np.arange(len(ids))
        return cls(ids, [text for text, _ in rows], positions)

    def titles(self, conn: sa.Connection) -> list[str]:
        query = sa.select(nodes.c.id, nodes.c.title).where(among(conn, nodes.c.id, np.sort(self.ids)))
        found = dict(conn.execute(query).all())
        return [found[one] for one in self.ids.tolist()]

    def __getitem__(self, ids: Ints) -> Ints:
        """Their positions; -1 for a node that is not live."""
        return self._positions[ids]


def build(
    conn: sa.Connection,
    name: str,
    about: tuple[int, int] | None = None,
    collection: str | None = None,
    origin: str = "",
    sources: Ints | None = None,
) -> Tensor:
    """Everything is read in the caller's snapshot, the version too.

    With `about`, a source and a target, it holds only what bears on that pair, and the actors' records are
    those that the published result used, so that they explain its probability. With `sources`, it holds what bears
    on their pairs that have a vote.
    """
    source, target = np.array([about] if about else [], np.int64).reshape(-1, 2).T
    only = source if about else sources

    def chosen(table: sa.Table) -> sa.ColumnElement[bool]:
        column = table.c.source_id
        return collections.holds(conn, collection, column) if only is None else among(conn, column, only)

    scope = service.find(conn, name)
    vocabulary = scope["vocabulary"] and vocabularies.row(conn, scope["vocabulary"])
    cast = VOTES.read(
        conn, scope["id"], votes.c.actor_id != CONSENSUS_ID, votes.c.derived == 0, chosen(votes)
    )
    looked = COVERAGE.read(conn, scope["id"], chosen(coverage))
    bequests = resolving.bequests(conn, scope)
    if bequests and (only is not None or collection):
        wanted = (collections.member_ids(conn, collection or "") if only is None else only).tolist()
        bequests = {part: bequests[part] for part in wanted if part in bequests}
    heirs, inherited = inheritance.tables(bequests)
    span_ids = distinct(np.concatenate([looked.value, heirs.span]))
    spanned = follow_merges(conn, scope["vocabulary"], spans.load(conn, span_ids))
    spanned[inheritance.NO_SPAN] = np.empty(0, np.int64)
    if only is not None and not (vocabulary and vocabulary["one_of"]):
        spanned = {span: ids[np.isin(ids, np.append(cast.target, target))] for span, ids in spanned.items()}

    rows = Axis.read(conn, nodes.c.url, cast.source, looked.source, heirs.resource, source, origin=origin)
    columns = Axis.read(
        conn,
        nodes.c.key if vocabulary else nodes.c.url,
        cast.target,
        target,
        inherited.concept,
        *spanned.values(),
        origin="" if vocabulary else origin,
    )
    cast = cast[(rows[cast.source] >= 0) & (columns[cast.target] >= 0)]
    looked = looked[rows[looked.source] >= 0]
    actor_ids = distinct(np.concatenate([cast.actor, looked.actor, heirs.actor]))
    reviewed = siblings.reviewed(conn, scope["id"], chosen(coverage))
    in_spans = [columns[spanned[int(span_id)]] for span_id in span_ids]
    voters = records.voters(conn, scope["id"], actor_ids, as_seen=bool(about))
    if not vocabulary:
        admins = set(conn.execute(sa.select(actors.c.name).where(actors.c.admin)).scalars())
        voters = [voter.model_copy(update={"admin": voter.name in admins}) for voter in voters]
    return Tensor(
        voters,
        rows.names,
        columns.names,
        Votes(
            np.searchsorted(actor_ids, cast.actor),
            rows[cast.source],
            columns[cast.target],
            cast.yes,
            cast.score,
        ),
        Coverage(
            np.searchsorted(actor_ids, looked.actor),
            rows[looked.source],
            np.searchsorted(span_ids, looked.value),
        ),
        [span[span >= 0] for span in in_spans],
        one_of=bool(vocabulary and vocabulary["one_of"]),
        tags=bool(vocabulary),
        settings=Settings(**scope["settings"]),
        scope=name,
        version=scope["version"],
        resource_ids=rows.ids,
        concept_ids=columns.ids,
        reviewed_elsewhere=np.flatnonzero(np.isin(rows.ids, reviewed)),
        heirs=Heirs(
            rows[heirs.resource],
            np.searchsorted(actor_ids, heirs.actor),
            np.searchsorted(span_ids, heirs.span),
            heirs.answer,
        ),
        inherited=InheritedTags(rows[inherited.resource], columns[inherited.concept], inherited.share),
        strata=collections.strata(conn, rows.ids) if vocabulary and only is None else np.empty(0, np.int64),
    ).canonical()


def tags_table(
    conn: sa.Connection,
    name: str,
    actor: str,
    form: TableFormat,
    matrix: bool = False,
    collection: str | None = None,
    origin: str = "",
    labels: bool = False,
) -> bytes:
    if matrix and labels:
        raise InputError("a Q-matrix has no columns for titles and labels; ask for one or the other")
    actor_id = actor_service.row(conn, actor)["id"]
    scope = service.for_tags(conn, name)
    cast = VOTES.read(
        conn,
        scope["id"],
        votes.c.actor_id == actor_id,
        collections.holds(conn, collection, votes.c.source_id),
    )
    every = (
        read_columns(conn, sa.select(nodes.c.id).where(nodes.c.vocabulary == scope["vocabulary"]))
        if matrix
        else []
    )
    looked = (
        [COVERAGE.read(conn, scope["id"], collections.holds(conn, collection, coverage.c.source_id)).source]
        if matrix
        else []
    )
    rows, columns = (
        Axis.read(conn, nodes.c.url, cast.source, *looked, origin=origin),
        Axis.read(conn, nodes.c.key, cast.target, *every),
    )
    yes, score = cast.yes, cast.score
    if actor_id != CONSENSUS_ID:  # Its score is confidence in its vote, not the chance that the tag is true.
        confidence = np.nan_to_num(score, nan=1.0)
        score = np.where(yes, confidence, 1 - confidence)
    pairs = Pairs(rows[cast.source], columns[cast.target], score, yes)
    pairs = pairs[(pairs.resource >= 0) & (pairs.concept >= 0)]
    out = io.BytesIO()
    in_order = pairs[np.argsort(row_keys(pairs.resource, pairs.concept))]
    table = (matrix_columns if matrix else tag_columns)(rows.names, columns.names, in_order)
    if labels:
        table |= label_columns(rows.titles(conn), columns.titles(conn), in_order)
    write_table(out, table, form)
    return out.getvalue()
