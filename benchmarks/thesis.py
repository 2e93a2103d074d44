"""The thesis's experiment: how close a method comes to a decoder that is told the true parameters.

python -m benchmarks.thesis [--trials N] [--seed N] [--method NAME] [--plot FILE]
"""

import argparse
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from linkify_combiner import combine
from testkit.synthetic import world

RESOURCES, CONCEPTS = 1_000, 30
PANELS = (3, 5)
MAX_ERRORS = [step / 20 for step in range(11)]


@dataclass(frozen=True)
class Point:
    """Means over the trials. An error is the share of all pairs that are decided wrongly."""

    actors: int
    max_error: float
    error: float
    ideal: float
    majority: float
    iterations: float

    @property
    def within_bound(self) -> bool:
        return self.error <= max(1.05 * self.ideal, self.ideal + 0.0005)


def measure(actors: int, max_error: float, trials: int, seed: int, method: str = "em") -> Point:
    rows = []
    for trial in range(trials):
        made = world([seed, actors, round(100 * max_error), trial], actors, RESOURCES, CONCEPTS, max_error)
        result = combine(made.votes, method)
        decisions = result.to_dense() > 0.5, made.ideal(), combine(made.votes, "majority").to_dense() > 0.5
        rows.append([*(np.mean(decided != made.truth) for decided in decisions), result.fit.iterations])
    return Point(actors, max_error, *np.mean(rows, axis=0).tolist())


def plot(points: list[Point], method: str, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 3.4), layout="constrained")
    *error_axes, effort = figure.subplots(1, len(PANELS) + 1)
    for axes, actors, marker in zip(error_axes, PANELS, "os", strict=True):
        own = [point for point in points if point.actors == actors]
        axes.plot(MAX_ERRORS, [point.majority for point in own], "^-", color="#d55e00", label="majority")
        axes.plot(MAX_ERRORS, [point.error for point in own], "o-", color="#0072b2", label=method)
        axes.plot(MAX_ERRORS, [point.ideal for point in own], "k--", label="ideal decoder")
        axes.set(title=f"{actors} actors", ylabel="Share of pairs wrong")
        effort.plot(MAX_ERRORS, [point.iterations for point in own], marker=marker, label=f"{actors} actors")
    error_axes[1].sharey(error_axes[0])
    error_axes[0].set_ylim(0, 1.05 * max(point.majority for point in points))
    effort.set(title=f"Iterations of {method}", ylabel="E-steps of the winning start", ylim=(0, None))
    for axes in figure.axes:
        axes.set_xlabel("Actors' maximum error rate")
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False)
    figure.savefig(path, dpi=90)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--seed", type=int, default=2014)
    parser.add_argument("--method", default="auto")
    parser.add_argument("--plot", type=Path, help="write the plots to this image file")
    options = parser.parse_args()
    print(f"| Actors | Maximum error | Majority | `{options.method}` | Ideal | Iterations | Within bound |")
    print("|---" * 7 + "|")
    points = []
    for actors in PANELS:
        for max_error in MAX_ERRORS:
            point = measure(actors, max_error, options.trials, options.seed, options.method)
            points.append(point)
            errors = " | ".join(f"{error:.4f}" for error in (point.majority, point.error, point.ideal))
            verdict = "yes" if point.within_bound else "NO"
            print(
                f"| {actors} | {max_error:.2f} | {errors} | {point.iterations:.0f} | {verdict} |", flush=True
            )
    if options.plot:
        plot(points, options.method, options.plot)
    return 0 if all(point.within_bound for point in points) else 1


if __name__ == "__main__":
    sys.exit(main())
