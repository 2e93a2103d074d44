"""The name under which a concept is written into a course's file, and found again when the file is imported."""

import re
from collections import Counter
from collections.abc import Sequence

from linkify.formats.catalog import ConceptRow
from linkify.formats.standards.codes import short_codes
from linkify.names.labels import normal_label

CODE_LENGTH = 50
"""Moodle cuts a longer tag."""

_GENERATED = re.compile(r"\d{5}|(?=[a-f]{0,7}\d)[0-9a-f]{8}|://", re.IGNORECASE)
"""Found in a key that a machine made, such as `m46961`, a UUID or a URL."""
_UNFIT = re.compile(r"[<>`,\[\]]|\s\s")
"""Moodle drops the first three from a tag, splits tags at commas and joins spaces. GIFT ends a tag at a bracket."""


def tag_codes(concepts: Sequence[ConceptRow]) -> dict[str, str]:
    """By key, each concept's most readable name that fits in a tag and that names no other concept.

    A concept that has no such name gets its UUID.
    """
    keys = Counter(name for one in concepts for name in _folded([one.key, *(one.codes or [])]))
    labels = Counter(name for one in concepts for name in _folded([one.label or "", *(one.aliases or [])]))

    def code_of(concept: ConceptRow) -> str:
        own_keys = _folded([concept.key, *(concept.codes or [])])
        for name in filter(_fits, _names(concept)):
            # An import looks for a key or a code first, and for a label only if there is none.
            folded = normal_label(name)
            if keys[folded] == 1 if folded in own_keys else not keys[folded] and labels[folded] == 1:
                return name
        assert concept.identifier
        return concept.identifier

    return {one.key: code_of(one) for one in concepts}


def _names(concept: ConceptRow) -> list[str]:
    """The best first: `6.RP.A.1` before `CCSS.Math.Content.6.RP.A.1`, and a label before a generated key."""
    codes = concept.codes or []
    without_publisher = [code for code in short_codes(concept.key)[:1] if concept.key.endswith(f".{code}")]
    names = [*(code for code in without_publisher if code in codes), concept.key, *codes]
    readable = [name for name in names if not _GENERATED.search(name)]
    return [*readable, concept.label or "", *names, *(concept.aliases or [])]


def _fits(name: str) -> bool:
    return 0 < len(name) <= CODE_LENGTH and name.isprintable() and not _UNFIT.search(name)


def _folded(names: list[str]) -> set[str]:
    return set(map(normal_label, names))
