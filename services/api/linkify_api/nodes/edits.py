"""People's edits, which imports leave in place.

The `edited` column of a node or a vocabulary maps each edited field to how it was edited. Each alias is a field
of its own, so that an edition can still add and drop the others.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

from linkify import limits
from linkify_api.nodes.draft import Draft

Origin = Literal["edition", "table", "hand"]
_RANK = {"edition": 0, "table": 1, "hand": 2}
"""The rank of each origin. A change overwrites edits of its own rank or a lower one."""
_FIELDS = ("url", "key", "title", "kind", "text", "minutes", "uri", "status", "codes", "grades")
_ALIAS = "alias:"


def _values(draft: Draft) -> dict[str, Any]:
    fields = {name: getattr(draft, name) for name in _FIELDS if name != "url" or not draft.vocabulary}
    return fields | {_ALIAS + alias: True for alias in draft.aliases or []}


def _differences(old: Draft, new: Draft) -> list[str]:
    before, after = _values(old), _values(new)
    return [name for name in before | after if before.get(name) != after.get(name)]


def recorded(old: Draft, new: Draft, origin: Origin) -> Draft:
    """`new`, with its differences from `old` marked as edits."""
    return replace(new, edited=(new.edited or {}) | dict.fromkeys(_differences(old, new), origin) or None)


def by_hand(old: Draft, new: Draft) -> Draft:
    """`new`, with its differences from `old` marked as edits by hand. A pending suggestion gets no marks."""
    return new if old.status == "proposed" else recorded(old, new, "hand")


def imported(old: Draft, new: Draft, origin: Origin, *, overwrite: bool = False) -> tuple[Draft, list[str]]:
    """Apply an imported draft to a stored node. Returns the result, and the edited fields that kept their values."""
    edited = dict(old.edited or {})
    differing = _differences(old, new)
    if origin == "edition" and not old.work:
        # The node joins a work. What people had filled in is not emptied, and their minutes beat an estimate.
        before, after = _values(old), _values(new)
        filled = [
            name for name in differing if before.get(name) and (name == "minutes" or not after.get(name))
        ]
        edited = dict.fromkeys(filled, "table") | edited
    if origin == "edition" and old.status == new.status == "live":
        edited.pop("status", None)  # A node that was retired and revived may be dropped by a later edition.
    if overwrite:
        edited = {name: how for name, how in edited.items() if name not in differing}
    kept = [name for name in differing if _RANK[edited.get(name, "edition")] > _RANK[origin]]
    restored = {name: getattr(old, name) for name in kept if name in _FIELDS}
    if "text" in restored:
        restored["markup"] = old.markup
    if aliases := {name.removeprefix(_ALIAS) for name in kept if name.startswith(_ALIAS)}:
        wanted = set(new.aliases or []) ^ aliases
        listed = dict.fromkeys([*(old.aliases or []), *(new.aliases or [])])
        restored["aliases"] = [alias for alias in listed if alias in wanted][: limits.ALIASES]
    draft = new.changed(**restored, edited=edited) if kept or edited != (new.edited or {}) else new
    # A table that changes a node of a book or standard is a person's edit of that work.
    return recorded(old, draft, "table") if origin == "table" and old.work else draft, kept


def of_vocabulary(stored: Mapping[Any, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A person's changes to a vocabulary, with a changed title or description marked as edited."""
    names = [name for name in ("title", "description") if changes.get(name, stored[name]) != stored[name]]
    return {**changes, "edited": (stored["edited"] or {}) | dict.fromkeys(names, "hand") or None}


def into_vocabulary(
    stored: Mapping[Any, Any], given: Mapping[str, Any], *, overwrite: bool
) -> dict[str, Any]:
    """The imported columns of a vocabulary, without those that a person has edited, unless `overwrite` is set."""
    edited = stored["edited"] or {}
    if overwrite and edited:
        return {**given, "edited": {name: how for name, how in edited.items() if name not in given} or None}
    return {name: value for name, value in given.items() if name not in edited}
