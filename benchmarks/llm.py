"""A language model beside the included taggers, on resources whose right tags are known.

python -m benchmarks.llm [FOLDER] [--sample N] [--within KEY...] [--dry-run]

It sends texts to the endpoint in LINKIFY_LLM_URL. docs/how-to/language-model.md describes the folder.
"""

import argparse
import random
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.harness import fresh_server
from benchmarks.panels import rows
from linkify import Client, LinkifyError
from linkify_algorithms.taggers import panel
from linkify_algorithms.taggers.llm.candidates import SHOWN, retrieved
from linkify_algorithms.taggers.reading import read_task
from testkit import servers

VOCABULARY = "benchmark"


def first_of_consensus(client: Client, scope: str) -> dict[str, str]:
    tensor, pairs = client.scopes.tensor(scope), client.scopes.consensus(scope).pairs
    names = dict(
        zip([*tensor.resource_ids, *tensor.concept_ids], [*tensor.resources, *tensor.concepts], strict=True)
    )
    return {names[pairs.resource[at]]: names[pairs.concept[at]] for at in np.argsort(pairs.probability)}


def compare(title: str, before: np.ndarray, after: np.ndarray) -> None:
    """With a paired bootstrap over resources."""
    gains = after.astype(float) - before
    low, high = np.quantile(
        np.random.default_rng(0).choice(gains, (2000, len(gains))).mean(axis=1), [0.025, 0.975]
    )
    print(
        f"{title}: {before.mean():.3f}, {after.mean():.3f}; {gains.mean():+.3f} ({low:+.3f} to {high:+.3f})"
    )


def measure(client: Client, options: argparse.Namespace) -> None:
    model = panel.named("llm")
    for name in ("concepts.csv", "links.csv", "resources.csv"):
        if name != "links.csv" or (options.folder / name).exists():
            client.import_file(options.folder / name, VOCABULARY, wait=True)
    urls, truth = {one.key: one.url for one in client.resources.list()}, defaultdict(set)
    for row in rows(options.folder / "truth.csv"):
        truth[urls[row["resource"]]].add(row["concept"])
    whole = read_task(client, VOCABULARY, within=options.within)
    known = sorted(truth.keys() & whole.wanted.keys())
    sample = random.Random(0).sample(known, min(options.sample, len(known)))
    task = replace(whole, wanted={url: whole.wanted[url] for url in sample})

    def right(first: dict[str, str]) -> np.ndarray:
        return np.array([first.get(url) in truth[url] for url in sample])

    listed = retrieved(panel.retrievers(task.corpus), task)
    keys = {url: [task.corpus.concepts[at].key for at in listed[row]] for url, row in task.wanted.items()}
    reach = np.mean([not truth[url].isdisjoint(keys[url]) for url in sample])
    print(f"A right concept is among the {SHOWN} candidates for {reach:.3f} of {len(sample)} resources.")
    if options.dry_run:
        print(panel.forecast(model, task))
        return
    panel.tag(client, VOCABULARY, within=options.within)
    without = right(first_of_consensus(client, task.scope))
    with panel.Run(client, model, print) as run:
        run.tag(task)
    tags = panel.tags_of(client.scopes.tensor(task.scope), "llm")
    compare(
        "First tag right, of the candidates and of the model",
        right({url: found[0] for url, found in keys.items() if found}),
        right({url: max(scores, key=scores.get) for url, scores in tags.items()}),
    )
    compare(
        "The consensus without the model and with it", without, right(first_of_consensus(client, task.scope))
    )
    hits, given = (
        sum(len(truth[url] & set(found)) for url, found in tags.items()),
        sum(map(len, tags.values())),
    )
    recall = hits / sum(len(truth[url]) for url in sample)
    print(f"The model's {given} tags: precision {hits / max(given, 1):.3f}, recall {recall:.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=servers.DATA / "standards")
    parser.add_argument("--sample", type=int, default=100, help="how many resources to send")
    parser.add_argument("--within", nargs="+", default=[], metavar="KEY")
    parser.add_argument("--dry-run", action="store_true", help="send nothing")
    arguments = parser.parse_args()
    with fresh_server() as admin:
        try:
            measure(admin, arguments)
        except LinkifyError as error:
            raise SystemExit(str(error)) from None
