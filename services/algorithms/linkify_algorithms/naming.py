"""Naming a concept by the words that set its resources apart (after Durand, Belacel and Goutte, 2016).

A resource of concept k holds word w with probability p[k, w], and any other resource with probability
q[k, w]. Words rank by p log(p / q), their part of the divergence between the two: a keyword must be both common
among the concept's resources and rare elsewhere.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from linkify.errors import InputError
from linkify_algorithms.terms import Terms, present, row_of

_PRIOR_RESOURCES = 1.0


def distinction(counts: csr_array, membership: csr_array) -> csr_array:
    """Concepts × terms: p log(p / q), where a concept's resources hold the term more often than others do."""
    holds = present(counts)
    inside = csr_array(membership.T @ holds)
    concept = row_of(inside)
    size, everywhere = membership.sum(axis=0)[concept], holds.sum(axis=0)[inside.indices]
    usual = _PRIOR_RESOURCES * everywhere / max(holds.shape[0], 1)
    p = (inside.data + usual) / (size + _PRIOR_RESOURCES)
    q = (everywhere - inside.data + 0.5) / (holds.shape[0] - size + 0.5)
    inside.data = np.maximum(p * np.log(p / q), 0)
    inside.eliminate_zeros()
    return inside


def keywords(texts: Sequence[str], membership: Any, top: int = 10) -> list[list[str]]:
    """Each concept's keywords, best first. A concept without resources has none.

    `membership` is a NumPy or SciPy matrix of resources × concepts, of weights that are not negative. Where
    any is above 1, all are scaled down.
    """
    weights = csr_array(membership, dtype=np.float64)
    if weights.ndim != 2 or weights.shape[0] != len(texts):
        raise InputError(f"expected a row for each of {len(texts)} texts, and got the shape {weights.shape}")
    if not (np.isfinite(weights.data) & (weights.data >= 0)).all():
        raise InputError("the weights must be finite, and not negative")
    terms = Terms(texts)
    words = np.flatnonzero(terms.is_word)
    scores = distinction(terms.counts[:, words], weights / weights.data.max(initial=1))
    ranked = []
    for start, end in zip(scores.indptr, scores.indptr[1:], strict=False):
        found = words[scores.indices[start:end]]
        best = np.lexsort((found, -scores.data[start:end]))[: max(top, 0)]
        ranked.append([terms.words[term] for term in found[best]])
    return ranked
