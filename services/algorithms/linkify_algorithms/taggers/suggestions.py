"""Tags for texts that are not stored."""

from collections.abc import Sequence

import numpy as np

from linkify import limits
from linkify.client import Client
from linkify.errors import InputError, LimitError
from linkify.schemas.nodes import Concept
from linkify_algorithms.taggers.panel import Panel, made, named, quiet
from linkify_algorithms.taggers.reading import read_task
from linkify_algorithms.taggers.voting import scores_of

QUICK = ("lexical", "linear", "neighbours")
_LEAST = 0.02


def suggest(
    client: Client,
    texts: Sequence[str],
    vocabulary: str,
    panel: Panel | None = None,
    *,
    relation: str | None = None,
    within: Sequence[str] = (),
    limit: int = 5,
) -> list[list[tuple[Concept, float]]]:
    """For each text, the best concepts by the taggers' mean score. Each call trains anew, so pass many at once."""
    if isinstance(texts, str) or limit < 1:
        raise InputError("expected a list of texts, and a limit of 1 or more")
    if any(len(text) > limits.TEXT_LENGTH for text in texts):
        raise LimitError(f"a text may have {limits.TEXT_LENGTH:,} characters")
    if not texts:
        return []
    task = read_task(client, vocabulary, relation, within=within, unstored=texts)
    corpus, every = task.corpus, []
    rows = np.arange(len(corpus.texts))[-len(texts) :]
    for _, tagger in made(panel or named(*QUICK), corpus, quiet):
        tagger.fit(task.examples)
        every.append(scores_of(tagger, corpus, rows))
    return [
        [
            (corpus.concepts[at], float(mean[at]))
            for at in np.argsort(-mean, kind="stable")[:limit]
            if mean[at] >= _LEAST
        ]
        for mean in np.mean(every, axis=0)
    ]
