"""How many reviews lift F1, in the queue's order and at random; and whether the intervals hold.

python -m benchmarks.reviews [--set physics ...] [--trials N] [--only orders|intervals]
"""

import argparse
from collections.abc import Callable
from itertools import count, product

import numpy as np

from benchmarks.intervals import FIGURES, Coverage, Reviewer, doubtful, generated
from linkify.columnar.arrays import Ints
from linkify.consensus.result import Result
from linkify.votes.offline import to_tensor
from linkify.votes_file import read_votes
from linkify_combiner.assessment import assess
from testkit.servers import DATA

LIFTS, ROUND, ORDER_TRIALS = (0.05, 0.15), 40, 5
AUDITS = (20, 60, 200)
GENERATED = {"independent": 0.0, "correlated": 0.2}
"""The share of resources on which a generated panel's taggers are all misled."""


def panel(name: str) -> Reviewer:
    if name in GENERATED:
        return generated(0, shared=GENERATED[name])
    folder = DATA / "algorithms" / name
    return Reviewer(to_tensor(read_votes(folder / "votes.csv"), reviewed=read_votes(folder / "truth.csv")))


def reviews_needed(reviewer: Reviewer, choose: Callable[[Result], Ints], lift: float, trial: int) -> float:
    """F1 is over all resources, the reviewed ones too. It is interpolated within the last round."""
    reviewed = np.empty(0, np.intp)
    result = reviewer.run(reviewed, trial)
    before = f1 = reviewer.f1(result)
    goal = min(f1 + lift, 1)
    while f1 < goal:
        order = choose(result)
        if not len(fresh := order[~np.isin(order, reviewed)]):
            return np.inf
        reviewed = np.append(reviewed, fresh[:ROUND])
        result = reviewer.run(reviewed, trial)
        before, f1 = f1, reviewer.f1(result)
    return len(reviewed) - ROUND * (f1 - goal) / max(f1 - before, 1e-9)


def print_orders(reviewer: Reviewer) -> None:
    dice = np.random.default_rng(0)
    orders = {
        "Random": lambda result: dice.permutation(len(result.tensor.resources)),
        "The queue": lambda result: assess(result).queue.resource,
        "The queue without its audit": doubtful,
    }
    print("| Order |", *(f"Reviews for {lift} |" for lift in LIFTS), f"\n{'|---' * (1 + len(LIFTS))}|")
    for name, choose in orders.items():
        needed = [
            [reviews_needed(reviewer, choose, lift, trial) for lift in LIFTS] for trial in range(ORDER_TRIALS)
        ]
        print(f"| {name} |", *(f"{reviews:.0f} |" for reviews in np.mean(needed, axis=0)))


def print_intervals(reviewers: list[Reviewer], trials: int) -> None:
    """A cell has the share of intervals that hold the truth, and their mean width."""
    print(f"| Audited | Other reviews | Trials | {' | '.join(FIGURES)} |\n{'|---' * (3 + len(FIGURES))}|")
    coverage, trial = Coverage(), count()
    for reviewer in reviewers:
        coverage.add(reviewer, reviewer.unreviewed)
    print(f"| 0 | none | {coverage} |", flush=True)
    for queue, audited in product((False, True), AUDITS):
        coverage = Coverage()
        for reviewer in reviewers * trials:
            coverage.add(reviewer, reviewer.audit(audited, next(trial), queue=queue))
        print(f"| {audited} | {'the queue' if queue else 'none'} | {coverage} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--set", nargs="+", default=["physics"], help=f"folders of algorithms/, or {' or '.join(GENERATED)}"
    )
    parser.add_argument("--trials", type=int, default=50, help="for each set and each row of intervals")
    parser.add_argument("--only", choices=["orders", "intervals"])
    arguments = parser.parse_args()
    reviewers = [panel(name) for name in arguments.set]
    if arguments.only != "intervals":
        for name, reviewer in zip(arguments.set, reviewers, strict=True):
            print(name)
            print_orders(reviewer)
    if arguments.only != "orders":
        print_intervals(reviewers, arguments.trials)


if __name__ == "__main__":
    main()
