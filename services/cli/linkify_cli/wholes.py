"""`linkify whole`."""

from typing import Any

import click

from linkify_cli import common
from linkify_cli.common import plain, say
from linkify_cli.scopes import chosen_scope

_vocabulary = common.vocabulary_option(required=True, help="The vocabulary of the tags.")
_group = click.option(
    "--group", is_flag=True, help="WHOLE is an exercise, and stands for all under its instruction."
)


@click.group()
def whole() -> None:
    """Answer once for an objective, a section, a category or a group. Its parts inherit the tags."""


@whole.command()
@click.argument("name", metavar="WHOLE")
@click.argument("concepts", nargs=-1, metavar="[CONCEPT]...")
@_vocabulary
@common.relation_option
@_group
@click.option(
    "--with",
    "others",
    multiple=True,
    metavar="RESOURCE",
    help="The whole is a list: WHOLE and these. Repeat it.",
)
@click.option("--none", is_flag=True, help="No concept fits.")
@click.option(
    "--except", "excepted", multiple=True, metavar="PART", help="It does not inherit. Repeat it for more."
)
def answer(
    name: str,
    concepts: tuple[str, ...],
    vocabulary: str,
    relation: str | None,
    group: bool,
    others: tuple[str, ...],
    none: bool,
    excepted: tuple[str, ...],
) -> None:
    """Give a whole's parts these tags and no others, and print the answer's id.

    WHOLE is a resource's URL or key, or the URL of a concept in another vocabulary.
    """
    if none == bool(concepts):
        raise click.UsageError("name the concepts, or give --none if none fits")
    if group and others:
        raise click.UsageError("give --group or --with, not both")
    client, scope = chosen_scope(vocabulary, relation)
    named: dict[str, Any] = {"parts": [name, *others]} if others else {"group" if group else "whole": name}
    given = client.wholes.answer(scope, concepts, excepted=excepted, **named)
    say(
        f"{plain(given.whole.node.title)}: {given.parts:,} {'part inherits' if given.parts == 1 else 'parts inherit'}."
    )
    click.echo(given.id)


@whole.command()
@click.argument("name", metavar="WHOLE")
@_vocabulary
@common.relation_option
@_group
@common.json_option
def parts(name: str, vocabulary: str, relation: str | None, group: bool, as_json: bool) -> None:
    """List the resources that an answer for a whole reaches."""
    client, scope = chosen_scope(vocabulary, relation)
    found = client.wholes.parts(scope, None if group else name, group=name if group else None)
    rows = ((one.state, one.resource.title[:60], one.resource.url) for one in found)
    common.print_found(found, as_json, ("state", "title", "url"), rows, "It has no parts.")


@whole.command("list")
@_vocabulary
@common.relation_option
@common.json_option
def list_(vocabulary: str, relation: str | None, as_json: bool) -> None:
    """List the answers, the newest first."""
    client, scope = chosen_scope(vocabulary, relation)
    found = client.wholes.answers(scope)
    rows = (
        (
            one.id,
            one.actor,
            one.whole.node.title[:60],
            " ".join(tag.key or "" for tag in one.concepts),
            one.parts,
        )
        for one in found
    )
    common.print_found(
        found, as_json, ("id", "actor", "whole", "tags", "parts"), rows, "No whole has an answer."
    )


@whole.command()
@click.argument("answer_id", metavar="ID", type=click.IntRange(1))
@_vocabulary
@common.relation_option
def withdraw(answer_id: int, vocabulary: str, relation: str | None) -> None:
    """Undo one of your answers. Your earlier answer for that whole holds again."""
    client, scope = chosen_scope(vocabulary, relation)
    client.wholes.withdraw(scope, answer_id)
    say(f"Withdrew answer {answer_id}.")


COMMANDS = [whole]
