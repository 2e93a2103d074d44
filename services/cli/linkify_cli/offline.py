"""Commands that need no server."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from linkify.consensus.methods import METHOD_NAMES
from linkify_cli import common


def _families(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    families: dict[str, str] = {}
    for text in given:
        family, _, listed = (part.strip() for part in text.partition("="))
        for actor in (name.strip() for name in listed.split(",")):
            if not (family and actor):
                raise click.BadParameter(f"expected NAME=ACTOR,ACTOR, and got {text!r}")
            if families.setdefault(actor, family) != family:
                raise click.BadParameter(f"{actor!r} cannot be in both {families[actor]!r} and {family!r}")
    return families


input_options = common.options(
    click.option("--quorum", type=int, help="Accept only tags with at least so many yeses."),
    click.option(
        "--precision", type=float, help="Accept only as many as are expected to be this often right."
    ),
    click.option(
        "--threshold", type=float, help="Accept tags whose probability is above this.  [default: 0.5]"
    ),
    click.option("--reviewed", type=common.FILE, help="A votes file of an expert's complete answers."),
    click.option(
        "--family",
        "families",
        metavar="NAME=ACTOR,ACTOR",
        multiple=True,
        callback=_families,
        help="Actors that read the same things, and so err together. Repeat it for several families.",
    ),
    common.one_of_option,
    common.encoding_option(),
)


@click.command()
@click.argument("votes", type=common.FILE)
@click.option("--method", type=click.Choice(METHOD_NAMES, case_sensitive=False), help="[default: auto]")
@input_options
@common.base_url_option
@common.format_option
@common.out_option
@click.option(
    "--report", type=click.Path(dir_okay=False, path_type=Path), help="Write the actor report as HTML."
)
def combine(
    votes: Path, one_of: bool, form: str | None, out: Path | None, report: Path | None, **options: Any
) -> None:
    """Combine a votes file or an exported tensor, with no server.

    Writes resource,concept,probability,accepted.
    """
    import linkify_combiner
    from linkify.formats.tags_file import tag_columns
    from linkify.tables import write_table

    common.refuse_overwriting([votes, options["reviewed"]], [out, report])
    with common.progress("Combining"):
        result = linkify_combiner.combine(votes, one_of=one_of or None, **options)
    tensor = result.tensor
    for note in tensor.notes:
        common.say(common.plain(note))
    if report:
        from linkify.report import render
        from linkify_combiner.assessment import assess

        with common.progress("Assessing"), common.output(report) as file:
            file.write(render(assess(result), votes.name).encode())
    with common.output(out) as file:
        write_table(
            file, tag_columns(tensor.resources, tensor.concepts, result.pairs), common.table_format(form, out)
        )
    common.say(
        f"{result.fit.method}: {len(tensor.votes):,} votes of {len(tensor.actors):,} actors on "
        f"{len(tensor.resources):,} resources; {int(result.pairs.accepted.sum()):,} tags accepted."
    )


@click.command()
@click.argument("votes", type=common.FILE)
@click.argument("truth", type=common.FILE)
@click.option(
    "--method",
    "methods",
    type=click.Choice(METHOD_NAMES, case_sensitive=False),
    multiple=True,
    help="Repeat it for several.  [default: all]",
)
@input_options
@common.base_url_option
@click.option("--actors", is_flag=True, help="Score each actor too.")
@common.json_option
def evaluate(
    votes: Path,
    truth: Path,
    methods: tuple[str, ...],
    one_of: bool,
    actors: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Score methods against a truth file, with no server.

    TRUTH is a votes file. Reviewed resources are left out of the scores.
    """
    import json

    from linkify_combiner.evaluation import compare

    notes: list[str] = []
    with common.progress("Combining"):
        scores = compare(
            votes,
            truth,
            methods or METHOD_NAMES,
            actors=actors,
            notes=notes,
            one_of=one_of or None,
            **options,
        )
    for note in notes:
        common.say(common.plain(note))
    if as_json:
        click.echo(json.dumps({name: asdict(one) for name, one in scores.items()}, indent=2))
    else:
        header = ("method", "precision", "recall", "F1", "accuracy", "average precision", "calibration error")
        common.print_table(header, ((name, *asdict(one).values()) for name, one in scores.items()))


COMMANDS = [combine, evaluate]
