"""The public sets of votes with gold answers, and how a result is graded against them."""

import csv
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from linkify.columnar.arrays import Bools, Floats
from linkify.consensus.result import Result
from linkify.consensus.tensor import Tensor
from linkify.schemas.consensus import Settings
from linkify_combiner import combine
from linkify_combiner.matrices import with_reviews
from testkit.servers import DATA

SUBJECTS = {
    "algebra-objectives": "algebra",
    "prealgebra": "algebra",
    "physics-words": "physics",
    "zc_all": "zc",
    "zc_us": "zc",
    "relevance": "trec",
}
"""The sets that share their content or their task with another. Any other set is a subject of its own."""
GENERATED = {"overuse"}


@dataclass(frozen=True)
class Panel:
    """Votes, and the gold answers as resources × concepts tables."""

    folder: Path
    tensor: Tensor
    true: Bools
    known: Bools

    @classmethod
    def read(cls, folder: Path, crowd: bool = False) -> Self:
        """A crowd's set without a `vote` column is `one-of`."""
        tensor = combine(folder / "votes.csv", "majority").tensor
        tensor = replace(tensor, one_of=crowd and len(tensor.coverage) > 0, settings=Settings())
        return cls(folder, tensor, *_gold(tensor, folder / "truth.csv"))

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def subject(self) -> str:
        return SUBJECTS.get(self.name, self.name)

    def with_tensor(self, **changes: object) -> Self:
        return replace(self, tensor=replace(self.tensor, **changes))

    def of_actors(self, kept: Bools) -> Self:
        votes, coverage = self.tensor.votes, self.tensor.coverage
        return self.with_tensor(votes=votes[kept[votes.actor]], coverage=coverage[kept[coverage.actor]])

    def listed_reviews(self) -> Bools:
        """The resources of `reviewed.csv`."""
        return _gold(self.tensor, self.folder / "reviewed.csv")[1].any(axis=1)

    def reviewed(self, resources: Bools) -> Self:
        """With an expert's reviews of these resources, which are then not graded."""
        tensor = with_reviews(self.tensor, np.where(resources[:, None], self.true, np.nan), 0.5)
        return replace(self, tensor=tensor, known=self.known & ~resources[:, None])


@cache
def taggers() -> list[Panel]:
    return [Panel.read(folder) for folder in sorted((DATA / "algorithms").iterdir()) if folder.is_dir()]


def standards_by_words() -> Panel:
    """`standards` as an install without the extra `embeddings` tags it."""
    (panel,) = (panel for panel in taggers() if panel.name == "standards")
    return panel.of_actors(
        np.array([voter.name not in ("embeddings", "hybrid") for voter in panel.tensor.actors])
    )


@cache
def crowds() -> list[Panel]:
    return [Panel.read(folder, True) for folder in sorted((DATA / "crowd").iterdir()) if folder.is_dir()]


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def _gold(tensor: Tensor, path: Path) -> tuple[Bools, Bools]:
    """A true concept that no actor ever names is outside the tensor, and is left out."""
    resources, concepts = (
        {name: at for at, name in enumerate(names)} for names in (tensor.resources, tensor.concepts)
    )
    true, known = np.zeros((2, *tensor.shape[1:]), np.bool_)
    for row in rows(path):
        resource, concept = resources.get(row["resource"]), concepts.get(row["concept"])
        if resource is not None and "vote" not in row:
            known[resource] = True
        if resource is not None and concept is not None:
            true[resource, concept], known[resource, concept] = row.get("vote", "1") == "1", True
    return true, known


@dataclass(frozen=True)
class Graded:
    """A result beside the gold answers, all as resources × concepts tables."""

    probability: Floats
    accepted: Bools
    voted: Bools
    true: Bools
    known: Bools
    one_of: bool

    @classmethod
    def of(cls, result: Result, panel: Panel) -> Self:
        accepted, voted = np.zeros((2, *panel.true.shape), np.bool_)
        accepted[result.pairs.resource, result.pairs.concept] = result.pairs.accepted
        voted[result.pairs.resource, result.pairs.concept] = True
        known = panel.known
        return cls(
            result.to_dense(), accepted & known, voted & known, panel.true & known, known, panel.tensor.one_of
        )

    @property
    def accuracy(self) -> float:
        if self.one_of:
            return float((self.accepted & self.true).sum() / self.known.any(axis=1).sum())
        return float((self.accepted == self.true)[self.known].mean())

    @property
    def precision(self) -> tuple[float, float]:
        """Of the accepted tags: as stated, and in truth."""
        count = max(int(self.accepted.sum()), 1)
        return float(self.probability[self.accepted].sum() / count), float(
            self.true[self.accepted].sum() / count
        )

    @property
    def recall(self) -> tuple[float, float]:
        stated = self.probability[self.accepted].sum() / self.probability[self.known].sum()
        return float(stated), float(self.true[self.accepted].sum() / self.true.sum())

    @property
    def average_precision(self) -> float:
        """Over the pairs that have a vote."""
        _, level = np.unique(-self.probability[self.voted], return_inverse=True)
        hits = np.bincount(level, self.true[self.voted])
        return float(hits @ (hits.cumsum() / np.bincount(level).cumsum()) / hits.sum())

    @property
    def calibration_error(self) -> float:
        """Over the pairs at 0.1 or more."""
        counted = self.known & (self.probability >= 0.1)
        return calibration_error(self.probability[counted], self.true[counted])

    @property
    def likeliest_calibration_error(self) -> float:
        """Of each resource's likeliest concept in `one-of`, and else of each pair's likelier answer."""
        if self.one_of:
            graded = self.known.any(axis=1)
            at = np.flatnonzero(graded), self.probability[graded].argmax(axis=1)
            return calibration_error(self.probability[at], self.true[at])
        probability = self.probability[self.known]
        return calibration_error(
            np.maximum(probability, 1 - probability), (probability > 0.5) == self.true[self.known]
        )


def calibration_error(probability: Floats, true: Bools) -> float:
    """The mean gap between probability and share true, in bins of a tenth."""
    gaps = np.bincount(np.minimum(10 * probability, 9).astype(int), probability - true)
    return float(np.abs(gaps).sum() / max(len(true), 1))
