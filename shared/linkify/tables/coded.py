"""A column as its distinct texts and a number for each row, so that each text is kept and checked once."""

import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import count

import numpy as np

from linkify.columnar.arrays import Ints


class Numbering:
    """Numbers texts in order of first sight, with no Python code run for each."""

    def __init__(self) -> None:
        self.numbers: defaultdict[str, int] = defaultdict(count().__next__)

    def __call__(self, cells: list[str]) -> Ints:
        return np.fromiter(map(self.numbers.__getitem__, cells), np.int32, len(cells))


@dataclass(frozen=True)
class Coded:
    values: list[str]
    codes: Ints

    @staticmethod
    def of(values: list[str], codes: Ints) -> "Coded":
        """A coded column from values that may repeat: equal values get one code."""
        numbering = Numbering()
        merged = numbering(values)
        return Coded(list(numbering.numbers), merged[codes])

    def without_lookalikes(self) -> "Coded":
        """Merges texts that differ only in how an accent is encoded, or by a no-break space.

        A text with no such twin stays as typed, since that is how it may be stored elsewhere.
        """
        if all(map(str.isascii, self.values)):
            return self
        plain = [unicodedata.normalize("NFC", value).replace("\xa0", " ") for value in self.values]
        uses = Counter(plain)
        values = [form if uses[form] > 1 else value for value, form in zip(self.values, plain, strict=True)]
        return Coded.of(values, self.codes)


def first_lines(codes: Ints, size: int, lines: Ints) -> Ints:
    """The first line of each code, or 0 for a code that no row has."""
    never = np.iinfo(lines.dtype).max
    first = np.full(size, never, lines.dtype)
    np.minimum.at(first, codes, lines)
    return np.where(first == never, 0, first).astype(np.int64)
