"""The sample of `linkify demo`: a course, a quiz and a set of standards.

All are written for Linkify. `links.csv` has the standards that the course gives for ten of its twelve lessons, and
`truth.csv` the right ones for its exercises, which no tagger sees. Both are model-labelled.
"""

import shutil
from pathlib import Path

import click

from linkify.client import Client
from linkify_algorithms.taggers import panel
from linkify_cli.sample import accuracy

FOLDER = Path(__file__).parent
COURSE, QUIZ = FOLDER / "Everyday maths.gift", FOLDER / "Grade 7 quiz.gift"
COLLECTION, GRADES = "everyday-maths", ("5", "6")
VOCABULARY = "sample-standards"
SCOPE = f"assesses:{VOCABULARY}"


def load(client: Client, base_url: str | None = None) -> None:
    """Take the course as far as its review. The quiz is only imported, which leaves its next steps to the user."""
    client.import_file(FOLDER / "standards.csv", VOCABULARY, relation="assesses")
    client.vocabularies.update(VOCABULARY, title="Sample maths standards")
    for file in (COURSE, QUIZ):
        client.import_file(file, base_url=base_url)
    client.import_file(FOLDER / "links.csv", VOCABULARY, actor="authors")
    client.collections.align(COLLECTION, VOCABULARY, GRADES)
    tagging = client.jobs.start(
        "tag", collection=COLLECTION, vocabulary=VOCABULARY, taggers=list(panel.BUILT_IN)
    )
    client.jobs.wait(tagging.id)


def show(url: str, key: str, data: Path) -> None:
    """Load the sample unless an earlier start did, and say how to get in."""
    for file in (COURSE, QUIZ):
        if not (data / file.name).exists():
            shutil.copyfile(file, data / file.name)
    with Client(url, key) as client:
        if all(scope.name != SCOPE for scope in client.scopes.list()):
            load(client)
            accuracy.show(client, SCOPE, COLLECTION, FOLDER / "truth.csv")
            client.jobs.start("link")
        client.actors.update("admin", expert=True)
        sign_in = client.actors.invite("admin").url
    click.echo(
        f"\nSign in with this one-time link, and review the course:\n\n    {sign_in}\n\n"
        f'"Get the tagged course" asks for the course\'s file. It is here, beside the quiz:\n\n'
        f"    {(data / COURSE.name).resolve()}\n\nOr ask what an exercise is about:\n\n"
        f"    curl -H 'Authorization: Bearer {key}' '{url}/api/v1/related?url={COLLECTION}:exercise-1-1-1'\n\n"
        f"For the `linkify` command:\n\n    export LINKIFY_URL={url} LINKIFY_API_KEY={key}\n"
    )
