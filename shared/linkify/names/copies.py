"""Whether two exercises are the same one, as books and question banks repeat it with small changes of wording."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property

COMPARED = 2000
"""How many of a text's first characters are compared."""

_WORD = re.compile(r"[^\W\d_]{3,}")
# These two start with the characters that they look for, which lets the search skip all others.
_SYMBOL = re.compile(r"[-\d+=^/<>≤≥≠·×÷|%√](?:(?<=\d)\d*(?:\.\d+)?)?")
_HYPHEN = re.compile(r"-(?<=[^\W\d_]{2}-)(?=[^\W\d_])")
_PART_LABEL = re.compile(r"[ⓐ-ⓩ]")
_LEAST_SYMBOLS, _INSTRUCTION_WORDS = 2, 5


@dataclass
class Fingerprint:
    symbols: tuple[str, ...]
    """The numbers and operators, in order. Variables are left out: `3x+5` and `3y+5` are one exercise."""
    text: str

    @cached_property
    def words(self) -> frozenset[str]:
        """Found only when needed: most pairs already differ in their symbols."""
        return frozenset(_WORD.findall(self.text))

    @property
    def has_formula(self) -> bool:
        return len(self.symbols) >= _LEAST_SYMBOLS


def fingerprint(text: str) -> Fingerprint:
    text = unicodedata.normalize("NFKC", _PART_LABEL.sub(" ", text[:COMPARED])).casefold()
    text = _HYPHEN.sub(" ", text).replace("−", "-")
    return Fingerprint(tuple(_SYMBOL.findall(text)), text)


def are_copies(first: Fingerprint, second: Fingerprint) -> bool:
    """Copies have the same numbers and operators, and much the same words. A short instruction before a formula may
    differ altogether. Resources without text are not copies."""
    if first.symbols != second.symbols or not (first.symbols or first.words):
        return False
    shared, (fewer, more) = len(first.words & second.words), sorted((len(first.words), len(second.words)))
    if first.has_formula:
        return fewer <= _INSTRUCTION_WORDS or shared >= 0.6 * fewer
    return shared >= 0.85 * more or (bool(first.symbols) and shared == fewer)
