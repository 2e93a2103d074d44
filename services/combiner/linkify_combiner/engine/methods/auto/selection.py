"""Two states or three, with or without skill by concept: which the votes call for."""

import numpy as np

from linkify.arrays import Floats, distinct, row_keys
from linkify_combiner.engine.methods.auto.specialties import NO_SKILL, ByConcept, ConceptSkill
from linkify_combiner.engine.methods.auto.states import (
    PRIOR_ANSWERS,
    Fitted,
    ThreeStates,
    two_states,
    with_rates_near,
)
from linkify_combiner.engine.methods.em import Channels

LEAST_GAIN = 10.0
"""In log likelihood, on top of the charge for parameters."""


def best_fit(model: Channels) -> Fitted:
    plain, by_concept = two_states(model, NO_SKILL), ByConcept(model)
    three = ThreeStates(model, plain.parameters)
    rich = three.fit(NO_SKILL)

    def skill_of(fitted: Fitted) -> ConceptSkill:
        return by_concept.fit(fitted.log_odds, fitted.concept_term)

    def rival(start: Floats, skill: ConceptSkill) -> Fitted:
        """Two states, under as strong a prior as three have."""
        return two_states(with_rates_near(model, start), skill, start)

    gain = rich.likelihood - rival(plain.parameters, NO_SKILL).likelihood
    # Either model, where it is wrong, can show skill by concept that is not there. So both must show it.
    skill, plain_skill = skill_of(rich), skill_of(plain)
    if not (skill.specialties and plain_skill.specialties):
        return rich if _shares_mistakes(three, rich, gain) else plain

    # Without skill by concept, EM may have settled on the concepts where some actors are noisy.
    fresh = next(model.starts())
    rivals = rival(plain.parameters, plain_skill), rival(fresh, by_concept.fit(*model.log_odds(fresh)))
    best, skilled = max(rivals, key=lambda fitted: fitted.likelihood), three.fit(skill, rich.parameters)
    best = rival(best.parameters, skill_of(best))
    # Skill by concept is fitted freely enough to hide part of a gain that is real.
    remaining = skilled.likelihood - best.likelihood
    if _mostly_false(rich) and _shares_mistakes(three, skilled, max(remaining, (gain + remaining) / 2)):
        return skilled
    return two_states(model, skill_of(best), best.parameters)


def _mostly_false(fitted: Fitted) -> bool:
    temptation = fitted.weights.temptation
    return temptation is not None and bool(temptation.truth[0] < 0.5)


def _shares_mistakes(three: ThreeStates, fitted: Fitted, gain: float) -> bool:
    """Whether the third state earns its place, is mostly false, and is no mere set of concepts."""
    if not _mostly_false(fitted) or gain < LEAST_GAIN:
        return False
    clear, tempting = three.masses(fitted)
    concept, either = three.model.evidence.concept, clear + tempting
    of_concept = np.bincount(concept, either) + 1e-12
    share, usual = np.bincount(concept, clear) / of_concept, clear.sum() / of_concept.sum()
    explained = np.average((share - usual) ** 2, weights=of_concept) / (usual * (1 - usual) + 1e-12)
    return bool(explained < 0.5) and gain > _price(three, fitted)


def _price(three: ThreeStates, fitted: Fitted) -> float:
    """BIC's charge for each actor's extra rate. An actor's votes on one resource are made together, and
    count as one piece of evidence."""
    model, votes = three.model, three.model.evidence.tensor.votes
    charge = float(np.log1p(three.chances(fitted) / PRIOR_ANSWERS) @ model.voice) / 2 + LEAST_GAIN
    counted = model.weighed[votes.actor]
    ballots = distinct(row_keys(votes.resource[counted], votes.actor[counted]))
    return charge * max(int(counted.sum()) / max(len(ballots), 1), 1)
