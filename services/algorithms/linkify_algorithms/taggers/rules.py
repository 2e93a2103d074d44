"""If-then rules from a decision tree, pruned as in C4.5 (Quinlan, 1993) and merged for a teacher to read."""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array, vstack
from sklearn.tree import DecisionTreeClassifier

from linkify.columnar.arrays import Bools, Floats, Ints
from linkify.schemas.nodes import Concept
from linkify_algorithms.naming import distinction
from linkify_algorithms.taggers.corpus import NAME, Corpus, Examples
from linkify_algorithms.terms import present

_KEYWORDS = 15
"""The number of keywords of each concept that the tree may split on."""
_NAME_WEIGHT = 2.0
LONGEST = 4
"""The most conditions in a rule."""
LEAST_CONFIDENCE = 0.3


@dataclass(frozen=True)
class Rule:
    """If a text has all of `needs`, one of `one_of` and none of `lacks`, then the concept applies."""

    concept: int
    needs: tuple[int, ...]
    one_of: tuple[int, ...]
    lacks: tuple[int, ...]
    confidence: float


def _confidence(right: Floats, covered: Floats) -> Floats:
    """A pessimistic precision: a rule that covers few examples is believed less."""
    return right / (covered + 1.5)


class Rules:
    """If-then rules on words, pruned from a decision tree."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus, terms = corpus, corpus.terms
        words = np.flatnonzero(terms.is_word)
        self._words = [terms.words[word] for word in words]
        self._has = present(terms.counts[:, words])
        self.rules: list[Rule] = []

    def fit(self, examples: Examples) -> None:
        has, labels, self.rules = self._has[examples.rows], examples.labels, []
        scores = distinction(has, labels)
        best = [
            scores.indices[start:end][np.argsort(-scores.data[start:end], kind="stable")[:_KEYWORDS]]
            for start, end in zip(scores.indptr, scores.indptr[1:], strict=False)
        ]
        if not len(asked := np.unique(np.concatenate(best))):
            return
        weight = np.where(examples.sort == NAME, _NAME_WEIGHT, 1.0)
        example, concept = labels.tocoo().coords
        # Damp the weight of concepts with many examples, so that long lessons do not dominate the tree.
        balanced = labels.data * weight[example] / labels.sum(axis=0)[concept] ** 0.5
        tree = DecisionTreeClassifier(criterion="entropy", random_state=0, max_leaf_nodes=8 * labels.shape[1])
        # Add an empty text with no concept. Otherwise the tree would make one concept its default, with no rule.
        table = vstack([has[example][:, asked], csr_array((1, len(asked)), dtype=np.float32)], format="csr")
        # scikit-learn warns of classes with one example.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            tree.fit(table, np.append(concept, -1), sample_weight=np.append(balanced, balanced.mean()))
        columns, true = csc_array(has), csc_array(labels > 0)
        found: dict[tuple[int, tuple[int, ...], tuple[int, ...]], float] = {}
        for leaf, needs, lacks in _paths(tree.tree_):
            label = int(tree.classes_[tree.tree_.value[leaf, 0].argmax()])
            right = np.where(_holding(true, [label]), weight, 0.0)
            kept, against, confidence = _pruned(has, columns, weight, right, asked[needs], asked[lacks])
            if kept and confidence >= LEAST_CONFIDENCE:
                found[label, kept, against] = confidence
        self.rules = _merged(found)

    def predict(self, rows: Ints) -> Floats:
        columns = csc_array(self._has[rows])
        doubt = np.ones((len(self._corpus.concepts), len(rows)))
        for rule in self.rules:
            fires = _holding(columns, rule.one_of) * (_holding(columns, rule.needs) == len(rule.needs))
            doubt[rule.concept] *= (1 - rule.confidence) ** (fires * (_holding(columns, rule.lacks) == 0))
        return 1 - doubt.T

    def spelt(self) -> Iterator[tuple[Concept, str, float]]:
        """Each rule's concept, its condition in words, and its confidence."""
        for rule in self.rules:
            needs, one_of, lacks = (
                [self._words[at] for at in part] for part in (rule.needs, rule.one_of, rule.lacks)
            )
            choice = " or ".join(one_of)
            parts = [*needs, f"({choice})" if len(one_of) > 1 and (needs or lacks) else choice]
            condition = " and ".join([*parts, *(f"not {word}" for word in lacks)])
            yield self._corpus.concepts[rule.concept], condition, rule.confidence


