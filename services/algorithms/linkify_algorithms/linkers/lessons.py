"""Which lessons teach a resource, by the taggers: a shelf's topics stand in for a vocabulary's concepts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from scipy.sparse import csr_array

from linkify.columnar.arrays import Floats, Ints
from linkify.schemas.nodes import Concept, Resource
from linkify_algorithms.linkers.library import Library
from linkify_algorithms.linkers.shelves import Shelf, Topic, is_exercise, pairings
from linkify_algorithms.taggers.corpus import NAME, PASSAGE, TAGGED, Corpus, Examples
from linkify_algorithms.taggers.fusion import fused
from linkify_algorithms.taggers.lexical import Lexical
from linkify_algorithms.taggers.passages import passages
from linkify_algorithms.taggers.reading import NO_FOLD, Task, words_of
from linkify_algorithms.taggers.relevance import Relevance
from linkify_algorithms.taggers.self_training import SelfTaughtLinear
from linkify_algorithms.taggers.voting import out_of_fold
from linkify_algorithms.terms import counted, shares

_TAGGER = fused({Lexical: 1, SelfTaughtLinear: 1})
_FAINT = 0.005
"""Smaller shares are dropped, to save memory."""
_MOST_TAGGED = 30
"""How many of a topic's tagged exercises are learnt from."""
_LEAST_FIT, _MOST_SHARE = 0.13, 0.6
"""Another collection may not teach a resource at all. Its best lesson's share, times the cosine with that lesson's
nearest passage or exercise, must reach the first. The share is capped, since one of few lessons wins easily."""
_LEAST_EXAMPLE_COSINE = 0.15
_DEPTH = 10
_AT_ONCE = 1_000


@dataclass(frozen=True)
class Match:
    resource: int
    is_own: bool
    """Whether the shelf is of the resource's own collection."""
    topics: dict[Topic, float]
    """How likely each is to be the one that teaches the resource, if any on the shelf does."""
    example: int | None
    """The likeliest lesson's nearest worked example."""
    is_placed: bool
    """Whether people's tags say which of the shelf's lessons teaches it."""


def by_lesson(topics: dict[Topic, float]) -> list[tuple[int, float]]:
    """Each lesson with its topics' total, best first. Of equal ones the earlier leads."""
    totals = defaultdict[int, float](float)
    for topic, share in topics.items():
        totals[topic.lesson] += share
    return sorted(totals.items(), key=lambda total: -round(total[1], 4))


def matches(library: Library) -> list[Match]:
    """For several linkers: call it through `library.once`."""
    tags, wholes = library.targets("assesses", "about"), library.targets("part_of")
    exercises = defaultdict(list)
    for id in library.resources:
        if is_exercise(library.resources[id]):
            exercises[library.home[id]].append(id)
    found: list[Match] = []
    for shelf, asked in pairings(library):
        found += _Model(library, shelf, asked, exercises[shelf.collection], tags, wholes).matches()
    return found


def is_worked_example(resource: Resource) -> bool:
    return (resource.details or {}).get("type") == "example"


