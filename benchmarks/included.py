"""Stated against true precision for the included taggers, cold, and the prior that fits their votes best.

python -m benchmarks.included

It tags the standards set and the books, imported without placement. Run it whenever the taggers' scores change, and
compare the line that it prints with the one in engine/methods/auto/prior.py. It fails if a gap is over 0.15.
"""

import io
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import prior
from benchmarks.accuracy import table
from benchmarks.harness import fresh_server
from benchmarks.panels import DATA, Graded, Panel, rows
from linkify.columnar.arrays import Ints
from linkify.consensus.tensor import Coverage, Tensor, Votes
from linkify.formats.folders import pack_folder
from linkify.formats.openstax import read_book
from linkify.schemas.consensus import INCLUDED_FAMILY, Voter
from linkify.votes.ballots import Ballots
from linkify_algorithms import extras
from linkify_algorithms.taggers import panel as taggers
from linkify_algorithms.taggers.reading import Task, read_task
from linkify_combiner import engine
from linkify_combiner.engine.methods.auto import any_of
from linkify_combiner.engine.methods.auto.prior import SHIPPED, Line

FITTED = ("intercept", "support", "density", "confidence")
SUBJECTS = ("standards", "algebra", "physics")
WIDEST_GAP = 0.15
FULL_WEIGHT = 500
"""A set weighs as much as its number of resources, up to this."""
FEWEST = 50
"""A vocabulary of a book is left out if the authors placed fewer exercises in it."""
Truth = dict[str, set[str]]


@dataclass(frozen=True)
class Case:
    """One or more runs of the taggers, and the concepts' keys that are true of each resource's URL."""

    name: str
    tasks: list[Task]
    truth: Truth


def standards() -> list[Case]:
    with fresh_server() as client:
        for name in ("concepts", "links", "resources"):
            client.import_file(DATA / "standards" / f"{name}.csv", "standards", wait=True)
        urls, truth = {one.key: one.url for one in client.resources.list()}, defaultdict(set)
        for row in rows(DATA / "standards" / "truth.csv"):
            truth[urls[row["resource"]]].add(row["concept"])
        graded = [
            read_task(client, "standards", collection=name, within=[name.removeprefix("grade-").upper()])
            for name in sorted({row["collection"] for row in rows(DATA / "standards" / "resources.csv")})
        ]
        return [
            Case("standards", [read_task(client, "standards")], truth),
            Case("standards-by-grade", graded, truth),
        ]


def book(folder: Path) -> list[Case]:
    with fresh_server() as client:
        client.import_file(folder, without_placement=True, wait=True)
        urls = {one.key: one.url for one in client.resources.list()}
        pack_folder(folder, packed := io.BytesIO())
        truths: dict[str, Truth] = defaultdict(lambda: defaultdict(set))
        for link in read_book(packed, folder.name).links:
            if link.relation == "assesses":
                *_, vocabulary, key = link.target.split("/", 3)
                truths[vocabulary][urls.get(link.source, link.source)].add(key)
        return [
            Case(name, [read_task(client, name)], truth)
            for name, truth in truths.items()
            if len(truth) >= FEWEST
        ]


def tensor_of(tasks: list[Task], runs: list[dict[str, Ballots]]) -> Tensor:
    """The taggers' votes in these runs, which must be on different resources."""
    keys, names = sorted({one.key for task in tasks for one in task.corpus.concepts}), list(runs[0])
    urls, votes, coverage, spans = list[str](), list[Votes](), list[Coverage](), list[Ints]()
    for task, run in zip(tasks, runs, strict=True):
        column = np.searchsorted(keys, [concept.key for concept in task.corpus.concepts]).astype(np.int32)
        for name, cast in run.items():
            actor, own, looked = names.index(name), cast.votes, cast.coverage
            votes.append(
                Votes(own.actor + actor, own.resource + len(urls), column[own.concept], own.yes, own.score)
            )
            coverage.append(
                Coverage(looked.actor + actor, looked.resource + len(urls), looked.span + len(spans))
            )
        urls += task.wanted
        spans.append(np.sort(column))
    actors = [Voter(name=name, family=INCLUDED_FAMILY) for name in names]
    return Tensor(actors, urls, keys, Votes.joined(votes), Coverage.joined(coverage), spans).canonical()


def panel_of(case: Case, tensor: Tensor, suffix: str = "") -> Panel:
    column = {key: at for at, key in enumerate(tensor.concepts)}
    true, known = (
        np.zeros(tensor.shape[1:], np.bool_),
        np.array([url in case.truth for url in tensor.resources]),
    )
    for row, url in enumerate(tensor.resources):
        true[row, [column[key] for key in case.truth.get(url, ()) if key in column]] = True
    return Panel(Path(case.name + suffix), tensor, true, np.broadcast_to(known[:, None], true.shape))


def panels_of(case: Case) -> Iterator[Panel]:
    """The votes of the word taggers and then, if the extra `embeddings` is installed, of all taggers."""
    every = taggers.named("all")
    choices = {"": {name: every[name] for name in every if name not in taggers.WITH_MODEL}}
    if extras.is_installed("embeddings"):
        choices[", with embeddings"] = every
    for suffix, chosen in choices.items():
        yield panel_of(
            case, tensor_of(case.tasks, [taggers.cast(chosen, task) for task in case.tasks]), suffix
        )


def subject_of(panel: Panel) -> str:
    return next((word for word in SUBJECTS if word in panel.name), "other")


def fitted(sets: list[Panel]) -> dict[str | None, Line]:
    """The line without each subject and, under None, with all of them."""
    tables = [
        prior.examples(one, "included", min(one.known[:, 0].sum(), FULL_WEIGHT), FITTED) for one in sets
    ]
    return {
        without: prior.line_of(
            [of for one, of in zip(sets, tables, strict=True) if subject_of(one) != without], FITTED
        )
        for without in (*map(subject_of, sets), None)
    }


def graded(panel: Panel, line: Line) -> Graded:
    method = replace(
        engine.METHODS["auto"], any_of=partial(any_of.estimate, prior=SHIPPED._replace(included=line))
    )
    return Graded.of(engine.run(panel.tensor, method), panel)


def report(sets: list[Panel]) -> bool:
    lines, body, gaps = fitted(sets), list[list[str | float]](), []
    for panel in sets:
        shipped, held_out = graded(panel, SHIPPED.included), graded(panel, lines[subject_of(panel)])
        share = shipped.accepted.any(axis=1).sum() / panel.known[:, 0].sum()
        body.append([panel.name, share, *shipped.precision, shipped.calibration_error, *held_out.precision])
        gaps.append(abs(np.subtract(*shipped.precision)))
    header = ["Set", "Share tagged", "Stated precision", "True precision", "Calibration error"]
    table([*header, "Stated, without its subject", "True"], body)
    print(f"included = {lines[None]}")
    return max(gaps) <= WIDEST_GAP


def main() -> int:
    books = [path.parent for path in sorted((DATA / "books").glob("**/collections"))]
    cases = [*standards(), *(case for one in books for case in book(one))]
    return 0 if report([panel for case in cases for panel in panels_of(case)]) else 1


if __name__ == "__main__":
    sys.exit(main())
