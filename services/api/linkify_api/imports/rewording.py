"""Objectives and terms that a new edition words anew. A book gives them no ids, so only their words tell."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import TypeVar

from linkify.names.labels import normal_label
from linkify_api.concepts.twins import stems
from linkify_api.nodes.draft import Draft

T = TypeVar("T")

_LARGEST_SECTION = 200
"""More changed entries than this in one section are not compared pair by pair."""


def _section(draft: Draft) -> str | None:
    """An entry's URI is its section's and then its own words."""
    uri = draft.uri or ""
    return uri.rpartition(":")[0] if uri.startswith("urn:openstax:") and uri.count(":") > 3 else None


def pairs(dropped: Mapping[int, Draft], added: Mapping[T, Draft]) -> Iterator[tuple[int, T, bool]]:
    """Each dropped entry with the new one that took its place, and whether the two surely mean the same.

    One other word can change the meaning, as "add" for "subtract" does. So a pair is sure only if its words differ
    in no more than number and small words, or if the same label has moved to another section.
    """
    old = {one: draft for one, draft in dropped.items() if _section(draft)}
    new = {one: draft for one, draft in added.items() if _section(draft)}
    for before, after in list(_moved(old, new)):
        del old[before], new[after]
        yield before, after, True
    sections: dict[str | None, tuple[list[int], list[T]]] = defaultdict(lambda: ([], []))
    for before, draft in old.items():
        sections[_section(draft)][0].append(before)
    for after, draft in new.items():
        sections[_section(draft)][1].append(after)
    for befores, afters in sections.values():
        if max(len(befores), len(afters)) > _LARGEST_SECTION:
            continue
        were, are = (
            {one: stems(old[one].title) for one in befores},
            {one: stems(new[one].title) for one in afters},
        )
        # The sort is stable, so entries with no word in common pair off in the book's order.
        likest = sorted(
            ((before, after) for before in befores for after in afters),
            key=lambda pair: -_likeness(were[pair[0]], are[pair[1]]),
        )
        for before, after in likest:
            if before in were and after in are:
                yield (
                    before,
                    after,
                    were.pop(before) == are.pop(after) and _same_signs(old[before], new[after]),
                )


def _moved(old: Mapping[int, Draft], new: Mapping[T, Draft]) -> Iterator[tuple[int, T]]:
    def name(draft: Draft) -> tuple[str | None, str, str | None]:
        return draft.vocabulary, normal_label(draft.title), draft.text

    uses = Counter(map(name, [*old.values(), *new.values()]))
    named = {name(draft): one for one, draft in old.items()}
    for one, draft in new.items():
        if name(draft) in named and uses[name(draft)] == 2:
            yield named[name(draft)], one


def _likeness(first: list[str], second: list[str]) -> float:
    return 2.0 if first == second else len({*first} & {*second}) / (len({*first, *second}) or 1)


def _same_signs(first: Draft, second: Draft) -> bool:
    """Words leave out what tells x + a from x - a."""
    signs = [
        [char for char in draft.title if not char.isalnum() and char not in " .,;:'\u2019"]
        for draft in (first, second)
    ]
    return signs[0] == signs[1]
