"""How the taggers and their consensus did on the sample's exercises."""

import csv
from pathlib import Path

import click

from linkify.client import Client
from linkify_algorithms.taggers import panel
from linkify_cli.common import print_table

Tag = tuple[str, str]
"""An exercise's URL and a standard's code."""


def show(client: Client, scope: str, collection: str, answers: Path) -> None:
    """`answers` is a table of exercises' titles and their right standards."""
    urls = {one.title: one.url for one in client.collections.resources(collection)}
    with answers.open(encoding="utf-8") as file:
        truth = {(urls[row["exercise"]], row["standard"]) for row in csv.DictReader(file)}
    tensor, published = client.scopes.tensor(scope), client.scopes.consensus(scope).pairs
    ids = tensor.resource_ids.tolist() + tensor.concept_ids.tolist()
    names = dict(zip(ids, tensor.resources + tensor.concepts, strict=True))
    chances, accepted = (
        {
            (names[resource], names[concept]): chance
            for resource, concept, chance, _ in zip(*pairs.columns().values(), strict=True)
        }
        for pairs in (published, published[published.accepted])
    )
    rows = [("consensus", *_measures(accepted, chances, truth))]
    for name in {voter.name for voter in tensor.actors} & set(panel.BUILT_IN):
        said = panel.tags_of(tensor, name)
        scores = {
            (exercise, concept): score for exercise in said for concept, score in said[exercise].items()
        }
        rows.append((name, *_measures(scores, scores, truth)))
    exercises = {exercise for exercise, _ in truth}
    click.echo(
        f"\nThe taggers read the lessons of a sample course, and tagged its {len(exercises)} exercises."
        "\nAgainst model-labelled answers:\n"
    )
    print_table(("actor", "precision", "recall", "average precision"), sorted(rows, key=lambda row: -row[3]))
    stated = sum(accepted.values()) / len(accepted)
    click.echo(f"\nWithout seeing the answers, the consensus states a precision of {stated:.3f}.")


def _measures(
    tags: dict[Tag, float], scores: dict[Tag, float], truth: set[Tag]
) -> tuple[float, float, float]:
    """The precision and recall of the tags, and the average precision of the scores' order."""
    from sklearn.metrics import average_precision_score  # `panel` has said how to install it.

    right, hits = len(tags.keys() & truth), [tag in truth for tag in scores]
    ranking = average_precision_score(hits, list(scores.values())) * sum(hits) / len(truth)
    return right / max(len(tags), 1), right / len(truth), ranking