class _Model:
    def __init__(
        self,
        library: Library,
        shelf: Shelf,
        asked: list[int],
        exercises: list[int],
        tags: dict[int, list[int]],
        wholes: dict[int, list[int]],
    ) -> None:
        """`exercises` are those of the shelf's collection. `tags` and `wholes` are people's, by resource."""
        self.library, self.shelf, self.asked, self.wholes = library, shelf, asked, wholes
        self.under = defaultdict[int, list[int]](list)
        """The positions of the topics of each concept, lesson, and whole that holds lessons."""
        for at, topic in enumerate(shelf.topics):
            for node in {*topic.concepts, *self._line(topic.lesson)}:
                self.under[node].append(at)
        self.tagged = {id: of for id in (*exercises, *asked) if (of := self._narrowest(tags.get(id, ())))}
        self.examples = [id for id in exercises if is_worked_example(library.resources[id])]
        by_topics = defaultdict(list)
        for id, topics in self.tagged.items():
            by_topics[tuple(topics)].append(id)
        self.learnt = [id for ids in by_topics.values() for id in ids[:: 1 + len(ids) // _MOST_TAGGED]]
        read = dict.fromkeys([*asked, *self.learnt, *self.examples])
        self.row = {id: at for at, id in enumerate(read, len(shelf.topics))}
        self.task = self._task()

    def _line(self, id: int) -> list[int]:
        """A resource and the wholes that it is in, nearest first."""
        line = [id]
        while len(line) < _DEPTH and (above := self.wholes.get(line[-1])):
            line.append(above[0])
        return line

    def _narrowest(self, concepts: Sequence[int]) -> list[int]:
        """The topics of these tags. An objective's leaves out the other topics of its section."""
        known = [one for one in concepts if one in self.under]
        wider = {up for one in known for up in self.wholes.get(one, ())}
        return sorted({at for one in known if one not in wider for at in self.under[one]})

    def _place(self, id: int) -> list[int]:
        return self.tagged.get(id) or next((self.under[up] for up in self._line(id) if up in self.under), [])

    def _concept(self, topic: Topic) -> Concept:
        if topic.concepts:
            return self.library.concepts[topic.concepts[0]]
        lesson = self.library.resources[topic.lesson]
        fields = lesson.model_dump(include={"id", "url", "title", "kind", "status", "creator", "created_at"})
        return Concept(**fields, key="", vocabulary="", label=lesson.title, aliases=[], codes=[], grades=[])

    def _task(self) -> Task:
        library, topics = self.library, self.shelf.topics
        concepts = [self._concept(topic) for topic in topics]
        texts = [*map(words_of, concepts), *(library.texts[id] for id in self.row)]
        found = [(at, NAME, [at]) for at in range(len(topics))]
        for lesson, its in groupby(range(len(topics)), lambda at: topics[at].lesson):
            own = list(its)
            for passage, heading in passages(library.texts[lesson], [concepts[at].label for at in own]):
                found.append((len(texts), PASSAGE, own if heading is None else [own[heading]]))
                texts.append(passage)
        found += [(self.row[id], TAGGED, self.tagged[id]) for id in self.learnt]
        rows, sorts, labelled = zip(*found, strict=True)
        labels = shares(_matrix(dict(enumerate(labelled)), (len(found), len(topics))))
        group, work, first = np.arange(len(texts)), np.zeros(len(texts), np.int64), dict[object, int]()
        for id, at in self.row.items():
            name = (library.resources[id].details or {}).get("group")
            group[at] = first.setdefault((library.home[id], str(name)), at) if name else at
            work[at] = first.setdefault(library.home[id], at)
        work[len(topics) + len(self.row) :] = first.get(self.shelf.collection, 0)
        shape = len(texts), len(topics)
        placed = _matrix({self.row[id]: self._place(id) for id in self.asked}, shape)
        wanted = {str(id): self.row[id] for id in self.asked}
        context = [[library.resources[topic.lesson].title] * (len(topic.concepts) > 1) for topic in topics]
        corpus = Corpus(
            concepts, texts, np.array([*wanted.values()]), group, placed, _matrix({}, shape), context
        )
        examples = Examples(np.array(rows), labels, np.array(sorts), _matrix({}, labels.shape))
        return Task("", "", corpus, examples, wanted, np.full(len(texts), NO_FOLD), work)

    def matches(self) -> Iterator[Match]:
        task, ids = self.task, {row: id for id, row in self.row.items()}
        unfit = set(Relevance.of(task).unfit.tolist())
        if len(unfit) == len(self.asked):
            return
        likely: dict[int, dict[Topic, float]] = {}
        for rows, scores in out_of_fold(_TAGGER(task.corpus), task):
            for row, its in zip(rows.tolist(), scores, strict=True):
                if row not in unfit and (topics := self._topics(ids[row], its)):
                    likely[ids[row]] = topics
        best = {id: by_lesson(topics)[0][0] for id, topics in likely.items()}
        examples = defaultdict(list)
        for id in self.examples:
            if home := self.shelf.topics[self.tagged[id][0]].lesson if id in self.tagged else best.get(id):
                examples[home].append(id)
        for lesson, its in groupby(sorted(best, key=best.__getitem__), best.__getitem__):
            asked, worked = list(its), examples[lesson]
            rows = np.array([self.row[id] for id in asked])
            taught = task.examples.rows[task.examples.labels[:, self.under[lesson]].sum(axis=1) > 0]
            likeness, _ = self._nearest(rows, taught)
            close, example = self._nearest(rows, np.array([self.row[id] for id in worked], np.int64))
            for at, id in enumerate(asked):
                is_own = self.library.home[id] == self.shelf.collection
                is_placed, share = id in self.tagged, by_lesson(likely[id])[0][1]
                if is_own or is_placed or min(share, _MOST_SHARE) * likeness[at] >= _LEAST_FIT:
                    nearest = worked[example[at]] if close[at] >= _LEAST_EXAMPLE_COSINE else None
                    yield Match(id, is_own, likely[id], nearest, is_placed)

    def _topics(self, id: int, scores: Floats) -> dict[Topic, float]:
        kept = self.tagged.get(id) or np.flatnonzero(scores >= _FAINT).tolist()
        if id in self.tagged:
            scores = (scores + 1e-9) / (scores[kept] + 1e-9).sum()
        return {self.shelf.topics[at]: float(scores[at]) for at in kept}

    def _nearest(self, rows: Ints, others: Ints) -> tuple[Floats, Ints]:
        """For each text, its highest cosine with one of the others, and that one's position. None counts for itself."""
        vectors, cosine, position = self.task.corpus.terms.vectors, np.zeros(len(rows)), np.zeros_like(rows)
        for start in range(0, len(rows) if len(others) else 0, _AT_ONCE):
            some = slice(start, start + _AT_ONCE)
            cosines = (vectors[rows[some]] @ vectors[others].T).toarray() * (rows[some, None] != others)
            cosine[some], position[some] = cosines.max(axis=1), cosines.argmax(axis=1)
        return cosine, position


def _matrix(columns: dict[int, list[int]], shape: tuple[int, int]) -> csr_array:
    cells = np.array([(row, at) for row, its in columns.items() for at in its], np.int64).reshape(-1, 2)
    return counted(cells[:, 0], cells[:, 1], shape)
