"""Judging the result on a server: `why`, `disputes`, `report`, `queue` and `review`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from linkify_cli import common
from linkify_cli.common import connect, plain, print_json, print_table, say
from linkify_cli.scopes import chosen_scope, scope_options

if TYPE_CHECKING:
    from linkify.schemas.assessment import Accuracy, Candidate, Interval, QueueItem, Report


@click.command()
@click.argument("source")
@click.argument("target")
@common.vocabulary_option(required=False, help="Where concepts' keys are looked up.")
@common.relation_option
@common.json_option
def why(source: str, target: str, vocabulary: str | None, relation: str | None, as_json: bool) -> None:
    """Show who voted which way on a link, and how far each moved it.

    SOURCE and TARGET are URLs or keys.
    """
    found = connect().why(source, target, vocabulary=vocabulary, relation=relation)
    if as_json:
        return print_json(found)
    chance = "Not in the consensus" if found.probability is None else f"Probability {found.probability:.3f}"
    click.echo(f"{chance}, {'accepted' if found.accepted else 'not accepted'}. {plain(found.summary)}\n")
    rows: list[tuple[Any, ...]] = [
        (
            push.actor,
            push.vote,
            push.score,
            f"{push.log_odds:+.2f}" if push.log_odds is not None and push.role == "weighed" else push.role,
        )
        for push in found.pushes
    ]
    if found.rest is not None and abs(found.rest) >= 0.01:
        rows.append(("(rules for small cases)", "", "", f"{found.rest:+.2f}"))
    print_table(("actor", "vote", "score", "log odds"), rows)
    for push in found.pushes:
        if push.reason:
            click.echo(f"\n{plain(push.actor)}: {plain(push.reason)}")
    if found.base_rate is not None:
        click.echo(f"\nBefore any vote: {found.base_rate:.4f}")
    return say("Votes have come since the last run.") if found.stale else None


@click.command()
@click.argument("scope")
@common.collection_option()
@common.json_option
def disputes(scope: str, collection: str | None, as_json: bool) -> None:
    """List the links that are held for review, and those on which experts disagree.

    SCOPE is part_of, prerequisite_of, or another scope's name.
    """
    found = connect().reviews.disputes(scope, collection)
    rows = (
        (one.source.url, one.target.url, "held" if one.held else f"{one.yes} for, {one.no} against")
        for one in found
    )
    common.print_found(found, as_json, ("source", "target", "state"), rows, "No link is held or disputed.")


def _span(share: "Interval | None") -> str:
    if share is None:
        return "-"
    return f"{share.value:.2f}" + f" ({share.low:.2f}-{share.high:.2f})" * share.informative


def _spans(accuracy: "Accuracy | None") -> tuple[str, str]:
    return (_span(accuracy.precision), _span(accuracy.recall)) if accuracy else ("-", "-")


def print_report(report: "Report") -> None:
    from linkify.report import ranked

    measured = any(actor.measured for actor in report.actors)
    rows = (
        (
            actor.name + " (expert)" * actor.expert + " (muted)" * actor.muted,
            actor.votes,
            *_spans(actor.estimated),
            *(_spans(actor.measured) if measured else ()),
        )
        for actor in ranked(report.actors)
    )
    on_reviews = ("precision on reviews", "recall on reviews") if measured else ()
    print_table(("actor", "votes", "est. precision", "est. recall", *on_reviews), rows)
    quality = report.quality
    precision, recall = _spans(quality)
    basis = f"measured on an audit of {quality.audited}" if quality.basis == "audit" else "estimated"
    if quality.measured and quality.basis != "audit":
        basis = (
            f"measured for {quality.measured:,} resources on an audit of {quality.audited}, else estimated"
        )
    click.echo(f"\nConsensus: {report.accepted:,} accepted; precision {precision}, recall {recall}, {basis}.")
    if report.reviews_left is not None:
        click.echo(
            f"To finish at a precision of {report.target_precision}, {report.reviews_left:,} reviews are left."
        )
    if report.alpha is not None:
        click.echo(f"Agreement (Krippendorff's alpha): {report.alpha:.2f}")
    if report.together:
        shared = (f"{pair.first} and {pair.second} ({pair.correlation:.2f})" for pair in report.together[:5])
        click.echo(f"Sharing mistakes: {plain('; '.join(shared))}")


@click.command()
@scope_options
@click.option("--actor", metavar="NAME", help="This actor's accuracy by concept.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Write an HTML file with plots.")
@common.json_option
def report(
    vocabulary: str | None, relation: str | None, actor: str | None, out: Path | None, as_json: bool
) -> None:
    """Show how good each actor is, and the consensus."""
    client, scope = chosen_scope(vocabulary, relation)
    found = client.reviews.report(scope)
    if out:
        with common.output(out) as file:
            file.write(client.reviews.report_page(scope).encode())
    elif actor and as_json:
        print_json(client.reviews.by_concept(scope, actor))
    elif actor:
        rows = [
            (one.concept, one.yeses, _span(one.precision), _span(one.recall))
            for one in client.reviews.by_concept(scope, actor)
        ]
        if rows:
            print_table(("concept", "yeses", "est. precision", "est. recall"), rows)
        else:
            say(f"There are no figures by concept for {actor!r} in {scope}.")
    else:
        (print_json if as_json else print_report)(found)


def _likeliest(candidates: "list[Candidate]") -> str:
    return ", ".join(f"{one.concept.key} {one.probability:.2f}" for one in candidates)


def _card(item: "QueueItem", vocabulary: str, relation: str | None) -> str:
    """An item with its samples and candidates, and the command that answers it."""
    from linkify.formats.standards.codes import code_in

    whole = item.whole
    command = ["linkify", *(("whole", "answer") if whole else ("review",)), item.resource.url]
    lines = [f"{whole.kind} of {whole.size:,}" if whole else item.reason]
    if not whole or whole.field == "whole":
        lines[0] += f": {item.resource.title}"
    if whole:
        lines += [f"  sample: {one.title} <{one.key or one.url}>" for one in whole.samples]
        others = [one for one in (*whole.samples, *whole.others) if one.id != item.resource.id]
        listed = [f"--with={one.key or one.url}" for one in others]
        command += {"whole": [], "group": ["--group"], "parts": listed}[whole.field]
    command += ["--vocabulary", vocabulary, *(("--relation", relation) if relation else ()), "KEY"]
    for candidate in item.candidates:
        key, title = candidate.concept.key or "", candidate.concept.title
        lines.append(
            f"  {candidate.probability:.2f} {code_in(key) or key}  {title[:100]}{'…' * (len(title) > 100)}"
        )
    lines.append(f"  answer: {shlex.join(command)}")
    return "\n".join(map(plain, lines))


@click.command()
@common.vocabulary_option()
@common.relation_option
@common.collection_option()
@click.option(
    "--order",
    type=click.Choice(["helpful", "finish", "wholes"]),
    default="helpful",
    show_default=True,
    help="`wholes` lists the objectives, sections, categories, groups and near copies that one answer settles.",
)
@click.option("--concept", metavar="KEY", help="Only this concept's batch of the finishing order.")
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True)
@common.json_option
def queue(vocabulary: str, relation: str | None, as_json: bool, **wanted: Any) -> None:
    """List the resources to review next."""
    client, scope = chosen_scope(vocabulary, relation)
    client.reviews.settle(scope)
    items = client.reviews.queue(scope, **wanted)
    if wanted["order"] == "wholes" and items and not as_json:
        click.echo("\n\n".join(_card(item, vocabulary, relation) for item in items))
        return
    rows = ((item.resource.url, item.reason, _likeliest(item.candidates[:3])) for item in items)
    common.print_found(
        items, as_json, ("resource", "reason", "candidates"), rows, "Nothing waits for a review."
    )


@click.command()
@click.argument("resource")
@click.argument("concepts", nargs=-1)
@common.vocabulary_option()
@common.relation_option
@click.option("--none", is_flag=True, help="No concept applies.")
@click.option(
    "--withdraw", is_flag=True, help="Take back your votes on the resource, and your coverage of it."
)
@common.wait_option
def review(
    resource: str,
    concepts: tuple[str, ...],
    vocabulary: str,
    relation: str | None,
    none: bool,
    withdraw: bool,
    wait: bool,
) -> None:
    """Give a resource these tags and no others.

    It settles them if your key is an expert's.
    """
    if bool(concepts) + none + withdraw != 1:
        raise click.UsageError("give the concepts' keys, or --none, or --withdraw")
    client, scope = chosen_scope(vocabulary, relation)
    status = (
        client.reviews.withdraw(scope, resource)
        if withdraw
        else client.reviews.give(scope, resource, concepts)
    )
    if not (withdraw or client.me().expert):
        say("You are no expert, so this counts as your votes and settles nothing.")
    if wait:
        client.scopes.wait(scope, status.version)


COMMANDS = [why, disputes, report, queue, review]
