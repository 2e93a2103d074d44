"""How many reviews lift F1 by 0.05, in the queue's order and at random; and whether the audit's intervals hold.

python -m benchmarks.reviews [--set physics] [--trials N]
"""

import argparse
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from linkify.arrays import Ints
from linkify.offline import to_tensor
from linkify.result import Result
from linkify.tensor import Tensor
from linkify.votes_file import read_votes
from linkify_combiner import engine
from linkify_combiner.assessment import assess
from linkify_combiner.evaluation import Scores, Truth
from tests.harness.servers import DATA

LIFT, ROUND = 0.05, 40


class Desk:
    """A reviewer who knows the truth."""

    def __init__(self, everything: Tensor) -> None:
        self.everything = everything
        self.expert = np.array([voter.expert for voter in everything.actors])
        theirs = self.only(np.empty(0, np.intp))
        self.truth = Truth.of(
            replace(everything, votes=everything.votes[self.expert[everything.votes.actor]]), theirs
        )

    def only(self, reviewed: Ints) -> Tensor:
        votes, coverage = (
            rows[~self.expert[rows.actor] | np.isin(rows.resource, reviewed)]
            for rows in (self.everything.votes, self.everything.coverage)
        )
        return replace(self.everything, votes=votes, coverage=coverage)

    def run(self, reviewed: Ints) -> tuple[Result, Scores]:
        result = engine.run(self.only(reviewed))
        return result, self.truth.score(result.pairs)

    def reviews_needed(self, choose: Callable[[Result, Ints], Ints]) -> float:
        """F1 is over all resources, the reviewed ones too. It is interpolated within the last round."""
        reviewed = np.empty(0, np.intp)
        result, scores = self.run(reviewed)
        goal = scores.f1 + LIFT
        while scores.f1 < goal:
            before, reviewed = scores.f1, np.append(reviewed, choose(result, reviewed)[:ROUND])
            result, scores = self.run(reviewed)
        return len(reviewed) - ROUND * (scores.f1 - goal) / (scores.f1 - before)

    def renamed(self, trial: int) -> "Desk":
        """The same votes with another random audit, which follows from the resources' names."""
        return Desk(
            replace(self.everything, resources=[f"{name} {trial}" for name in self.everything.resources])
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", default="physics")
    parser.add_argument("--trials", type=int, default=5)
    arguments = parser.parse_args()
    folder = DATA / "algorithms" / arguments.set
    desk = Desk(to_tensor(read_votes(folder / "votes.csv"), reviewed=read_votes(folder / "truth.csv")))
    resources, trials = len(desk.everything.resources), range(arguments.trials)

    def at_random(trial: int) -> float:
        order = np.random.default_rng(trial).permutation(resources)
        return desk.reviews_needed(lambda _, done: order[len(done) :])

    def doubtful_only(result: Result, _: Ints) -> Ints:
        queue = assess(result).queue
        return queue.resource[queue.reason == 0]

    random = np.mean([at_random(trial) for trial in trials])
    queue = np.mean(
        [
            desk.renamed(trial).reviews_needed(lambda result, _: assess(result).queue.resource)
            for trial in trials
        ]
    )
    for name, needed in (
        ("random order", random),
        ("the queue", queue),
        ("the queue without its audit", desk.reviews_needed(doubtful_only)),
    ):
        print(f"{name:30}{needed:6.0f} reviews  {needed / random:.2f}")

    held = []
    for trial in range(8 * arguments.trials):
        other = desk.renamed(trial)
        result, scores = other.run(assess(other.run(np.empty(0, np.intp))[0]).queue.resource[:600])
        quality = assess(result).report.quality
        shares = (quality.precision, scores.precision), (quality.recall, scores.recall)
        held.append([(share.low <= true <= share.high, share.high - share.low) for share, true in shares])
    for name, (hits, width) in zip(("precision", "recall"), np.mean(held, axis=0), strict=True):
        print(
            f"after 600 reviews, {name}: {hits:.0%} of {len(held)} intervals hold the truth; width {width:.2f}"
        )


if __name__ == "__main__":
    main()
