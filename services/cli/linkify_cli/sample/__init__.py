"""The sample course of `linkify demo`. Its text is written for Linkify, and its tags are model-labelled."""

import random
from pathlib import Path

import click

from linkify.client import Client
from linkify.votes_file import read_votes
from linkify_cli.common import print_table

FOLDER = Path(__file__).parent
VOCABULARY = "everyday-maths"
SITE = "https://course.example/"

TAGGERS = {
    "careful": (0.35, 0.01),
    "eager": (0.05, 0.10),
    "steady": (0.18, 0.04),
    "hasty": (0.3, 0.05),
    "wild": (0.4, 0.2),
}
"""Simulated taggers: the chance that each misses a true tag, and that it adds a false one."""

Tags = set[tuple[str, str]]


def load(client: Client) -> tuple[Tags, dict[str, Tags]]:
    """Returns the true tags, and those of each tagger and of the consensus."""
    for name in ("concepts", "resources", "links"):
        client.import_file(FOLDER / f"{name}.csv", VOCABULARY, relation="assesses", base_url=SITE)
    known = read_votes(FOLDER / "truth.csv")
    truth = {
        (SITE + known.resources[resource], known.concepts[concept])
        for resource, concept in zip(known.votes.resource, known.votes.concept, strict=True)
    }
    exercises, dice = sorted({exercise for exercise, _ in truth}), random.Random(1)
    pairs = [(exercise, concept) for exercise in exercises for concept in sorted(known.concepts)]
    said = {
        name: {pair for pair in pairs if dice.random() < (1 - miss if pair in truth else false)}
        for name, (miss, false) in TAGGERS.items()
    }
    looked = [(exercise, "") for exercise in exercises]
    rows = [(name, *pair, None) for name, tags in said.items() for pair in [*looked, *sorted(tags)]]
    client.upload(rows, VOCABULARY, create=True, wait=True)
    said["consensus"] = {
        (found.url, link.node.key or "")
        for found in client.related_batch(exercises, relation="assesses")
        for link in found.items
    }
    return truth, said


def show(url: str, key: str) -> None:
    with Client(url, key) as client:
        truth, said = load(client)
        client.actors.update("admin", expert=True)
        sign_in = client.actors.invite("admin").url
    exercises = sorted({exercise for exercise, _ in truth})
    click.echo(f"\nFive simulated taggers looked at the {len(exercises)} exercises of a sample course:\n")
    scores = ((name, *_scores(tags, truth)) for name, tags in said.items())
    print_table(("actor", "precision", "recall", "F1"), sorted(scores, key=lambda row: -row[3]))
    click.echo(
        f"\nSign in with this one-time link:\n\n    {sign_in}\n\nOr ask what an exercise is about:\n\n"
        f"    curl -H 'Authorization: Bearer {key}' '{url}/api/v1/related?url={exercises[0]}'\n\n"
        f"For the `linkify` command:\n\n    export LINKIFY_URL={url} LINKIFY_API_KEY={key}\n"
    )


def _scores(tags: Tags, truth: Tags) -> tuple[float, float, float]:
    right = len(tags & truth)
    return right / max(len(tags), 1), right / len(truth), 2 * right / (len(tags) + len(truth))
