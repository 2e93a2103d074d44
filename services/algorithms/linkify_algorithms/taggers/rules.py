"""If-then rules on words, for a teacher to read, learnt through a version space (Mitchell, 1982).

A rule says that a concept applies to a text that has each of up to three of the concept's keywords. The version space
is the set of rules that agree with the examples: a rule must cover some example of the concept, and each example of
another concept that it covers counts against it. Reviews are noisy, so that lowers its confidence and does not
eliminate it. The space is small enough to list in full. The rule that best joins confidence and generality is taken,
and the search repeats on the examples that are not covered yet.

A few reviews leave many rules unrefuted. The linear tagger's guesses on the other resources decide among those, as
examples of less weight. They add no keyword: each is a word of the concept, of a lesson on it or of a review.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np
from scipy.sparse import csc_array, csr_array, vstack

from linkify.columnar.arrays import Bools, Floats, Ints
from linkify.schemas.nodes import Concept
from linkify_algorithms.naming import distinction
from linkify_algorithms.taggers.corpus import NAME, TAGGED, Corpus, Examples
from linkify_algorithms.taggers.linear import Linear
from linkify_algorithms.terms import counted, present, scaled_rows

_KEYWORDS = 12
"""The number of words of a concept that its rules are made of. A set of them is held as the bits of an integer."""
LONGEST = 3
MOST_RULES = 5
"""For one concept."""
LEAST_CONFIDENCE = 0.5
_GUESSED = 3
"""A further sort of example: a resource with the linear tagger's first choice."""
_WEIGHTS = np.array([1.0, 0.2, 1.0, 0.7])
"""The weight of each sort of example."""
_SURE = 0.4
"""A guess with a lower score supports its concept only in part."""
_OWN_WORD = 4.0
"""The factor by which a word of the concept's own wording is preferred as a keyword."""
_DOUBT = 1.0
"""Every rule starts with this many examples against it."""
_DOUBT_PER_WORD = 0.4
_DOUBT_PER_SHARE = 0.3
"""Further doubt for each average concept's share of all resources that a rule covers. Few reviews cannot refute a
rule on a common word, but its reach gives it away."""
_GENERALITY = 0.3
"""The confidence that is given up for a rule that covers an average concept's share, over one that covers nothing."""
_FEW = 10
"""A rule that covers no more resources than this is never too wide."""
_SAMPLE = 5000
"""The most resources on which a rule's reach is counted, and that are guessed at."""


@dataclass(frozen=True)
class Rule:
    concept: int
    words: tuple[int, ...]
    confidence: float
    reviews: int
    """The reviewed resources that it covers and that have the concept."""
    against: int
    """The reviewed resources that it covers and that lack the concept."""


@cache
def _space() -> tuple[Ints, Floats]:
    """Every rule, most general first; and sets of keywords × rules, 1 where the rule covers a text with that set."""
    sizes = range(1, LONGEST + 1)
    rules = np.array(
        [sum(1 << at for at in some) for size in sizes for some in combinations(range(_KEYWORDS), size)]
    )
    return rules, (np.arange(1 << _KEYWORDS)[:, None] & rules == rules).astype(np.float32)


def _column(matrix: csc_array, at: int) -> Floats:
    dense, span = np.zeros(matrix.shape[0], np.float32), slice(*matrix.indptr[at : at + 2])
    dense[matrix.indices[span]] = matrix.data[span]
    return dense


def _keyword_sets(has: csc_array, keywords: Ints) -> Ints:
    """Which of the keywords each text has."""
    sets = np.zeros(has.shape[0], np.int64)
    for bit, word in enumerate(keywords):
        sets[has.indices[has.indptr[word] : has.indptr[word + 1]]] |= 1 << bit
    return sets


def _covered(sets: Ints, weights: Floats | None = None) -> Floats:
    """The weight of the texts that each rule covers."""
    totals = np.bincount(sets, weights)
    seen = np.flatnonzero(totals)
    return np.asarray(totals[seen].astype(np.float32) @ _space()[1][seen])


