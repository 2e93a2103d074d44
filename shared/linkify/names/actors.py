"""Matches actors' names, which mean the same in any letter case."""

from collections.abc import Iterable, Sequence

from linkify.names.labels import normal_label, one_spelling
from linkify.tables.cells import listed


def stored_spellings(names: Sequence[str], stored: Iterable[str] = ()) -> list[str]:
    """Each name as it is stored or, if it is new, in one of its given spellings.

    Stored actors whose names differ only by case stay apart: each answers to its exact name.
    """
    exact = set(stored)
    spelling = {normal_label(name): name for name in sorted(exact, reverse=True)}
    return [
        name if name in exact else spelling.get(normal_label(name), first)
        for name, first in zip(names, one_spelling(list(names)), strict=True)
    ]


def respelling_notes(names: Sequence[str], spelt: Sequence[str]) -> list[str]:
    changed = {name: new for name, new in zip(names, spelt, strict=True) if name != new}
    if not changed:
        return []
    actors = list(dict.fromkeys(changed.values()))
    return [f"Read {listed(list(changed))} as the actor{'s' * (len(actors) > 1)} {listed(actors)}."]
