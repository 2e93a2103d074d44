"""Models of students' answers: `responses predict`, `irt`, `sparfa`, `evaluate` and `mastery`."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from linkify_cli import common
from linkify_cli.common import plain, say
from linkify_cli.response_inputs import Inputs, input_options

if TYPE_CHECKING:
    from linkify.schemas.uploads import Counts

MODELS = ("ensemble", "irt", "sparfa", "knn-user", "knn-item", "svd", "als", "autoencoder")
_MOST_ACTORS = 12

answers_argument = click.argument("answers", type=common.FILE)
report_option = click.option(
    "--report", type=click.Path(dir_okay=False, path_type=Path), help="Write HTML with plots."
)


def _write(columns: Mapping[str, Any], form: str | None, out: Path | None) -> None:
    from linkify.tables import write_table

    with common.output(out) as file:
        write_table(file, columns, common.table_format(form, out))


def _say_uploaded(actor: str, votes: "Counts") -> None:
    say(f"Votes of {actor}: {votes.added:,} added, {votes.changed:,} changed, {votes.removed:,} removed.")


@click.group()
def responses() -> None:
    """Learn from students' answers, which never leave this machine."""


@responses.command()
@click.argument("train", type=common.FILE)
@click.argument("test", type=common.FILE)
@click.option(
    "--model", type=click.Choice(MODELS, case_sensitive=False), default=MODELS[0], show_default=True
)
@input_options("all")
@common.format_option
@common.out_option
def predict(train: Path, test: Path, model: str, form: str | None, out: Path | None, **options: Any) -> None:
    """Write TEST's rows with the probability of a right answer.

    TRAIN has student,resource,correct or is a gradebook. TEST has student,resource; its answers are never read.
    """
    from linkify_algorithms.responses import fit_predictor, reading

    given = Inputs(train, [test], [out], **options)
    asked = reading.read_questions(test, given.columns, given.questions)
    given.questions = [*dict.fromkeys([*given.questions, *asked.resources])]
    with common.progress("Fitting"):
        predictor = fit_predictor(given.answers, model, given.tags() if given.tagged else None)
        chances = predictor.predict(asked.students, asked.resources)
    _write({**asked.columns, "probability": chances.round(6)}, form, out)
    students, questions = (
        set(asked.students) - {*given.answers.students},
        set(asked.resources) - {*given.answers.resources},
    )
    if students or questions:
        say(
            f"Not in {plain(train.name)}: {len(students):,} of the students and {len(questions):,} of the questions."
        )


@responses.command()
@answers_argument
@click.option("--parameters", type=click.IntRange(1, 3), default=2, show_default=True)
@input_options("first")
@click.option("--links", type=click.Path(dir_okay=False, path_type=Path), help="Write the easier_than links.")
@click.option("--upload", is_flag=True, help="Vote for the easier_than links, as the actor irt.")
@report_option
@common.format_option
@common.out_option
def irt(
    answers: Path,
    parameters: int,
    links: Path | None,
    upload: bool,
    report: Path | None,
    form: str | None,
    out: Path | None,
    **options: Any,
) -> None:
    """Write each question's difficulty, discrimination and guessing, with standard errors."""
    from linkify_algorithms.responses import Tags, easier_than, fit_irt
    from linkify_algorithms.responses.report import render_curves

    given = Inputs(answers, [], [out, links, report], **options)
    tags = given.tags() if links or upload else Tags()
    with common.progress("Fitting"):
        fit = fit_irt(given.answers, parameters)
    order = easier_than(fit, tags) if links or upload else []
    if report:
        with common.output(report) as file:
            file.write(render_curves(fit, answers.name).encode())
    if links:
        from linkify_algorithms.responses.ordering import link_columns

        _write(link_columns(order), None, links)
    if upload:
        _say_uploaded("irt", given.course.upload_order(order, tags))
    _write(fit.columns(), form, out)


