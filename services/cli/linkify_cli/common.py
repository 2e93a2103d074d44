"""What the commands share: options, the client, and writing to the terminal."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TypeVar, cast

import click

from linkify.atomic import new_file

if TYPE_CHECKING:
    from pydantic import BaseModel

    from linkify.client import Client
    from linkify.schemas.scopes import TableFormat

F = TypeVar("F", bound=Callable[..., Any])

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FORMATS = ("csv", "tsv", "xlsx", "jsonl")

relation_option = click.option("--relation", metavar="NAME", help="The default is the vocabulary's.")
base_url_option = click.option(
    "--base-url", metavar="URL", help="Put before ids that are neither a URL nor a known key."
)
one_of_option = click.option("--one-of", is_flag=True, help="Exactly one concept applies to a resource.")


def _assume_encoding(context: click.Context, option: click.Parameter, name: str | None) -> str | None:
    from linkify.text import assuming

    context.with_resource(assuming(name))
    return name


def encoding_option(*, for_server: bool = False) -> Callable[[F], F]:
    """It applies to every file that the command reads. A command that sends its file on gets the name as well."""
    return click.option(
        "--encoding",
        metavar="NAME",
        callback=_assume_encoding,
        expose_value=for_server,
        help="Of text files, such as cp1252.  [default: told from each file]",
    )


wait_option = click.option("--wait", is_flag=True, help="Return once the consensus includes the change.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
out_option = click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), help="Write here, not to stdout."
)
format_option = click.option(
    "--format", "form", type=click.Choice(FORMATS), help="The default follows --out, else csv."
)


def vocabulary_option(*, required: bool = True, help: str | None = None) -> Callable[[F], F]:
    return click.option("--vocabulary", metavar="NAME", required=required, help=help)


def collection_option(help: str = "Only this collection's resources.", **settings: Any) -> Callable[[F], F]:
    return click.option("--collection", metavar="NAME", help=help, **settings)


def options(*each: Callable[[Any], Any]) -> Callable[[F], F]:
    """Several options as one decorator. The help lists the last one first."""

    def decorate(command: F) -> F:
        for option in each:
            command = option(command)
        return command

    return decorate


def connect() -> "Client":
    from linkify.client import Client

    return click.get_current_context().with_resource(Client())


def say(message: str) -> None:
    click.echo(message, err=True)


def plain(text: object) -> str:
    """Users' text for a terminal: on one line, with no control character."""
    return "".join(char if char.isprintable() else " " for char in ("" if text is None else str(text)))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [
        list(header),
        *([f"{cell:.3f}" if isinstance(cell, float) else plain(cell) for cell in row] for row in rows),
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())


def print_json(value: "BaseModel | Sequence[BaseModel]") -> None:
    """A list is printed in the shape of the API's pages."""
    import json

    if isinstance(value, Sequence):
        click.echo(json.dumps({"items": [item.model_dump(mode="json") for item in value]}, indent=2))
    else:
        click.echo(value.model_dump_json(indent=2))


def print_found(
    items: Sequence["BaseModel"],
    as_json: bool,
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    if_none: str,
) -> None:
    if as_json:
        print_json(items)
    elif items:
        print_table(header, rows)
    else:
        say(if_none)


def table_format(form: str | None, out: Path | None) -> "TableFormat":
    ending = out.suffix.lower().lstrip(".") if out else ""
    return cast(
        "TableFormat", form or (ending if ending in FORMATS else "jsonl" if ending == "ndjson" else "csv")
    )


def refuse_overwriting(inputs: Iterable[Path | None], outputs: Iterable[Path | None]) -> None:
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise click.UsageError(f"{path} is named twice, and would be overwritten")
        taken.add(path.resolve())


@contextmanager
def output(out: Path | None, *, private: bool = False) -> Iterator[BinaryIO]:
    """Stdout, or a file that takes the place of an older one only once it is whole."""
    if out is None or str(out) == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    else:
        with new_file(out, 0o600 if private else 0o666) as file:
            yield file


@contextmanager
def progress(label: str, then: str | None = None, unit: str = "B") -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal, for work that takes more than a moment. Call it with the bytes done and their
    total. Without those, or after them under the label `then`, it shows the time that has passed."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from tqdm import tqdm

    clock = "{desc}: {elapsed}"
    with tqdm(
        desc=label, unit=unit, unit_scale=True, delay=0.4, leave=False, miniters=0, bar_format=clock
    ) as bar:

        def show(done: int, total: int) -> None:
            bar.total, bar.bar_format = total, None if done < total else clock
            bar.desc = then if then and done >= total else label
            bar.update(done - bar.n)

        def tick() -> None:
            while not finished.wait(0.5):
                bar.update(0)

        finished = threading.Event()
        threading.Thread(target=tick, daemon=True).start()
        try:
            yield show
        finally:
            finished.set()


@contextmanager
def reading(file: Path) -> Iterator[Callable[[int], None]]:
    """The progress callback that the file readers take."""
    total, done = file.stat().st_size, 0

    def advance(count: int) -> None:
        nonlocal done
        done += count
        show(done, total)

    with progress(f"Reading {file.name}") as show:
        yield advance
