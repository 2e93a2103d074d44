"""Collections. Each stored book gets one, named by its slug."""

import re
import time
import unicodedata
import zlib
from typing import Any
from urllib.parse import unquote

import numpy as np
import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
Name = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def _creator(table: str) -> sa.Column[Any]:
    key = sa.ForeignKey("actors.id", name=f"fk_{table}_creator_id", ondelete="SET NULL")
    return sa.Column("creator_id", Id, key)


def upgrade() -> None:
    collections = op.create_table(
        "collections",
        sa.Column("id", Id, nullable=False),
        sa.Column("name", Name, nullable=False),
        _creator("collections"),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_collections"),
        sa.UniqueConstraint("name", name="uq_collections_name"),
        sqlite_autoincrement=True,
    )
    members = op.create_table(
        "members",
        sa.Column(
            "collection_id",
            Id,
            sa.ForeignKey("collections.id", name="fk_members_collection_id", ondelete="CASCADE"),
            nullable=False,
        ),
        sa.Column("node_id", Id, nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("collection_id", "node_id", name="pk_members"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_members_node", "members", ["node_id"])
    op.create_index("ix_members_order", "members", ["collection_id", "position"])
    imports = op.create_table(
        "collection_imports",
        sa.Column("id", Id, nullable=False),
        sa.Column("collection", Name, nullable=False),
        sa.Column("imported_as", Name, nullable=False),
        sa.Column("work", Name),
        sa.Column("uploads", sa.JSON(), nullable=False),
        _creator("collection_imports"),
        sa.Column("undone", sa.Boolean(), nullable=False),
        sa.Column("resources", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_collection_imports"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_collection_imports_collection", "collection_imports", ["collection"])

    conn = op.get_bind()
    actors = set(conn.execute(sa.text("SELECT id FROM actors")).scalars())
    works = "SELECT DISTINCT work FROM nodes WHERE work LIKE 'book:%' AND vocabulary IS NULL ORDER BY work"
    taken: set[str] = set()
    for work in conn.execute(sa.text(works)).scalars().all():
        own = conn.execute(sa.text(_OWN), {"work": work}).all()
        if not own:
            continue
        slug = _slug(conn, work)
        name = _name(slug)
        if not name or name in taken:
            name = work.removeprefix("book:")
        while name in taken:
            name += "-2"
        taken.add(name)
        ids = _in_order(conn, slug, own)
        creator = {"creator_id": own[0].creator_id if own[0].creator_id in actors else None}
        insert = collections.insert().values(name=name, created_at=time.time(), **creator)
        collection_id = conn.execute(insert.returning(collections.c.id)).scalar_one()
        conn.execute(
            members.insert(),
            [{"collection_id": collection_id, "node_id": one, "position": at} for at, one in enumerate(ids)],
        )
        packed = zlib.compress(np.diff(ids, prepend=0).astype("<i8").tobytes())
        listed = {"collection": name, "imported_as": name, "work": work, "resources": packed}
        conn.execute(imports.insert().values(uploads={"0": False}, undone=False, **listed, **creator))


_OWN = """
SELECT COALESCE(merged_into, id) AS id, url, position, creator_id FROM nodes
WHERE work = :work AND vocabulary IS NULL AND status IN ('live', 'merged') ORDER BY position, nodes.id
"""
_SHARED = """
SELECT nodes.id, address, work, position FROM addresses JOIN nodes ON nodes.id = node_id
WHERE borrowed AND address >= :first AND address < :last AND status = 'live' AND vocabulary IS NULL
ORDER BY work, position, nodes.id
"""


def _slug(conn: sa.Connection, work: str) -> str:
    """From the URL of the book's own resource, since --vocabulary replaces the slug in the name of the work."""
    query = sa.text("SELECT url FROM nodes WHERE work = :work AND key = :work AND vocabulary IS NULL")
    url = conn.execute(query, {"work": work}).scalar() or ""
    return url.partition("/details/books/")[2] or work.removeprefix("book:")


def _name(slug: str) -> str:
    """As an import names a book's collection: in lower case, without accents."""
    decomposed = unicodedata.normalize("NFKD", unquote(slug)).lower().replace("ł", "l")
    plain = "".join(char for char in decomposed if not unicodedata.combining(char))
    return "-".join(re.findall(r"[a-z0-9]+", plain))[:100]


def _section(url: str) -> tuple[int, ...] | None:
    """(3, 2) for the page of section 3.2 and (3, 0) for its chapter's introduction; None for anything else."""
    found = re.search(r"/pages/(\d+)-(\d+(?=-)|introduction)[^#]*$", url)
    return (int(found[1]), int(found[2]) if found[2].isdigit() else 0) if found else None


def _in_order(conn: sa.Connection, slug: str, own: Any) -> list[int]:
    """A module that two books share is stored once, under the first, and the second only has URLs for it.
    Such a page goes where its section number says, with the exercises that follow it in the first book."""
    places: dict[int, tuple[Any, ...]] = {row.id: (row.position, 1, (0, 0), 0) for row in reversed(own)}
    pages = [(section, row.position) for row in own if (section := _section(row.url))]
    folder = f"https://openstax.org/books/{slug}"
    section, end = None, own[-1].position + 1
    before = end
    for at, row in enumerate(conn.execute(sa.text(_SHARED), {"first": f"{folder}/", "last": f"{folder}0"})):
        if "#" not in row.address:
            section = _section(row.address)
            before = next((position for other, position in pages if section and other > section), end)
        places.setdefault(row.id, (before, 0, section or (2**31, 0), at))
    return sorted(places, key=places.__getitem__)