@responses.command()
@answers_argument
@input_options("first")
@click.option("--upload", is_flag=True, help="Vote in --vocabulary, as the actor sparfa.")
@click.option(
    "--independent",
    is_flag=True,
    help="The server has not seen --tags, so the votes may count in its consensus.",
)
@click.option(
    "--concepts", type=click.IntRange(1), help="Without tags: find at most so many.  [default: by validation]"
)
@click.option(
    "--texts", type=common.FILE, help="Without tags: a table of resources, for the concepts' keywords."
)
@click.option("--into", metavar="NAME", help="Without tags: upload the concepts as this vocabulary.")
@common.format_option
@common.out_option
def sparfa(
    answers: Path,
    upload: bool,
    independent: bool,
    concepts: int | None,
    texts: Path | None,
    into: str | None,
    form: str | None,
    out: Path | None,
    **options: Any,
) -> None:
    """Check tags against the answers or, without tags, find concepts."""
    from linkify_algorithms.responses import check_tags

    if (upload and not options["vocabulary"]) or (independent and not (upload and options["tags"])):
        raise click.UsageError("--upload needs --vocabulary, and --independent needs --upload and --tags")
    given = Inputs(answers, [texts], [out], **options)
    if not given.tagged:
        return _write(_find(given, concepts, texts, into), form, out)
    if concepts or texts or into:
        raise click.UsageError("--concepts, --texts and --into go without --tags and --vocabulary")
    with common.progress("Fitting"):
        checked = check_tags(given.answers, given.tags())
    evidence = checked.evidence
    say(
        f"Of {evidence.given.sum():,} tags, {evidence.contradicted.sum():,} are contradicted; "
        f"{evidence.missing.sum():,} more seem missing."
    )
    if upload:
        votes = given.course.upload_checked(
            checked, options["vocabulary"], given.relation, derived=not independent
        )
        _say_uploaded("sparfa", votes)
    return _write(checked.columns(), form, out)


def _find(given: Inputs, count: int | None, file: Path | None, into: str | None) -> dict[str, Any]:
    from linkify_algorithms import extras
    from linkify_algorithms.responses import find_concepts, matching

    texts = None
    if file or into:
        extras.require("algorithms")
        texts = (
            matching.read_texts(file, given.questions, given.base_url)
            if file
            else given.course.texts(given.questions)
        )
    with common.progress("Fitting"):
        found = find_concepts(given.answers, count)
    words = found.keywords(texts) if texts else [[] for _ in found.concepts]
    for key, size, own in zip(found.concepts, (found.loadings > 0).sum(axis=0), words, strict=True):
        say(plain(f"{key}, {size:,} questions: {', '.join(own)}").removesuffix(": "))
    if into:
        _say_uploaded("sparfa", given.course.upload_found(found, into, words))
    return found.columns()


@responses.command()
@answers_argument
@input_options("first")
@report_option
@common.json_option
def evaluate(answers: Path, report: Path | None, as_json: bool, **options: Any) -> None:
    """Score tags by how well they predict answers, beside shuffled tags and none.

    Scores the consensus and the 12 busiest actors, and names the tags that the answers contradict.
    """
    import json
    from dataclasses import asdict

    from linkify_algorithms.responses import evaluation
    from linkify_algorithms.responses.report import render_evaluation

    given = Inputs(answers, [], [report], **options)
    with common.progress("Cross-validating"):
        found = evaluation.evaluate(given.answers, given.tag_sets(_MOST_ACTORS))
    if report:
        with common.output(report) as file:
            file.write(render_evaluation(found, answers.name).encode())
    if as_json:
        return click.echo(json.dumps(asdict(found), indent=2))
    rows = []
    for score in found.scores:
        rows += [
            (score.name, score.rmse, "yes" if score.helps else "not clearly"),
            ("  shuffled", score.shuffled, ""),
        ]
    forms = list(found.scores[0].rmse)
    common.print_table(
        ("RMSE", *forms, "helps"),
        (
            (name, *map(rmse.get, forms), helps)
            for name, rmse, helps in [*rows, ("no tags", found.untagged, "")]
        ),
    )
    if suspects := [one for one in found.findings if one.verdict == "contradicted"]:
        click.echo(
            f"\nThe answers contradict {len(suspects):,} tags of {plain(found.checked)}. The least likely:"
        )
        common.print_table(
            ("resource", "concept", "probability"),
            ((one.resource, one.concept, one.probability) for one in suspects[:20]),
        )
    return None


@responses.command()
@answers_argument
@input_options("all")
@click.option(
    "--student", metavar="ID", help="Write only the keys that this student knows, for `path --known-file`."
)
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1),
    default=0.7,
    show_default=True,
    help="The mastery that counts as known.",
)
@common.format_option
@common.out_option
def mastery(
    answers: Path, student: str | None, threshold: float, form: str | None, out: Path | None, **options: Any
) -> None:
    """Estimate each student's chance on each concept's typical question."""
    from linkify_algorithms.responses import estimate_mastery

    given = Inputs(answers, [], [out], **options)
    with common.progress("Fitting"):
        found = estimate_mastery(given.answers, given.tags())
    if student is None:
        return _write(found.columns(threshold), form, out)
    known = found.known(student, threshold)
    with common.output(out) as file:
        file.write("".join(f"{key}\n" for key in known).encode())
    return say(f"Concepts known: {len(known):,}.")


COMMANDS = [responses]
