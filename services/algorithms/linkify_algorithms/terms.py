"""Text as terms: stems of words, symbols, and the shapes of formulas."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import chain

import numpy as np
from scipy.sparse import csr_array, hstack
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer
from Stemmer import Stemmer

from linkify.columnar.arrays import Floats, Ints
from linkify.names.labels import normal_label

_WORD = re.compile(r"[^\W\d_]+")
_NUMBER = re.compile(r"(?<![\^\d])\d+(?:,\d{3})*")
_VARIABLE = re.compile(r"(?<![A-Za-z])[A-Za-z]{1,2}(?![A-Za-z])")
_MATHS = re.compile(r"[\d=+^<>≤≥≠·×÷|%√]|\w/\w|\b\w-\w\b")
_OPERATOR = re.compile(r"\^-?\d|\^\(?|\)[(/^]|\(-|0\.0|0x|[=<>≤≥/·÷|%{+]")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u4e00-\u9fff]{3,}")
_MEANINGFUL = {
    *("above", "amount", "below", "between", "both", "empty", "fire", "first", "front", "full", "interest"),
    *("least", "less", "more", "move", "one", "part", "same", "second", "side", "system", "thick", "thin"),
    *("third", "three", "top", "two", "whole", "four", "five", "ten", "twenty", "hundred"),
}
STOP_WORDS = ENGLISH_STOP_WORDS - _MEANINGFUL
FORMULA = "$"
"""The prefix of the terms that stand for a formula's shape."""


def _spellings(chunk: str) -> list[str]:
    """The terms of one run of text between spaces. A formula gives its shape and operators: `3y+12` has the shape
    `0x+0`.
    """
    found, formula = [], chunk.replace("−", "-").strip(".,;:?![]")
    is_maths = _MATHS.search(formula)
    for word in _WORD.findall(chunk):
        if _UNSPACED.search(word):
            found += [word[at : at + 2] for at in range(len(word) - 1)]
        elif len(word) == 1:  # Single letters keep their case: V is a volt, and v a speed.
            is_variable = is_maths and word.isascii() and word.islower()
            found += [word] * (not is_variable and word not in "aAI" and unicodedata.category(word) != "No")
        elif (plain := normal_label(word)) not in STOP_WORDS:
            found.append(plain)
    if is_maths:
        shape = _VARIABLE.sub("x", _NUMBER.sub("0", formula[:60]))
        found += [FORMULA + shape, *(f"{FORMULA} {operator}" for operator in _OPERATOR.findall(shape))]
    return found


def unit_rows(matrix: csr_array) -> csr_array:
    return scaled_rows(matrix, 1 / np.sqrt(matrix.power(2).sum(axis=1) + 1e-12))


def scaled_rows(matrix: csr_array, factors: Floats) -> csr_array:
    data = (matrix.data * factors.repeat(np.diff(matrix.indptr))).astype(np.float32)
    return csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def shares(matrix: csr_array) -> csr_array:
    """Each row divided by its sum."""
    return scaled_rows(matrix, 1 / (matrix.sum(axis=1) + 1e-12))


def rarity(counts: csr_array) -> Floats:
    """Each column's inverse document frequency."""
    texts = np.bincount(counts.indices, minlength=counts.shape[1])
    return np.log((counts.shape[0] + 1) / (texts + 0.5)).astype(np.float32)


def damped(counts: csr_array) -> csr_array:
    """Sublinear term frequency, 1 + log(count): a repeat says less than a word's first use."""
    return csr_array((1 + np.log(counts.data), counts.indices, counts.indptr), shape=counts.shape)


def tf_idf(counts: csr_array) -> csr_array:
    weights = damped(counts)
    weights.data *= rarity(counts)[counts.indices]
    return weights


def present(counts: csr_array) -> csr_array:
    return csr_array((np.ones(counts.nnz, np.float32), counts.indices, counts.indptr), shape=counts.shape)


def row_of(matrix: csr_array) -> Ints:
    """The row of each stored entry."""
    return np.arange(matrix.shape[0]).repeat(np.diff(matrix.indptr))


def counted(rows: Ints, columns: Ints, shape: tuple[int, int]) -> csr_array:
    places = rows.astype(np.int32), columns.astype(np.int32)
    return csr_array((np.ones(len(rows), np.float32), places), shape=shape)


class Terms:
    """Some texts' terms. Each distinct run of characters between spaces is analysed once."""

    def __init__(self, texts: Sequence[str]) -> None:
        chunks = [unicodedata.normalize("NFC", text).split() for text in texts]
        uses = Counter(chain.from_iterable(chunks))
        spelt = {chunk: _spellings(chunk) for chunk in uses}
        spellings: Counter[str] = Counter()
        for chunk, words in spelt.items():
            for word in words:
                spellings[word] += uses[chunk]
        commonest_last = sorted(spellings, key=lambda word: (spellings[word], word))
        stem = Stemmer("english", 0).stemWord
        stems = {word: word if word[0] == FORMULA else stem(word) for word in commonest_last}
        shown = {stem: word for word, stem in stems.items()}
        self.stems = sorted(shown)
        self.words = [shown[stem] for stem in self.stems]
        """Each term as it is most often spelt."""
        column = {stem: at for at, stem in enumerate(self.stems)}
        columns = {chunk: [column[stems[word]] for word in words] for chunk, words in spelt.items()}
        sequences = [list(chain.from_iterable(map(columns.__getitem__, text))) for text in chunks]
        self._term = np.fromiter(chain.from_iterable(sequences), np.int64)
        self._text = np.arange(len(texts)).repeat([len(sequence) for sequence in sequences])
        self.counts = counted(self._text, self._term, (len(texts), len(self.stems)))
        """Texts × terms: how often each term occurs."""
        self.is_word = np.array([len(word) > 1 and word[0] != FORMULA for word in self.words], np.bool_)

    @cached_property
    def pairs(self) -> csr_array:
        """Texts × pairs of neighbouring terms, of those that occur more than once."""
        inside = self._text[1:] == self._text[:-1]
        keys = (self._term[:-1] * len(self.stems) + self._term[1:])[inside]
        _, pair, uses = np.unique(keys, return_inverse=True, return_counts=True)
        every = counted(self._text[1:][inside], pair, (self.counts.shape[0], len(uses)))
        return every[:, np.flatnonzero(uses > 1)]

    @cached_property
    def grams(self) -> csr_array:
        """Terms × their runs of three to five characters."""
        if not self.stems:
            return counted(self._term, self._term, (0, 0))
        vectorizer = CountVectorizer(analyzer="char_wb", ngram_range=(3, 5), lowercase=False, binary=True)
        spelt = [stem.removeprefix(FORMULA) for stem in self.stems]
        return csr_array(vectorizer.fit_transform(spelt), dtype=np.float32)

    @cached_property
    def vectors(self) -> csr_array:
        """Texts × terms and pairs, by TF-IDF and of unit length."""
        return unit_rows(
            hstack([unit_rows(tf_idf(self.counts)), unit_rows(tf_idf(self.pairs))], format="csr")
        )

    @cached_property
    def counts_with_pairs(self) -> csr_array:
        return hstack([self.counts, self.pairs], format="csr")
