"""Files in and out: `import`, `upload` and `export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from linkify_cli import common
from linkify_cli.common import connect, output, progress, say

if TYPE_CHECKING:
    from linkify.client import Client
    from linkify.schemas.uploads import Receipt


@click.command("import")
@click.argument("path", type=common.FILE)
@common.vocabulary_option(required=False, help="Where its concepts go, and where keys are looked up.")
@common.relation_option
@common.base_url_option
@common.one_of_option
@common.wait_option
def import_(path: Path, vocabulary: str | None, wait: bool, **settings: Any) -> None:
    """Import a table of concepts, resources or links.

    Its header tells which. All of it takes effect or none, and importing it again changes nothing.
    """
    client = connect()
    with progress("Sending", then="Storing") as show:
        receipt = client.import_file(path, vocabulary, progress=show, **settings)
    _conclude(client, receipt, wait)


@click.command()
@click.argument("votes", type=common.FILE)
@common.vocabulary_option()
@common.relation_option
@click.option("--create", is_flag=True, help="Add missing actors, resources, concepts and the vocabulary.")
@click.option("--skip-unknown", is_flag=True, help="List unknown names and leave their rows out.")
@common.base_url_option
@common.one_of_option
@click.option("--known", type=common.FILE, help="A concepts file: the actor's silence is a no on these only.")
@click.option("--replace", is_flag=True, help="Swap all the actor's votes in the scope.")
@click.option("--force", is_flag=True, help="Let --replace drop more than half of them.")
@click.option(
    "--derived", is_flag=True, help="The votes were worked out from the consensus: keep them out of it."
)
@common.wait_option
def upload(votes: Path, vocabulary: str, known: Path | None, wait: bool, **settings: Any) -> None:
    """Upload a votes file.

    Its columns are resource and concept, and optionally actor, score and vote.
    """
    from linkify.votes_file import read_votes

    client = connect()
    with common.reading(votes) as advance:
        ballots = read_votes(votes, progress=advance)
    if known:
        from linkify.catalog_file import read_catalog

        if not (concepts := read_catalog(known).concepts):
            raise click.ClickException(f"{known}: it lists no concepts")
        ballots = ballots.knowing([concept.key for concept in concepts])
    with progress("Sending", then="Storing") as show:
        receipt = client.upload(ballots, vocabulary, progress=show, **settings)
    _conclude(client, receipt, wait)


def _conclude(client: "Client", receipt: "Receipt", wait: bool) -> None:
    for things, skipped in receipt.skipped.items():
        rest = (
            f" and {skipped.count - len(skipped.names):,} more" if skipped.count > len(skipped.names) else ""
        )
        say(
            f"Left out, with {skipped.count:,} unknown {things}: {common.plain(', '.join(skipped.names))}{rest}"
        )
    lines = [
        f"{things}: " + ", ".join(f"{count:,} {what}" for what, count in counts if count)
        for things, counts in receipt.counts.items()
        if any(count for _, count in counts)
    ]
    click.echo("\n".join(lines) or "The file holds nothing to store.")
    if wait:
        with progress("Combining"):
            client.scopes.wait_for(receipt.versions)
        say("The consensus is up to date.")


@click.group()
def export() -> None:
    """Write tags, concepts or a tensor to a file."""


@export.command()
@common.vocabulary_option()
@common.relation_option
@click.option("--actor", default="consensus", show_default=True, metavar="NAME")
@common.format_option
@common.out_option
def tags(vocabulary: str, relation: str | None, actor: str, form: str | None, out: Path | None) -> None:
    """Write resource,concept,probability,accepted."""
    client = connect()
    scope = client.scopes.name(vocabulary, relation)
    if actor == "consensus" and client.scopes.get(scope).stale:
        say("The consensus does not include the latest votes yet; `linkify scope wait` waits for that.")
    with progress("Exporting"):
        data = client.scopes.export_tags(scope, actor, common.table_format(form, out))
    with output(out) as file:
        file.write(data)


@export.command()
@common.vocabulary_option()
@click.option("--relation", hidden=True, expose_value=False)
@common.format_option
@common.out_option
def concepts(vocabulary: str, form: str | None, out: Path | None) -> None:
    """Write a vocabulary's concepts, in the form that `import` reads."""
    from linkify.concepts_file import concept_columns
    from linkify.tables import write_table

    with progress("Exporting"):
        columns = concept_columns(list(connect().concepts.list(vocabulary=vocabulary)))
    with output(out) as file:
        write_table(file, columns, common.table_format(form, out))


@export.command()
@common.vocabulary_option()
@common.relation_option
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path))
def tensor(vocabulary: str, relation: str | None, out: Path) -> None:
    """Write a scope's votes and coverage, in the form that `combine` reads."""
    client = connect()
    with progress("Exporting"):
        data = client.scopes.export_tensor(client.scopes.name(vocabulary, relation))
    with output(out) as file:
        file.write(data)


COMMANDS = [import_, upload, export]
