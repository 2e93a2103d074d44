"""The EM loop that every model shares."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from linkify.columnar.arrays import Floats

Step = Callable[[Floats], tuple[float, Floats]]
"""An E-step and an M-step: from parameters on a log scale, their objective and the next parameters."""

MAX_ITERATIONS = 1_000
TOLERANCE = 1e-4
RELATIVE_TOLERANCE = 1e-9
_CLEARLY_BETTER = 5.0
_BOUND = 30.0
_WORK, _FEWEST_STEPS = 16_000_000, 19


@dataclass(frozen=True)
class FitResult:
    parameters: Floats
    objectives: list[float]
    """The objective after each step."""
    iterations: int
    converged: bool


def fit_em(step: Step, start: Floats, limit: int = MAX_ITERATIONS) -> FitResult:
    """Iterate until the objective stops rising.

    EM converges slowly along ridges, so every two steps are extrapolated (SQUAREM, Varadhan and Roland 2008). An
    extrapolation is kept only if it does at least as well as the plain step: the objective never falls.
    """
    objective, ahead = step(start)
    here, objectives, iterations, reach = start, [objective], 1, 4.0
    while iterations < limit:
        before = objectives[-1]
        objective, further = step(ahead)
        move, bend = ahead - here, further - 2 * ahead + here
        length = min(max(float(np.sqrt((move @ move) / (bend @ bend + 1e-300))), 1.0), reach)
        _, extrapolated = step(np.clip(here + 2 * length * move + length**2 * bend, -_BOUND, _BOUND))
        extrapolated_objective, beyond = step(extrapolated)
        iterations += 3
        objectives.append(objective)
        if extrapolated_objective >= objective:
            objectives.append(extrapolated_objective)
            here, ahead, reach = extrapolated, beyond, max(reach, 4 * length)
        else:
            here, ahead, reach = ahead, further, max(length / 4, 1.0)
        if objectives[-1] - before < _tolerance(before):
            return FitResult(here, objectives, iterations, True)
    return FitResult(here, objectives, iterations, False)


def best_of_starts(
    step: Step, starts: Iterable[Floats], log_prior: Callable[[Floats], float], limit: int = MAX_ITERATIONS
) -> FitResult:
    """The best of the local maxima reached from these starts.

    A later start wins only if it also explains the votes clearly better than the first. Where the votes fit two
    opposite solutions equally well, the weak prior alone should not decide.
    """

    def likelihood(fitted: FitResult) -> float:
        return fitted.objectives[-1] - log_prior(fitted.parameters)

    first, *others = (fit_em(step, start, limit) for start in starts)
    better = [fitted for fitted in others if likelihood(fitted) > likelihood(first) + _CLEARLY_BETTER]
    return max([first, *better], key=lambda fitted: fitted.objectives[-1])


def most_steps(rows: int) -> int:
    """An iteration limit that keeps a fit on many rows from taking much longer than one on few."""
    return min(max(_WORK // max(rows, 1), _FEWEST_STEPS), MAX_ITERATIONS)


def _tolerance(objective: float) -> float:
    return max(TOLERANCE, RELATIVE_TOLERANCE * abs(objective))
