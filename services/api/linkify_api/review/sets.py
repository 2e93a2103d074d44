"""Sets of resources that one answer settles, and the samples by which an expert judges a set."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping

import orjson
import sqlalchemy as sa

from linkify_api.db.bulk import among
from linkify_api.db.tables import nodes

MOST_MEMBERS = 500
"""A larger set is asked about in pieces, so that a card can list all that its answer reaches."""
SAMPLES = 4
_LONGEST_COPY = 2000
"""A longer text is no near copy of another, so that a book's sections need not be read."""
_NUMBER = re.compile(r"\d+")
_VARIABLE = re.compile(r"(?<![a-z])[a-z](?![a-z])")
_TOKEN = re.compile(r"[^\W\d]{2,}|\S{1,3}")


def shape(text: str) -> str:
    """The text without its choice of numbers and variables: `3y+12` and `5x+1` are both `0x+0`."""
    return " ".join(_VARIABLE.sub("x", _NUMBER.sub("0", text.casefold())).split())


def of(conn: sa.Connection, guesses: Mapping[int, int]) -> list[list[int]]:
    """The live ones of these resources in sets, each in the order of its work. `guesses` has a number for each
    resource's likeliest tag, or -1."""
    short = sa.case((sa.func.length(nodes.c.text) <= _LONGEST_COPY, nodes.c.text))
    rows = conn.execute(
        sa.select(nodes.c.id, nodes.c.work, nodes.c.details, short)
        .where(among(conn, nodes.c.id, sorted(guesses)), nodes.c.status == "live")
        .order_by(nodes.c.position, nodes.c.id)
    ).all()
    parent = {row.id: row.id for row in rows}

    def root(node: int) -> int:
        while parent[node] != node:
            parent[node] = parent[parent[node]]
            node = parent[node]
        return node

    first: dict[Hashable, int] = {}
    for node, work, details, text in rows:
        for key in _keys(work, details, text, guesses[node]):
            parent[root(node)] = root(first.setdefault(key, node))
    joined: dict[int, list[int]] = {}
    for node in parent:
        joined.setdefault(root(node), []).append(node)
    return [one[at : at + MOST_MEMBERS] for one in joined.values() for at in range(0, len(one), MOST_MEMBERS)]


def _keys(work: str | None, details: str | None, text: str | None, guess: int) -> Iterator[Hashable]:
    """Resources that share a key belong to one set."""
    # A book's group is under one instruction. A course's only shares a passage, on which anything may be asked.
    if details and (work or "").startswith("book:") and (group := orjson.loads(details).get("group")):
        yield "group", work, str(group)
    if text and guess >= 0 and (form := shape(text)):
        yield "copy", work, form, guess


def samples(texts: Mapping[int, str]) -> list[int]:
    """The most typical resource, the least typical, and then each time the one least like those chosen."""
    tokens = {node: frozenset(_TOKEN.findall(shape(text[:_LONGEST_COPY]))) for node, text in texts.items()}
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
