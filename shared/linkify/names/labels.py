"""Normalises labels, so that different spellings find the same concept."""

import re
import unicodedata

# Compatibility forms that carry meaning: x² is not x2, nor 1½ 11⁄2.
_MEANINGFUL = re.compile(r"([\u00b2\u00b3\u00b9\u00bc-\u00be\u2070-\u209f\u2150-\u215f]+)")
_INVISIBLE = re.compile(r"[\u00ad\u200b\u2060\ufeff]")


def normal_label(label: str) -> str:
    """A label with its case, spacing and Unicode form normalised, for comparison."""
    if not label.isascii():
        parts = _MEANINGFUL.split(_INVISIBLE.sub("", label))
        parts[::2] = [
            unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", part).casefold())
            for part in parts[::2]
        ]
        label = "".join(parts)
    return " ".join(label.lower().split())


def one_spelling(labels: list[str]) -> list[str]:
    """Each label as the first of its spellings in sorted order, so that the order of rows does not matter."""
    normal = list(map(normal_label, labels))
    first = dict(sorted(zip(normal, labels, strict=True), reverse=True))
    return [first[one] for one in normal]
