"""Whether a resource is on the vocabulary's subject at all.

Taggers only compare concepts with each other, so they find a best one for any text. The evidence here is absolute:
how common the text's words are in the examples. A short text gives little evidence, and then its collection decides.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, logit

from linkify.columnar.arrays import Floats, Ints
from linkify_algorithms.taggers.corpus import NAME, PASSAGE, Corpus, Examples
from linkify_algorithms.taggers.reading import Task
from linkify_algorithms.taggers.voting import Guesses
from linkify_algorithms.terms import Terms, present, shares

_RARE = 1 / 5000
"""The frequency of a word that is as likely to turn up in any subject."""
_BY_NAMES, _BY_TEXTS = 0.33, 0.65
"""How familiar a text must be, as a share of how familiar each concept's examples are to the other concepts'.
Concepts' own wording is denser in the subject's words than any exercise, so its bar is lower.
"""
_FEW_CONCEPTS = 12
"""A few concepts show only part of their subject's words. With this many, the bar is halved."""
_MOST_WORDS = 8
"""A text's words are not independent evidence: however many there are, they count as no more than this."""
_PER_WORD = 0.8
_SHARES, _NEEDED = (0.4, 0.6), (0.99, 0.5)
"""The chance that a text needs to be tagged falls as the share of its collection on the subject rises."""
_ANY_LESSON = """
    able action activity allow answer apply ask based begin case change chapter check choice choose complete content
    correct create describe different does end example exercise explain false follow following form gave general given
    help identify include including information input know learn learner like look make mean multiple need new note
    object option order people problem provide question read real reason reference response result right section select
    set simple situation specific start statement step student support task test text think tool true try type
    understand unit use using video want way word work world write wrong
"""
"""English words that lessons and questions on every subject use, and that are therefore no evidence."""
_STEPS = 50


def evidence(corpus: Corpus, examples: Examples, rows: Ints) -> Floats:
    """For each of these texts, the log of how much likelier its words are on the subject than off it."""
    telling = corpus.terms.is_word & ~np.isin(corpus.terms.stems, Terms([_ANY_LESSON]).stems)
    words = present(corpus.terms.counts[:, np.flatnonzero(telling)])
    examples = examples[examples.labels.sum(axis=1) > 0]
    by_concept = csr_array(shares(examples.labels).T @ words[examples.rows])
    uses: Floats = by_concept.sum(axis=0).astype(np.float64)
    total = max(float(uses.sum()), 1)

    def familiarity(count: Floats) -> Floats:
        return np.asarray(np.log1p(count.clip(0) / total / _RARE))

    usual = by_concept.data @ familiarity(uses[by_concept.indices] - by_concept.data) / total
    in_names = words[examples.rows[examples.sort == NAME]].nnz / total
    bar = usual * np.interp(in_names, (0, 1), (_BY_TEXTS, _BY_NAMES))
    bar /= 1 + _FEW_CONCEPTS / len(corpus.concepts)
    length = words[rows].sum(axis=1)
    mean = words[rows].dot(familiarity(uses)) / np.maximum(length, 1)
    return np.asarray(_PER_WORD * length / (1 + length / _MOST_WORDS) * (mean - bar) / max(bar, 1))


@dataclass(frozen=True)
class Relevance:
    """The texts that get no tag, by their positions in the corpus."""

    unfit: Ints
    """All of them."""
    unrelated: Ints
    """Those that get no candidates either. The others seem to be on the subject, in a collection that is not."""

    def of_guesses(self, found: Guesses) -> Guesses:
        found = replace(found, tag=found.tag & ~np.isin(found.row, self.unfit))
        return found[~np.isin(found.row, self.unrelated)]

    @classmethod
    def of(cls, task: Task) -> Self:
        """EM fits the share of each collection that is on the subject, which is the prior of its texts.

        A text is on the subject if people have tagged or placed it, or if it came with one that teaches the concepts.
        """
        corpus, examples = task.corpus, task.examples
        rows, work = np.array(list(task.wanted.values()), np.int64), task.work
        if work is None:
            work = np.zeros(len(corpus.texts), np.int64)
        teaching = work[examples.rows[examples.sort == PASSAGE]]
        sure = np.isin(work[rows], teaching[teaching > 0])
        sure |= np.isin(rows, examples.rows[examples.labels.sum(axis=1) > 0])
        sure |= (corpus.placed + corpus.carried)[rows].sum(axis=1) > 0
        ratios = np.where(sure, np.inf, evidence(corpus, examples, rows))
        member = np.unique(work[rows], return_inverse=True)[1]
        chance = expit(ratios)
        for _ in range(_STEPS):
            share = ((np.bincount(member, chance) + 1) / (np.bincount(member) + 2))[member]
            chance = expit(ratios + logit(share))
        return cls(rows[chance < np.interp(share, _SHARES, _NEEDED)], rows[chance < 0.5])
