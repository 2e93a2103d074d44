"""Accuracy on real votes, beside the peers' figures and the targets.

python -m benchmarks.accuracy [--method NAME]

It reads the sets under $LINKIFY_DATA (by default ../shared/data), and fails if a target is missed.
"""

import argparse
import csv
import os
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from linkify.arrays import Bools, Floats
from linkify.result import Result
from linkify.tensor import Tensor
from linkify_combiner import combine

DATA = Path(os.environ.get("LINKIFY_DATA", Path(__file__).parents[2] / "shared" / "data"))
PEERS = ("MajorityVote", "DawidSkene", "EBCC")
DAWID_SKENE_F1 = {"ml_affect": 0.577, "ml_tweet_events": 0.953}
PRECISION_TARGETS = {"physics": 0.54, "algebra": 0.90}


@dataclass(frozen=True)
class Graded:
    """A result and the gold answers, as resources × concepts tables."""

    probability: Floats
    accepted: Bools
    true: Bools
    known: Bools
    one_of: bool

    @property
    def accuracy(self) -> float:
        if self.one_of:
            return float((self.accepted & self.true).sum() / self.true.sum())
        return float((self.accepted == self.true)[self.known].mean())

    @property
    def f1(self) -> float:
        accepted = self.accepted & self.known
        return float(2 * (accepted & self.true).sum() / (accepted.sum() + self.true.sum()))

    @property
    def average_precision(self) -> float:
        _, level = np.unique(-self.probability[self.known], return_inverse=True)
        hits = np.bincount(level, self.true[self.known])
        return float(hits @ (hits.cumsum() / np.bincount(level).cumsum()) / hits.sum())

    @property
    def calibration_error(self) -> float:
        """Over the pairs at 0.1 or more, in bins of a tenth."""
        counted = self.known & (self.probability >= 0.1)
        probability = self.probability[counted]
        gaps = np.bincount(np.minimum(10 * probability, 9).astype(int), probability - self.true[counted])
        return float(np.abs(gaps).sum() / counted.sum())


@dataclass(frozen=True)
class Target:
    name: str
    figure: float
    bound: float
    at_most: bool = False

    @property
    def met(self) -> bool:
        return self.figure <= self.bound if self.at_most else self.figure >= self.bound


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def grade(result: Result, folder: Path, unreviewed: bool = False) -> Graded:
    tensor, truth = result.tensor, rows(folder / "truth.csv")
    resources, concepts = (
        {name: at for at, name in enumerate(names)} for names in (tensor.resources, tensor.concepts)
    )
    accepted, true, known = np.zeros((3, *tensor.shape[1:]), np.bool_)
    accepted[result.pairs.resource, result.pairs.concept] = result.pairs.accepted
    for row in truth:
        at = resources[row["resource"]], concepts[row["concept"]]
        true[at] = row.get("vote", "1") == "1"
        known[at if "vote" in row else at[0]] = True
    if unreviewed:
        known[[resources[row["resource"]] for row in rows(folder / "reviewed.csv")]] = False
    return Graded(result.to_dense(), accepted, true & known, known, tensor.one_of)


def crowd_votes(folder: Path) -> Tensor:
    tensor = combine(folder / "votes.csv", "majority").tensor
    return replace(tensor, one_of=len(tensor.coverage) > 0)


def table(header: list[str], body: list[list[str | float]]) -> None:
    lines = [[cell if isinstance(cell, str) else f"{cell:.3f}" for cell in row] for row in body]
    print(*(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *lines]), "", sep="\n")


def crowds(method: str) -> list[Target]:
    names, figures, targets = [], [], []
    for peers in rows(DATA / "crowd" / "peers.csv"):
        folder = DATA / "crowd" / peers.pop("dataset")
        tensor = crowd_votes(folder)
        ours, plain = (grade(combine(tensor, name), folder) for name in (method, "em"))
        best = max(float(figure) for figure in peers.values() if figure)
        theirs = [float(peers[peer]) for peer in PEERS]
        names.append(folder.name)
        figures.append([ours.accuracy, plain.accuracy, *theirs, best, ours.calibration_error])
        if folder.name in DAWID_SKENE_F1:
            targets.append(Target(f"{folder.name}: F1", ours.f1, DAWID_SKENE_F1[folder.name]))
    means = np.mean(figures, axis=0).tolist()
    header = [
        "Set",
        f"`{method}`",
        "`em`",
        "Majority",
        "Dawid-Skene",
        "EBCC",
        "Best peer",
        "Calibration error",
    ]
    table(header, [[name, *row] for name, row in zip([*names, "Mean"], [*figures, means], strict=True)])
    worst = min(row[0] - row[2] for row in figures)
    return [
        Target("Crowds: mean accuracy", means[0], 0.836),
        Target("Crowds: worst set against majority", worst, -0.015),
        *targets,
    ]


def alone(tensor: Tensor, actor: int) -> Tensor:
    votes, coverage = tensor.votes, tensor.coverage
    return replace(tensor, votes=votes[votes.actor == actor], coverage=coverage[coverage.actor == actor])


def taggers(method: str, name: str) -> list[Target]:
    folder = DATA / "algorithms" / name
    plain = combine(folder / "votes.csv", "majority").tensor
    reviewed = combine(folder / "votes.csv", "majority", reviewed=folder / "reviewed.csv").tensor
    runs = {
        "`majority`": combine(plain, "majority"),
        "`em`": combine(plain, "em"),
        f"`{method}`": combine(plain, method),
        f"`{method}`, `one-of`": combine(plain, method, one_of=True),
        f"`{method}`, reviews": combine(reviewed, method),
        f"`{method}`, `one-of`, reviews": combine(reviewed, method, one_of=True),
    }
    graded = [grade(result, folder, "reviews" in label) for label, result in runs.items()]
    table(
        [name.capitalize(), "F1", "Average precision", "Calibration error"],
        [
            [label, g.f1, g.average_precision, g.calibration_error]
            for label, g in zip(runs, graded, strict=True)
        ],
    )
    singles = (grade(combine(alone(plain, actor), "majority"), folder) for actor in range(len(plain.actors)))
    rival = max(graded[0].f1, *(single.f1 for single in singles))
    return [
        Target(f"{name}: F1 against majority and each tagger", graded[2].f1, rival),
        Target(
            f"{name}: average precision with reviews", graded[4].average_precision, PRECISION_TARGETS[name]
        ),
        Target(f"{name}: calibration error with reviews", graded[4].calibration_error, 0.05, at_most=True),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", default="auto")
    method = parser.parse_args().method
    if not DATA.is_dir():
        parser.error(f"{DATA} is no folder; set LINKIFY_DATA")
    targets = crowds(method) + [target for name in PRECISION_TARGETS for target in taggers(method, name)]
    table(
        ["Measure", f"`{method}`", "Target", "Met"],
        [
            [
                t.name,
                f"{t.figure:.4f}",
                f"{'≤' if t.at_most else '≥'} {t.bound:.3f}",
                "yes" if t.met else "NO",
            ]
            for t in targets
        ],
    )
    return 0 if all(target.met for target in targets) else 1


if __name__ == "__main__":
    sys.exit(main())
