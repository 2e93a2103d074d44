"""Asking the graph: `related`, `similar`, `recommend`, `search` and `gaps`."""

from typing import Any, Literal

import click

from linkify import limits
from linkify_cli import common
from linkify_cli.common import connect

kind_option = click.option(
    "--kind", metavar="A,B", help="Only these kinds: concept, resource, exercise, video and so on."
)
relations_option = click.option("--relation", metavar="A,B", help="Only these relations.")
vocabulary_option = common.vocabulary_option(required=False, help="Only concepts of this vocabulary.")
collections_option = click.option("--collection", metavar="A,B", help="Only resources of these collections.")
min_score_option = click.option("--min-score", type=float)
limit_option = click.option(
    "--limit", type=click.IntRange(0), default=20, show_default=True, help="0 for all."
)


@click.command()
@click.argument("url")
@click.option("--trust", metavar="A,B", help="Links that any of these actors voted for, not the consensus.")
@relations_option
@click.option("--direction", type=click.Choice(["out", "in", "both"]), default="both")
@kind_option
@vocabulary_option
@collections_option
@min_score_option
@click.option("--descendants", is_flag=True, help="Also the links of its parts, at any depth.")
@click.option("--same-as", is_flag=True, help="Follow same_as links into other vocabularies.")
@click.option("--limit", type=click.IntRange(0), default=0, help="At most this many.")
@common.json_option
def related(url: str, limit: int, as_json: bool, **filters: Any) -> None:
    """List a node's links, best first. URL may be a resource's key."""
    items = connect().related(url, limit=limit or None, **filters)
    rows = (
        (item.score, item.relation, item.direction, item.node.title[:60], item.node.url) for item in items
    )
    common.print_found(items, as_json, ("score", "relation", "direction", "title", "url"), rows, "No links.")


@click.command()
@click.argument("url")
@relations_option
@kind_option
@vocabulary_option
@collections_option
@min_score_option
@limit_option
@common.json_option
def similar(url: str, limit: int, as_json: bool, **filters: Any) -> None:
    """List other resources on the same concepts."""
    items = connect().similar(url, limit=limit or None, **filters)
    rows = (
        (
            item.score,
            item.node.title[:60],
            item.node.url,
            "; ".join(part.concept.title for part in item.shared),
        )
        for item in items
    )
    common.print_found(
        items,
        as_json,
        ("score", "title", "url", "shares"),
        rows,
        "No resource shares an accepted concept with it.",
    )


@click.command()
@click.argument("url")
@click.option(
    "--want",
    type=click.Choice(["practice", "explanation", "prerequisites"]),
    default="practice",
    show_default=True,
    help="More like this, what teaches it, or what to learn first.",
)
@collections_option
@click.option("--limit", type=click.IntRange(1, limits.RECOMMENDATIONS), default=5, show_default=True)
@common.json_option
def recommend(url: str, as_json: bool, **filters: Any) -> None:
    """List what a student should see next, and why. URL may be a resource's key."""
    items = connect().recommendations(url, **filters)
    rows = ((item.score, item.node.title[:60], item.node.url, item.reason) for item in items)
    nothing = "Nothing to recommend. `linkify link` proposes the links that recommendations follow."
    common.print_found(items, as_json, ("score", "title", "url", "reason"), rows, nothing)


@click.command()
@click.argument("words", nargs=-1, required=True)
@click.option("--kind", help="Only this kind: concept, resource, exercise, video and so on.")
@vocabulary_option
@collections_option
@limit_option
@common.json_option
def search(words: tuple[str, ...], limit: int, as_json: bool, **filters: Any) -> None:
    """Find resources and concepts by their words."""
    items = connect().search(" ".join(words), limit=limit or None, **filters)
    common.print_found(
        items,
        as_json,
        ("kind", "title", "url"),
        ((item.kind, item.title[:60], item.url) for item in items),
        "Nothing has those words.",
    )


@click.command()
@click.argument("of", type=click.Choice(["concepts", "resources"]))
@common.vocabulary_option()
@click.option("--relation", metavar="NAME", help="Only tags of this relation count.  [default: any]")
@common.collection_option()
@common.json_option
def gaps(of: Literal["concepts", "resources"], vocabulary: str, as_json: bool, **filters: Any) -> None:
    """List the leaf concepts that no resource is tagged with, or the resources that have no tag.

    With --collection, only the concepts within its grades and strands are listed.
    """
    items = connect().gaps(of, vocabulary, **filters)
    rows = ((item.key, item.title[:60], item.url) for item in items)
    common.print_found(items, as_json, ("key", "title", "url"), rows, "There is no such gap.")


COMMANDS = [related, similar, recommend, search, gaps]
