"""A latent class model that separates true tags from the actors' shared mistakes.

Where actors err together, two classes can explain a shared mistake only by calling it true. So the pairs that
actors said yes or no to are fitted with three latent classes: plainly false, false but often tagged, and clearly
true (the clear class). Each actor has a rate of yes in each class, shrunk toward that of all actors.

The parameters are the log of the classes' shares, then the logits of the rates, as actors × classes.
"""

import numpy as np
from scipy.special import log_expit, log_softmax, logit

from linkify.columnar.arrays import Floats
from linkify_combiner.engine.evidence import Evidence, Tally
from linkify_combiner.engine.fitting import fit_em, most_steps
from linkify_combiner.engine.methods.auto.channels import PRIOR_ANSWERS


def fit(evidence: Evidence, count: Floats, weight: Floats, merit: Floats) -> tuple[Floats, Floats]:
    """Fit the classes, and return `SharedErrors.class_odds` and `SharedErrors.class_answers`.

    `count` is the number of pairs to fit in each pattern, `weight` each actor's effective count, and `merit` how
    far each actor is believed at the start.
    """
    nothing = np.zeros_like(evidence.heard.blocks)

    def answers(classes: Floats) -> Floats:
        return np.stack([evidence.answers(Tally(count * one, nothing)) for one in classes], axis=-1)

    # At the start, a pair's class says whether none, some or all of three draws from its votes are yeses.
    share = evidence.share_of_yes(merit)
    start = np.stack([(1 - share) ** 3, 3 * share * (1 - share), share**3])
    yes, no = weight @ answers(start) + 1
    prior_yes, prior_no = PRIOR_ANSWERS * yes / (yes + no), PRIOR_ANSWERS * no / (yes + no)

    def maximise(classes: Floats) -> Floats:
        yes, no = answers(classes)
        rates = logit((yes + prior_yes) / (yes + no + PRIOR_ANSWERS))
        return np.concatenate([np.log(classes @ count + 1), rates.ravel()])

    def log_chances(parameters: Floats) -> tuple[Floats, Floats, Floats]:
        """The log probability of each class; then those of a no and of a yes, each as actors × classes."""
        rates = parameters[3:].reshape(-1, 3)
        return (
            log_softmax(parameters[:3]),
            log_expit(-rates) * weight[:, None],
            log_expit(rates) * weight[:, None],
        )

    def expect(parameters: Floats) -> tuple[float, Floats]:
        shares, no, yes = log_chances(parameters)
        joint = np.stack([shares[at] + evidence.tally(yes[:, at], no[:, at]).patterns for at in range(3)])
        top = joint.max(axis=0)
        joint = np.exp(joint - top)
        total = joint.sum(axis=0)
        log_prior = shares.sum() + (yes @ prior_yes + no @ prior_no).sum()
        return float(count @ (top + np.log(total)) + log_prior), joint / total

    def step(parameters: Floats) -> tuple[float, Floats]:
        objective, classes = expect(parameters)
        return objective, maximise(classes)

    parameters = fit_em(step, maximise(start), most_steps(3 * len(count))).parameters
    classes = expect(parameters)[1]
    levels = (classes @ (count * share)) / (classes @ count + 1e-9)
    *others, clear = np.argsort(levels, kind="stable")
    shares, no, yes = log_chances(parameters)
    chances = np.stack([no, yes], axis=1)
    return shares[clear] - shares[others], chances[..., [clear]] - chances[..., others]
