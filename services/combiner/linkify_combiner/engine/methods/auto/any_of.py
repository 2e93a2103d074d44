"""`auto` where any number of concepts may apply.

    log odds = (1 - D) base rate + sum of (1 - d[i]) EM's evidence from actor i + D prior

d[i] is the dependence of actor i, and D the highest among the actors that judged the pair. The prior is linear: in
the support and the number of the yeses where actors choose among concepts, and in the evidence for the clear class
where they say yes or no. Reviews then correct the sum.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.special import expit, log_expit, logit

from linkify.columnar.arrays import Floats
from linkify.consensus.tensor import Votes
from linkify.weights import Correction, Scores, SharedErrors, Weights
from linkify_combiner.engine.evidence import Evidence, Tally
from linkify_combiner.engine.grouping import cell_starts, run_numbers, sums_by
from linkify_combiner.engine.method import Estimate
from linkify_combiner.engine.methods.auto import classes, copies, dependence, included, reviews, scores
from linkify_combiner.engine.methods.auto.channels import PRIOR_ANSWERS, Model
from linkify_combiner.engine.methods.auto.prior import SHIPPED, Line, Prior
from linkify_combiner.engine.panel import BENEFIT_OF_DOUBT


def estimate(evidence: Evidence, prior: Prior = SHIPPED) -> Estimate:
    panel, cells = Fitted(evidence), evidence.cells
    fit, weights, counts = panel.fit, panel.weights(prior), panel.channels.weight
    em, concept_term = panel.channels.log_odds(panel.own, panel.model.shift(weights.overuse))
    rulings = _training_rulings(evidence)
    if not (weights.scores or rulings.any()):
        return Estimate(
            expit(em.patterns),
            em.blocks,
            concept_term,
            fit.iterations,
            fit.converged,
            weights=weights,
            counts=counts,
        )

    log_odds, precision = panel.log_odds(weights), 0.0
    if rulings.any():
        ruled = np.flatnonzero(rulings[cells.pattern])
        one, terms = np.ones(len(ruled)), Correction.terms(log_odds[ruled])
        examples = reviews.TrainingSet(ruled, rulings[cells.pattern[ruled]] > 0, ruled, one, terms)
        doubt = included.doubt(panel.included, panel.merit, len(np.unique(cells.resource[ruled])))
        correction, precision = reviews.refit(panel.traits, examples, doubt)
        log_odds = correction.of(log_odds) + panel.traits.sums(correction.slopes)
        weights = replace(weights, correction=correction)

    block_term = panel.unvoted(em.blocks, concept_term, log_odds, prior)
    # A covered pair with no yes gets the same log odds whether its noes are explicit or implied by coverage,
    # unless an included tagger lists it as a runner-up.
    unvoted_cells = np.flatnonzero(~evidence.voted[cells.pattern])
    log_odds[unvoted_cells] = (
        block_term[evidence.block[cells.pattern[unvoted_cells]]] + concept_term[cells.concept[unvoted_cells]]
    )
    log_odds[unvoted_cells] += panel.runners_up()[unvoted_cells]
    degree = float(np.average(panel.degree.patterns, weights=evidence.count + 1e-9)) if len(log_odds) else 0.0
    return Estimate(
        expit(log_odds),
        block_term,
        concept_term,
        fit.iterations,
        fit.converged,
        per_cell=True,
        weights=weights,
        counts=counts,
        dependence=panel.degree.patterns,
        measured=evidence.tally(panel.included, np.zeros_like(panel.included)).patterns > 1,
        uncertainty=reviews.uncertainty(degree, precision),
    )


class Fitted:
    """The model fitted to the votes alone, before the shipped prior and the reviews are applied."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.model = evidence, Model(evidence, copies.any_of(evidence))
        self.channels, self.fit = self.model.channels, self.model.fit()
        self.own, self.overuse = self.model.split(self.fit.parameters)
        _, self.find, self.add = self.channels.split(self.own)
        self.true = self.channels.expect(self.own, self.model.shift(self.overuse))[1]
        self.merit = np.maximum(self.find - self.add, 1e-3) * self.channels.weight
        self.included = included.actors(evidence.tensor) & self.channels.weighed
        self.dependence = self._dependence()
        self.degree = evidence.highest(self.dependence)
        # Under coverage, actors choose among the concepts. Elsewhere, or with only one, they are asked yes or no.
        self.asked = (self.degree.blocks.take(evidence.block) == 0) | (self.channels.concepts == 1)

    def _dependence(self) -> Floats:
        evidence, channels, heard = self.evidence, self.channels, self.evidence.heard_pairs
        # Leave out overused concepts, which have rates of their own, and the pairs that experts have settled.
        plain = ~np.isin(evidence.concept, self.model.overused) & (evidence.ruling.patterns == 0)
        em, concept_term = channels.log_odds(self.own)
        left_out = np.where(np.isin(np.arange(channels.concepts), self.model.overused), -np.inf, 0)
        unvoted = (
            channels.unvoted.sums(np.zeros_like(em.blocks), left_out).blocks * 2
        )  # At log odds 0 each pair sums to 1/2, so doubling gives the number of pairs.
        true = Tally(
            self.true.patterns * plain, channels.unvoted.sums(em.blocks, concept_term + left_out).blocks
        )
        false = Tally(heard.patterns * plain - true.patterns, unvoted - true.blocks)
        rates = [(false, expit(self.add)), (true, expit(self.find))]
        residuals = dependence.any_of(evidence, self.model.weight, rates)
        if (scoring := dependence.scoring(evidence.tensor)).any():
            unanimous = (evidence.yeses == evidence.answer_counts.patterns).take(evidence.cells.pattern)
            scoring *= dependence.score_dependence(self.traits, unanimous)
        guessing = dependence.guessing(evidence)
        return dependence.degrees(
            evidence.tensor, residuals, channels.weight, self.merit, self.model.kinds, scoring, guessing
        )

    @cached_property
    def traits(self) -> scores.Traits:
        votes, weighed = self.evidence.tensor.votes, self.channels.weighed[self.evidence.tensor.votes.actor]
        cell, cells = run_numbers(cell_starts(votes))[weighed], len(self.evidence.cells.pattern)
        return scores.Traits.of(votes[weighed], cell, len(self.merit), cells)

    @cached_property
    def _weighed_votes(self) -> Votes:
        votes = self.evidence.tensor.votes
        return votes[self.channels.weighed[votes.actor]]

    @cached_property
    def _confidence(self) -> Floats:
        """Lines that give an included tagger's confidence from a vote's traits. Other actors have their support."""
        votes = self._weighed_votes
        lines = self.traits.regress(included.confidence(votes), votes.yes, np.zeros((2, 3)), 1e-3)
        return np.where(self.included[:, None, None], lines, self._support[0])

    def runners_up(self) -> Floats:
        """What each cell's log odds gain if an included tagger lists it as a runner-up."""
        lifts = np.zeros(self.traits.shape[1])
        if self.included.any():
            votes = self._weighed_votes
            each = included.lift(votes, self.channels.concepts) * self.included[votes.actor]
            np.maximum.at(lifts, self.traits.cell, each)
        return lifts

    @cached_property
    def _support(self) -> tuple[Floats, Floats]:
        judges = self.evidence.tally(self.merit, self.merit).patterns
        return self.traits.support(self.merit, judges.take(self.evidence.cells.pattern))

    @cached_property
    def _classes(self) -> tuple[Floats, Floats]:
        asked = self.evidence.voted & self.asked & (self.degree.patterns > 0)
        if not asked.any():
            return np.zeros(2), np.zeros((len(self.merit), 2, 2))
        return classes.fit(self.evidence, self.evidence.count * asked, self.channels.weight, self.merit)

    def weights(self, prior: Prior) -> Weights:
        weights, votes = self.model.weights(self.fit.parameters), self.evidence.tensor.votes
        if not self.dependence.any() and np.isnan(votes.score[self.channels.weighed[votes.actor]]).all():
            return weights
        support, centred = self._support
        gap = (expit(self.find) - expit(self.add)) @ self.merit / max(self.merit.sum(), 1e-9)
        precision = self.channels.answers(self.true)[0] / np.maximum(self.channels.yes, 1)
        slopes = scores.to_log_odds(centred, gap, precision, self.channels.weight)
        weights = replace(weights, scores=Scores(self.traits.knots, slopes))
        if not self.dependence.any():
            return weights

        (class_odds, class_answers), part = self._classes, self.dependence / self.dependence.max()
        tags = prior.tags
        if (
            ours := self.included
            @ (self.merit * part)
            / (self.merit @ (part * (self.evidence.has_coverage | self.included)) + 1e-12)
        ):
            tags = Line(*((1 - ours) * np.array(tags) + ours * np.array(prior.included)))
            support = tags.support * support + tags.confidence * self._confidence
            tags = tags._replace(support=1.0)
        lines = tags, prior.answers
        overused = np.append(self.model.looks, 0) * (self.overuse.rates if self.overuse else 0)
        genuine = np.log1p(-overused / (np.maximum(np.append(self.model.yeses, 0), overused) + PRIOR_ANSWERS))
        resources, concepts = (
            np.count_nonzero(np.bincount(votes.resource)),
            np.count_nonzero(self.model.yeses),
        )
        density = -min(2.5 * int(concepts) / max(int(resources + concepts), 1), 1)
        # An actor whose answers carry little information counts as a fraction of an actor.
        shared = SharedErrors(
            self.dependence,
            np.array([line.intercept + line.density * density + line.base * genuine for line in lines]),
            np.array([[line.pooled, line.support, line.number] for line in lines]),
            class_odds,
            class_answers * part[:, None, None],
            np.minimum(self.merit / 2, self.channels.weight) * part,
            support,
            self.merit * part,
        )
        return replace(weights, shared=shared, answers=self._with_minimum_for_people(weights.answers))

    def _with_minimum_for_people(self, answers: Floats) -> Floats:
        """`answers`, with a minimum weight for the votes of people who have no coverage.

        EM believes dependent taggers, and so takes a person who corrects them to be wrong. Such a person's votes
        keep the benefit of the doubt until reviews say otherwise.
        """
        people = np.array([voter.kind == "person" for voter in self.evidence.tensor.actors])
        if not self.dependence[~people].any():
            return answers
        least = logit(BENEFIT_OF_DOUBT) * self.channels.weight
        heard = np.column_stack([np.minimum(answers[:, 0], -least), np.maximum(answers[:, 1], least)])
        return np.where((people & ~self.evidence.has_coverage)[:, None], heard, answers)

    def log_odds(self, weights: Weights) -> Floats:
        """The log odds of each cell, before the correction from reviews."""
        evidence, pattern = self.evidence, self.evidence.cells.pattern
        base = weights.base[self.channels.link_class // self.channels.concepts, evidence.concept]
        line, independent = self.asked.astype(np.intp), 1 - self.dependence
        no, yes = weights.answers.T * independent
        log_odds = (1 - self.degree.patterns) * base
        log_odds += evidence.tally(yes, no).patterns + self.model.shift(weights.overuse, independent)
        by_cell: Floats = log_odds.take(pattern)
        if weights.scores:
            by_cell += self.traits.sums(weights.scores.slopes * independent[:, None, None])
        if shared := weights.shared:
            each = zip(shared.class_odds, shared.class_answers.T, strict=True)
            clear = -np.logaddexp(*(-odds - evidence.tally(yes, no).patterns for odds, (no, yes) in each))
            counts, merits = (evidence.tally(x, x).patterns.clip(1) for x in (shared.counts, shared.merits))
            on_clear, on_support, on_yeses = shared.factors[line].T
            yeses = evidence.tally(shared.counts, 0 * shared.counts).patterns
            prior = shared.base[line, evidence.concept]
            # The prior was fitted to tags that dependent actors chose. With less than one whole yes from them, it
            # falls toward the base rate.
            prior -= ~self.asked * (1 - yeses).clip(0) * (prior - base).clip(0)
            prior += on_clear * clear / np.sqrt(counts) + on_yeses * np.log(yeses.clip(1))
            support = self.traits.sums(shared.support * shared.merits[:, None, None])
            by_cell += (self.degree.patterns * prior).take(pattern)
            by_cell += (self.degree.patterns * on_support / merits).take(pattern) * support
        return by_cell

    def all_false(self, log_odds: Floats) -> Floats:
        """For each resource with votes, the probability that all its voted pairs are false."""
        cells, resources = self.evidence.cells, len(self.evidence.tensor.resources)
        voted = self.evidence.voted[cells.pattern]
        chance = np.exp(sums_by(cells.resource, log_expit(-log_odds) * voted, resources))
        return chance * (sums_by(cells.resource, voted, resources) > 0)

    def unvoted(self, block_term: Floats, concept_term: Floats, log_odds: Floats, prior: Prior) -> Floats:
        """Each block's term for its pairs without a vote. Dependent actors also miss the same tags, which EM takes
        to be all but impossible. Such tags are expected where the voted ones are likely to be false."""
        evidence, blocks, degree = self.evidence, self.evidence.blocks, self.degree.blocks
        if not degree.any():
            return block_term
        chance, in_review = self.all_false(log_odds), evidence.ruling.blocks < 0
        expected = sums_by(blocks.profile, chance, blocks.shape[0])
        missed = evidence.count @ (
            in_review[evidence.block] & (evidence.ruling.patterns > 0) & ~evidence.voted
        )
        reviewed = (in_review & (degree > 0)).reshape(blocks.shape).any(axis=1)
        rate = (PRIOR_ANSWERS * prior.unvoted + missed) / (PRIOR_ANSWERS + expected @ reviewed)
        odds = (rate * expected / blocks.profile_size / np.exp(concept_term).sum()).repeat(blocks.shape[1])
        with np.errstate(divide="ignore"):
            mixed: Floats = np.logaddexp(np.log1p(-degree) + block_term, np.log(degree * odds + 1e-300))
        return np.where(degree > 0, mixed, block_term)


def _training_rulings(evidence: Evidence) -> Floats:
    """For each pattern, the experts' ruling if it is fit to train on, else 0.

    Rulings from reviews always are. An expert's single votes are a fair sample only if it gives both answers: one
    that nearly always says yes, as a book's authors do, shows true links and none of the false. A pair that only an
    expert voted on is left out too, since it is listed because it is true.
    """
    panel = evidence.panel
    if not panel.experts.any():
        return np.zeros(len(evidence.count))
    reviewed = (evidence.blocks.looked @ panel.experts.astype(float) > 0).take(evidence.block)
    apart = (evidence.votes.T @ evidence.count).reshape(-1, 4)[:, :2]
    fair = panel.experts & (50 * apart.min(axis=1) > apart.sum(axis=1))
    sampled = reviewed | (evidence.tally(fair, fair).patterns > 0)
    rulings: Floats = evidence.ruling.patterns * (sampled & evidence.voted)
    return rulings
