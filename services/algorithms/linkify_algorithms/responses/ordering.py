"""Which questions are clearly easier than others on the same concept."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import ndtr

from linkify_algorithms.responses.answers import Tags
from linkify_algorithms.responses.irt import Irt

_LEAST_GAP = 0.3
"""The least difference in ease that makes a link, in logits for an average student."""
_LEAST_ERRORS = 2.33
_LEAST_ANSWERS = 10


def easier_than(fit: Irt, tags: Tags) -> list[tuple[str, str, float]]:
    """Links as (easier, harder, confidence). On each concept, a question links to the next that is clearly harder.

    Links always lead to a greater difficulty, so they form no cycle.
    """
    by_concept = tags.on(fit.answers)[0].tocsc()
    ease, doubt, difficulty = fit.intercept, fit.covariance[:, 0, 0], fit.difficulty
    known, links = fit.answers.counts >= _LEAST_ANSWERS, {}
    for questions in np.split(by_concept.indices, by_concept.indptr[1:-1]):
        questions = questions[known[questions]]
        questions = questions[np.argsort(difficulty[questions], kind="stable")]
        for at, question in enumerate(questions.tolist()):
            later = questions[at + 1 :]
            gap = ease[question] - ease[later]
            errors = gap / np.sqrt(doubt[question] + doubt[later])
            for first in np.flatnonzero((gap >= _LEAST_GAP) & (errors >= _LEAST_ERRORS))[:1]:
                links[question, int(later[first])] = round(float(ndtr(errors[first])), 3)
    names = fit.answers.resources
    return sorted((names[easier], names[harder], sure) for (easier, harder), sure in links.items())


def link_columns(links: Sequence[tuple[str, str, float]]) -> dict[str, Any]:
    """A table for `linkify import`."""
    source, target, score = ([link[at] for link in links] for at in range(3))
    return {"source": source, "relation": ["easier_than"] * len(links), "target": target, "score": score}
