"""The grades or strands that `linkify tag` keeps a collection within: asking for them, and storing them."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from linkify.errors import InputError
from linkify_cli.common import say

if TYPE_CHECKING:
    from linkify.client import Client

WHOLE = "all"


def as_limits(typed: Sequence[str]) -> list[str]:
    return [] if [value.lower() for value in typed] == [WHOLE] else list(typed)


def settle(client: "Client", vocabulary: str, collection: str | None, typed: Sequence[str]) -> list[str]:
    """The limits for a run, or none if the collection's stored ones apply."""
    stored = collection and next(
        (one for one in client.collections.alignments(collection) if one.vocabulary == vocabulary), None
    )
    if stored and not typed:
        if stored.within:
            say(f"{collection} is aligned within {', '.join(stored.within)}; --within changes that.")
        return []
    if not (typed := typed or _ask(client, vocabulary, collection)):
        return []
    within = as_limits(typed)
    if not collection:
        return within
    me = client.me()
    if not (me.admin or client.collections.get(collection).creator == me.name):
        if stored and stored.within and not within:
            raise InputError(f"only an admin or its owner may lift the limits of {collection}")
        say(f"These limits are for this run only. An admin or its owner can store them for {collection}.")
        return within
    kept = client.collections.align(collection, vocabulary, within)
    limits = ", ".join(kept.within) or "the whole vocabulary"
    say(
        f"{collection} is now aligned within {limits}: {kept.leaves:,} concepts. Later runs and reports keep to that."
    )
    return []


def _ask(client: "Client", vocabulary: str, collection: str | None) -> list[str]:
    from linkify.formats.standards import within

    outline = client.outline(vocabulary)
    if not outline.standard or len(choices := within.choices(outline.items)) < 2:
        return []
    offered = ", ".join(choices[:30]) + (", …" if choices[30:] else "")
    if not (collection and sys.stdin.isatty() and sys.stderr.isatty()):
        options = "--within" if collection else "--collection and --within"
        say(
            f"Tags are far better within a course's grades or strands. Give {options}; {vocabulary} has {offered}."
        )
        return []
    say(f"{vocabulary} has {offered}. Tags are far better within a course's own grades or strands.")
    while True:
        answer = click.prompt(
            f"Which is {collection} for? Separate them with commas", WHOLE, err=True
        ).strip()
        if answer.lower() == WHOLE:
            return [WHOLE]
        for values in ([answer], answer.split()):
            try:
                return within.separate(outline.items, values) or [WHOLE]
            except InputError as error:
                cause = str(error)
        say(cause)
