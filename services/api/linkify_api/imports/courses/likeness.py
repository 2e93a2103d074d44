"""Whether a part is an edit of a stored one, as far as their words tell."""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from itertools import chain, pairwise, repeat
from math import fsum, log
from typing import NamedTuple
from zlib import crc32

from linkify.formats.courses.outline import Entry
from linkify_api.concepts.twins import stems
from linkify_api.imports.courses.stored import StoredPart

_ALIKE = 0.7
"""The share of their words, by weight, that two texts have in common if one is an edit of the other."""
_ALIKE_WITH_TITLE = 0.55
_CONTAINED = 0.9
_CANDIDATES, _RARE_WORDS, _MOST_HOLDERS = 4, 12, 40
"""A part is compared with a few stored ones that share its rarest words, so the time stays linear."""
_PAIRS = 5
_MOST_TYPOS = 4
_COMPARED_LENGTH = 20_000
_SIGN = re.compile(r"[+=<>*/^\u00d7\u00f7\u2212]")
_NUMBERING = re.compile(r"[a-z]?\d+[a-z]?|q|question|exercise|problem|item|task|page|part|section|untitled")
_FILLERS = set(
    stems(
        "what which who whom whose when where why how is are was were be been do does did has have had this"
        " that these those it its as at by from into not or if then than you your we can will would should"
        " following true false please select choose answer correct question one"
    )
)


class _Words(NamedTuple):
    text: frozenset[str]
    asked: frozenset[str]
    """Of a question, those before its question mark: without its choices."""
    title: frozenset[str]
    marks: list[str]
    """What it is looked up by: its words, and a sample of its pairs of words, since all its words may be common."""


def title_words(part: Entry | StoredPart) -> frozenset[str]:
    """Empty for a title such as "Q1", and for one that only repeats the start of a question."""
    if part.kind == "exercise" and " ".join(part.text[:200].split()).startswith(part.title[:30].rstrip("… ")):
        return frozenset()
    return frozenset(word for word in stems(part.title) if not _NUMBERING.fullmatch(word))


def _set_of(text: str, its_stems: list[str]) -> frozenset[str]:
    return frozenset([*its_stems, *_SIGN.findall(text)]) - _FILLERS


def _words_of(part: Entry | StoredPart) -> _Words:
    text = part.text[:_COMPARED_LENGTH]
    in_order, (asked, _, choices) = stems(text), text.partition("?")
    whole = _set_of(text, in_order)
    # Texts that are alike mostly agree on the pairs with the smallest hashes.
    pairs = sorted(map(" ".join, pairwise(in_order)), key=lambda pair: crc32(pair.encode()))[:_PAIRS]
    before_choices = _set_of(asked, stems(asked)) if choices and part.kind == "exercise" else whole
    return _Words(whole, before_choices, title_words(part), [*whole, *dict.fromkeys(pairs)])


def edits(
    new: Sequence[Entry], old: Sequence[StoredPart], unchanged: Sequence[Entry]
) -> Iterator[tuple[Entry, StoredPart]]:
    """Each new part with the old one that it is an edit of. `unchanged` parts help tell which words are common."""
    if not new or not old:
        return
    ours, theirs = list(map(_words_of, new)), list(map(_words_of, old))
    others = [_words_of(one).text for one in unchanged[:: len(unchanged) // 500 + 1]]
    holders: dict[str, list[int]] = defaultdict(list)
    titled: dict[str, list[int]] = defaultdict(list)
    for at, words in enumerate(theirs):
        titled[old[at].title].append(at)
        for word in words.marks:
            holders[word].append(at)
    scale = _Scale([one.text for one in ours], [one.text for one in theirs], others)

    scored = []
    for at, (entry, words) in enumerate(zip(new, ours, strict=True)):
        rare = heapq.nsmallest(_RARE_WORDS, ((len(holders[w]), w) for w in words.marks if w in holders))
        shared = Counter(one for count, word in rare if count <= _MOST_HOLDERS for one in holders[word])
        namesakes = titled.get(entry.title, [])[:_CANDIDATES]
        for other in {*namesakes, *(one for one, _ in shared.most_common(_CANDIDATES))}:
            stored = old[other]
            if stored.kind == entry.kind and (
                score := scale.score(words, theirs[other], entry.title == stored.title)
            ):
                scored.append((-score, not stored.is_live, abs(at - other), at, other))
    paired_new, paired_old = set(), set()
    for *_, at, other in sorted(scored):
        if at not in paired_new and other not in paired_old:
            paired_new.add(at)
            paired_old.add(other)
            yield new[at], old[other]


class _Scale:
    """Compares sets of words. A word that many parts have weighs little."""

    def __init__(self, *texts: list[frozenset[str]]) -> None:
        """Takes the new texts, the old ones, and some that are in both."""
        new, old, kept = (Counter(chain.from_iterable(some)) for some in texts)
        size, uses = max(map(len, texts[:2])) + len(texts[2]), (new | old) + kept
        # A word that only one side has tells the two apart however often it comes, as a course's subject does.
        self.weights = {
            word: log(1 + size / (count if word in kept or (word in new and word in old) else 1))
            for word, count in uses.items()
        }

    def score(self, first: _Words, second: _Words, same_name: bool) -> float:
        """0 unless one is an edit of the other. A name alone proves nothing."""
        alike, contained = self._overlap(first.text, second.text)
        if not alike:
            return 0
        titles = 2 * len(first.title & second.title) / (len(first.title) + len(second.title) or 1)
        if contained >= _CONTAINED and (alike >= 0.5 or (same_name and len(first.text & second.text) > 1)):
            is_edit = self._asks_alike(first, second)
        elif titles >= 0.5:
            is_edit = alike >= _ALIKE_WITH_TITLE
        else:
            is_edit = alike >= _ALIKE and self._asks_alike(first, second)
        return alike + 0.1 * titles + 0.01 * same_name if is_edit else 0

    def _asks_alike(self, first: _Words, second: _Words) -> bool:
        """Different questions may have the same choices."""
        alike, contained = self._overlap(first.asked, second.asked)
        return first.asked == second.asked or alike >= _ALIKE_WITH_TITLE or contained >= _CONTAINED

    def _overlap(self, first: frozenset[str], second: frozenset[str]) -> tuple[float, float]:
        """The weight that they have in common, as a share of their mean weight and of the lighter one's."""
        if first.isdisjoint(second):
            return 0, 0
        lost, gained = first - second, second - first
        common = self._weigh(first & second)
        if len(lost) <= _MOST_TYPOS >= len(gained):
            spelt = [word for word in gained if len(word) > 3 and word.isalpha()]
            for word in sorted(lost) if spelt else ():
                if close := get_close_matches(word, spelt, 1, 0.8):
                    common += min(self._weigh({word}), self._weigh(set(close)))
                    spelt.remove(close[0])
        ours, theirs = self._weigh(first), self._weigh(second)
        return 2 * common / (ours + theirs), common / min(ours, theirs)

    def _weigh(self, words: frozenset[str] | set[str]) -> float:
        return fsum(map(self.weights.get, words, repeat(1.0)))
