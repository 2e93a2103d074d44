"""The EM loop that every model shares."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from linkify.arrays import Floats

Step = Callable[[Floats], tuple[float, Floats]]
"""An E-step and an M-step: from parameters on a log scale, their objective and the next parameters."""

MAX_ITERATIONS = 1_000
TOLERANCE = 1e-4
RELATIVE_TOLERANCE = 1e-9
_CLEARLY_BETTER = 5.0
_BOUND = 30.0


@dataclass(frozen=True)
class Summit:
    parameters: Floats
    objectives: list[float]
    """The objective of every point on the way up."""
    iterations: int
    converged: bool


def climb(step: Step, start: Floats, limit: int = MAX_ITERATIONS) -> Summit:
    """Iterate until the objective stops rising.

    EM crawls along ridges, so every two steps are extrapolated (SQUAREM, Varadhan and Roland 2008). A leap
    is kept only if it does at least as well as the plain step: the objective never falls.
    """
    objective, ahead = step(start)
    here, objectives, iterations, reach = start, [objective], 1, 4.0
    while iterations < limit:
        before = objectives[-1]
        objective, further = step(ahead)
        move, bend = ahead - here, further - 2 * ahead + here
        length = min(max(float(np.sqrt((move @ move) / (bend @ bend + 1e-300))), 1.0), reach)
        _, landing = step(np.clip(here + 2 * length * move + length**2 * bend, -_BOUND, _BOUND))
        leap_objective, beyond = step(landing)
        iterations += 3
        objectives.append(objective)
        if leap_objective >= objective:
            objectives.append(leap_objective)
            here, ahead, reach = landing, beyond, max(reach, 4 * length)
        else:
            here, ahead, reach = ahead, further, max(length / 4, 1.0)
        if objectives[-1] - before < _tolerance(before):
            return Summit(here, objectives, iterations, True)
    return Summit(here, objectives, iterations, False)


def highest(
    step: Step, starts: Iterable[Floats], log_prior: Callable[[Floats], float], limit: int = MAX_ITERATIONS
) -> Summit:
    """The best of the local maxima reached from these starts.

    A later start wins only if it also explains the votes clearly better than the first. Where the votes fit
    two opposite stories equally well, a weak prior is no reason to leave the first start's.
    """

    def likelihood(summit: Summit) -> float:
        return summit.objectives[-1] - log_prior(summit.parameters)

    first, *others = (climb(step, start, limit) for start in starts)
    rivals = [summit for summit in others if likelihood(summit) > likelihood(first) + _CLEARLY_BETTER]
    return max([first, *rivals], key=lambda summit: summit.objectives[-1])


def _tolerance(objective: float) -> float:
    return max(TOLERANCE, RELATIVE_TOLERANCE * abs(objective))
