"""Accuracy and calibration on real votes, beside the peers' figures and the targets.

python -m benchmarks.accuracy [--panels FOLDER]

It reads the sets under $LINKIFY_DATA (by default ../shared/data), and fails if a target is missed. Each set is
combined with a prior that was fitted without its subject. `--panels` grades the shipped prior on panels of your own:
a folder of folders, each with votes.csv, truth.csv and reviewed.csv.
"""

import argparse
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks import panels, prior
from benchmarks.panels import DATA, Graded, Panel
from linkify_combiner import engine

PEERS = ("MajorityVote", "DawidSkene", "EBCC")
LEAST_AVERAGE_PRECISION = {
    "algebra": 0.919,
    "algebra-objectives": 0.519,
    "overuse": 0.657,
    "physics": 0.638,
    "physics-words": 0.705,
    "prealgebra": 0.844,
    "standards": 0.386,
}
FEW_REVIEWS, DRAWS = 30, 10

Grader = Callable[[Panel], Graded]


@dataclass(frozen=True)
class Target:
    name: str
    figure: float
    bound: float
    at_most: bool = False

    @property
    def met(self) -> bool:
        return self.figure <= self.bound if self.at_most else self.figure >= self.bound


def by_method(name: str) -> Grader:
    return lambda panel: Graded.of(engine.run(panel.tensor, engine.METHODS[name]), panel)


def held_out(panel: Panel) -> Graded:
    return Graded.of(engine.run(panel.tensor, prior.auto_without(panel.subject)), panel)


def table(header: list[str], body: list[list[str | float]]) -> None:
    lines = [[cell if isinstance(cell, str) else f"{cell:.3f}" for cell in row] for row in body]
    print(*(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *lines]), "", sep="\n")


def with_means(sets: list[Panel], figures: list[list[float]]) -> list[list[str | float]]:
    named = zip(
        [*(panel.name for panel in sets), "Mean"], [*figures, np.nanmean(figures, axis=0)], strict=True
    )
    return [[name, *row] for name, row in named]


def crowds(grade: Grader) -> list[Target]:
    peers, figures = {row.pop("dataset"): row for row in panels.rows(DATA / "crowd" / "peers.csv")}, []
    for panel in panels.crowds():
        ours, theirs = grade(panel), peers[panel.name]
        best = max(float(figure) for figure in theirs.values() if figure)
        others = [by_method("em")(panel).accuracy, *(float(theirs[peer]) for peer in PEERS), best]
        figures.append([ours.accuracy, *others, ours.likeliest_calibration_error])
    header = ["Set", "`auto`", "`em`", "Majority", "Dawid-Skene", "EBCC", "Best peer", "Calibration error"]
    table(header, with_means(panels.crowds(), figures))
    accuracy, _, majority, *_, error = np.transpose(figures)
    return [
        Target("Crowds: mean accuracy", accuracy.mean(), 0.84),
        Target("Crowds: worst set against majority", (accuracy - majority).min(), -0.015),
        Target("Crowds: mean calibration error", error.mean(), 0.07, at_most=True),
    ]


def after_reviews(grade: Grader, panel: Panel) -> tuple[float, float]:
    """The calibration error with the listed reviews, and its mean over some draws of a few random ones."""
    if not (panel.folder / "reviewed.csv").exists():
        return np.nan, np.nan
    resources, random = len(panel.true), np.random.default_rng(0)
    few = (random.permutation(resources) < min(FEW_REVIEWS, resources // 3) for _ in range(DRAWS))
    errors = [grade(panel.reviewed(chosen)).calibration_error for chosen in (panel.listed_reviews(), *few)]
    return errors[0], float(np.mean(errors[1:]))


def taggers(grade: Grader, sets: list[Panel]) -> list[Target]:
    figures = []
    for panel in sets:
        ours, shares = grade(panel), by_method("majority")(panel)
        ranking = ours.average_precision, shares.average_precision
        one_of = grade(panel.with_tensor(one_of=True)).calibration_error
        figures.append(
            [*ours.precision, ours.calibration_error, *after_reviews(grade, panel), one_of, *ranking]
        )
    header = ["Panel", "Stated precision", "True precision", "Calibration error", "With listed reviews"]
    header += [f"With {FEW_REVIEWS} reviews", "As `one-of`", "Average precision", "Of the share of votes"]
    table(header, with_means(sets, figures))
    stated, true, error, listed, few, _, ranking, shares = np.transpose(figures)
    least = [LEAST_AVERAGE_PRECISION.get(panel.name, 0) for panel in sets]
    return [
        Target(
            "Taggers: stated against true precision, mean gap",
            np.abs(stated - true).mean(),
            0.10,
            at_most=True,
        ),
        Target("The same, worst", np.abs(stated - true).max(), 0.25, at_most=True),
        Target("Taggers: mean calibration error", error.mean(), 0.08, at_most=True),
        Target("The same, worst", error.max(), 0.15, at_most=True),
        Target("The same, mean with the listed reviews", np.nanmean(listed), 0.04, at_most=True),
        Target(f"The same, mean with {FEW_REVIEWS} reviews", np.nanmean(few), 0.07, at_most=True),
        Target(
            "Taggers: least lead in average precision over the share of votes", (ranking - shares).min(), 0
        ),
        Target("The same over each panel's own target", (ranking - least).min(), 0),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--panels", type=Path, metavar="FOLDER")
    if folder := parser.parse_args().panels:
        own = [Panel.read(path.parent) for path in sorted(folder.glob("*/votes.csv"))]
        if not own:
            parser.error(f"no folder in {folder} has a votes.csv")
        targets = taggers(by_method("auto"), own)
    elif DATA.is_dir():
        targets = taggers(held_out, panels.taggers()) + crowds(held_out)
        words = panels.standards_by_words()
        graded = {"Without its subject": held_out(words), "As shipped": by_method("auto")(words)}
        header = [
            "`standards`, word taggers alone",
            "Stated precision",
            "True precision",
            "Calibration error",
        ]
        table(header, [[name, *one.precision, one.calibration_error] for name, one in graded.items()])
    else:
        parser.error(f"{DATA} is no folder; set LINKIFY_DATA")
    table(
        ["Measure", "`auto`", "Target", "Met"],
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
