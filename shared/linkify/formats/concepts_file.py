"""Concepts as the table that `linkify import` reads back."""

from collections.abc import Sequence

import orjson

from linkify.formats.catalog import ConceptRow


def concept_columns(concepts: Sequence[ConceptRow]) -> dict[str, Sequence[str]]:
    return {
        "key": [concept.key for concept in concepts],
        "label": [concept.label or "" for concept in concepts],
        "description": [concept.description or "" for concept in concepts],
        "aliases": [_listed(concept.aliases or []) for concept in concepts],
        "uri": [concept.uri or "" for concept in concepts],
    }


def _listed(aliases: list[str]) -> str:
    plain = not any(sign in alias for alias in aliases for sign in "|;[\n")
    return "|".join(aliases) if plain else orjson.dumps(aliases).decode()
