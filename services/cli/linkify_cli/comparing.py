"""`linkify compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from linkify_cli import common
from linkify_cli.common import connect, plain, print_table

if TYPE_CHECKING:
    from linkify.schemas.comparisons import Comparison
    from linkify.schemas.nodes import Node


@click.command()
@click.argument("actor")
@click.argument("other", required=False)
@common.vocabulary_option()
@common.relation_option
@common.collection_option()
@click.option("--upload", type=int, metavar="NUMBER", help="The old version is ACTOR as this upload left it.")
@click.option("--votes", type=common.FILE, help="The new version is this votes file. It is not stored.")
@common.base_url_option
@click.option(
    "--examples",
    type=click.IntRange(0, 1000),
    default=10,
    show_default=True,
    help="Changed resources to list.",
)
@common.json_option
def compare(
    actor: str,
    other: str | None,
    vocabulary: str,
    relation: str | None,
    votes: Path | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Compare two versions of a tagger: what changed, and which is better on the reviews.

    ACTOR is the old version, and OTHER or --votes the new one. With neither, ACTOR is compared with itself
    before its last change.
    """
    client = connect()
    found = client.reports.compare(
        client.scopes.name(vocabulary, relation), actor, other, votes=votes, **settings
    )
    if as_json:
        return common.print_json(found)
    click.echo(f"{_conclusion(found)}\n")
    print_table(
        ("", "version", "resources", "tags", "precision", "recall", "F1"),
        (
            (age, one.name, one.resources, one.tags, one.precision, one.recall, one.f1)
            for age, one in (("old", found.old), ("new", found.new))
        ),
    )
    click.echo(
        f"\nResources that both looked at: {found.shared:,}; changed: {found.changed:,}. "
        f"Tags added: {found.added:,}; removed: {found.removed:,}."
    )
    if found.examples:
        click.echo()
        rows = (
            (
                one.resource.title[:50],
                _keys(one.added),
                _keys(one.removed),
                "" if one.reviewed is None else _keys(one.reviewed) or "no tag",
            )
            for one in found.examples
        )
        print_table(("resource", "added", "removed", "the reviews say"), rows)
    return None


def _keys(concepts: list["Node"]) -> str:
    from linkify.formats.standards.codes import without_publisher

    return ", ".join(without_publisher(one.key or one.title) for one in concepts)


def _conclusion(found: "Comparison") -> str:
    if not found.shared:
        return "Cannot tell: the two versions have no resource in common."
    if found.better == "same":
        return "The two versions give the same tags."
    if not (gain := found.f1_difference):
        return "Cannot tell yet: no expert's review bears on their tags."
    figures = (
        f"F1 changes by {gain.value:+.3f} (95% interval {gain.low:+.3f} to {gain.high:+.3f}). "
        f"Reviewed resources: {found.reviewed:,}; their groups: {found.groups:,}."
    )
    if found.better == "unknown":
        return f"Cannot tell yet; more reviews would narrow the interval.\n{figures}"
    winner = found.new if found.better == "new" else found.old
    return f"The {found.better} version ({plain(winner.name)}) is better.\n{figures}"


COMMANDS = [compare]
