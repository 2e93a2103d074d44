"""Files in and out: `import`, `upload` and `export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from linkify.errors import ApiError
from linkify_cli import common
from linkify_cli.common import connect, output, plain, progress, say
from linkify_cli.receipts import conclude
from linkify_cli.tagging import SeveralWithin
from linkify_cli.vocabularies import cut_options

if TYPE_CHECKING:
    from linkify.schemas.correlation import CorrelationFormat

REPORT_FORMATS: tuple["CorrelationFormat", ...] = ("xlsx", "csv", "html", "json")

dry_run_option = click.option("--dry-run", is_flag=True, help="Report what it would do, and change nothing.")


@click.command("import")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@common.vocabulary_option(required=False, help="Where its concepts go, and where keys are looked up.")
@click.option("--format", metavar="NAME", help="One of `linkify formats`.  [default: told from the content]")
@common.encoding_option(for_server=True)
@common.collection_option("Where its resources go.  [default: a book's slug, or the file's name]")
@common.relation_option
@common.base_url_option
@common.one_of_option
@click.option(
    "--actor", metavar="NAME", help="Whose votes its links are.  [default: authors for a book or standard]"
)
@click.option("--overwrite-edits", is_flag=True, help="Let the file replace what people have edited.")
@click.option("--without-placement", is_flag=True, help="Leave out what gives away an exercise's section.")
@click.option("--book", metavar="SLUG", help="Of several books, only this one.  [default: each]")
@click.option("--control", metavar="NAME", help="Of Label Studio's export, only this control's choices.")
@cut_options
@click.option("--force", is_flag=True, help="It is a new edition, whatever it retires.")
@dry_run_option
@common.wait_option
def import_(path: Path, vocabulary: str | None, wait: bool, **settings: Any) -> None:
    """Import a course, a book, a standard, a table, or Label Studio's export.

    PATH is a file, a folder or an archive, and its content tells the format.
    All of it takes effect or none, and importing it again changes nothing.
    Of several OpenStax books, each is an import of its own.
    """
    client = connect()

    def send(**changes: Any) -> None:
        with progress("Sending", then="Storing") as show:
            receipt = client.import_file(path, vocabulary, progress=show, **settings | changes)
        conclude(client, receipt, wait)

    try:
        send()
        return
    except ApiError as error:
        if settings["book"] or not (books := error.problem.get("books")):
            raise
    if vocabulary or settings["collection"]:
        raise click.UsageError(
            f"{path.name} holds several books, which cannot share a --vocabulary or --collection;"
            f" give --book with one of: {plain(', '.join(books))}"
        )
    failed = []
    for slug, title in books.items():
        say(f"Importing {plain(title)}.")
        try:
            send(book=slug)
        except ApiError as error:
            say(plain(str(error)))
            failed.append(slug)
    if failed:
        raise click.ClickException(f"{len(failed)} of {len(books)} books failed: {plain(', '.join(failed))}")


@click.command()
@click.argument("votes", type=common.FILE)
@common.vocabulary_option()
@common.relation_option
@click.option("--create", is_flag=True, help="Add missing actors, resources, concepts and the vocabulary.")
@click.option("--skip-unknown", is_flag=True, help="List unknown names and leave their rows out.")
@common.base_url_option
@common.one_of_option
@common.encoding_option()
@click.option("--known", type=common.FILE, help="A concepts file: the actor's silence is a no on these only.")
@click.option("--replace", is_flag=True, help="Swap all the actor's votes in the scope.")
@click.option("--force", is_flag=True, help="Let --replace drop more than half of them.")
@click.option(
    "--derived", is_flag=True, help="The votes were worked out from the consensus: keep them out of it."
)
@dry_run_option
@common.wait_option
def upload(votes: Path, vocabulary: str, known: Path | None, wait: bool, **settings: Any) -> None:
    """Upload a votes file.

    Its columns are resource and concept, and optionally actor, score and vote.
    """
    from linkify.client.concept_names import concept_names
    from linkify.votes_file import read_votes

    client = connect()
    with common.reading(votes) as advance:
        ballots = read_votes(votes, progress=advance, known=lambda: concept_names(client.session, vocabulary))
    if known:
        from linkify.formats.catalog_file import read_catalog

        if not (concepts := read_catalog(known).concepts):
            raise click.ClickException(f"{known}: it lists no concepts")
        ballots = ballots.knowing([concept.key for concept in concepts])
    with progress("Sending", then="Storing") as show:
        receipt = client.upload(ballots, vocabulary, progress=show, **settings)
    conclude(client, receipt, wait)


@click.command()
@common.json_option
def formats(as_json: bool) -> None:
    """List the file formats that the server imports and exports."""
    found = connect().formats()
    if as_json:
        return common.print_json(found)
    rows = ((one.name, "yes" * one.reads, "yes" * one.writes, one.description) for one in found)
    return common.print_table(("name", "import", "export", "holds"), rows)


@click.group()
def export() -> None:
    """Write tags, a correlation report, a tagged course, concepts, resources, JSON-LD or a tensor to a file."""


@export.command()
@common.vocabulary_option()
@common.relation_option
@common.collection_option()
@click.option("--actor", default="consensus", show_default=True, metavar="NAME")
@click.option(
    "--matrix",
    is_flag=True,
    help="A Q-matrix: a row for each resource, a column of 0 and 1 for each concept.",
)
@click.option("--labels", is_flag=True, help="Add resource_title,concept_title, for people to read.")
@common.format_option
@common.out_option
def tags(
    vocabulary: str,
    relation: str | None,
    collection: str | None,
    actor: str,
    matrix: bool,
    labels: bool,
    form: str | None,
    out: Path | None,
) -> None:
    """Write resource,concept,probability,accepted."""
    client = connect()
    scope = client.scopes.name(vocabulary, relation)
    if actor == "consensus" and client.scopes.get(scope).stale:
        say("The consensus does not include the latest votes yet; `linkify scope wait` waits for that.")
    with progress("Exporting"):
        data = client.scopes.export_tags(
            scope, actor, common.table_format(form, out), matrix=matrix, collection=collection, labels=labels
        )
    with output(out) as file:
        file.write(data)


@export.command(cls=SeveralWithin)
@common.collection_option("The course to report on.", required=True)
@common.vocabulary_option()
@click.option(
    "--within",
    metavar="KEY...",
    multiple=True,
    help="Only these grades or strands.  [default: the collection's alignment]",
)
@click.option("--confirmed", is_flag=True, help="Leave out the tags that no expert has confirmed.")
@click.option(
    "--format", "form", type=click.Choice(REPORT_FORMATS), help="The default follows --out, else csv."
)
@common.out_option
def correlation(
    collection: str, vocabulary: str, form: str | None, out: Path | None, **settings: Any
) -> None:
    """Write where a collection teaches and assesses each standard, its coverage by strand, and its gaps.

    The report is a workbook (.xlsx), a table (.csv), a printable page (.html), or JSON.
    """
    form = form or (out and out.suffix.lower().lstrip(".")) or "csv"
    if not (chosen := [one for one in REPORT_FORMATS if one == form]):
        raise click.UsageError(
            f"--out must end in .xlsx, .csv, .html or .json, not .{form}; or give --format"
        )
    client = connect()
    with progress("Exporting"), output(out) as file:
        report = client.reports.export_correlation(collection, vocabulary, file, chosen[0], **settings)
    total = report.total
    say(
        f"Standards: {total.standards:,}. Confirmed: {total.confirmed:,}; only proposed: {total.proposed:,}; "
        f"gaps: {total.gaps:,}."
    )
    for note in report.notes:
        say(note)


@export.command()
@click.argument("source", type=click.Path(exists=True, path_type=Path))
@common.vocabulary_option()
@click.option(
    "--out",
    required=True,
    type=click.Path(path_type=Path),
    help="The copy. A folder's copy is a new folder, or an archive if this ends in .zip or .tar.gz.",
)
@click.option("--relation", metavar="NAME", help="Only this relation's tags.  [default: all but requires]")
@common.collection_option("The one that it was imported into.  [default: told from the content]")
@click.option("--encoding", metavar="NAME", help="As for the import.")
@click.option("--format", metavar="NAME", help="As for the import.")
def course(source: Path, vocabulary: str, out: Path, **settings: Any) -> None:
    """Write a copy of an imported course file, with the accepted tags added.

    SOURCE is Moodle XML, GIFT, an Open edX course, Markdown, or a package of QTI 2 or 3, as a file, a
    folder or an archive. All else in it stays as it is.
    """
    with progress("Sending", then="Adding the tags") as show:
        done = connect().export_course(source, vocabulary, out, progress=show, **settings)
    say(f"Read as {done.format}")
    for note in done.notes:
        say(common.plain(note))
    click.echo(f"resources with tags: {done.tagged:,} of {done.resources:,}")
    click.echo(f"tags: {done.tags:,}")
    say(f"Wrote {out}." if done.changed_files else f"There was nothing to add: {out} is a plain copy.")


@export.command()
@common.vocabulary_option()
@click.option("--relation", hidden=True, expose_value=False)
@click.option(
    "--format",
    "form",
    metavar="NAME",
    help="One of `linkify formats`. The default follows --out, else csv.",
)
@common.out_option
def concepts(vocabulary: str, form: str | None, out: Path | None) -> None:
    """Write a vocabulary as a table, or with its hierarchy in a format such as CASE or SKOS."""
    client = connect()
    if out and out.suffix and not form:
        form = next(
            (one.name for one in client.formats() if one.writes and one.ending == out.suffix.lower()), None
        )
    form = form or common.table_format(None, out)
    with progress("Exporting"):
        data = client.export_vocabulary(vocabulary, form)
    with output(out) as file:
        file.write(data)


@export.command()
@common.collection_option("The collection to write.", required=True)
@common.format_option
@common.out_option
def resources(collection: str, form: str | None, out: Path | None) -> None:
    """Write a collection's resources in order: url,key,title,kind,text."""
    with progress("Exporting"):
        data = connect().collections.export(collection, common.table_format(form, out))
    with output(out) as file:
        file.write(data)


@export.command()
@click.argument("url")
def jsonld(url: str) -> None:
    """Print a resource and its accepted tags as schema.org JSON-LD."""
    click.echo(connect().jsonld(url))


@export.command()
@common.vocabulary_option()
@common.relation_option
@common.collection_option()
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path))
def tensor(vocabulary: str, relation: str | None, collection: str | None, out: Path) -> None:
    """Write a scope's votes and coverage, in the form that `combine` reads."""
    client = connect()
    with progress("Exporting"):
        data = client.scopes.export_tensor(client.scopes.name(vocabulary, relation), collection)
    with output(out) as file:
        file.write(data)


COMMANDS = [import_, upload, formats, export]
