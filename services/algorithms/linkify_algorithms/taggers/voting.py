"""From a tagger's scores to votes, out of fold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from linkify.columnar.arrays import Bools, Columns, Floats, Ints, row_keys, run_starts
from linkify.consensus.tensor import Coverage, Votes
from linkify.errors import InputError
from linkify.votes.ballots import CALLER, Ballots
from linkify.votes.reasons import Reasons
from linkify_algorithms.taggers.corpus import NAME, Corpus, Tagger
from linkify_algorithms.taggers.graph import Graph
from linkify_algorithms.taggers.reading import NO_FOLD, Task
from linkify_algorithms.taggers.rules import Rules

MOST_TAGS = 3
CANDIDATES = 9
"""How many concepts a run lists for the reviewer of a resource, tags included."""
RUNNER_UP = 0.4
"""A further tag needs this share of the best one's score."""
BY_WORDING = 0.7
"""The factor on the scores of a tagger that has only the concepts' wording to go by, and so is right less often."""
_OVERLAP, _BY_OVERLAP = (0.0, 0.3), (0.2, 0.9)
"""In place of `BY_WORDING` for a tag by words alone, the factor rises with the cosine of the text and the wording."""
ELSEWHERE = 0.02
"""The factor on a concept's score where people's links narrow the resource down to other concepts."""
_CELLS = 10_000_000
_NONE = np.empty(0, np.intp)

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
    # Links and rules hold for single resources, so their scores are not averaged over a group.
    if not isinstance(tagger, Graph | Rules):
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


@dataclass(frozen=True)
class Guesses(Columns):
    """A tagger's best concepts for each text on which it does not abstain."""

    row: Ints
    concept: Ints
    score: Floats
    tag: Bools
    """False for a runner-up."""
    reason: NDArray[np.object_]
    """The text of each tag's reason, or None."""


def guesses(tagger: Tagger, task: Task) -> Guesses:
    found = [Guesses(_NONE, _NONE, np.empty(0), np.empty(0, np.bool_), np.empty(0, object))]
    for rows, scores in out_of_fold(tagger, task):
        # Concepts that tie for the last place are all left out, since choosing one would be a guess.
        ranked = np.pad(np.sort(scores, axis=1)[:, : -CANDIDATES - 2 : -1], ((0, 0), (0, CANDIDATES)))
        carried = (task.corpus.carried[rows] > 0).toarray() & (scores > 0.5)
        at, concept = np.nonzero((scores > ranked[:, CANDIDATES, None]) | carried)
        score, ranked = scores[at, concept], ranked.round(3)
        tag = (score.round(3) > ranked[at, MOST_TAGS]) & (score.round(3) >= RUNNER_UP * ranked[at, 0])
        tag |= carried[at, concept]
        reason = np.empty(len(at), object)
        if isinstance(tagger, Rules):
            reason[tag] = tagger.reasons(rows[at[tag]], concept[tag])
        found.append(Guesses(rows[at], concept, score, tag, reason)[np.isin(at, at[tag])])
    return Guesses.joined(found)


def tempered(found: Guesses, task: Task, *, by_meaning: bool = False) -> Guesses:
    """Lower the scores as far as the concepts have no example but their own wording.

    A score is a share among the concepts. One common word, such as "degrees", wins a large share if no other concept
    has it, and the word taggers all agree on it. So their tags count by how much text and wording have in common.
    """
    shown = task.examples.labels[np.flatnonzero(task.examples.sort != NAME)].sum(axis=0) > 0
    factor = np.full(len(found), BY_WORDING)
    if not by_meaning:
        vectors, at = task.corpus.terms.vectors, np.flatnonzero(found.tag & ~shown[found.concept])
        at = at[(task.corpus.placed + task.corpus.carried).sum(axis=1)[found.row[at]] == 0]
        cosines = (vectors[found.row[at]] * vectors[found.concept[at]]).sum(axis=1)
        factor[at] = np.interp(cosines, _OVERLAP, _BY_OVERLAP)
    return replace(found, score=found.score * (factor + (1 - factor) * shown.mean()))


def shortlisted(panel: Sequence[Guesses]) -> list[Guesses]:
    """Each tagger's tags, and the runners-up that fill each text's list of candidates.

    Runners-up are chosen by the sum of the taggers' scores, and each is kept only by the tagger that scores it highest.
    """
    every, tagger = Guesses.joined(panel), np.arange(len(panel)).repeat([len(one) for one in panel])
    pair = np.unique(row_keys(every.row, every.concept), return_inverse=True)[1]
    total, tagged = np.bincount(pair, every.score), np.bincount(pair, every.tag) > 0
    order = np.lexsort((-every.score, pair))
    best = order[run_starts(pair[order])]
    best = best[np.lexsort((-total, ~tagged, every.row[best]))]
    place = np.arange(len(best)) - np.searchsorted(every.row[best], every.row[best])
    kept = every.tag.copy()
    kept[best[(place < CANDIDATES) & ~tagged[pair[best]]]] = True
    return [every[kept & (tagger == at)] for at in range(len(panel))]


def ballots(found: Guesses, task: Task, unfit: Ints = _NONE) -> Ballots:
    """A yes on each tag and a no on each runner-up. `unfit` are the texts for which the answer is that nothing fits."""
    position = np.zeros(len(task.corpus.texts), np.int32)
    position[list(task.wanted.values())] = np.arange(len(task.wanted))
    # A vote's score is the confidence in that vote, so a no's is what the concept's score leaves of 1.
    score = np.where(found.tag, found.score, 1 - found.score).round(3)
    actor, covered = np.zeros(len(found), np.int32), position[np.union1d(found.row, unfit)]
    votes = Votes(actor, position[found.row], found.concept.astype(np.int32), found.tag, score)
    keys = [concept.key for concept in task.corpus.concepts]
    reasons = Reasons(actor, votes.resource, votes.concept, found.reason)[
        found.tag & found.reason.astype(bool)
    ]
    coverage = Coverage(0 * covered, covered, 0 * covered)
    return Ballots([CALLER], list(task.wanted), keys, votes, coverage, reasons=reasons)


def picks(tagger: Tagger, task: Task) -> Picks:
    """The tagger's tags, with every resource taken to be on the subject."""
    urls, found, tags = {row: url for url, row in task.wanted.items()}, guesses(tagger, task), Picks()
    found = found[found.tag]
    for row, concept, score in zip(found.row, found.concept, found.score.round(3), strict=True):
        tags.setdefault(urls[row], {})[task.corpus.concepts[concept].key] = float(score)
    return tags
