"""Fit the prior that `auto` ships with: what the votes of actors that err together are usually worth.

python -m benchmarks.prior

It prints the coefficients with each subject left out in turn, then those of all subjects, which belong in
engine/methods/auto/prior.py. It fails if that file has others.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from benchmarks import panels
from benchmarks.panels import Panel
from linkify.columnar.arrays import Floats, distinct_rows
from linkify.consensus.score_traits import traits_of
from linkify.consensus.tensor import Votes
from linkify_combiner.engine import Method
from linkify_combiner.engine.choices import Choices
from linkify_combiner.engine.evidence import Evidence
from linkify_combiner.engine.methods.auto import any_of, one_of
from linkify_combiner.engine.methods.auto.prior import SHIPPED, Line, Prior
from linkify_combiner.engine.methods.auto.reviews import TrainingSet, regress

FITTED = {
    "tags": ("intercept", "base", "support", "number", "density"),
    "answers": ("intercept", "pooled"),
    "picks": ("base", "pooled"),
    "scored_picks": ("intercept", "pooled", "support", "number"),
}
ZERO = Prior(Line(), Line(), Line(), Line(), 0.0, Line())
MOST_PAIRS = 200_000
"""Of a `one-of` set, whose every pair is an example."""
EXAMPLES = 2_000
"""Each set weighs as much as this many examples, and so do its variants together,
 against a prior of 0 ± 10 on each coefficient."""


@dataclass(frozen=True)
class Examples:
    """The log odds are linear in the coefficients: `offset`, plus `table.terms` times them."""

    subject: str
    weight: float
    offset: Floats
    table: TrainingSet


def variants(panel: Panel) -> Iterator[Panel]:
    """Other panels that users bring, made from a real one: fewer taggers, no scores, first guesses, overuse."""
    random, votes, coverage = np.random.default_rng(0), panel.tensor.votes, panel.tensor.coverage
    actors, _, concepts = panel.tensor.shape
    for size in (2, 3, 4):
        yield panel.of_actors(np.isin(np.arange(actors), random.choice(actors, size, replace=False)))
    yield panel.with_tensor(votes=replace(votes, score=np.full_like(votes.score, np.nan)))
    yield panel.with_tensor(votes=votes[traits_of(np.empty(0), votes.actor, votes)[:, 2] == 0])
    for concept in random.choice(concepts, 3, replace=False):
        looks = coverage[random.random(len(coverage)) < random.uniform(0.1, 0.5)]
        yes, scores = np.ones(len(looks), np.bool_), random.choice(votes.score, len(looks)) / 2
        votes += Votes(looks.actor, looks.resource, np.full(len(looks), concept, np.int32), yes, scores)
    yield panel.with_tensor(votes=votes[distinct_rows(votes.resource, votes.concept, votes.actor)])


def examples(panel: Panel, line: str, weight: float = EXAMPLES, names: Sequence[str] = ()) -> Examples:
    log_odds: Callable[[Prior], Floats]
    if panel.tensor.one_of:
        choices, concepts = Choices.of(panel.tensor), len(panel.tensor.concepts)
        picks = one_of.Fitted(choices)
        graded = np.flatnonzero((panel.true.sum(axis=1) == 1) & choices.heard)
        graded = graded[:: 1 + len(graded) * concepts // MOST_PAIRS]
        true, contest = panel.true[graded].ravel(), graded.repeat(concepts)

        def log_odds(prior: Prior) -> Floats:
            cells, others = picks.log_weights(picks.weights(prior))
            table = np.tile(others, (len(panel.true), 1))
            table[choices.resource, choices.concept] = cells
            return table[graded].ravel()
    else:
        fitted = any_of.Fitted(Evidence.of(panel.tensor))
        at = fitted.evidence.cells.resource, fitted.evidence.cells.concept
        contest = np.flatnonzero(panel.known[at] & fitted.evidence.voted[fitted.evidence.cells.pattern])
        true = panel.true[at][contest]

        def log_odds(prior: Prior) -> Floats:
            return fitted.log_odds(fitted.weights(prior))[contest]

    offset = log_odds(ZERO)
    terms = [
        log_odds(ZERO._replace(**{line: Line(**{name: 1.0})})) - offset for name in names or FITTED[line]
    ]
    others = np.full(len(true), 0.0 if panel.tensor.one_of else 1.0)
    return Examples(
        panel.subject, weight, offset, TrainingSet(contest, true, contest, others, np.column_stack(terms))
    )


def real_taggers() -> list[Panel]:
    return [panel for panel in panels.taggers() if panel.name not in panels.GENERATED]


@cache
def training_sets() -> dict[str, list[Examples]]:
    tags = [examples(panel, "tags") for panel in (*real_taggers(), panels.standards_by_words())]
    for made in (list(variants(panel)) for panel in real_taggers()):
        tags += [examples(panel, "tags", EXAMPLES / len(made)) for panel in made]
    picked = [panel.with_tensor(one_of=True) for panel in real_taggers()]
    return {
        "tags": tags,
        "answers": [examples(panel, "answers") for panel in panels.crowds() if not panel.tensor.one_of],
        "picks": [examples(panel, "picks") for panel in panels.crowds() if panel.tensor.one_of],
        "scored_picks": [examples(panel, "scored_picks") for panel in picked],
    }


@cache
def fit_line(line: str, without: str | None) -> Line:
    sets = [one for one in training_sets()[line] if one.subject != without]
    if without and len(sets) == len(training_sets()[line]):
        return fit_line(line, None)
    return line_of(sets, FITTED[line])


def line_of(sets: Sequence[Examples], names: Sequence[str]) -> Line:
    weight = [np.full(len(one.table), one.weight / len(np.unique(one.table.contest))) for one in sets]
    table = TrainingSet.joined(
        [replace(one.table, contest=one.table.contest + (at << 32)) for at, one in enumerate(sets)]
    )
    offset = np.concatenate([one.offset for one in sets])
    least = np.where(np.array(names) == "intercept", -np.inf, 0)  # No predictor may count in reverse.
    coefficients = 10 * regress(10 * table.terms, offset, table, np.concatenate(weight), least)[0]
    return Line(**dict(zip(names, coefficients.round(2).tolist(), strict=True)))


@cache
def fit(without: str | None = None) -> Prior:
    """The prior from every subject but this one."""
    prior = Prior(*(fit_line(line, without) for line in FITTED), 0.0)
    rates = [unvoted_rate(panel, prior) for panel in real_taggers() if panel.subject != without]
    return prior._replace(unvoted=round(float(np.median(rates)), 2))


_FITTED: dict[str, any_of.Fitted] = {}


def unvoted_rate(panel: Panel, prior: Prior) -> float:
    if panel.name not in _FITTED:
        _FITTED[panel.name] = any_of.Fitted(Evidence.of(panel.tensor))
    fitted = _FITTED[panel.name]
    cells = fitted.evidence.cells
    missed = panel.true.sum() - panel.true[cells.resource, cells.concept].sum()
    return float(missed / fitted.all_false(fitted.log_odds(fitted.weights(prior))).sum())


def auto_without(subject: str) -> Method:
    """`auto` as it would be had this subject never been seen."""
    prior = fit(subject)
    return Method(partial(any_of.estimate, prior=prior), partial(one_of.rank, prior=prior), learns=True)


def main() -> int:
    for subject in sorted({one.subject for sets in training_sets().values() for one in sets}):
        prior = fit(subject)
        print(f"Without {subject}:", *(list(line) for line in prior[: len(FITTED)]), prior.unvoted)
    print(f"\nSHIPPED = {fit()}")
    return 0 if np.allclose(np.hstack(fit()), np.hstack(SHIPPED), atol=0.02) else 1


if __name__ == "__main__":
    sys.exit(main())
