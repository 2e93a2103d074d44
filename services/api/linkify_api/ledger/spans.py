"""The sets of concepts that coverage spans."""

import hashlib
import zlib

import numpy as np
import sqlalchemy as sa

from linkify.columnar.arrays import Ints, distinct
from linkify_api.db.bulk import among, read_columns
from linkify_api.db.tables import nodes, spans


def save(conn: sa.Connection, concept_ids: Ints) -> int:
    """The id of the span with these concepts, stored if new. It is kept as gaps between ids, which compress well."""
    gaps = np.diff(distinct(concept_ids), prepend=0).astype("<i8").tobytes()
    digest = hashlib.sha256(gaps).hexdigest()
    found: int | None = conn.execute(sa.select(spans.c.id).where(spans.c.digest == digest)).scalar()
    insert = spans.insert().returning(spans.c.id)
    return found or conn.execute(insert, {"digest": digest, "concepts": zlib.compress(gaps)}).scalar_one()


def of_vocabulary(conn: sa.Connection, vocabulary: str, *, staged: bool = False) -> int:
    """The id of the span of a vocabulary's live concepts; with `staged`, also of those that this upload adds."""
    standing = nodes.c.status.in_(["live", "staged"] if staged else ["live"])
    return save(
        conn, read_columns(conn, sa.select(nodes.c.id).where(nodes.c.vocabulary == vocabulary, standing))[0]
    )


def load(conn: sa.Connection, span_ids: Ints) -> dict[int, Ints]:
    rows = conn.execute(sa.select(spans.c.id, spans.c.concepts).where(among(conn, spans.c.id, span_ids)))
    return {span_id: np.cumsum(np.frombuffer(zlib.decompress(blob), "<i8")) for span_id, blob in rows}
