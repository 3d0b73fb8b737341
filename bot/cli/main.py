"""The `mandelbot` command. Subcommands are entry points, imported only when needed."""

from functools import cache
from importlib.metadata import EntryPoints, distribution
from typing import Any

import click

from bot.errors import MandelbotError


@cache
def _commands() -> EntryPoints:
    return distribution("mandelbot").entry_points.select(group="mandelbot.commands")


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_commands().names)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _commands()[cmd_name].load() if cmd_name in _commands().names else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except MandelbotError as error:
            from bot.redaction import redact

            click.echo(f"Error: {redact(str(error))}", err=True)
            ctx.exit(error.exit_code)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="mandelbot")
def main() -> None:
    """Label bug reports and name the files that their fixes are likely to change."""
