"""Commands that need no server."""

from pathlib import Path

import click

from linkify_cli import common


@click.command()
@click.argument("votes", type=common.FILE)
@click.option("--method", metavar="NAME", help="`em` (the default) or `majority`.")
@common.one_of_option
@click.option("--reviewed", type=common.FILE, help="A votes file of an expert's complete answers.")
@click.option("--threshold", type=float, help="Accept tags whose probability is above this.  [default: 0.5]")
@common.base_url_option
@common.format_option
@common.out_option
def combine(
    votes: Path,
    method: str | None,
    one_of: bool,
    reviewed: Path | None,
    threshold: float | None,
    base_url: str | None,
    form: str | None,
    out: Path | None,
) -> None:
    """Combine a votes file or an exported tensor, with no server.

    Writes resource,concept,probability,accepted.
    """
    import linkify_combiner
    from linkify.tables import write_table
    from linkify.tags_file import tag_columns

    if out and out.exists() and any(given and out.samefile(given) for given in (votes, reviewed)):
        raise click.UsageError(f"--out would overwrite the input {out}")
    with common.progress("Combining"):
        result = linkify_combiner.combine(
            votes, method, one_of=one_of or None, threshold=threshold, reviewed=reviewed, base_url=base_url
        )
    tensor = result.tensor
    with common.output(out) as file:
        write_table(
            file, tag_columns(tensor.resources, tensor.concepts, result.pairs), common.table_format(form, out)
        )
    common.say(
        f"{result.fit.method}: {len(tensor.votes):,} votes of {len(tensor.actors):,} actors on "
        f"{len(tensor.resources):,} resources; {int(result.pairs.accepted.sum()):,} tags accepted."
    )


COMMANDS = [combine]
