"""The included taggers: `tag`, `suggest`, `keywords` and `align`."""

import json
import signal
import sys
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from linkify_cli import common, grades
from linkify_cli.common import connect, print_table, say
from linkify_cli.jobs import follow
from linkify_cli.reviewing import print_report

if TYPE_CHECKING:
    from linkify.client import Client


class SeveralWithin(click.Command):
    """Lets one `--within` take every value up to the next option, which click's options cannot."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spread: list[str] = []
        for arg in args:
            follows = spread[-2:-1] == ["--within"] and not arg.startswith("-")
            spread += (
                ["--within", arg] if follows else arg.split("=", 1) if arg.startswith("--within=") else [arg]
            )
        return super().parse_args(ctx, spread)


_within_option = click.option(
    "--within",
    metavar="KEY...",
    multiple=True,
    help="Choose only among the concepts of these grades or strands, such as `6 7.RP`.",
)


def _print_outcomes(outcomes: list[dict[str, Any]]) -> None:
    print_table(
        ("tagger", "tagged", "abstained", "votes added", "changed", "removed"),
        (
            (
                *(one[name] for name in ("tagger", "tagged", "abstained")),
                *(one["votes"][name] for name in ("added", "changed", "removed")),
            )
            for one in outcomes
        ),
    )


def _print_run(client: "Client", scope: str, outcomes: list[dict[str, Any]], *, with_report: bool) -> None:
    _print_outcomes(outcomes)
    if [one["tagger"] for one in outcomes] == ["llm"]:  # It has said why, if it tagged nothing.
        return
    if not any(one["tagged"] for one in outcomes):
        say("Nothing to go on. Describe the concepts, link what teaches them, or review a few resources.")
    elif with_report:
        click.echo()
        print_report(client.reviews.report(scope))


def _print_runs(client: "Client", runs: list[dict[str, Any]]) -> None:
    """The actor report is of the last, which has the exercises."""
    for run in runs:
        if len(runs) > 1:
            click.echo(run["scope"] if run is runs[0] else f"\n{run['scope']}")
        _print_run(client, **run, with_report=run is runs[-1] and len(run["outcomes"]) > 1)


def _retrain(client: "Client", names: tuple[str, ...], once: bool, chosen: dict[str, Any]) -> None:
    """A language model may cost money, so it never runs by itself."""
    taggers = [] if once else [name for name in map(str.lower, names) if name != "llm"]
    if taggers or once:
        client.jobs.retrain(taggers=taggers, **chosen)
    if taggers:
        say("A worker of the server will tag again after each round of reviews; --once turns that off.")


@click.command(cls=SeveralWithin)
@click.argument("names", nargs=-1, required=True, metavar="NAME|all...")
@common.vocabulary_option()
@common.relation_option
@click.option(
    "--kind",
    "kinds",
    metavar="KIND",
    multiple=True,
    help="Tag the resources of this kind. Repeat it for more.",
)
@common.collection_option("Tag only this collection's resources.")
@click.option("--under", metavar="URL", help="Tag only resources whose URL starts so.")
@_within_option
@click.option("--headings", is_flag=True, help="Tag with headings, clusters and grades too.")
@click.option("--show", is_flag=True, help="Of `rules`: print them, and vote on nothing.")
@click.option("--budget", type=click.IntRange(0), metavar="TOKENS", help="Of `llm`: use no more than this.")
@click.option("--dry-run", is_flag=True, help="Of `llm`: print how much it would send, and stop.")
@click.option("--job", is_flag=True, help="Run it on a worker of the server, and wait for it.")
@click.option("--once", is_flag=True, help="Do not have the server tag again after reviews.")
@click.option("--watch", is_flag=True, help="Go on, and tag again after new resources and reviews.")
@click.option(
    "--every",
    type=click.FloatRange(0.1, 86400),
    default=10,
    metavar="SECONDS",
    help="How often --watch looks.  [default: 10]",
)
def tag(
    names: tuple[str, ...],
    vocabulary: str,
    relation: str | None,
    kinds: tuple[str, ...],
    collection: str | None,
    under: str | None,
    within: tuple[str, ...],
    headings: bool,
    show: bool,
    budget: int | None,
    dry_run: bool,
    job: bool,
    once: bool,
    watch: bool,
    every: float,
) -> None:
    """Run taggers, and return once the consensus includes their votes.

    They are lexical, linear, neighbours, lda, rules, graph, embeddings, hybrid, and any that are plugged in.
    `llm`, a language model, runs only when it is named. By default they tag a book's exercises, and other
    resources that do not teach the concepts.

    With --collection and a standard, lessons get `teaches` and exercises `assesses`, and --within is stored for
    later runs. `--within all` lifts the limits.
    """
    chosen: dict[str, Any] = {
        "vocabulary": vocabulary,
        "relation": relation,
        "kinds": kinds,
        "under": under,
        "collection": collection,
        "within": grades.as_limits(within),
        "headings": headings,
    }
    if job:
        if show or watch or dry_run:
            raise click.UsageError("--job goes with neither --show nor --watch nor --dry-run")
        client = connect()
        chosen["within"] = grades.settle(client, vocabulary, collection, within)
        done = follow(client, client.jobs.start("tag", taggers=names, budget=budget, **chosen).id)
        _print_runs(client, (done.result or {})["runs"])
        return _retrain(client, names, once, chosen)

    from linkify_algorithms.taggers import alignment, panel, reading, rules

    taggers = panel.named(*map(str.lower, names), budget=budget)
    if show and (watch or list(taggers) != ["rules"]):
        raise click.UsageError("--show goes with `rules` alone, and without --watch")
    client = connect()
    if show:
        task = reading.read_task(client, **chosen)
        (learner := rules.Rules(task.corpus)).fit(task.examples)
        if not learner.rules:
            return say("No rule is good enough yet. Review some resources, and try again.")
        header = "tag", "confidence", "reviews for", "against", "if the text has"
        rows = (
            (concept.label[:50], f"{rule.confidence:.2f}", rule.reviews, rule.against, condition)
            for concept, condition, rule in learner.readable()
        )
        return print_table(header, rows)
    if not dry_run:
        chosen["within"] = grades.settle(client, vocabulary, collection, within)
    read = partial(alignment.read_tasks, client, **chosen)
    if not ((tasks := read()) or watch):
        raise click.ClickException(panel.NOTHING_TO_TAG)
    if dry_run:
        return click.echo("\n".join(panel.forecast(taggers, task) for task in tasks))
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the keys are revoked.
    with panel.Run(client, taggers, say) as run:
        _print_runs(client, list(alignment.tag_each(client, run, tasks, relation, say)))
        if watch:
            say("Watching; stop with Ctrl-C.")
            with suppress(KeyboardInterrupt):
                for again in run.watch(read, tasks, every):
                    _print_outcomes([one.as_json() for one in again])
    return None if watch else _retrain(client, names, once, chosen)


@click.command(cls=SeveralWithin)
@click.argument("text")
@common.vocabulary_option()
@common.relation_option
@click.option(
    "--tagger", "names", metavar="NAME|all", multiple=True, help="[default: lexical, linear, neighbours]"
)
@_within_option
@click.option("--limit", type=click.IntRange(1), default=5, show_default=True)
@common.json_option
def suggest(
    text: str,
    vocabulary: str,
    relation: str | None,
    names: tuple[str, ...],
    within: tuple[str, ...],
    limit: int,
    as_json: bool,
) -> None:
    """Suggest tags for a text that is not stored. TEXT may be - for stdin."""
    from linkify_algorithms.taggers import panel, suggestions

    if text == "-":
        text = sys.stdin.buffer.read().decode(errors="replace")
    taggers = panel.named(*map(str.lower, names))
    (found,) = suggestions.suggest(
        connect(), [text], vocabulary, taggers, relation=relation, within=within, limit=limit
    )
    if as_json:
        items = [{"concept": concept.model_dump(mode="json"), "score": score} for concept, score in found]
        click.echo(json.dumps({"items": items}, indent=2))
    elif found:
        print_table(("score", "concept", "label"), ((score, one.key, one.label) for one, score in found))
    else:
        say("The taggers have nothing to go on in this text.")


@click.command()
@common.vocabulary_option()
@common.relation_option
@click.option("--top", type=click.IntRange(1, 100), default=10, show_default=True)
@click.option("--write", is_flag=True, help="Store them as the descriptions of unnamed concepts.")
def keywords(vocabulary: str, relation: str | None, top: int, write: bool) -> None:
    """List the words that set each concept's resources apart."""
    from linkify_algorithms.taggers import concepts

    client = connect()
    found = concepts.named_concepts(client, vocabulary, relation, top)
    print_table(("concept", "keywords"), ((concept.key, ", ".join(words)) for concept, words in found))
    if write:
        say(f"Descriptions written: {concepts.describe(client, found):,}.")


@click.command()
@click.argument("first")
@click.argument("second")
@click.option("--dry-run", is_flag=True, help="List them, and vote on nothing.")
def align(first: str, second: str, dry_run: bool) -> None:
    """Propose `same_as` links between two vocabularies, for people to vote on."""
    from linkify_algorithms.taggers import concepts

    client = connect()
    pairs = concepts.alike(client, first, second)
    if not dry_run:
        concepts.propose(client, first, second, pairs)
    print_table(("score", first, second), ((score, one.key, other.key) for one, other, score in pairs))


COMMANDS = [tag, suggest, keywords, align]