class Rules:
    """If-then rules on a few words, which a teacher can read."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus, terms = corpus, corpus.terms
        # Two Latin letters are a unit or a product of variables more often than a word.
        words = np.flatnonzero(
            terms.is_word & np.array([len(one) > 2 or not one.isascii() for one in terms.words], np.bool_)
        )
        self._words = [terms.words[word] for word in words]
        self._has = present(terms.counts[:, words])
        self._sampled = corpus.resources[:: 1 + len(corpus.resources) // _SAMPLE]
        self._sample, self._guesser = csc_array(self._has[self._sampled]), Linear(corpus)
        self.rules: list[Rule] = []
        """The surest last."""

    def _with_guesses(self, examples: Examples) -> Examples:
        rows = np.setdiff1d(self._sampled, examples.rows)
        if not len(rows):
            return examples
        self._guesser.fit(examples)
        scores = self._corpus.with_group(rows, self._guesser.predict(rows))
        guessed = np.flatnonzero(scores.any(axis=1))
        first = counted(
            np.arange(len(guessed)), scores.argmax(axis=1)[guessed], (len(guessed), scores.shape[1])
        )
        first = scaled_rows(first, (scores.max(axis=1)[guessed] / _SURE).clip(max=1))
        return Examples(
            np.concatenate([examples.rows, rows[guessed]]),
            vstack([examples.labels, first], format="csr"),
            np.concatenate([examples.sort, np.full(len(guessed), _GUESSED)]),
            vstack([examples.refused, csr_array(first.shape, dtype=np.float32)], format="csr"),
        )

    def _weights(self, examples: Examples) -> Floats:
        """Resources of one group share its instruction, and so are less than independent evidence for its words."""
        weight = _WEIGHTS[examples.sort]
        for some in (examples.sort == TAGGED, examples.sort == _GUESSED):
            group = self._corpus.group[examples.rows[some]]
            weight[some] /= np.sqrt(np.bincount(group)[group])
        return weight

    def _used(self, examples: Examples) -> csr_array:
        """Concepts × words: 1 where one of the concept's examples has the word."""
        return present(csr_array(examples.labels.T @ self._has[examples.rows]))

    def fit(self, examples: Examples) -> None:
        liking = self._used(examples) + (_OWN_WORD - 1) * self._used(examples[examples.sort == NAME])
        examples = self._with_guesses(examples)
        has, reviewed = self._has[examples.rows], examples.sort == TAGGED
        weight = self._weights(examples)
        scores = csr_array(distinction(has, scaled_rows(examples.labels, weight)) * liking)
        # An example with only no votes says nothing of the other concepts.
        whole = (examples.labels.sum(axis=1) > 0) | (examples.refused.sum(axis=1) == 0)
        columns, labels, refused = map(csc_array, (has, examples.labels, examples.refused))
        self.rules = []
        for concept in range(labels.shape[1]):
            span = slice(*scores.indptr[concept : concept + 2])
            keywords = scores.indices[span][
                np.lexsort((scores.indices[span], -scores.data[span]))[:_KEYWORDS]
            ]
            sets, yes = _keyword_sets(columns, keywords), _column(labels, concept)
            no = (yes == 0) & (whole | (_column(refused, concept) > 0))
            # However many guesses support a rule, it is refuted if most of the reviews that it covers are against it.
            refuted = _covered(sets[reviewed & no]) > _covered(sets[reviewed & (yes > 0)])
            for rule, confidence in self._search(keywords, sets, weight * yes, weight * no, refuted):
                words = tuple(int(word) for bit, word in enumerate(keywords) if rule >> bit & 1)
                met = reviewed & (sets & rule == rule)
                self.rules.append(
                    Rule(concept, words, confidence, int((yes[met] > 0).sum()), int(no[met].sum()))
                )
        self.rules.sort(key=lambda rule: rule.confidence)

    def _search(
        self, keywords: Ints, sets: Ints, yes: Floats, no: Floats, refuted: Bools
    ) -> Iterator[tuple[int, float]]:
        """One concept's rules and their confidences, from each example's keywords and its weight for and against."""
        rules, covers = _space()
        reach = _covered(_keyword_sets(self._sample, keywords))
        # Guesses would confirm a rule on a word that most resources have, though it tells none of them apart.
        allowed = ~refuted & (reach <= max(self._sample.shape[0] / 2, _FEW))
        reach *= len(self._corpus.concepts) / max(self._sample.shape[0], 1)
        doubt = _covered(sets, no) + _DOUBT + _DOUBT_PER_WORD * (np.bitwise_count(rules) - 1)
        doubt += _DOUBT_PER_SHARE * (reach - 1).clip(0)
        sets, yes = sets[yes > 0], yes[yes > 0]
        for _ in range(MOST_RULES):
            support = _covered(sets, yes)
            confidence = support / (support + doubt)
            worth = (confidence + _GENERALITY * reach.clip(max=1)) * (confidence > LEAST_CONFIDENCE) * allowed
            if not worth[best := worth.argmax()]:
                return
            yield int(rules[best]), float(confidence[best])
            yes = yes * (1 - covers[sets, best])

    def _applied(self, rows: Ints) -> Ints:
        """Texts × concepts: the position of the surest rule that applies, counted from 1; or 0."""
        lengths = np.array([len(rule.words) for rule in self.rules], np.int64)
        words = np.array([word for rule in self.rules for word in rule.words], np.int64)
        needs = counted(words, np.arange(len(lengths)).repeat(lengths), (len(self._words), len(lengths)))
        found = (self._has[rows] @ needs).tocoo()
        text, rule = (part[found.data == lengths[found.col]] for part in found.coords)
        concept = np.array([one.concept for one in self.rules], np.int64)
        applied = np.zeros((len(rows), len(self._corpus.concepts)), np.int32)
        np.maximum.at(applied, (text, concept[rule]), rule + 1)
        return applied

    def predict(self, rows: Ints) -> Floats:
        return np.asarray(
            np.array([0, *(rule.confidence for rule in self.rules)], float)[self._applied(rows)]
        )

    def reasons(self, rows: Ints, concepts: Ints) -> list[str]:
        """The rule behind each of these tags."""
        distinct, text = np.unique(rows, return_inverse=True)
        worded = ["", *map(self._reason, self.rules)]
        return [worded[at] for at in self._applied(distinct)[text, concepts]]

    def _reason(self, rule: Rule) -> str:
        words, judged = " and ".join(f"“{self._words[at]}”" for at in rule.words), rule.reviews + rule.against
        record = f" People gave this tag to {rule.reviews} of {judged} such resources." if judged else ""
        return f"Its words or formulas show {words}.{record}"

    def readable(self) -> Iterator[tuple[Concept, str, Rule]]:
        """Each rule with its concept and its condition. A word is shown as it is most often spelt."""
        for rule in sorted(self.rules, key=lambda rule: (rule.concept, -rule.confidence)):
            yield (
                self._corpus.concepts[rule.concept],
                " and ".join(self._words[at] for at in rule.words),
                rule,
            )