def _holding(columns: csc_array, words: "Ints | list[int] | tuple[int, ...]") -> Ints:
    """How many of the words each text has."""
    count = np.zeros(columns.shape[0], np.int32)
    for word in words:
        count[columns.indices[columns.indptr[word] : columns.indptr[word + 1]]] += 1
    return count


def _paths(tree: Any) -> Iterator[tuple[int, list[int], list[int]]]:
    """Each leaf that some word leads to, with the words that its texts have and those that they lack."""
    left, right, feature = tree.children_left, tree.children_right, tree.feature
    waiting: list[tuple[int, list[int], list[int]]] = [(0, [], [])]
    while waiting:
        node, needs, lacks = waiting.pop()
        if left[node] >= 0:
            word = feature[node]
            waiting += [(left[node], needs, [*lacks, word]), (right[node], [*needs, word], lacks)]
        elif needs:
            yield node, needs, lacks


def _pruned(
    has: csr_array, columns: csc_array, weight: Floats, right: Floats, needs: Ints, lacks: Ints
) -> tuple[tuple[int, ...], tuple[int, ...], float]:
    """Prune a rule: drop each condition that does not improve it. Returns needed words, absent words and confidence.

    A path in the tree requires hundreds of words to be absent, so those are all dropped, and the few that help are
    put back.
    """

    def worth(covered: Bools) -> float:
        return float(_confidence(right[covered].sum(), weight[covered].sum()))

    kept = sorted(needs.tolist())
    confidence = worth(_holding(columns, kept) == len(kept))
    while len(kept) > 1:
        count = _holding(columns, kept)
        without, word = max((worth(count - _holding(columns, [w]) == len(kept) - 1), w) for w in kept)
        if without < confidence and len(kept) <= LONGEST:
            break
        kept.remove(word)
        confidence = without
    covered, against = np.flatnonzero(_holding(columns, kept) == len(kept)), list[int]()
    table = has[covered][:, lacks].toarray() == 0
    right, weight = right[covered], weight[covered]
    while len(lacks) and len(kept) + len(against) < LONGEST:
        trials = _confidence(right @ table, weight @ table)
        if trials.max() < confidence + 0.05:
            break
        confidence, left = float(trials.max()), table[:, trials.argmax()]
        against.append(int(lacks[trials.argmax()]))
        right, weight = right * left, weight * left
    return tuple(kept), tuple(sorted(against)), confidence


def _merged(found: dict[tuple[int, tuple[int, ...], tuple[int, ...]], float]) -> list[Rule]:
    """Drop a rule if a simpler one is as confident, and join rules that differ in one word by `or`."""
    by_concept = defaultdict(list)
    for (concept, words, lacks), confidence in sorted(found.items(), key=lambda item: (-item[1], item[0])):
        by_concept[concept].append((set(words), lacks, confidence))
    merged = []
    for concept, rules in sorted(by_concept.items()):
        left: list[tuple[set[int], tuple[int, ...], float]] = []
        for needs, lacks, confidence in rules:
            if not any(plainer <= needs and set(fewer) <= set(lacks) for plainer, fewer, _ in left):
                left.append((needs, lacks, confidence))
        while left:
            needs, lacks, confidence = left[0]
            alike = [one for one in left if one[1] == lacks and one[2] > confidence - 0.15]
            choices = [
                (shared, [one for one in alike if len(one[0]) == len(needs) and shared < one[0]])
                for shared in (needs - {word} for word in sorted(needs))
            ]
            shared, joined = max(choices, key=lambda choice: len(choice[1]))
            one_of = tuple(word for one in joined for word in one[0] - shared)
            merged.append(Rule(concept, tuple(sorted(shared)), one_of, lacks, joined[-1][2]))
            left = [one for one in left if one not in joined]
    return merged
