"""Cutting a resource that teaches into passages, each with the concepts that it bears on."""

import re
from collections.abc import Iterator, Sequence

WORDS = 80
"""A passage ends with the sentence that brings it to this many words."""
_HEADING_WORDS = 20
_SHARED = 0.6
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+")


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"\w+", text.casefold())}


def passages(text: str, labels: Sequence[str]) -> Iterator[tuple[str, int | None]]:
    """Yield each passage, with the position of the label that the last heading above it matches, or None."""
    names = [_words(label) for label in labels] if len(labels) > 1 else []
    under: int | None = None
    pending: list[str] = []
    for line in text.splitlines():
        if names and line.count(" ") < _HEADING_WORDS and (words := _words(line)):
            likeness = [len(words & name) / len(words | name) for name in names]
            if max(likeness) >= _SHARED:
                if pending:
                    yield " ".join(pending), under
                pending, under = [], likeness.index(max(likeness))
        for sentence in _SENTENCE_END.split(line):
            pending += sentence.split()
            if len(pending) >= WORDS:
                yield " ".join(pending), under
                pending = []
    if pending:
        yield " ".join(pending), under
