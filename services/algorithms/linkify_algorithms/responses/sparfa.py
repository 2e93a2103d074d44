"""SPARFA's two forms: one finds concepts, and one checks tags. `factors` has the model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from linkify.columnar.arrays import Bools, Floats
from linkify.errors import InputError
from linkify_algorithms.responses import validation
from linkify_algorithms.responses.answers import Answers, Tags, check_size
from linkify_algorithms.responses.corrections import balanced, leading_factors
from linkify_algorithms.responses.evidence import Evidence, weigh
from linkify_algorithms.responses.factors import Factors
from linkify_algorithms.responses.logistic import log_loss

COUNTS = (1, 2, 3, 4, 6, 8, 12)
MOST_CONCEPTS = 50


@dataclass(frozen=True)
class Found:
    """P(correct) = σ(knowledge · loadingsᵀ + ease), with each concept's knowledge of variance 1."""

    resources: list[str]
    concepts: list[str]
    loadings: Floats
    """W, questions × concepts."""
    knowledge: Floats
    """C, students × concepts."""
    ease: Floats

    def columns(self) -> dict[str, Any]:
        rows, columns = np.nonzero(self.loadings)
        return {
            "resource": [self.resources[row] for row in rows],
            "concept": [self.concepts[column] for column in columns],
            "score": self.scores[rows, columns].round(4),
        }

    def keywords(self, texts: Sequence[str]) -> list[list[str]]:
        """Words for each concept, from each question's text."""
        from linkify_algorithms.naming import keywords

        return keywords(texts, self.scores, 6) if self.concepts else []

    @property
    def scores(self) -> Floats:
        """Each loading as a share of its question's largest."""
        scores: Floats = self.loadings / self.loadings.max(axis=1, keepdims=True, initial=1e-9)
        return scores


@dataclass(frozen=True)
class Finding:
    resource: str
    concept: str
    verdict: str
    """`contradicted`, `missing`, `confirmed`, or `open` for a tag on which the answers say little."""
    probability: float
    success: float
    company: float


@dataclass(frozen=True)
class Checked:
    resources: list[str]
    concepts: list[str]
    evidence: Evidence

    def findings(self) -> list[Finding]:
        """The given tags, the most suspect first, and then the missing ones, the likeliest first."""
        evidence = self.evidence
        verdicts = np.array(["open", "contradicted", "confirmed", "missing"], object)
        verdict = (
            evidence.contradicted
            + 2 * evidence.confirmed.astype(np.int8)
            + 3 * evidence.missing.astype(np.int8)
        )

        def listed(chosen: Bools, sign: int) -> list[Finding]:
            cells = np.argwhere(chosen)[np.argsort(sign * evidence.probability[chosen], kind="stable")]
            figures = evidence.probability, evidence.success, evidence.company
            return [
                Finding(
                    self.resources[j],
                    self.concepts[k],
                    verdicts[verdict[j, k]],
                    *(float(one[j, k]) for one in figures),
                )
                for j, k in cells.tolist()
            ]

        return listed(evidence.given, 1) + listed(evidence.missing, -1)

    def columns(self) -> dict[str, Any]:
        """As exported tags are, so that the table can be read as the mended tags."""
        found = self.findings()
        return {
            "resource": [one.resource for one in found],
            "concept": [one.concept for one in found],
            "probability": [round(one.probability, 6) for one in found],
            "accepted": [int(one.verdict != "contradicted") for one in found],
            "note": [one.verdict for one in found],
        }


def check_tags(answers: Answers, tags: Tags) -> Checked:
    answers = answers.without_copies(tags)
    support, concepts = tags.on(answers)
    return Checked(answers.resources, concepts, weigh(Factors(answers, support).fit()))


def find_concepts(answers: Answers, count: int | None = None) -> Found:
    """At most `count` concepts; by default, as many as best predict answers that were held back."""
    if count is None:
        count = 1
        if parts := validation.split(answers):
            fitted, held = parts
            logits = (unnamed(fitted, tried).logits(held.student, held.resource) for tried in COUNTS)
            count = COUNTS[validation.best_step(log_loss(one, held.correct) for one in logits)]
    if not 1 <= count <= MOST_CONCEPTS:
        raise InputError(f"expected from 1 to {MOST_CONCEPTS} concepts, found {count}")
    model = unnamed(answers, count)
    unit, loadings = np.sqrt(model.variance), model.loadings().toarray()
    # A concept whose knowledge has shrunk away, or that one question has alone, is no concept.
    real = ((loadings > 0).sum(axis=0) > 1) & (model.knowledge().std(axis=0) > 0.2 * unit)
    kept = np.flatnonzero(real)[np.argsort(-(loadings * unit).sum(axis=0)[real], kind="stable")]
    names = [f"factor-{number}" for number in range(1, len(kept) + 1)]
    return Found(
        answers.resources, names, (loadings * unit)[:, kept], (model.knowledge() / unit)[:, kept], model.ease
    )


def unnamed(answers: Answers, count: int, *, general: bool = False) -> Factors:
    """The fit with every loading free, from the leading singular vectors turned toward sparseness."""
    check_size(answers, count)
    means = (np.bincount(answers.resource, answers.correct, answers.shape[1]) + 0.5) / (answers.counts + 1)
    _, values, right = leading_factors(balanced(answers, answers.correct - means[answers.resource])[0], count)
    start = _varimax(right * values)
    start = (start * np.where((start**3).sum(axis=0) < 0, -1, 1)).clip(0)
    start /= np.maximum(np.quantile(start, 0.9, axis=0), start.max(axis=0) / 2) + 1e-12
    return Factors(answers, csr_array(np.ones(start.shape)), general=general, start=start).fit()


def _varimax(loadings: Floats) -> Floats:
    turned = loadings
    for _ in range(30):
        left, _, right = np.linalg.svd(loadings.T @ (turned**3 - turned * (turned**2).mean(axis=0)))
        turned = loadings @ left @ right
    return turned
