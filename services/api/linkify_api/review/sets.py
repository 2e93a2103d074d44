"""Sets of resources that one answer settles, and the samples by which an expert judges a set."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import sqlalchemy as sa

from linkify.schemas.assessment import OfferedKind
from linkify_api.db.bulk import among, chunks
from linkify_api.db.tables import nodes
from linkify_api.inheritance.stored import group_key

MOST_MEMBERS = 500
"""The most parts that a card lists. More near copies than this are asked about in pieces."""
SAMPLES = 4
LONGEST_COPY = 2000
"""A longer text is no near copy of another, so that a book's sections need not be read."""
_NUMBER = re.compile(r"\d+")
_VARIABLE = re.compile(r"(?<![a-z])[a-z](?![a-z])")
_TOKEN = re.compile(r"[^\W\d]{2,}|\S{1,3}")


def shape(text: str) -> str:
    """The text without its choice of numbers and variables: `3y+12` and `5x+1` are both `0x+0`."""
    return " ".join(_VARIABLE.sub("x", _NUMBER.sub("0", text.casefold())).split())


def read(conn: sa.Connection, ids: list[int]) -> list[Any]:
    """The live ones of these resources, in the order of their works."""
    short = sa.case((sa.func.length(nodes.c.text) <= LONGEST_COPY, nodes.c.text)).label("text")
    query = sa.select(nodes.c.position, nodes.c.id, nodes.c.kind, nodes.c.work, nodes.c.details, short)
    query = query.where(nodes.c.status == "live")
    rows = (
        row
        for part in chunks(len(ids))
        for row in conn.execute(query.where(among(conn, nodes.c.id, ids[part]))).all()
    )
    return sorted(rows, key=lambda row: (row.position, row.id))


def in_book(row: Any) -> bool:
    return str(row.work).startswith("book:")


def of(rows: list[Any]) -> Iterator[tuple[OfferedKind, list[int]]]:
    """The groups and near copies among the rows of `read`."""
    groups, copies = defaultdict(list), defaultdict(list)
    for row in rows:
        # A book's group is under one instruction. A course's only shares a passage, on which anything may be asked.
        if in_book(row) and (group := group_key(row.work, row.details)):
            groups[group].append(row.id)
        elif row.text and (form := shape(row.text)):
            copies[form].append(row.id)
    yield from (("group", members) for members in groups.values() if len(members) > 1)
    yield from (("copies", members) for members in copies.values() if len(members) > 1)


def by_guess(copies: list[int], guesses: Mapping[int, int]) -> Iterator[list[int]]:
    """Near copies, in sets that fit a card. `guesses` has a number for each one's likeliest tag, or -1."""
    alike = defaultdict(list)
    for one in copies:
        if guesses[one] >= 0:
            alike[guesses[one]].append(one)
    for same in alike.values():
        yield from (same[part] for part in chunks(len(same), MOST_MEMBERS) if len(same[part]) > 1)


def samples(texts: Mapping[int, str]) -> list[int]:
    """The most typical resource, the least typical, and then each time the one least like those chosen."""
    tokens = {node: frozenset(_TOKEN.findall(shape(text[:LONGEST_COPY]))) for node, text in texts.items()}
    uses = Counter(token for own in tokens.values() for token in own)
    usual = frozenset(token for token, count in uses.items() if 2 * count >= len(tokens))

    def likeness(one: frozenset[str], other: frozenset[str]) -> float:
        return len(one & other) / max(len(one | other), 1)

    ranked = sorted(tokens, key=lambda node: -likeness(tokens[node], usual))
    chosen = list(dict.fromkeys(ranked[:1] + ranked[-1:]))
    while len(chosen) < min(SAMPLES, len(ranked)):
        rest = (node for node in ranked if node not in chosen)
        chosen.append(min(rest, key=lambda node: max(likeness(tokens[node], tokens[one]) for one in chosen)))
    return chosen
