"""Options that several commands share."""

from pathlib import Path

import click

from bot.errors import InputError

config_option = click.option(
    "--config",
    "-c",
    "config_path",
    type=click.Path(dir_okay=False, path_type=Path),
    default="mandelbot.toml",
    envvar="MANDELBOT_CONFIG",
    show_default=True,
    show_envvar=True,
    help="The config file.",
)


def _column_choices(
    _context: click.Context, _option: click.Parameter, texts: tuple[str, ...]
) -> tuple[tuple[str, str], ...]:
    if not texts:
        return ()
    from bot.exports.columns import parse_choices

    try:
        return parse_choices(texts)
    except InputError as error:
        raise click.BadParameter(str(error)) from error


column_option = click.option(
    "--column",
    "columns",
    multiple=True,
    callback=_column_choices,
    metavar="FIELD=TITLE",
    help="The column that holds a field, such as summary=Problem. May be repeated.",
)
