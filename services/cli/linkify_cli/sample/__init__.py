"""The sample course of `linkify demo`. Its text is written for Linkify, and its tags are model-labelled."""

from pathlib import Path

import click

from linkify.client import Client
from linkify.votes_file import read_votes
from linkify_algorithms.taggers import panel
from linkify_cli.common import print_table

FOLDER = Path(__file__).parent
VOCABULARY = "everyday-maths"
SCOPE = f"assesses:{VOCABULARY}"
SITE = "https://course.example/"

Tag = tuple[str, str]


def load(client: Client) -> set[Tag]:
    """Import the course and have the taggers tag it. Returns the true tags."""
    for name in ("concepts", "resources", "links"):
        client.import_file(FOLDER / f"{name}.csv", VOCABULARY, relation="assesses", base_url=SITE)
    known = read_votes(FOLDER / "truth.csv")
    truth = {
        (SITE + known.resources[resource], known.concepts[concept])
        for resource, concept in zip(known.votes.resource, known.votes.concept, strict=True)
    }
    panel.tag(client, VOCABULARY, panel.BUILT_IN, under=SITE)
    return truth


def show(url: str, key: str) -> None:
    with Client(url, key) as client:
        truth = load(client)
        tensor, published = client.scopes.tensor(SCOPE), client.scopes.consensus(SCOPE).pairs
        client.actors.update("admin", expert=True)
        sign_in = client.actors.invite("admin").url
    ids = tensor.resource_ids.tolist() + tensor.concept_ids.tolist()
    names = dict(zip(ids, tensor.resources + tensor.concepts, strict=True))
    chances, accepted = (
        {
            (names[resource], names[concept]): chance
            for resource, concept, chance, _ in zip(*pairs.columns().values(), strict=True)
        }
        for pairs in (published, published[published.accepted])
    )
    rows = [("consensus", *_grades(accepted, chances, truth))]
    for name in {voter.name for voter in tensor.actors} & set(panel.BUILT_IN):
        said = panel.tags_of(tensor, name)
        scores = {
            (exercise, concept): score for exercise in said for concept, score in said[exercise].items()
        }
        rows.append((name, *_grades(scores, scores, truth)))
    exercises = {exercise for exercise, _ in truth}
    stated, (surest, _) = sum(accepted.values()) / len(accepted), max(accepted, key=accepted.__getitem__)
    click.echo(
        f"\nThe taggers read the lessons of a sample course, and tagged its {len(exercises)} exercises:\n"
    )
    print_table(("actor", "precision", "recall", "average precision"), sorted(rows, key=lambda row: -row[3]))
    click.echo(
        f"\nWithout seeing the answers, the consensus states a precision of {stated:.3f}."
        f"\n\nSign in with this one-time link:\n\n    {sign_in}\n\nOr ask what an exercise is about:\n\n"
        f"    curl -H 'Authorization: Bearer {key}' '{url}/api/v1/related?url={surest}'\n\n"
        f"For the `linkify` command:\n\n    export LINKIFY_URL={url} LINKIFY_API_KEY={key}\n"
    )


def _grades(tags: dict[Tag, float], scores: dict[Tag, float], truth: set[Tag]) -> tuple[float, float, float]:
    """The precision and recall of the tags, and the average precision of the scores' order."""
    from sklearn.metrics import average_precision_score  # `panel` has said how to install it.

    right, hits = len(tags.keys() & truth), [tag in truth for tag in scores]
    ranking = average_precision_score(hits, list(scores.values())) * sum(hits) / len(truth)
    return right / max(len(tags), 1), right / len(truth), ranking
