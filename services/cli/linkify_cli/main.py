"""The command's root, and how errors reach the user."""

import errno
from typing import Any

import click

from linkify.errors import LinkifyError
from linkify_cli import (
    actors,
    collections,
    comparing,
    jobs,
    linking,
    offline,
    operations,
    paths,
    responses,
    reviewing,
    running,
    scopes,
    searching,
    tagging,
    transfer,
    vocabularies,
    wholes,
)


class Root(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except LinkifyError as error:
            raise click.ClickException(str(error)) from error
        except OSError as error:
            if error.errno == errno.EPIPE:  # `| head`, which click ends quietly.
                raise
            raise click.ClickException(
                f"{error.filename}: {error.strerror}" if error.filename else str(error)
            ) from error


@click.group(cls=Root, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="linkify-graph")
def main() -> None:
    """Tag and link educational resources, and work out whom to believe.

    Commands that talk to a server read LINKIFY_URL (default http://127.0.0.1:8000) and LINKIFY_API_KEY.
    """


for module in (
    actors,
    collections,
    comparing,
    jobs,
    linking,
    offline,
    operations,
    paths,
    responses,
    reviewing,
    running,
    scopes,
    searching,
    tagging,
    transfer,
    vocabularies,
    wholes,
):
    for command in module.COMMANDS:
        main.add_command(command)
