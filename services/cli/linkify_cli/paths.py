"""Learning paths: `path`, `ready` and `leads-to`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from linkify_cli import common
from linkify_cli.common import connect, plain, print_json, print_table, say

if TYPE_CHECKING:
    from linkify.schemas.nodes import Node

trust_option = click.option(
    "--trust", metavar="A,B", help="Use the links that any of these actors voted for."
)


class TakesLists(click.Command):
    """Lets an option that may be repeated also take several values: `--goal a b`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        lists = {name for option in self.params if option.multiple for name in option.opts}
        spelt, option = [], None
        for argument in args:
            if argument.startswith("--") or argument == "-h":
                option = argument.partition("=")[0]
                spelt += [] if argument in lists else [argument]
            else:
                spelt.append(f"{option}={argument}" if option in lists else argument)
        return super().parse_args(ctx, spelt)


learner_options = common.options(
    common.json_option,
    click.option(
        "--exclude-kind",
        "exclude_kinds",
        multiple=True,
        metavar="KIND...",
        help="Kinds of resource to leave out.",
    ),
    click.option("--exclude", multiple=True, metavar="URL...", help="Resources to leave out."),
    trust_option,
    common.encoding_option(),
    click.option("--known-file", type=common.FILE, help="A text file with a known concept on each line."),
    click.option(
        "--known", multiple=True, metavar="KEY...", help="What the learner knows; it is never stored."
    ),
    click.option("--relation", hidden=True, expose_value=False),
    common.vocabulary_option(),
)


def _known(known: tuple[str, ...], file: Path | None) -> list[str]:
    from linkify.text import decode

    lines = decode(file.read_bytes(), str(file))[0].splitlines() if file else []
    return [*known, *filter(str.strip, lines)]


def _warn(note: str | None) -> None:
    if note:
        say(f"{plain(note)} `linkify link` proposes prerequisites among a collection's lessons.")


def _print_nodes(**lists: list["Node"]) -> None:
    rows = [
        (name, node.key if node.vocabulary else node.url, node.title[:70])
        for name, nodes in lists.items()
        for node in nodes
    ]
    if rows:
        print_table(("", "key or url", "title"), rows)
    else:
        say("There is nothing.")


@click.command(cls=TakesLists)
@click.option("--goal", "goals", multiple=True, required=True, metavar="KEY...", help="What to learn.")
@learner_options
@click.option("--cost", type=click.Choice(["minutes", "count"]), default="minutes", show_default=True)
@click.option("--method", type=click.Choice(["auto", "greedy", "exact"]), default="auto", show_default=True)
@click.option("--seconds", type=float, help="The time for the search.  [default: 0.5, or 10 for exact]")
def path(
    vocabulary: str,
    goals: tuple[str, ...],
    known: tuple[str, ...],
    known_file: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Find the shortest sound way from what is known to the goals."""
    found = connect().paths.find(vocabulary, goals, _known(known, known_file), **options)
    if as_json:
        print_json(found)
    elif found.steps:
        for step in found.steps:
            click.echo(
                plain(f"{step.number}. {step.resource.title}  {step.resource.url}")
                + f"\n   {plain(step.why)}"
            )
            for exercise in step.practice[:3]:
                click.echo(f"   Practice: {plain(exercise.url)}")
        proof = "proven shortest" if found.optimal else f"no path costs less than {found.lower_bound:g}"
        cost = f"{found.cost:g} {'minutes' if options['cost'] == 'minutes' else 'resources'}"
        say(f"{cost}." if found.note else f"{cost}; {proof}.")
    elif found.reachable:
        say("The goals are known already.")
    else:
        teachers = "nothing that is allowed" if options["exclude"] or options["exclude_kinds"] else "nothing"
        notes = dict.fromkeys(found.missing, f"{teachers} teaches it") | dict.fromkeys(
            found.blocked, "its resources need each other"
        )
        print_table(
            ("concept", "label", "note"),
            ((key, found.labels[key][:70], notes.get(key)) for key in found.concepts),
        )
        say("Resources do not lead all the way there; these are the concepts, in order.")
    for keys in [] if as_json else found.together:
        say(f"Learn together: {plain(', '.join(keys))}")
    if found.assumed and not as_json:
        say(f"Left out to keep the path short: {plain('; '.join(one.title for one in found.assumed))}")
    _warn(found.note)


@click.command(cls=TakesLists)
@learner_options
def ready(
    vocabulary: str, known: tuple[str, ...], known_file: Path | None, as_json: bool, **options: Any
) -> None:
    """List the concepts and resources whose needs are all met."""
    found = connect().paths.ready(vocabulary, _known(known, known_file), **options)
    _warn(found.note)
    return print_json(found) if as_json else _print_nodes(concept=found.concepts, resource=found.resources)


@click.command("leads-to")
@click.argument("concept")
@common.vocabulary_option()
@trust_option
@common.json_option
def leads_to(concept: str, vocabulary: str, trust: str | None, as_json: bool) -> None:
    """List what a concept unlocks."""
    found = connect().paths.leads_to(vocabulary, concept, trust=trust)
    return (
        print_json(found)
        if as_json
        else _print_nodes(next=found.concepts, later=found.later, resource=found.resources)
    )


COMMANDS = [path, ready, leads_to]
