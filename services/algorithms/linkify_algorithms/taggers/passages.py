"""Cutting a resource that teaches into passages, each with the concepts that it bears on."""

import re
from collections.abc import Iterator, Sequence

WORDS = 80
"""A passage ends with the sentence that takes it past this many."""
_HEADING_WORDS = 20
_SHARED = 0.6
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+")


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"\w+", text.casefold())}


def passages(text: str, labels: Sequence[str]) -> Iterator[tuple[str, int | None]]:
    """Each passage, and which label the last heading above it repeats, if any."""
    names = [_words(label) for label in labels] if len(labels) > 1 else []
    under: int | None = None
    held: list[str] = []
    for line in text.splitlines():
        if names and line.count(" ") < _HEADING_WORDS and (words := _words(line)):
            likeness = [len(words & name) / len(words | name) for name in names]
            if max(likeness) >= _SHARED:
                if held:
                    yield " ".join(held), under
                held, under = [], likeness.index(max(likeness))
        for sentence in _SENTENCE_END.split(line):
            held += sentence.split()
            if len(held) >= WORDS:
                yield " ".join(held), under
                held = []
    if held:
        yield " ".join(held), under
