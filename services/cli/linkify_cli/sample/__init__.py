"""The sample course of `linkify demo`. Its text is written for Linkify, and its tags are model-labelled."""

from pathlib import Path

import click

from linkify.client import Client
from linkify.votes_file import read_votes
from linkify_algorithms.taggers import panel
from linkify_cli.common import print_table

FOLDER = Path(__file__).parent
VOCABULARY = "everyday-maths"
SITE = "https://course.example/"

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
    panel.tag(client, VOCABULARY, panel.BUILT_IN, under=SITE)
    exercises, tensor = (
        sorted({exercise for exercise, _ in truth}),
        client.scopes.tensor(f"assesses:{VOCABULARY}"),
    )
    said = {
        voter.name: {(url, key) for url, keys in panel.tags_of(tensor, voter.name).items() for key in keys}
        for voter in tensor.actors
        if voter.name in panel.BUILT_IN
    }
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
    click.echo(
        f"\nThe taggers read the lessons of a sample course, and tagged its {len(exercises)} exercises:\n"
    )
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
