"""Keeping vocabularies clean: `linkify vocabulary` and `linkify merge`."""

from typing import Any

import click

from linkify_cli import common
from linkify_cli.common import connect, plain, print_json, print_table
from linkify_cli.receipts import conclude

cut_options = common.options(
    click.option("--leaves", is_flag=True, help="Keep only concepts that have no parts."),
    click.option("--grade", metavar="GRADE", help="Keep only this grade, such as K or 3."),
    click.option("--subtree", metavar="KEY", help="Keep only this concept and its parts."),
)


@click.group()
def vocabulary() -> None:
    """List vocabularies, cut them down, publish them, and find twins."""


@vocabulary.command("list")
@common.json_option
def list_(as_json: bool) -> None:
    """List the vocabularies."""
    found = list(connect().vocabularies.list())
    if as_json:
        return print_json(found)
    rows = (
        (
            one.name,
            one.concepts,
            one.relation + ", one-of" * one.one_of + ", published" * one.published,
            one.title[:60],
        )
        for one in found
    )
    return print_table(("name", "concepts", "relation", "title"), rows)


@vocabulary.command()
@click.argument("source")
@click.argument("name")
@cut_options
@click.option("--force", is_flag=True, help="Let it retire more than half of what NAME had.")
@common.wait_option
def cut(source: str, name: str, wait: bool, **wanted: Any) -> None:
    """Copy a part of the vocabulary SOURCE into NAME, for tagging.

    Each copy is linked to its original by same_as.
    """
    client = connect()
    conclude(client, client.cut(source, name, **wanted), wait)


@vocabulary.command()
@click.argument("name")
@click.option("--off", is_flag=True, help="Ask for a key again.")
def publish(name: str, off: bool) -> None:
    """Let CASE clients, such as OpenSALT, read a vocabulary without a key.

    Prints the address of its package.
    """
    client = connect()
    found = client.vocabularies.update(name, published=not off)
    if found.published:
        click.echo(client.session.http.base_url.join(f"../../ims/case/v1p1/CFPackages/{found.identifier}"))


@vocabulary.command()
@click.argument("name")
@common.json_option
def twins(name: str, as_json: bool) -> None:
    """List concepts that may mean the same."""
    found = connect().twins(name)
    rows = (
        (one.first.key, one.first.title[:40], one.second.key, one.second.title[:40], one.reason)
        for one in found
    )
    common.print_found(
        found, as_json, ("key", "label", "key", "label", "why"), rows, "No two concepts look alike."
    )


@vocabulary.command()
@click.argument("name")
@common.json_option
def cycles(name: str, as_json: bool) -> None:
    """List the cycles of prerequisites, the weakest link first."""
    found = connect().paths.cycles(name)
    rows = (
        (at, link.probability, link.source.key, link.target.key)
        for at, cycle in enumerate(found, 1)
        for link in cycle.links
    )
    common.print_found(
        found, as_json, ("cycle", "probability", "prerequisite", "of"), rows, "There is no cycle."
    )


@click.command()
@click.argument("node")
@click.argument("into")
@common.vocabulary_option(required=False, help="Where concepts' keys are looked up.")
def merge(node: str, into: str, vocabulary: str | None) -> None:
    """Merge a concept or a resource into another. This cannot be undone.

    Both are URLs or keys. Votes and coverage move, and the old URL and key keep working.
    """
    click.echo(plain(connect().merge(node, into, vocabulary=vocabulary).url))


COMMANDS = [vocabulary, merge]
