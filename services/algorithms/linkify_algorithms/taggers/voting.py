"""From a tagger's scores to votes, out of fold."""

from collections.abc import Iterator

import numpy as np

from linkify.columnar.arrays import Floats, Ints
from linkify.errors import InputError
from linkify_algorithms.taggers.corpus import Corpus, Tagger
from linkify_algorithms.taggers.graph import Graph
from linkify_algorithms.taggers.reading import NO_FOLD, Task

MOST_TAGS = 3
RUNNER_UP = 0.4
"""A further tag needs this share of the best one's score."""
ELSEWHERE = 0.02
"""The factor on a concept's score where people's links narrow the resource down to other concepts."""
_CELLS = 10_000_000

Picks = dict[str, dict[str, float]]
"""Scores by URL and concept key. A resource on which the tagger abstains is absent."""


def scores_of(tagger: Tagger, corpus: Corpus, rows: Ints) -> Floats:
    scores: Floats = np.asarray(tagger.predict(rows), np.float64)
    shape = len(rows), len(corpus.concepts)
    if scores.shape != shape or not ((scores >= 0) & (scores <= 1 + 1e-5)).all():
        raise InputError(
            f"{type(tagger).__name__}.predict must give {shape[0]} × {shape[1]} scores from 0 to 1, and gave "
            f"the shape {scores.shape} with values from {scores.min(initial=0):g} to {scores.max(initial=0):g}"
        )
    # The graph tagger's scores are not averaged over a group: its links hold for single resources.
    if not isinstance(tagger, Graph):
        scores = corpus.with_group(rows, scores)
    if (placed := corpus.placed[rows]).nnz:
        inside = placed.toarray() > 0
        narrowed = np.where(inside | ~inside.any(axis=1, keepdims=True), scores, ELSEWHERE * scores)
        scores = narrowed * (scores.sum(axis=1) / (narrowed.sum(axis=1) + 1e-30))[:, None]
    return scores.clip(0, 1)


def out_of_fold(tagger: Tagger, task: Task) -> Iterator[tuple[Ints, Floats]]:
    """Scores of the wanted texts, some at a time, each from a fit that saw nothing of its group."""
    wanted = np.array(list(task.wanted.values()), np.int64)
    wanted = wanted[np.argsort(task.corpus.group[wanted], kind="stable")]
    step = max(_CELLS // (len(task.examples.rows) + len(task.corpus.concepts)), 1)
    for fold in np.unique(task.fold[wanted]):
        tagger.fit(task.examples[(task.fold[task.examples.rows] != fold) | (fold == NO_FOLD)])
        rows = wanted[task.fold[wanted] == fold]
        for start in range(0, len(rows), step):
            yield rows[start : start + step], scores_of(tagger, task.corpus, rows[start : start + step])


def picks(tagger: Tagger, task: Task) -> Picks:
    urls = {row: url for url, row in task.wanted.items()}
    keys, found = [concept.key for concept in task.corpus.concepts], Picks()
    for rows, scores in out_of_fold(tagger, task):
        scores = scores.round(3)
        ranked = np.sort(scores, axis=1)[:, ::-1]
        # Concepts that tie for the last place are all left out, since choosing one would be a guess.
        beaten = ranked[:, MOST_TAGS, None] if len(keys) > MOST_TAGS else 0
        taken = (scores > beaten) & (scores >= RUNNER_UP * ranked[:, :1])
        taken |= (task.corpus.carried[rows].toarray() > 0) & (scores > 0.5)
        for at, concept in np.argwhere(taken).tolist():
            found.setdefault(urls[rows[at]], {})[keys[concept]] = float(scores[at, concept])
    return found
